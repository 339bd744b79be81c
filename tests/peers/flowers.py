"""Tunes ImageNet models on flower photos, and scores the written files on the test photos in LiteRT."""

import numpy as np
from peers import MODELS, SHARED, PeerTest, hone, litert, run_litert
from PIL import Image

FLOWERS = SHARED / "data/flowers"


class FlowerTest(PeerTest):
    def accuracy(self, size, low):
        """Of the tuned file. `low` is what pixel 0 becomes; pixel 255 becomes 1."""
        labels = (self.folder / "tuned.labels.txt").read_text().split()
        photos = sorted(FLOWERS.glob("test/*/*.jpg"))
        pixels = (Image.open(photo).convert("RGB").resize((size, size), Image.BILINEAR) for photo in photos)
        answers = run_litert(self.tuned, (low + (1 - low) * np.asarray(one, "f4") / 255 for one in pixels)).argmax(
            1
        )
        return (answers == [labels.index(photo.parent.name) for photo in photos]).mean()

    def tuned_accuracy(self, name, size, low, *flags):
        self.tuned = self.folder / "tuned.tflite"
        data = ["--data", FLOWERS / "train"]
        self.report = hone("train", MODELS / f"{name}.tflite", *data, *flags, "-o", self.tuned, "--json")
        accuracy = self.accuracy(size, low)
        scores = [round(epoch["validation"]["accuracy"], 3) for epoch in self.report["epochs"][-12:]]
        print(f"{name}: {accuracy:.3f}; range {self.report['settings']['input-range']}, last validations {scores}")
        return accuracy

    def check_quantized(self, name, size, low, least, *flags):
        original = MODELS / f"{name}.tflite"
        project = ["--run", self.folder / "project"]
        accuracy = self.tuned_accuracy(name, size, low, *flags, *project)
        self.assertGreaterEqual(accuracy, least)
        before, after = (litert(path).get_input_details()[0] for path in (original, self.tuned))
        for key in ("name", "dtype", "quantization"):
            self.assertEqual(after[key], before[key])
        self.assertLessEqual(self.tuned.stat().st_size, original.stat().st_size)
        hone("export", project[1], "--precision", "float32", "-o", self.tuned)
        wide = self.accuracy(size, low)
        print(f"as float32: {wide:.3f}")
        self.assertGreaterEqual(accuracy, wide - 0.015)
