"""Every published model with weights takes a step, fits a few samples, and exports a file that LiteRT runs."""

import numpy as np
from peers import MODELS, PeerTest, distance, hone, litert, needs_shared

UNTRAINABLE = ("control_", "while_", "audio_wakeword_", "audio_preprocessor_", "text_sentencepiece_")
WITHOUT_WEIGHTS = ("add_sqrt",)


def made_up(port, count, random):
    shape = [count, *port["shape"][port["shape"][0] == 1 :]]
    return (
        random.integers(0, 2, shape)
        if port["type"] in ("int32", "bool")
        else random.uniform(0, 1, shape).astype("f4")
    )


@needs_shared
class EveryModel(PeerTest):
    def test_the_others_say_why_not(self):
        for model in [path for prefix in UNTRAINABLE for path in MODELS.glob(prefix + "*")]:
            shown = hone("inspect", model, "--json")
            self.assertFalse(shown["can_train"])
            self.assertRegex(shown["reason"], r"\w+ #\d+")

    def test_each_trains_and_exports(self):
        for model in sorted([*MODELS.glob("*.tflite"), *MODELS.glob("*.circle")]):
            if not model.name.startswith(UNTRAINABLE + WITHOUT_WEIGHTS):
                with self.subTest(model.name):
                    self.check(model)

    def check(self, model):
        shown, random = hone("inspect", model, "--json"), np.random.default_rng(0)
        self.assertTrue(shown["can_train"], shown["reason"])
        self.assertGreater(hone("bench", model, "--batch", 1, "--seconds", 0.001, "--json")["step_ms"], 0)
        inputs = {f"x{index}": made_up(port, 2, random) for index, port in enumerate(shown["inputs"])}
        target = made_up(shown["loss_tensors"][0], 2, random)
        if any(one["type"] == "SOFTMAX" for one in shown["operators"][-2:]):
            target = np.eye(target.shape[-1], dtype="f4")[target.argmax(-1)]
        single = len(inputs) + len(shown["loss_tensors"]) == 2
        data = self.folder / "data.npz"
        np.savez(data, **({"x": inputs["x0"]} if single else inputs), y=target)
        tuned, wide = self.folder / "tuned.tflite", self.folder / "wide.tflite"
        flags = ["--train", "all", "--epochs", 12, "--lr", 1e-4, "--schedule", "cosine", "--val-split", 0]
        report = hone("train", model, "--data", data, *flags, "--quantization-aware", "no", "-o", tuned, "--json")
        print(f"{model.name}: loss {report['original']['loss']:.4g} to {report['tuned']['loss']:.4g}")
        self.assertLess(report["tuned"]["loss"], report["epochs"][1]["train"]["loss"])
        if "person_detect" not in model.name:  # LiteRT refuses the original too.
            litert(tuned)

        hone("export", tuned, "--precision", "float32", "-o", wide)
        interpreter = litert(wide)
        for port, values in zip(interpreter.get_input_details(), inputs.values(), strict=True):
            interpreter.set_tensor(port["index"], values[0].reshape(port["shape"]).astype(port["dtype"]))
        interpreter.invoke()
        # Where the tail is custom, Hone's output is the tensor before it, which LiteRT does not keep.
        if shown["loss_tensors"][0] in shown["outputs"]:
            hone("predict", wide, "--data", data, "-o", self.folder / "y.npy")
            wanted = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
            self.assertLess(distance(np.load(self.folder / "y.npy")[0], wanted), 1e-4)
