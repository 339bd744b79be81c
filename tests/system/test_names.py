"""Names from files stay text in the terminal, in CSV and in C source, and never lead out of a folder."""

import csv
import json
import os
import pathlib
import unicodedata
import zipfile

import numpy as np
from PIL import Image
from sketch import Sketch
from system import BUILD, HONE, SystemTest, attempt, run

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b2J\u202e\r"
CLASSES = ["=1+1", '@SUM(A1),"x"', f"-a{ESCAPES}b", '+"); int x; ??= \\']


class Names(SystemTest):
    def setUp(self):
        super().setUp()
        for number, name in enumerate(CLASSES):
            pathlib.Path("photos", name).mkdir(parents=True)
            for index in range(3):
                Image.new("L", (2, 2), 60 * number + index).save(f"photos/{name}/{index}.png")
        pathlib.Path("photos", CLASSES[0], ESCAPES + ".png").write_text("no picture")
        Sketch(1, 2, 2, 1, name=ESCAPES).dense(4, 4).then("SOFTMAX", table="SoftmaxOptions", beta=1).save()
        self.train = [HONE, "train", "model.tflite", "--data", "photos", "--epochs", 1, "--input-range", "0,1"]

    def test_no_name_commands_the_terminal(self):
        sketch = Sketch(1, 4, name=ESCAPES).then(ESCAPES + "custom")
        sketch.model.subgraphs *= 2
        sketch.save("custom.tflite")
        Sketch(*[1] * 9, name=ESCAPES).save("refused.tflite")
        for command in [
            [*self.train, "-o", "tuned.tflite"],
            [HONE, "eval", "model.tflite", "--data", "photos", "--input-range", "0,1"],
            [HONE, "eval", "model.tflite", "--data", "photos", "--input-range", "0,1", "--json"],
            [HONE, "inspect", "custom.tflite"],
            [HONE, "inspect", "refused.tflite"],
            [HONE, "inspect", "model.tflite", ESCAPES],
            [BUILD / "bin/hone-studio", "refused.tflite", "--save-graph", "graph.svg"],
        ]:
            with self.subTest(command=command[1:3]):
                done = attempt(*command, env={**os.environ, "HOME": str(self.folder)})
                printed = done.stdout + done.stderr
                self.assertIn("]0;title", printed)
                self.assertEqual({c for c in printed if unicodedata.category(c) in ("Cc", "Cf")}, {"\n"})
        inspected = json.loads(run(HONE, "inspect", "custom.tflite", "--json"))
        self.assertEqual(inspected["operators"][0]["type"], ESCAPES + "custom")

    def test_no_cell_is_a_formula(self):
        flags = ["model.tflite", "--data", "photos", "--input-range", "0,1"]
        run(HONE, "eval", *flags, "--samples", "samples.csv")
        pathlib.Path("labels.txt").write_text("=1+1\n@a\n-b\n+c\n")
        run(HONE, "predict", *flags, "--labels", "labels.txt", "-o", "answers.csv")
        for name in "samples.csv", "answers.csv":
            with open(name, newline="") as file:
                rows = list(csv.reader(file))
            self.assertEqual([len(row) for row in rows], [len(rows[0])] * 13)
            self.assertEqual([cell for row in rows for cell in row if cell[0] in "=+-@\t\r"], [])
            self.assertEqual({row[0].split("/")[0] for row in rows[1:]}, {"'" + name for name in CLASSES})

    def test_c_source_compiles_and_gives_the_names_back(self):
        run(*self.train, "-o", "9 a*;.cc")
        Sketch(1, 4).then("*/\n#error \\").save("custom.tflite")
        run(HONE, "export", "custom.tflite", "-o", "custom.cc")
        pathlib.Path("main.cc").write_text(
            '#include <cstdio>\n#include "9 a*;.h"\n#include "custom.h"\n'
            'int main() { for (auto label : model_9_a___labels) std::printf("%s%c", label, 0); }'
        )
        run("c++", "-std=c++11", "-Wall", "-Werror", "main.cc", "9 a*;.cc", "custom.cc", "-o", "labels")
        self.assertEqual(set(run("./labels").split("\0")[:-1]), {name.replace("\r", "\n") for name in CLASSES})
        self.assertIn("plainer name", attempt(HONE, "export", "custom.tflite", "-o", 'a"b.cc').stderr)

    def test_no_archive_is_unpacked_to_the_disk(self):
        pathlib.Path("inner").mkdir()
        np.save("x.npy", np.eye(4))
        for name, mode in ("model.tflite", "a"), ("inner/data.npz", "w"):
            with zipfile.ZipFile(name, mode, zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("../x.npy", pathlib.Path("x.npy").read_bytes())
                archive.writestr(f"{self.folder}/absolute.txt", "text")
        os.remove("x.npy")
        before = set(self.folder.rglob("*"))
        run(HONE, "export", "../model.tflite", "--data", "data.npz", "-o", "out.circle", cwd="inner")
        self.assertEqual(set(self.folder.rglob("*")) - before, {self.folder / "inner/out.circle"})

    def test_a_manifest_cannot_name_a_model_outside_its_package(self):
        pathlib.Path("package/metadata").mkdir(parents=True)
        os.symlink("../model.tflite", "package/link.tflite")
        outside = str(self.folder / "model.tflite")
        for name in outside, "metadata/../../model.tflite", "link.tflite", "../model.tflite\0/../package/a", "":
            pathlib.Path("package/metadata/MANIFEST").write_text(json.dumps({"models": [name]}))
            self.assertIn("outside its package", attempt(HONE, "inspect", "package").stderr, name)
