"""What --runtime and a header say of a file, against the runtimes themselves."""

import importlib.util
import io
import os
import re
import subprocess
import unittest
import zipfile

import numpy as np
from files import Drawing, kind_of, load, save
from peers import MODELS, PROGRAM, ROOT, PeerTest, hone, needs_shared, run_litert
from PIL import Image
from runtimes import run_in_micro, run_in_onert, succeeds

CONVERTED = ROOT / "tests/peers/converted"


def needs(package):
    return unittest.skipUnless(importlib.util.find_spec(package), f"{package} has no package for this processor")


def attempt(*words):
    return subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True)


class Verdicts(PeerTest):
    def compare(self, runtime, run, suffix, precisions):
        subprocess.run([os.environ["WRITE_CASES"], self.folder], check=True)
        np.save(self.folder / "x.npy", np.random.default_rng(0).uniform(-1, 1, (3, 4)).astype("f4"))
        written, verdicts = self.folder / f"written{suffix}", []
        for model in sorted(self.folder.glob("*-0.tflite")):
            file = load(model)
            dense = [
                str(i)
                for i, one in enumerate(file.subgraphs[0].operators)
                if kind_of(file, one) == "FULLY_CONNECTED"
            ]
            for precision in precisions:
                command = [
                    "export",
                    model,
                    "--data",
                    self.folder / "x.npy",
                    "--precision",
                    precision,
                    "-o",
                    written,
                ]
                # The dense layers that feed each case would hide it from onert.
                if runtime == "onert" and precision == "int8" and dense and not model.name.startswith("FULLY"):
                    command += ["--float-layers", ",".join(dense)]
                verdicts.append(attempt(*command, "--runtime", runtime).returncode == 0)
                if verdicts[-1] or attempt(*command).returncode == 0:
                    with self.subTest(model.name, precision=precision):
                        self.assertEqual(succeeds(run, written), verdicts[-1])
        self.assertGreater(min(verdicts.count(True), verdicts.count(False)), 30)

    @needs("tflite_micro")
    def test_each_operator_in_micro(self):
        from tflite_micro import runtime  # noqa: F401

        self.compare("micro", run_in_micro, ".tflite", ["float32", "int8", "int16x8"])

    @needs("onert")
    def test_each_operator_in_onert(self):
        import onert  # noqa: F401

        self.compare("onert", run_in_onert, ".circle", ["float32", "int8"])

    def test_an_obstacle_refuses_with_the_flag_and_warns_without(self):
        command = ["export", CONVERTED / "conv_3d.tflite", "--precision", "float16", "-o", self.folder / "model.cc"]
        refusal = attempt(*command, "--runtime", "micro")
        self.assertEqual((refusal.returncode, list(self.folder.iterdir())), (1, []))
        warnings = " ".join(hone(*command, "--json")["warnings"])
        for text in (refusal.stderr, warnings):
            self.assertRegex(text, "no float16 weights. Use --precision float32.*CONV_3D: it has no kernel")
        self.assertNotIn("AddConv3D", (self.folder / "model.h").read_text())
        self.assertIn(
            "known only while",
            attempt("export", CONVERTED / "sequences.tflite", "--runtime", "micro", *command[-2:]).stderr,
        )


@needs("tflite_micro")
class Arena(PeerTest):
    def check(self, models):
        from tflite_micro import runtime as micro

        def allocate(model, size):
            micro.Interpreter.from_file(str(model), arena_size=size)

        models = [model for model in models if succeeds(allocate, model, 64 << 20)]
        self.assertGreater(len(models), 15)
        for model in models:
            with self.subTest(model.name):
                hone("export", model, "-o", self.folder / "model.cc")
                arena = int(re.search(r"arena_size_estimate = (\d+)", (self.folder / "model.h").read_text())[1])
                self.assertTrue(succeeds(allocate, model, arena))
                self.assertFalse(succeeds(allocate, model, arena * 2 // 3))

    def test_converted_models(self):
        self.check([model for model in sorted(CONVERTED.glob("*.tflite")) if "stepped" not in model.name])

    @needs_shared
    def test_published_models(self):
        self.check(sorted(MODELS.rglob("*.tflite")))


class MediaPipe(PeerTest):
    def setUp(self):
        super().setUp()
        random = np.random.default_rng(0)
        for index in range(20):
            path = self.folder / "photos" / ("green", "red")[index % 2] / f"{index}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray((random.integers(0, 99, (8, 8, 3)) + 150 * np.eye(3)[1 - index % 2]).astype("u1")).save(
                path
            )
        d = Drawing()
        colours = d.apply("MEAN", [d.input([1, 8, 8, 3]), d.constant([1, 2])], [1, 3], "ReducerOptions")
        d.softmax(d.dense(colours, d.constant([[0.0, 2, 0], [2, 0, 0]]), d.constant([0.0, 0])))
        self.model = save(d.model, self.folder / "model.tflite")
        self.flags = ["--data", self.folder / "photos", "--input-range=0,1", "--epochs", 2, "--keep", "last"]

    @needs("mediapipe")
    def test_a_classifier_that_keeps_its_head_is_taken_by_the_image_classifier(self):
        import mediapipe
        from mediapipe.tasks.python import vision

        tuned = self.folder / "tuned.tflite"
        self.assertIn(
            "range of a float input", attempt("export", self.model, "--runtime", "mediapipe", "-o", tuned).stderr
        )
        for flags in ([], ["--precision", "int8", "--ports", "uint8"]):
            hone("train", self.model, *self.flags, *flags, "--runtime", "mediapipe", "-o", tuned)
            with vision.ImageClassifier.create_from_model_path(str(tuned)) as classifier:
                for photo in sorted((self.folder / "photos").glob("*/1?.png")):
                    answer = (
                        classifier.classify(mediapipe.Image.create_from_file(str(photo)))
                        .classifications[0]
                        .categories[0]
                    )
                    self.assertEqual(answer.category_name, photo.parent.name)
                    self.assertAlmostEqual(
                        answer.score, run_litert(tuned, [np.asarray(Image.open(photo)) / 255]).max(), delta=0.03
                    )

    def test_a_bundle_is_written_back_with_the_tuned_model_inside(self):
        inner, bundle, tuned = io.BytesIO(), self.folder / "bundle.task", self.folder / "tuned.task"
        with zipfile.ZipFile(inner, "w") as archive:
            archive.write(self.model, "colours.tflite")
        with zipfile.ZipFile(bundle, "w") as archive:
            archive.write(CONVERTED / "decoder.tflite", "other.tflite")
            archive.writestr("inner.task", inner.getvalue())
        self.assertEqual(hone("inspect", bundle, "--json")["inputs"][0]["shape"], [1, 16, 16, 3])
        hone(
            "train",
            bundle / "inner.task/colours.tflite",
            *self.flags,
            "--run",
            self.folder / "project",
            "-o",
            self.folder / "tuned.tflite",
        )
        bundle.unlink()
        hone("export", self.folder / "project", "-o", tuned)
        with zipfile.ZipFile(tuned) as archive:
            self.assertEqual(archive.read("other.tflite"), (CONVERTED / "decoder.tflite").read_bytes())
            found = zipfile.ZipFile(io.BytesIO(archive.read("inner.task"))).read("colours.tflite")
        self.assertEqual(found, (self.folder / "tuned.tflite").read_bytes())
