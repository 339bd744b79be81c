"""Every published model with weights takes a step, overfits two samples, and exports a file that LiteRT runs.

HONE_MODELS names another folder of models to check in the same way.
"""

import os
import pathlib
import unittest

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from peers import KERNELS, MODELS, PeerTest, distance, hone, litert, needs_shared

FOLDER = pathlib.Path(os.environ.get("HONE_MODELS", MODELS))
UNTRAINABLE = ("while_", "audio_preprocessor_", "text_sentencepiece_")
WITHOUT_WEIGHTS = ("add_sqrt",)
# Rates and epochs, tried in turn, since these models' weights differ greatly in size.
FOR_SMALL = [(1e-3, 30), (1e-2, 100), (1e-4, 50), (1e-3, 400), (3e-2, 1000)]
FOR_LARGE = [(1e-4, 40), (1e-3, 60), (1e-3, 200), (3e-4, 400), (1e-3, 600)]


def two_samples(port, random):
    """One of low values, and one of high and striped ones, so that no normalization makes them alike."""
    shape = port["shape"][port["shape"][0] == 1 :]
    if port["type"] in ("int32", "int64", "bool"):
        return np.stack([np.zeros(shape, "i4"), random.integers(0, 2, shape, "i4") | (np.prod(shape) < 4)])
    stripes = 0.4 * (np.arange(shape[-1]) % 2)
    return np.stack([random.uniform(0, 0.3, shape), random.uniform(0.3, 0.6, shape) + stripes]).astype("f4")


def contrary_targets(answers, loss):
    """Targets that pull the two samples apart, and the least loss of a model that moves both alike."""
    targets = np.zeros_like(answers)
    if loss != "mse" and answers.shape[-1] == 1:
        targets[0] = 1
        return targets, np.log(2)
    if loss != "mse":
        targets[0, ..., 0] = targets[1, ..., 1] = 1
        return targets, np.log(2) * (answers[0, ..., 0].size if loss == "cce" else 2 / answers.shape[-1])
    # Channels move in opposite ways, since a final normalization would undo a common shift.
    channels_first = answers.ndim == 4 and answers.shape[2] == answers.shape[3]
    shift = 0.2 * max(answers.std(), 0.1) * (-1) ** np.arange(1 if channels_first else answers.shape[-1])
    targets = answers + np.stack([shift * (answers[0] != 0), -shift * (answers[1] != 0)])
    if answers.min() == 0:  # After a ReLU.
        targets = targets.clip(0, answers.max())
    moves = targets - answers
    return targets.astype("f4"), np.mean((moves[0] - moves[1]) ** 2) / 4


@unittest.skipUnless(FOLDER.exists(), "../shared is absent")
class EveryModel(PeerTest):
    @needs_shared
    def test_the_others_say_why_not(self):
        for model in [path for prefix in UNTRAINABLE for path in MODELS.glob(prefix + "*")]:
            shown = hone("inspect", model, "--json")
            self.assertFalse(shown["can_train"])
            self.assertRegex(shown["reason"], r"\w+ #\d+")

    def test_each_trains_and_exports(self):
        for model in sorted([*FOLDER.glob("*.tflite"), *FOLDER.glob("*.circle")]):
            if not model.name.startswith(UNTRAINABLE + WITHOUT_WEIGHTS):
                with self.subTest(model.name):
                    self.check(model)

    def check(self, model):
        shown, random = hone("inspect", model, "--json"), np.random.default_rng(0)
        self.assertTrue(shown["can_train"], shown["reason"])
        self.assertGreater(hone("bench", model, "--batch", 1, "--seconds", 0.001, "--json")["step_ms"], 0)
        samples = [two_samples(port, random) for port in shown["inputs"]]
        self.data = self.folder / "data.npz"
        self.inputs = {f"x{index if len(samples) > 1 else ''}": one for index, one in enumerate(samples)}
        tuned, wide = self.folder / "tuned.tflite", self.folder / "wide.tflite"
        self.overfit(model, shown, tuned)
        if "person_detect" not in model.name:  # LiteRT refuses the original too.
            litert(tuned)
        if any(one["type"] == "READ_VARIABLE" for one in shown["operators"]):
            return  # It keeps its precision, and test_sound.py compares its calls.

        hone("export", tuned, "--precision", "float32", "-o", wide)
        exported = hone("inspect", wide, "--json")
        if all(port in exported["outputs"] for port in exported["loss_tensors"]):
            interpreter = litert(wide)
        else:
            interpreter = Interpreter(
                str(wide), experimental_op_resolver_type=KERNELS["plain"], experimental_preserve_all_tensors=True
            )
            interpreter.allocate_tensors()
        for port, values in zip(interpreter.get_input_details(), samples, strict=True):
            interpreter.set_tensor(port["index"], values[1].reshape(port["shape"]).astype(port["dtype"]))
        interpreter.invoke()
        for port in exported["loss_tensors"]:
            self.assertLess(distance(self.answers(wide, port)[1], interpreter.get_tensor(port["tensor"])), 1e-4)

    def answers(self, model, port):
        np.savez(self.data, **self.inputs)
        hone("predict", model, "--data", self.data, "--loss-at", port["tensor"], "-o", self.folder / "y.npy")
        return np.load(self.folder / "y.npy")

    def overfit(self, model, shown, tuned):
        port = shown["loss_tensors"][0]
        answers = self.answers(model, port)
        flags = ["--data", self.data, "--loss-at", port["tensor"], "--train", "all", "--val-split", 0]
        flags += ["--quantization-aware", "no", "--preserve", 0, "--optimizer", "adam", "--schedule", "cosine"]
        flags += ["-o", tuned, "--json"]
        np.savez(self.data, **self.inputs, y=np.abs(answers))
        targets, alike = contrary_targets(answers, hone("train", model, *flags, "--epochs", 0)["settings"]["loss"])
        np.savez(self.data, **self.inputs, y=targets)
        share = np.inf
        for rate, epochs in FOR_LARGE if shown["parameters"] > 400_000 else FOR_SMALL:
            try:
                share = hone("train", model, *flags, "--lr", rate, "--epochs", epochs)["tuned"]["loss"] / alike
            except AssertionError as error:
                self.assertIn("the loss turned NaN", str(error))
            if share < 0.5:
                break
        print(f"{model.name}: {share:.3f} of that least loss after {epochs} steps at {rate}")
        self.assertLess(share, 0.5)
