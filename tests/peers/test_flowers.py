"""ImageNet models tuned on flower photos with the default recipe, and scored on the test photos in LiteRT."""

import zipfile

import numpy as np
from peers import MODELS, SHARED, PeerTest, hone, needs_shared, run_litert
from PIL import Image

FLOWERS = SHARED / "data/flowers"


@needs_shared
class Flowers(PeerTest):
    def tuned_accuracy(self, name, size, low, *flags):
        """`low` is what pixel 0 becomes; pixel 255 becomes 1."""
        self.tuned = self.folder / "tuned.tflite"
        self.report = hone(
            "train", MODELS / f"{name}.tflite", "--data", FLOWERS / "train", *flags, "-o", self.tuned, "--json"
        )
        labels = (self.folder / "tuned.labels.txt").read_text().split()
        photos = sorted(FLOWERS.glob("test/*/*.jpg"))
        pixels = (
            np.asarray(Image.open(photo).convert("RGB").resize((size, size), Image.BILINEAR), "f4")
            for photo in photos
        )
        answers = run_litert(self.tuned, (low + (1 - low) * one / 255 for one in pixels)).argmax(1)
        accuracy = (answers == [labels.index(photo.parent.name) for photo in photos]).mean()
        print(
            f"{name} {' '.join(map(str, flags))}: {accuracy:.3f}, Hone's validation {self.report['written']['accuracy']:.3f}"
        )
        return accuracy

    def test_a_new_head_on_mobilenet_v2(self):
        self.assertGreaterEqual(
            self.tuned_accuracy("imagenet_mobilenet_v2_100_224_f32", 224, -1, "--train", "head"), 0.87
        )

    def test_the_default_recipe_on_a_small_mobilenet(self):
        name = "imagenet_mobilenet_v1_025_128_f32"
        scores = [self.tuned_accuracy(name, 128, -1, "--input-range=-1,1", "--seed", seed) for seed in range(3)]
        self.assertGreaterEqual(np.mean(scores), 0.81)

    def test_metadata_gives_the_range_and_takes_the_labels(self):
        self.assertGreaterEqual(
            self.tuned_accuracy("imagenet_mobilenet_v1_025_224_f32", 224, -1, "--train", "head"), 0.8
        )
        self.assertEqual(self.report["settings"]["input-range"], "-1,1")
        labels = zipfile.ZipFile(self.tuned).read("labels.txt").decode().split()
        self.assertEqual(labels, sorted(folder.name for folder in (FLOWERS / "train").iterdir()))
