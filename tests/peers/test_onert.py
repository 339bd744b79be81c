"""Circle files in Samsung's onert."""

import importlib.util
import os
import subprocess
import unittest

import numpy as np
from peers import ROOT, PeerTest, distance, hone

SAMPLE = ROOT / "resources/sample"


@unittest.skipUnless(importlib.util.find_spec("onert"), "onert has no package for this processor")
class Onert(PeerTest):
    def test_a_tuned_circle_gives_hones_outputs_and_carries_its_settings(self):
        import onert

        tuned = self.folder / "tuned.circle"
        flags = ["--train", "last:2", "--epochs", 1, "--batch", 24, "--lr", 0.002, "--circle-plus", "yes"]
        hone("train", SAMPLE / "model.tflite", "--data", SAMPLE / "data.npz", *flags, "-o", tuned)
        pixels = np.load(SAMPLE / "data.npz")["x"][:4] / np.float32(255)
        session = onert.infer.session(str(tuned))
        found = [session.infer([sample[None]])[0].copy() for sample in pixels]
        self.assertLess(distance(found, self.predict(tuned, pixels)), 1e-5)
        settings = onert.experimental.train.session(str(tuned)).train_info
        self.assertEqual((settings.batch_size, round(settings.learning_rate, 6)), (24, 0.002))
        again = hone("train", tuned, "--data", SAMPLE / "data.npz", "-o", self.folder / "again.circle", "--json")
        self.assertEqual([again["settings"][key] for key in ("train", "batch", "lr")], ["last:2", "24", "0.002"])

    def test_circles_own_operators(self):
        import onert

        subprocess.run([os.environ["WRITE_CASES"], self.folder], check=True)
        models = sorted(self.folder.glob("*.circle"))
        self.assertTrue(models)
        sample = np.random.default_rng(0).uniform(-1, 1, (1, 4)).astype("f4")
        for model in models:
            session = onert.infer.session(str(model))
            self.assertLess(distance(self.predict(model, sample), session.infer([sample])[0]), 1e-5)
