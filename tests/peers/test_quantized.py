"""Integer arithmetic, and exports in other precisions and forms, against LiteRT."""

import subprocess

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from peers import MODELS, ROOT, PeerTest, distance, hone, litert, needs_shared, run_litert

SAMPLE = ROOT / "resources/sample/model.tflite"
DATA = ROOT / "resources/sample/data.npz"
INTEGER_MODELS = [
    *("cifar10_resnet8_int8", "audio_kws_dscnn_int8", "audio_micro_speech_int8", "person_detect_96_int8"),
    *("imagenet_mobilenet_v1_025_128_int8", "imagenet_mobilenet_v1_025_224_uint8"),
    *("imagenet_mobilenet_v2_100_224_int8", "imagenet_mobilenet_v3_small_224_int8"),
]


def unpacked(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)


def with_sound_axes(path, copy):
    """LiteRT refuses person_detect, whose biases name an axis that they lack."""
    model = unpacked(path)
    for tensor in model.subgraphs[0].tensors:
        if tensor.quantization and tensor.shape is not None and len(tensor.shape) == 1:
            tensor.quantization.quantizedDimension = 0
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    copy.write_bytes(builder.Output())
    return copy


def random_inputs(path, count):
    port = litert(path).get_input_details()[0]
    scale, zero = port["quantization"]
    random, shape = np.random.default_rng(0), [count, *port["shape"][1:]]
    if not scale:
        return random.uniform(0, 1, shape).astype("f4")
    limits = np.iinfo(port["dtype"])
    return ((random.integers(limits.min, limits.max + 1, shape) - zero) * scale).astype("f4")


def ports(path):
    interpreter = litert(path)
    found = interpreter.get_input_details() + interpreter.get_output_details()
    return [(port["name"], port["dtype"], port["quantization"], list(port["shape"])) for port in found]


class Precisions(PeerTest):
    def test_the_sample_in_each_precision(self):
        pixels = np.load(DATA)["x"][:200] / np.float32(255)
        wanted = run_litert(SAMPLE, pixels)
        for precision, error, size in (("float16", 0.005, 0.55), ("int8", 0.1, 0.33)):
            narrow, wide = self.folder / f"{precision}.tflite", self.folder / "wide.tflite"
            hone("export", SAMPLE, "--precision", precision, "--data", DATA, "-o", narrow)
            self.assertEqual(ports(narrow), ports(SAMPLE))
            self.assertLess(narrow.stat().st_size, size * SAMPLE.stat().st_size)
            self.assertLess(distance(run_litert(narrow, pixels), wanted), error)
            found = self.predict(narrow, pixels)
            self.assertLess(np.abs(found - run_litert(narrow, pixels, reference=True)).max(), 1.01 / 256)
            hone("export", narrow, "--precision", "float32", "-o", wide)
            self.assertLess(distance(run_litert(wide, pixels), wanted), error)

    def test_a_tuned_file_keeps_its_precision_and_its_frozen_bytes(self):
        for precision in ("float16", "int8"):
            narrow, tuned = self.folder / f"{precision}.tflite", self.folder / "tuned.tflite"
            hone("export", SAMPLE, "--precision", precision, "--data", DATA, "-o", narrow)
            report = hone(
                "train", narrow, "--data", DATA, "--train", "last:4", "--epochs", 5, "-o", tuned, "--json"
            )
            self.assertGreater(report["written"]["accuracy"], 0.65)
            self.assertAlmostEqual(report["written"]["accuracy"], report["tuned"]["accuracy"], delta=0.02)
            self.assertEqual(ports(tuned), ports(narrow))
            before, after = unpacked(narrow), unpacked(tuned)
            changed = 0
            for old, new in zip(before.subgraphs[0].tensors, after.subgraphs[0].tensors, strict=True):
                self.assertEqual((old.name, old.type), (new.name, new.type))
                changed += not np.array_equal(before.buffers[old.buffer].data, after.buffers[new.buffer].data)
            self.assertEqual(changed, 8)

    def test_circle_and_back(self):
        hone("export", SAMPLE, "-o", self.folder / "model.circle")
        hone("export", self.folder / "model.circle", "-o", self.folder / "back.tflite")
        samples = random_inputs(SAMPLE, 3)
        np.testing.assert_array_equal(run_litert(self.folder / "back.tflite", samples), run_litert(SAMPLE, samples))

    def test_a_c_array_compiles_and_passes_its_self_test(self):
        labels = ['say "hi"\\', "*/ ??/", "größe", *"abcdefg"]
        (self.folder / "labels.txt").write_text("\n".join(labels))
        flags = ["--precision", "int8", "--data", DATA, "--labels", self.folder / "labels.txt"]
        hone("export", SAMPLE, *flags, "-o", self.folder / "2 shirts.cc")
        (self.folder / "main.cc").write_text(
            """#include <cstdio>
            #include "2 shirts.h"
            #define SAVE(name) fwrite(model_2_shirts_##name, 1, sizeof model_2_shirts_##name, fopen(#name, "wb"))
            int main() {
              SAVE(data); SAVE(test_inputs); SAVE(test_outputs);
              for (const char* label : model_2_shirts_labels) puts(label);
              return reinterpret_cast<size_t>(model_2_shirts_data) % 16;
            }"""
        )
        subprocess.run(
            ["g++", "-std=c++11", "-Wall", "-Werror", "main.cc", "2 shirts.cc"], cwd=self.folder, check=True
        )
        self.assertEqual(subprocess.check_output("./a.out", cwd=self.folder, text=True).splitlines(), labels)
        inputs = np.fromfile(self.folder / "test_inputs", "f4").reshape(3, -1)
        answers = run_litert(self.folder / "data", inputs, reference=True)
        self.assertLess(np.abs(answers.ravel() - np.fromfile(self.folder / "test_outputs", "f4")).max(), 1.01 / 256)
        self.assertIn(
            "resolver.AddConv2D();\n  resolver.AddDequantize();", (self.folder / "2 shirts.h").read_text()
        )
        hone("export", self.folder / "2 shirts.cc", "-o", self.folder / "read.tflite")
        self.assertEqual((self.folder / "read.tflite").read_bytes(), (self.folder / "data").read_bytes())


@needs_shared
class RealModels(PeerTest):
    def test_integer_outputs_are_within_a_step_of_the_reference_kernels(self):
        for name in INTEGER_MODELS:
            with self.subTest(name):
                model = MODELS / f"{name}.tflite"
                loadable = with_sound_axes(model, self.folder / "sound.tflite")
                samples = random_inputs(loadable, 2 if "224" in name else 10)
                wanted = run_litert(loadable, samples, reference=True)
                step = ports(loadable)[-1][2][0] or np.diff(np.unique(wanted)).min()
                self.assertLess(np.abs(self.predict(model, samples) - wanted).max(), 1.01 * step)

    def test_a_float_model_becomes_int8(self):
        model, narrow = MODELS / "cifar10_resnet8_f32.tflite", self.folder / "int8.tflite"
        photos = MODELS.parent / "data/flowers/train"
        report = hone("export", model, "--precision", "int8", "--data", photos / "daisy", "-o", narrow, "--json")
        self.assertLess(max(layer["error"] for layer in report["layer_errors"][:-1]), 0.1)
        samples = random_inputs(model, 5) * 255
        self.assertLess(np.abs(self.predict(narrow, samples) - run_litert(narrow, samples, True)).max(), 1.01 / 256)
