"""Random small graphs, in every precision and format, load in LiteRT and agree with Hone."""

import os
import subprocess

import numpy as np
from files import Drawing, save
from peers import PROGRAM, PeerTest, distance, hone, run_litert

UNARY = ["RELU", "RELU6", "TANH", "LOGISTIC", "HARD_SWISH", "ABS", "NEG", "SQUARE", "ELU", "GELU", "SIN"]
BINARY = {"ADD": "AddOptions", "SUB": "SubOptions", "MUL": "MulOptions", "MAXIMUM": None, "MINIMUM": None}


def random_graph(random):
    """Layers on 6x6 pictures of four channels, each of which reads any earlier ones."""
    d = Drawing()
    shape = [1, 6, 6, 4]
    made = [d.input(shape)]
    shared = d.constant(random.normal(size=4))
    window = {"strideW": 1, "strideH": 1}

    def weights(*sizes):
        return d.constant(random.normal(size=sizes) / np.sqrt(np.prod(sizes[1:])))

    for _ in range(random.integers(3, 8)):
        x, other = made[-1], int(random.choice(made + [shared]))
        kind = random.integers(7)
        if kind == 0:
            x = d.apply(
                "CONV_2D",
                [x, weights(4, 3, 3, 4), shared],
                shape,
                "Conv2DOptions",
                fusedActivationFunction=int(random.integers(2)),
                **window,
            )
        elif kind == 1:
            x = d.apply(
                "DEPTHWISE_CONV_2D",
                [x, weights(1, 3, 3, 4), weights(4)],
                shape,
                "DepthwiseConv2DOptions",
                depthMultiplier=1,
                **window,
            )
        elif kind == 2:
            x = d.apply(
                random.choice(["MAX_POOL_2D", "AVERAGE_POOL_2D"]),
                [x],
                shape,
                "Pool2DOptions",
                filterWidth=2,
                filterHeight=2,
                **window,
            )
        elif kind == 3:
            x = d.apply(
                "CONCATENATION", [x, int(random.choice(made))], [1, 6, 6, 8], "ConcatenationOptions", axis=3
            )
            x = d.apply("CONV_2D", [x, weights(4, 1, 1, 8), weights(4)], shape, "Conv2DOptions", **window)
        elif kind == 4:
            name = random.choice(list(BINARY))
            x = d.apply(name, [x, other], shape, BINARY[name])
        else:
            x = d.apply(random.choice(UNARY), [x], shape)
        made.append(x)
    d.dense(d.apply("RESHAPE", [made[-1], d.constant([1, 144])], [1, 144]), weights(5, 144), weights(5))
    return d.model


class AnyGraph(PeerTest):
    def convert(self, model, *flags):
        """Through Circle and back. Returns whether the model has any operator of that precision."""
        self.circle, self.written = self.folder / "written.circle", self.folder / "written.tflite"
        command = [PROGRAM, "export", model, "--data", self.folder / "data.npy", *flags, "-o", self.circle]
        done = subprocess.run(command, capture_output=True, text=True)
        if "can make none of the model's operators" in done.stderr:
            return False
        self.assertEqual(done.returncode, 0, done.stderr)
        hone("export", self.circle, "-o", self.written)
        return True

    def agree(self, x, bound):
        wanted = run_litert(self.written, x, reference=True)
        self.assertLess(distance(self.predict(self.circle, x), wanted), bound)
        self.assertEqual(run_litert(self.written, x[:1]).shape, wanted[:1].shape)
        return wanted

    def test_random_graphs(self):
        for seed in range(16):
            random = np.random.default_rng(seed)
            model = save(random_graph(random), self.folder / "model.tflite")
            x = random.uniform(-1, 1, (8, 6, 6, 4)).astype("f4")
            np.save(self.folder / "data.npy", x)
            exact = run_litert(model, x)
            ports = ["float32", "int8", "uint8"][seed % 3]
            for flags, bound in (
                (["float32"], 1e-5),
                (["float16"], 5e-3),
                (["int16x8"], 0.03),
                (["int8", "--ports", ports], 0.15),
            ):
                with self.subTest(seed=seed, flags=flags):
                    self.assertTrue(self.convert(model, "--precision", *flags))
                    self.assertLess(distance(self.agree(x, max(1e-5, bound / 4)), exact), bound)

    def test_each_operator_in_integers(self):
        subprocess.run([os.environ["WRITE_CASES"], self.folder], check=True)
        x = np.random.default_rng(0).uniform(-1, 1, (3, 4)).astype("f4")
        np.save(self.folder / "data.npy", x)
        # That reference kernel drops the last channel of its window.
        models = [
            one for one in sorted(self.folder.glob("*-0.tflite")) if not one.name.startswith("LOCAL_RESPONSE")
        ]
        self.assertGreater(len(models), 100)
        for model in models:
            for precision in ("int8", "int16x8"):
                with self.subTest(model.name, precision=precision):
                    if self.convert(model, "--precision", precision):
                        exact = (
                            model.name.startswith(("LEAKY_RELU", "PRELU", "ABS", "SQUARED_DIFF"))
                            and precision == "int8"
                        )
                        self.agree(x, 1e-6 if exact else 0.03)
