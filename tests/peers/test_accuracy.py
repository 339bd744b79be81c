"""Long runs of published models, scored in LiteRT. `./dev bench accuracy` runs these, and `./dev test` does not."""

import zipfile

import numpy as np
from flowers import FLOWERS, FlowerTest
from peers import FASHION, MODELS, PeerTest, fashion, hone, needs_shared, run_litert

DATA = [
    *("--data", FASHION / "train-images-idx3-ubyte.gz", "--targets", FASHION / "train-labels-idx1-ubyte.gz"),
    "--input-range=0,1",
]


class Fashion(PeerTest):
    def tuned_accuracy(self, model, *flags):
        tuned = self.folder / "tuned.tflite"
        hone("train", model, *DATA, *flags, "-o", tuned)
        images, labels = fashion("t10k")
        accuracy = (run_litert(tuned, images).argmax(1) == labels).mean()
        print(f"{model.name}: {accuracy:.4f}")
        return accuracy

    @needs_shared
    def test_a_digit_classifier_learns_clothes(self):
        flags = ["--train", "all", "--optimizer", "adam", "--lr", "1e-3", "--batch", 32, "--epochs", 3]
        self.assertGreaterEqual(self.tuned_accuracy(MODELS / "mnist_conv_fc_f32.tflite", *flags), 0.85)

    def test_a_new_model_learns_clothes(self):
        hone("new", "mlp", "--input", "28x28", "--outputs", 10, "-o", self.folder / "new.tflite")
        self.assertGreaterEqual(self.tuned_accuracy(self.folder / "new.tflite", "--epochs", 2), 0.84)

    @needs_shared
    def test_an_lstm_learns_clothes(self):
        flags = ["--train", "all", "--epochs", 1, "--lr", 3e-3, "--schedule", "cosine"]
        self.assertGreaterEqual(self.tuned_accuracy(MODELS / "lstm_mnist_f32.tflite", *flags), 0.80)


@needs_shared
class Flowers(FlowerTest):
    def test_a_new_head_on_mobilenet_v2(self):
        name = "imagenet_mobilenet_v2_100_224_f32"
        self.assertGreaterEqual(self.tuned_accuracy(name, 224, -1, "--train", "head"), 0.87)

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

    def test_uint8_mobilenet_v1(self):
        self.check_quantized("imagenet_mobilenet_v1_025_224_uint8", 224, -1, 0.82)

    def test_int8_mobilenet_v2(self):
        self.check_quantized("imagenet_mobilenet_v2_100_224_int8", 224, -1, 0.87, "--train", "head")

    def test_int8_mobilenet_v3(self):
        self.check_quantized("imagenet_mobilenet_v3_small_224_int8", 224, 0, 0.86)
