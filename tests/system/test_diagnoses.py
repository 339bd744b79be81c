"""Each diagnosis fires on a run that was built to have its fault, and none on a sound one."""

import json

import numpy as np
from sketch import Sketch
from system import HONE, ROOT, SystemTest, attempt, run

WIDTH = 8


def save_net(layers, activation="RELU", gain=1.0, bias=0.0):
    random = np.random.default_rng(0)
    sketch = Sketch(1, WIDTH)
    for _ in range(layers):
        weights = gain * random.normal(size=(WIDTH, WIDTH)) / WIDTH**0.5
        sketch.then("FULLY_CONNECTED", sketch.constant(weights), sketch.constant(np.full(WIDTH, bias)))
        sketch.then(activation)
    sketch.then("FULLY_CONNECTED", sketch.constant(random.normal(size=(2, WIDTH)) / 8), sketch.constant([0.0, 0.0]))
    sketch.then("SOFTMAX", table="SoftmaxOptions", beta=1.0).save()


def save_data(count=640, noise=0.0):
    random = np.random.default_rng(1)
    values = random.normal(size=(count, WIDTH)).astype("f4")
    np.savez("data.npz", x=values, y=(values[:, 0] + noise * random.normal(size=count) > 0).astype("i4"))


def diagnosed(*flags):
    flags = ["--data", "data.npz", "--val-split", 0.5, "--train", "all", *flags, "-o", "tuned.tflite", "--json"]
    return {one["title"] for one in json.loads(attempt(HONE, "train", "model.tflite", *flags).stdout)["diagnoses"]}


class Diagnoses(SystemTest):
    def test_sound_runs_have_none(self):
        sample = ROOT / "resources/sample"
        save_data()
        run(HONE, "new", "mlp", "--input", WIDTH, "--outputs", 2, "-o", "new.tflite")
        for model, data in ((sample / "model.tflite", sample / "data.npz"), ("new.tflite", "data.npz")):
            report = json.loads(run(HONE, "train", model, "--data", data, "-o", "tuned.tflite", "--json"))
            self.assertEqual(report["diagnoses"], [])

    def test_a_wild_rate_diverges_and_explodes(self):
        save_data(noise=1)
        save_net(2, "TANH")
        self.assertLessEqual(
            {"Diverging", "Exploding gradients"}, diagnosed("--lr", 300, "--optimizer", "sgd", "--epochs", 2)
        )

    def test_stuck_rectifiers_are_dead_and_guess(self):
        save_data()
        save_net(2, bias=-50)
        self.assertEqual(diagnosed("--lr", 1e-3, "--epochs", 4), {"Dead layers", "No better than guessing"})

    def test_a_deep_chain_of_sigmoids_vanishes(self):
        save_data()
        save_net(14, "LOGISTIC")
        self.assertIn("Vanishing gradients", diagnosed("--lr", 1e-2, "--optimizer", "sgd", "--epochs", 2))

    def test_few_noisy_samples_overfit(self):
        save_data(120, noise=1)
        save_net(3)
        self.assertIn("Overfitting", diagnosed("--lr", 1e-2, "--epochs", 150))
