"""The files that today's converters write, in the folder `converted`."""

import numpy as np
from files import entry, kinds, operands, versions
from peers import ROOT, PeerTest, distance, hone, run_litert

FOLDER = ROOT / "tests/peers/converted"
NAMES = sorted(path.stem for path in FOLDER.glob("*.npz"))
ONE_STEP = ["--train", "all", "--optimizer", "sgd", "--lr", 1, "--momentum", 0, "--epochs", 1, "--batch", 12]
ONE_STEP += ["--val-split", 0, "--keep", "last", "--loss", "cce", "--label-smoothing", 0, "--preserve", 0]


class Converted(PeerTest):
    def each(self, check, suffix=".tflite"):
        names = [name for name in NAMES if (FOLDER / f"{name}{suffix}").exists()]
        self.assertGreater(len(names), 10)
        for name in names:
            with self.subTest(name):
                self.data = FOLDER / f"{name}.npz"
                self.x = np.load(self.data)["x"].astype("f4")
                self.written = self.folder / "written.tflite"
                check(FOLDER / f"{name}.tflite", FOLDER / f"{name}{suffix}")

    def test_each_runs_as_in_litert_and_trains(self):
        def check(model, _):
            before = run_litert(model, self.x)
            self.assertLess(distance(self.predict(model, self.x), before), 1e-4)
            flags = ["--train", "all", "--lr", 0.01, "--epochs", 20, "--val-split", 0, "--loss", "cce"]
            report = hone("train", model, "--data", self.data, *flags, "-o", self.written, "--json")
            after = run_litert(self.written, self.x)
            self.assertLess(distance(self.predict(self.written, self.x), after), 1e-4)
            self.assertEqual(versions(self.written), versions(model))
            losses = [np.log(np.exp(one).sum(1)) - one[range(12), np.arange(12) % 3] for one in (before, after)]
            self.assertLess(losses[1].mean(), 0.9 * losses[0].mean(), report)

        self.each(check)

    def test_gradients_are_tensorflows(self):
        def check(model, stepped):
            hone("train", model, "--data", self.data, *ONE_STEP, "-o", self.written)
            before, found, wanted = operands(model), operands(self.written), operands(stepped)
            self.assertEqual(found.keys(), wanted.keys())
            # Keras has no bias for the convolutions of the state, where the converter puts zeros.
            trained = [key for key in wanted if np.any(before[key]) or not np.any(found[key])]
            self.assertGreater(sum(np.any(wanted[key] != before[key]) for key in trained), 2)
            for key in trained:
                self.assertLess(distance(found[key] - before[key], wanted[key] - before[key]), 1e-3, key)

        self.each(check, ".stepped.tflite")

    def test_every_precision_runs_in_litert(self):
        def check(model, _):
            exact = run_litert(model, self.x)
            for precision, bound in (("float16", 0.01), ("int16x8", 0.05), ("int8", 0.25)):
                hone("export", model, "--precision", precision, "--data", self.data, "-o", self.written)
                found = run_litert(self.written, self.x, reference=precision != "float16")
                self.assertLess(distance(found, exact), bound, precision)
                self.assertLess(distance(self.predict(self.written, self.x), found), bound / 4, precision)
                self.assertEqual(run_litert(self.written, self.x).shape, exact.shape)
                self.assertIn("DEQUANTIZE", kinds(self.written))

        self.each(check)

    def test_int8_is_as_close_as_the_converters(self):
        def check(model, theirs):
            hone("export", model, "--precision", "int8", "--data", self.data, "-o", self.written)
            exact = run_litert(model, self.x)
            errors = [distance(run_litert(one, self.x, reference=True), exact) for one in (self.written, theirs)]
            self.assertLess(errors[0], 1.5 * errors[1])
            own, wanted = versions(self.written), versions(theirs)
            # A MUL's version also depends on its scales, and a dense layer's on how a missing bias is written.
            alike = {one[:2] for one in own} & {
                one[:2] for one in wanted if one[0] not in ("MUL", "FULLY_CONNECTED")
            }
            self.assertEqual(
                *({one[:2]: one[2] for one in sorted(file) if one[:2] in alike} for file in (own, wanted))
            )
            if own == wanted:
                self.assertEqual(entry(self.written, "min_runtime_version"), entry(theirs, "min_runtime_version"))

        self.each(check, ".int8.tflite")

    def test_an_int8_loop_trains_and_becomes_float_again(self):
        data, x = FOLDER / "stacked.npz", np.load(FOLDER / "stacked.npz")["x"].astype("f4")
        small, tuned, wide = (self.folder / f"{name}.tflite" for name in ("small", "tuned", "wide"))
        hone("export", FOLDER / "stacked.tflite", "--precision", "int8", "--data", data, "-o", small)
        flags = ["--train", "all", "--lr", 0.02, "--epochs", 60, "--val-split", 0, "--loss", "cce"]
        hone("train", small, "--data", data, *flags, "--run", self.folder / "project", "-o", tuned)
        hone("export", self.folder / "project", "--precision", "float32", "-o", wide)
        self.assertEqual(kinds(tuned), kinds(small))
        self.assertNotIn("QUANTIZE", kinds(wide))
        for model in (tuned, wide):
            self.assertGreaterEqual((run_litert(model, x).argmax(1) == np.arange(12) % 3).sum(), 10)

    def test_a_loop_is_one_operator_with_a_body(self):
        operators = hone("inspect", FOLDER / "lstm.tflite", "--train", 1, "--json")["operators"]
        self.assertEqual([one["type"] for one in operators if one["trainable"]], ["WHILE"])
        self.assertEqual(operators[1]["steps"], 12)
        layers = [one for one in operators[1]["body"] if one["type"] == "FULLY_CONNECTED"]
        self.assertEqual(sorted(one["inputs"][1]["gradient_shape"] for one in layers), [[32, 5], [32, 8]])
