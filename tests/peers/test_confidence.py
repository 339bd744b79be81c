"""Thresholds, calibration and the temperature, against what LiteRT answers."""

import csv
import pathlib
import tempfile
import unittest

import numpy as np
from peers import ROOT, hone, run_litert

SAMPLE = ROOT / "resources/sample"
DATA = ["--data", SAMPLE / "data.npz", "--input-range=0,1"]


def tempered(probabilities, temperature):
    powers = np.maximum(probabilities.astype("f8"), 1e-30) ** (1 / temperature)
    return powers / powers.sum(1, keepdims=True)


class Confidence(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        data = np.load(SAMPLE / "data.npz")
        self.inputs, self.classes = data["x"].astype("f4") / 255, data["y"]

    def test_curves_and_calibration_follow_their_definitions(self):
        found = hone("eval", SAMPLE / "model.tflite", *DATA, "--thresholds", self.folder / "t.csv", "--json")
        shares = run_litert(SAMPLE / "model.tflite", self.inputs)
        for index in range(10):
            own, others = shares[self.classes == index, index], shares[self.classes != index, index]
            self.assertAlmostEqual(found["roc_area"][index], (own[:, None] > others).mean(), 3)
            precisions = [(own >= score).sum() / (shares[:, index] >= score).sum() for score in own]
            self.assertAlmostEqual(found["average_precision"][index], np.mean(precisions), 3)
        row = list(csv.DictReader((self.folder / "t.csv").read_text().splitlines()))[40]
        self.assertEqual(int(row["right"]), (self.classes[np.argsort(-shares[:, 0])[:41]] == 0).sum())

        sure, right = shares.max(1), shares.argmax(1) == self.classes
        gaps = np.bincount(np.minimum(9, (10 * sure).astype(int)), sure - right)
        self.assertAlmostEqual(found["calibration_error"], np.abs(gaps).sum() / len(sure), 3)
        self.assertAlmostEqual(found["sure"][1]["accuracy"], right[sure >= 0.7].mean(), 6)
        tried = np.geomspace(0.2, 10, 400)
        # A share of each sample goes to its likeliest wrong class, as one more mistake would.
        rows, doubt = np.arange(len(sure)), 1 / (len(sure) + 2)
        wanted = (1 - doubt) * np.eye(10)[self.classes]
        wanted[rows, (shares - np.eye(10)[self.classes]).argmax(1)] = doubt
        losses = [-(wanted * np.log(tempered(shares, one))).sum() for one in tried]
        self.assertAlmostEqual(found["temperature"] / tried[np.argmin(losses)], 1, delta=0.02)

    def test_a_temperature_changes_the_confidence_and_no_answer(self):
        plain, warm = self.folder / "plain.tflite", self.folder / "warm.tflite"
        for precision, tolerance in (("float32", 1e-5), ("float16", 5e-3), ("int8", 0.03), ("int16x8", 0.01)):
            flags = [SAMPLE / "model.tflite", *DATA, "--precision", precision]
            errors = hone("export", *flags, "--temperature", 2, "-o", warm, "--json")["layer_errors"]
            self.assertLess(max((one["error"] for one in errors), default=0), 0.3)
            hone("export", *flags, "-o", plain)
            before, after = (run_litert(file, self.inputs[:100]) for file in (plain, warm))
            # Rounding a small probability to 8 bits would lose it, so the way back is taken.
            np.testing.assert_allclose(tempered(after, 0.5), before, atol=tolerance, err_msg=precision)

    def test_a_fitted_temperature_comes_from_the_folds_and_needs_held_out_samples(self):
        flags = [SAMPLE / "model.tflite", *DATA, "--recipe", "quick", "-o", self.folder / "tuned.tflite"]
        report = hone("train", *flags, "--folds", 3, "--temperature", "auto", "--run", self.folder / "p", "--json")
        again = hone("export", self.folder / "p", "-o", self.folder / "again.tflite", "--json")
        for notes in (report["notes"], again["notes"]):
            self.assertEqual(sum("temperature" in note for note in notes), 1)
        self.assertEqual((self.folder / "tuned.tflite").read_bytes(), (self.folder / "again.tflite").read_bytes())
        with self.assertRaisesRegex(AssertionError, "has not trained on"):
            hone("train", *flags, "--val-split", 0, "--temperature", "auto")

    def test_a_regressor_takes_no_temperature(self):
        hone("new", "mlp", "--input", 2, "--outputs", 1, "-o", self.folder / "value.tflite")
        with self.assertRaisesRegex(AssertionError, "only a classifier"):
            hone("export", self.folder / "value.tflite", "--temperature", 2, "-o", self.folder / "warm.tflite")

    def test_advice_on_a_poor_file_names_only_what_would_be_accepted(self):
        # One far sample stretches the input's range until 8 bits cannot tell the others apart.
        values = np.random.default_rng(0).normal(size=(200, 4)).astype("f4")
        classes = (values[:, 0] > 0).astype("i4")
        np.savez(self.folder / "near.npz", x=values, y=classes)
        values[0] = 3000
        np.savez(self.folder / "far.npz", x=values, y=classes)
        model, tuned = self.folder / "new.tflite", self.folder / "tuned.tflite"
        hone("new", "mlp", "--input", 4, "--outputs", 2, "-o", model)
        hone("train", model, "--data", self.folder / "near.npz", "-o", tuned)
        flags = [tuned, "--data", self.folder / "far.npz", "--precision", "int8", "--json"]
        for name, advised, not_advised in (
            ("a.tflite", "float16", "float32"),
            ("a.cc", "float32", "float16"),
            ("a.circle", "float32", "int16x8"),
        ):
            (advice,) = (
                one for one in hone("export", *flags, "-o", self.folder / name)["warnings"] if "much worse" in one
            )
            self.assertIn(f"--precision {advised}", advice)
            self.assertNotIn(not_advised, advice)
