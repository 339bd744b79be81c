"""The hone program as a script sees it: exit statuses, files, JSON and signals."""

import os
import signal
import subprocess
import time

import numpy as np
from peers import PROGRAM, ROOT, SHARED, PeerTest, hone, needs_shared, run_litert

SAMPLE = [ROOT / "resources/sample/model.tflite", "--data", ROOT / "resources/sample/data.npz"]


def attempt(*arguments):
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, check=False)
    return done.returncode, done.stderr


class Terminal(PeerTest):
    def test_wrong_usage_is_2_and_bad_input_is_1(self):
        out = self.folder / "out.tflite"
        for arguments in ([], ["train", SAMPLE[0], "-o", out], ["train", *SAMPLE, "--loss", "hinge", "-o", out]):
            self.assertEqual(attempt(*arguments)[0], 2)
        status, message = attempt("inspect", ROOT / "LICENSE")
        self.assertEqual((status, message.count("\n")), (1, 1))
        self.assertEqual(attempt("train", *SAMPLE, "-o", self.folder / "absent/out.tflite")[0], 1)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_an_input_is_never_overwritten(self):
        model = self.folder / "model.tflite"
        model.write_bytes(SAMPLE[0].read_bytes())
        (self.folder / "link.tflite").symlink_to(model)
        self.assertIn(
            "never overwrites", attempt("train", model, *SAMPLE[1:], "-o", self.folder / "link.tflite")[1]
        )

    def test_the_sample_improves_and_eval_agrees_with_litert(self):
        tuned = self.folder / "tuned.tflite"
        report = hone("train", *SAMPLE, "-o", tuned, "--json")
        self.assertGreater(report["written"]["accuracy"], report["original"]["accuracy"] + 0.3)
        data = np.load(SAMPLE[2])
        answers = run_litert(tuned, data["x"] / np.float32(255))
        confusion = np.zeros((10, 10), int)
        np.add.at(confusion, (data["y"], answers.argmax(1)), 1)
        scores = hone("eval", tuned, *SAMPLE[1:], "--json")
        self.assertLessEqual(np.abs(confusion - scores["confusion"]).sum(), 2)
        self.assertAlmostEqual(scores["loss"], -np.log(answers[np.arange(2400), data["y"]]).mean(), 4)
        self.assertEqual(scores["classes"][9], "Ankle boot")

    def test_a_killed_run_resumes_to_the_same_bytes(self):
        flags = [*SAMPLE, "--epochs", 4]
        hone("train", *flags, "-o", self.folder / "unbroken.tflite")
        flags += ["--run", self.folder / "project", "--resume", "-o", self.folder / "resumed.tflite"]
        for epochs, how in ((1, signal.SIGKILL), (2, signal.SIGINT), (3, signal.SIGKILL)):
            process = subprocess.Popen([PROGRAM, "train", *map(str, flags)], stdout=subprocess.PIPE, text=True)
            with process.stdout:
                next(line for line in process.stdout if line.startswith(f"Epoch {epochs}"))
                time.sleep(0.05)
                os.kill(process.pid, how)
                process.communicate()
        hone("train", self.folder / "project", "--resume", "-o", self.folder / "resumed.tflite")
        self.assertEqual(
            (self.folder / "resumed.tflite").read_bytes(), (self.folder / "unbroken.tflite").read_bytes()
        )

    @needs_shared
    def test_a_new_model_learns_penguins_from_raw_measurements(self):
        table, tuned = SHARED / "data/penguins/penguins.csv", self.folder / "tuned.tflite"
        features = "bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g"
        hone("new", "mlp", "--input", 4, "--outputs", 3, "-o", self.folder / "new.tflite")
        flags = ["--data", table, "--features", features, "--targets", "species", "-o", tuned, "--json"]
        self.assertGreaterEqual(hone("train", self.folder / "new.tflite", *flags)["written"]["accuracy"], 0.95)
        rows = [line.split(",") for line in table.read_text().splitlines()[1:] if ",NA,NA" not in line]
        labels = np.array((self.folder / "tuned.labels.txt").read_text().split())
        answers = labels[run_litert(tuned, np.array([row[2:6] for row in rows], "f4")).argmax(1)]
        self.assertGreaterEqual((answers == [row[0] for row in rows]).mean(), 0.95)
