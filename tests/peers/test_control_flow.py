"""Loops, branches, composites and variables of kinds that Keras does not write, against LiteRT."""

import subprocess

import numpy as np
from files import Drawing, kinds, operands, save
from peers import PROGRAM, PeerTest, distance, hone, run_litert

RANDOM = np.random.default_rng(0)


def weights(drawing, *shape):
    return drawing.constant(RANDOM.normal(size=shape) / 2)


def recurrence(steps, stop_early=False):
    """A loop that takes its weights as a variable, and sets the rows of its result with DYNAMIC_UPDATE_SLICE."""
    d = Drawing()
    shapes = [[], [steps, 4], [1, 4], [steps, 4], [4, 4]]
    types = ["INT32"] + 4 * ["FLOAT32"]
    rows = d.apply("RESHAPE", [d.input([1, steps, 4]), d.constant([steps, 4])], [steps, 4])
    first = [d.constant(0), rows, d.constant(np.zeros((1, 4))), d.constant(np.zeros((steps, 4))), weights(d, 4, 4)]
    last = d.connect(
        "WHILE", first, [*map(d.tensor, shapes, types)], "WhileOptions", condSubgraphIndex=1, bodySubgraphIndex=2
    )
    mean = d.apply("MEAN", [last[3], d.constant([0])], [1, 4], "ReducerOptions", keepDims=True)
    d.softmax(d.dense(mean, weights(d, 3, 4), weights(d, 3)))
    d.begin()
    step, _, state, _, _ = map(d.input, shapes, types)
    if stop_early:
        d.apply(
            "LESS",
            [d.apply("SUM", [state, d.constant([0, 1])], [], "ReducerOptions"), d.constant(1.0)],
            [],
            kind="BOOL",
        )
    else:
        d.apply("LESS", [step, d.constant(steps)], [], kind="BOOL")
    d.begin()
    step, rows, state, result, matrix = map(d.input, shapes, types)
    index = d.apply("RESHAPE", [step, d.constant([1])], [1], kind="INT32")
    row = d.apply("GATHER", [rows, index], [1, 4], "GatherOptions")
    state = d.apply(
        "TANH", [d.apply("ADD", [d.dense(state, matrix, weights(d, 4)), row], [1, 4], "AddOptions")], [1, 4]
    )
    start = d.apply("CONCATENATION", [index, d.constant([0])], [2], "ConcatenationOptions", "INT32")
    result = d.apply("DYNAMIC_UPDATE_SLICE", [result, state, start], [steps, 4])
    d.graph.outputs = [
        d.apply("ADD", [step, d.constant(1)], [], "AddOptions", "INT32"),
        rows,
        state,
        result,
        matrix,
    ]
    return d.model


class ControlFlow(PeerTest):
    def learn(self, model, shape, least_changed):
        """Trains all layers to tell which of the first three columns has the highest mean."""
        path, tuned, data = (
            save(model, self.folder / "model.tflite"),
            self.folder / "tuned.tflite",
            self.folder / "data.npz",
        )
        x = RANDOM.normal(size=(90, *shape)).astype("f4")
        y = x.reshape(90, -1, shape[-1]).mean(1)[:, :3].argmax(1)
        np.savez(data, x=x, y=y)
        self.assertLess(distance(self.predict(path, x), run_litert(path, x)), 1e-5)
        flags = ["--train", "all", "--lr", 0.05, "--epochs", 40, "--val-split", 0]
        hone("train", path, "--data", data, *flags, "--run", self.folder / "project", "-o", tuned)
        self.assertGreater((run_litert(tuned, x).argmax(1) == y).mean(), 0.85)
        self.assertEqual(kinds(tuned), kinds(path))
        before, after = operands(path), operands(tuned)
        self.assertGreaterEqual(sum(np.any(before[key] != after[key]) for key in before), least_changed)
        for precision in ("float16", "int8"):
            hone("export", self.folder / "project", "--precision", precision, "-o", self.folder / "other.tflite")
            self.assertLess(distance(run_litert(self.folder / "other.tflite", x), run_litert(tuned, x)), 0.15)

    def test_a_loop_that_sets_rows(self):
        self.learn(recurrence(5), (5, 4), 4)

    def test_a_long_loop_takes_memory_in_proportion(self):
        sizes = [
            hone("inspect", save(recurrence(steps), self.folder / "m.tflite"), "--json")["memory_bytes"]
            for steps in (100, 1000)
        ]
        self.assertLess(sizes[1], 11 * sizes[0])

    def test_a_loop_whose_count_depends_on_the_data_is_named(self):
        path = save(recurrence(5, stop_early=True), self.folder / "model.tflite")
        np.save(self.folder / "x.npy", np.ones((2, 5, 4), "f4"))
        done = subprocess.run(
            [PROGRAM, "predict", path, "--data", self.folder / "x.npy", "-o", self.folder / "y.npy"],
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn("WHILE #1: the number of its steps depends on the data", done.stderr)

    def test_a_branch_that_is_not_taken_may_be_undefined(self):
        d = Drawing()
        x = d.input([1, 4])
        hidden = d.dense(x, d.constant(np.eye(4)), weights(d, 4))
        lowest = d.apply("REDUCE_MIN", [hidden, d.constant([1])], [1], "ReducerOptions")
        positive = d.apply("GREATER", [lowest, d.constant(0.0)], [1], kind="BOOL")
        d.apply("IF", [positive, hidden], [1, 3], "IfOptions", thenSubgraphIndex=1, elseSubgraphIndex=2)
        for root in (True, False):
            d.begin()
            x = d.input([1, 4])
            d.softmax(d.dense(d.apply("SQRT", [x], [1, 4]) if root else x, weights(d, 3, 4), weights(d, 3)))
        self.learn(d.model, (4,), 6)

    def test_a_composite_trains_through_its_decomposition(self):
        d = Drawing()
        options = {
            "name": "test.scale",
            "decompositionSubgraphIndex": 1,
            "compositeAttributes": np.array([0, 0, 1, 0, 0, 36, 1], "u1"),
        }
        x = d.apply(
            "STABLEHLO_COMPOSITE", [d.input([1, 4]), weights(d, 4)], [1, 4], "StableHLOCompositeOptions", **options
        )
        d.softmax(d.dense(x, weights(d, 3, 4), weights(d, 3)))
        d.begin()
        d.dense(
            d.apply("MUL", [d.input([1, 4]), d.input([4])], [1, 4], "MulOptions"), weights(d, 4, 4), weights(d, 4)
        )
        self.learn(d.model, (4,), 5)

    def test_weights_in_variables_are_trained_where_they_are_set(self):
        d = Drawing()
        shapes = {"matrix": [3, 4], "bias": [3]}

        def handle(name):
            return d.connect(
                "VAR_HANDLE", [], [d.tensor([], "RESOURCE")], "VarHandleOptions", sharedName=name, container=""
            )[0]

        x = d.input([1, 4])
        d.connect("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=1)
        d.softmax(d.dense(x, *(d.apply("READ_VARIABLE", [handle(name)], shape) for name, shape in shapes.items())))
        d.begin()
        for name, shape in shapes.items():
            d.connect("ASSIGN_VARIABLE", [handle(name), weights(d, *shape)], [])
        self.learn(d.model, (4,), 2)
