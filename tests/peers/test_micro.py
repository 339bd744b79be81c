"""Exported C arrays in TFLite Micro's interpreter, within the arena that their header proposes."""

import importlib.util
import re
import subprocess
import unittest

import numpy as np
from peers import MODELS, ROOT, SHARED, PeerTest, hone, needs_shared

SAMPLE = ROOT / "resources/sample"
MAIN = """#include <cstdio>
#include "model.h"
#define SAVE(name) fwrite(model_##name, 1, sizeof model_##name, fopen(#name, "wb"))
// Stands in for an interpreter whose outputs are all stored as 0.
struct Silent {
  struct { struct { void* data; } data; } port{{new double[1 << 20]()}}, answer{{new double[1 << 20]()}};
  int resets = 0;
  void Reset() { ++resets; }
  int Invoke() { return 0; }
  auto* input(int) { return &port; }
  auto* output(int) { return &answer; }
};
int main() {
  SAVE(data); SAVE(test_inputs); SAVE(test_outputs);
  Silent silent;
  const bool noticed = model_self_test(silent) > 0.01f;
  fprintf(fopen("resets", "w"), "%d", silent.resets);
  return !noticed;
}"""


@unittest.skipUnless(importlib.util.find_spec("tflite_micro"), "TFLite Micro has no package for this processor")
class Micro(PeerTest):
    def check(self, *command):
        from tflite_micro import runtime

        hone(*command, "-o", self.folder / "model.cc")
        (self.folder / "main.cc").write_text(MAIN)
        subprocess.run("g++ main.cc model.cc && ./a.out", shell=True, cwd=self.folder, check=True)
        arena = int(re.search(r"arena_size_estimate = (\d+)", (self.folder / "model.h").read_text())[1])
        interpreter = runtime.Interpreter.from_file(str(self.folder / "data"), arena_size=arena)
        given, made = interpreter.get_input_details(0), interpreter.get_output_details(0)
        inputs = np.fromfile(self.folder / "test_inputs", given["dtype"]).reshape(-1, *given["shape"])
        wanted = np.fromfile(self.folder / "test_outputs", "f4").reshape(len(inputs), -1)
        for sample, answer in zip(inputs, wanted, strict=True):
            if (self.folder / "resets").read_text() != "0":
                interpreter.reset()
            interpreter.set_input(sample, 0)
            interpreter.invoke()
            found = interpreter.get_output(0).ravel().astype("f4")
            if made["dtype"] != np.float32:
                grid = made["quantization_parameters"]
                found = (found - grid["zero_points"][0]) * grid["scales"][0]
            self.assertLess(np.abs(found - answer).max(), 1.01 / 256)

    def test_the_sample_tuned_to_int8(self):
        flags = ["--data", SAMPLE / "data.npz", "--epochs", 3, "--precision", "int8"]
        self.check("train", SAMPLE / "model.tflite", *flags)

    def test_a_loop(self):
        self.check("export", ROOT / "tests/peers/converted/gru.tflite")

    @needs_shared
    def test_models_with_state(self):
        self.check("export", MODELS / "audio_wakeword_streaming_int8.tflite")
        self.check("export", MODELS / "lstm_mnist_f32.tflite")
        self.assertEqual((self.folder / "resets").read_text(), "3")

    @needs_shared
    def test_a_float_model_made_int8(self):
        photos = SHARED / "data/flowers/train/daisy"
        self.check("export", MODELS / "cifar10_resnet8_f32.tflite", "--precision", "int8", "--data", photos)

    @needs_shared
    def test_an_int8_model_with_a_new_head(self):
        flags = ["--data", SHARED / "data/flowers/test", "--train", "head"]
        self.check("train", MODELS / "person_detect_96_int8.tflite", *flags)

    @needs_shared
    def test_published_keyword_models(self):
        for name in ("audio_kws_dscnn_int8", "audio_micro_speech_int8"):
            with self.subTest(name):
                self.check("export", MODELS / f"{name}.tflite")
