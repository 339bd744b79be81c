"""ImageNet models tuned on flower photos with the default recipe, and scored on the test photos in LiteRT."""

import zipfile

import numpy as np
from peers import MODELS, SHARED, PeerTest, hone, litert, needs_shared, run_litert
from PIL import Image

FLOWERS = SHARED / "data/flowers"
# Another processor rounds in another order, which moves a score as another seed does. So a missed target is
# printed, and fails only past these margins: for a head alone, and where all layers train.
HEAD_MARGIN, BODY_MARGIN = 0.01, 0.03


@needs_shared
class Flowers(PeerTest):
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

    def reach(self, score, target, margin):
        if round(score, 3) < round(target, 3):
            print(f"MISSED: {score:.3f} is below the target of {target:.3f}")
        self.assertGreaterEqual(score, target - margin)

    def test_a_new_head_on_mobilenet_v2(self):
        name = "imagenet_mobilenet_v2_100_224_f32"
        self.reach(self.tuned_accuracy(name, 224, -1, "--train", "head"), 0.87, HEAD_MARGIN)

    def test_the_default_recipe_on_a_small_mobilenet(self):
        name = "imagenet_mobilenet_v1_025_128_f32"
        scores = [self.tuned_accuracy(name, 128, -1, "--input-range=-1,1", "--seed", seed) for seed in range(3)]
        self.reach(np.mean(scores), 0.81, BODY_MARGIN / np.sqrt(len(scores)))

    def test_metadata_gives_the_range_and_takes_the_labels(self):
        self.assertGreaterEqual(
            self.tuned_accuracy("imagenet_mobilenet_v1_025_224_f32", 224, -1, "--train", "head"), 0.8
        )
        self.assertEqual(self.report["settings"]["input-range"], "-1,1")
        labels = zipfile.ZipFile(self.tuned).read("labels.txt").decode().split()
        self.assertEqual(labels, sorted(folder.name for folder in (FLOWERS / "train").iterdir()))

    def check_quantized(self, name, size, low, least, *flags):
        original = MODELS / f"{name}.tflite"
        project = ["--run", self.folder / "project"]
        accuracy = self.tuned_accuracy(name, size, low, *flags, *project)
        margin = HEAD_MARGIN if "head" in flags else BODY_MARGIN
        self.reach(accuracy, least, margin)
        before, after = (litert(path).get_input_details()[0] for path in (original, self.tuned))
        for key in ("name", "dtype", "quantization"):
            self.assertEqual(after[key], before[key])
        self.assertLessEqual(self.tuned.stat().st_size, original.stat().st_size)
        hone("export", project[1], "--precision", "float32", "-o", self.tuned)
        wide = self.accuracy(size, low)
        print(f"as float32: {wide:.3f}")
        self.reach(accuracy, wide - 0.015, margin)

    def test_int8_mobilenet_v1(self):
        self.check_quantized("imagenet_mobilenet_v1_025_128_int8", 128, 0, 0.79)

    def test_uint8_mobilenet_v1(self):
        self.check_quantized("imagenet_mobilenet_v1_025_224_uint8", 224, -1, 0.82)

    def test_int8_mobilenet_v2(self):
        self.check_quantized("imagenet_mobilenet_v2_100_224_int8", 224, -1, 0.87, "--train", "head")

    def test_int8_mobilenet_v3(self):
        self.check_quantized("imagenet_mobilenet_v3_small_224_int8", 224, 0, 0.86)
