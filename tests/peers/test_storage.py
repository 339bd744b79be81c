"""Ways of storing weights and activations, each read, trained and written back."""

import subprocess
import zipfile

import numpy as np
from files import Drawing, entry, kinds, load, record, save, schema
from peers import PROGRAM, ROOT, PeerTest, distance, hone, litert, run_litert

RANDOM = np.random.default_rng(0)
TYPES = schema.TensorType
TRAINING = ["--train", "all", "--lr", 0.02, "--epochs", 30, "--val-split", 0]


def floats(d, matrix):
    return d.constant(matrix)


def integers(most, kind, axis=None):
    def store(d, matrix):
        scales = np.abs(matrix).max(axis, keepdims=True) / most
        values = np.round(matrix / scales).astype("i1").ravel()
        data = (values[::2] & 15) | (values[1::2] << 4) if kind == "INT4" else values
        quantization = record("QuantizationParameters", scale=scales.ravel().tolist(), zeroPoint=[0] * scales.size)
        return d.stored(data, matrix.shape, kind, quantization=quantization)

    return store


def blocks(d, matrix):
    parts = matrix.reshape(len(matrix), -1, 32)
    scales = (np.abs(parts).max(2) / 7).astype("f2")
    values = np.round(parts / scales[..., None]).astype("i1").ravel()
    details = record(
        "BlockwiseQuantization", scales=d.stored(scales, scales.shape, "FLOAT16"), zeroPoints=-1, blockSize=32
    )
    quantization = record(
        "QuantizationParameters", detailsType=schema.QuantizationDetails.BlockwiseQuantization, details=details
    )
    return d.stored((values[::2] & 15) | (values[1::2] << 4), matrix.shape, "INT4", quantization=quantization)


def halves(d, matrix):
    return d.apply("DEQUANTIZE", [d.stored(matrix.astype("f2"), matrix.shape, "FLOAT16")], matrix.shape, version=3)


def classifier(store, width=64, **options):
    d = Drawing()
    x = d.input([1, width])
    for shape, activation in (((32, width), 1), ((3, 32), 0)):
        matrix = store(d, RANDOM.normal(size=shape) / 8)
        x = d.dense(
            x, matrix, d.constant(RANDOM.normal(size=shape[0]) / 8), fusedActivationFunction=activation, **options
        )
    d.softmax(x)
    return d.model


def weight_types(path):
    model = load(path)
    return sorted(tensor.type for tensor in model.subgraphs[0].tensors if tensor.buffer and len(tensor.shape) == 2)


class Storage(PeerTest):
    def setUp(self):
        super().setUp()
        self.model, self.tuned = self.folder / "model.tflite", self.folder / "tuned.tflite"

    def blobs(self, classes, scales=(1,) * 64):
        self.y = np.arange(120) % classes
        self.x = ((RANDOM.normal(size=(120, len(scales))) / 2 + 3 * np.eye(len(scales))[self.y]) * scales).astype(
            "f4"
        )
        np.savez(self.folder / "data.npz", x=self.x, y=self.y)
        return ["--data", self.folder / "data.npz"]

    def accuracy(self, path):
        return (run_litert(path, self.x).argmax(1) == self.y).mean()

    def check_trains(self):
        for classes in (3, 5):
            hone("train", self.model, *self.blobs(classes), *TRAINING, "-o", self.tuned)
            self.assertGreater(self.accuracy(self.tuned), 0.95)
            self.assertEqual(weight_types(self.tuned), weight_types(self.model))
            for path in (self.model, self.tuned):
                self.assertLess(distance(self.predict(path, self.x), run_litert(path, self.x)), 0.02)
        for precision in ("float32", "float16", "int8"):
            hone("export", self.tuned, *self.blobs(5), "--precision", precision, "-o", self.folder / "other.tflite")
            self.assertGreater(self.accuracy(self.folder / "other.tflite"), 0.9)

    def test_int4_by_channel(self):
        save(classifier(integers(7, "INT4", 1), version=12, asymmetricQuantizeInputs=True), self.model)
        self.check_trains()

    def test_int4_in_blocks(self):
        save(classifier(blocks, version=12), self.model)
        self.check_trains()
        done = subprocess.run(
            [PROGRAM, "export", self.model, "-o", self.folder / "m.circle"], capture_output=True, text=True
        )
        self.assertIn("quantization in blocks", done.stderr)

    def test_signed_weights_typed_uint8(self):
        save(classifier(integers(127, "UINT8")), self.model)
        self.check_trains()

    def test_float16_weights(self):
        save(classifier(halves), self.model)
        self.check_trains()

    def test_16_bit_activations_with_either_bias(self):
        save(classifier(floats), self.tuned)
        hone("export", self.tuned, *self.blobs(5), "--precision", "int16x8", "-o", self.model)
        self.check_trains()
        model = load(self.model)
        for tensor in model.subgraphs[0].tensors:
            if tensor.type == TYPES.INT64:
                buffer = model.buffers[tensor.buffer]
                tensor.type, buffer.data = (
                    TYPES.INT32,
                    np.frombuffer(bytes(buffer.data), "i8").astype("i4").view("u1"),
                )
        for operator in model.subgraphs[0].operators[1:3]:
            operator.builtinOptions.quantizedBiasType = TYPES.INT32
        save(model, self.model)
        self.check_trains()

    def test_circles_shuffled_weights(self):
        plain = classifier(floats)
        save(plain, self.model)
        layer = plain.subgraphs[0].operators[0]
        buffer = plain.buffers[plain.subgraphs[0].tensors[layer.inputs[1]].buffer]
        buffer.data = buffer.data.view("f4").reshape(2, 16, 64).transpose(0, 2, 1).copy().ravel().view("u1")
        layer.builtinOptions.weightsFormat = 127
        shuffled = save(plain, self.folder / "shuffled.circle", b"CIR0")
        hone("export", shuffled, *self.blobs(3), "-o", self.tuned)
        self.assertLess(distance(run_litert(self.tuned, self.x), run_litert(self.model, self.x)), 1e-6)
        hone("train", shuffled, *self.blobs(3), *TRAINING, "-o", self.folder / "tuned.circle")
        self.assertGreater((self.predict(self.folder / "tuned.circle", self.x).argmax(1) == self.y).mean(), 0.95)

    def test_ports_take_each_type(self):
        save(classifier(floats), self.model)
        data = self.blobs(3)
        hone("train", self.model, *data, *TRAINING, "--precision", "int8", "--ports", "uint8", "-o", self.tuned)
        source = self.tuned
        for index, ports in enumerate(("uint8", "int8", "float32", "int8", "uint8", "float32")):
            hone("export", source, "--ports", ports, "-o", source := self.folder / f"{index}.tflite")
            interpreter = litert(source)
            found = [
                (one["name"], one["dtype"])
                for one in interpreter.get_input_details() + interpreter.get_output_details()
            ]
            self.assertEqual(found, [("t1_0", np.dtype(ports)), ("t1_7", np.dtype(ports))])
            self.assertLess(distance(run_litert(source, self.x), run_litert(self.tuned, self.x)), 1e-6)
        self.assertEqual(len(load(source).subgraphs[0].operators), 5)

    def test_columns_of_different_sizes_survive_int8(self):
        hone("new", "mlp", "--input", 4, "--outputs", 3, "-o", self.model)
        self.blobs(3, (0.01, 0.02, 0.01, 500))
        table = self.folder / "rows.csv"
        np.savetxt(table, np.c_[self.x, self.y], delimiter=",", header="a,b,c,d,y")
        hone(
            "train",
            self.model,
            "--data",
            table,
            "--targets",
            "y",
            "--run",
            self.folder / "project",
            "-o",
            self.tuned,
        )
        table.unlink()
        report = hone("export", self.folder / "project", "--precision", "int8", "-o", self.tuned, "--json")
        self.assertGreater(self.accuracy(self.tuned), 0.95)
        self.assertIn("These operators stay float: MUL, SUB.", report["notes"])

    def test_the_layers_that_8_bits_ruin_are_found(self):
        d = Drawing()
        x = d.dense(d.input([1, 8]), d.constant(np.eye(8)), d.constant(np.zeros(8)))
        gains = np.array([1] * 7 + [3000.0])
        for matrix in (np.diag(gains), np.diag(1 / gains), np.eye(8), np.eye(3, 8)):
            x = d.dense(x, d.constant(matrix), d.constant(np.zeros(len(matrix))))
        d.softmax(x)
        command = [
            "export",
            save(d.model, self.model),
            *self.blobs(3, (1,) * 8),
            "--precision",
            "int8",
            "-o",
            self.tuned,
        ]
        hone(*command)
        self.assertLess(self.accuracy(self.tuned), 0.6)
        for layers in ("1-2", "auto"):
            hone(*command, "--float-layers", layers)
            self.assertGreater(self.accuracy(self.tuned), 0.95)
            self.assertGreaterEqual(weight_types(self.tuned).count(TYPES.INT8), 2)

    def test_a_sigmoid_keeps_its_range_to_itself(self):
        for activation in ("LOGISTIC", "TANH"):
            d = Drawing()
            x = d.input([1, 4])
            wide = d.dense(x, d.constant(5 * np.eye(4)), d.constant(np.zeros(4)))
            d.apply(
                "CONCATENATION", [wide, d.apply(activation, [x], [1, 4])], [1, 8], "ConcatenationOptions", axis=1
            )
            hone(
                "export",
                save(d.model, self.model),
                *self.blobs(3, (1,) * 4),
                "--precision",
                "int8",
                "-o",
                self.tuned,
            )
            self.assertLess(np.abs(run_litert(self.tuned, self.x) - run_litert(self.model, self.x)).max(), 0.2)

    def test_the_runtime_version_follows_the_operators(self):
        model = ROOT / "tests/peers/converted/resized.tflite"
        plain = classifier(floats)
        plain.buffers.append(record("Buffer", data=np.frombuffer(b"1.5.0".ljust(16, b"\0"), "u1")))
        plain.metadata = [record("Metadata", name="min_runtime_version", buffer=len(plain.buffers) - 1)]
        hone("export", save(plain, self.model), "--precision", "float16", "-o", self.tuned)
        self.assertEqual(entry(self.tuned, "min_runtime_version"), b"1.15.0".ljust(16, b"\0"))
        hone("export", model, "--precision", "float16", "-o", self.tuned)
        self.assertEqual(entry(self.tuned, "min_runtime_version"), entry(model, "min_runtime_version"))

    def test_repacking_keeps_the_newest_fields_and_an_archive_that_was_appended(self):
        save(classifier(floats, quantSpec=np.array([1, 2, 3], "u1")), self.model)
        with zipfile.ZipFile(self.folder / "files.zip", "w") as archive:
            archive.writestr("notes.txt", "kept")
        self.model.write_bytes(self.model.read_bytes() + (self.folder / "files.zip").read_bytes())
        hone("export", self.model, "--precision", "float16", "-o", self.tuned)
        self.assertIn("DEQUANTIZE", kinds(self.tuned))
        self.assertEqual(list(load(self.tuned).subgraphs[0].operators[-2].builtinOptions.quantSpec), [1, 2, 3])
        self.assertEqual(zipfile.ZipFile(self.tuned).read("notes.txt"), b"kept")
