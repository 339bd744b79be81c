"""Tables, folders and projects as people really have them."""

import csv
import gzip
import json
import os
import pathlib
import shutil
import subprocess

import numpy as np
from PIL import Image
from system import HONE, ROOT, SystemTest, attempt, run

RANDOM = np.random.default_rng(0)


def report(*words):
    return json.loads(run(HONE, *words, "--json"))


def write_table(name, header, rows):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def answers(*words):
    run(HONE, "predict", *words, "-o", "answers.csv")
    with open("answers.csv") as file:
        return [row["class"] for row in csv.DictReader(file)]


def train(inputs, classes, *words):
    run(HONE, "new", "mlp", "--input", str(inputs), "--outputs", str(classes), "-o", "new.tflite")
    return report("train", "new.tflite", "--data", "table.csv", "--targets", "kind", *words, "-o", "model.tflite")


class Tables(SystemTest):
    def test_text_features_are_recorded_and_read_alike_later(self):
        towns = ["Oslo", "Bern", "Rome"] * 30
        write_table("table.csv", ["town", "size", "kind"], [[one, RANDOM.normal(), one[0]] for one in towns])
        train(4, 3, "--features", "town,size")
        self.assertEqual(
            pathlib.Path("model.features.txt").read_text().split(), ["town=Bern", "town=Oslo", "town=Rome", "size"]
        )
        write_table("later.csv", ["size", "town"], [[0, "rome"], [1, "Oslo"]])
        for flags in ([], ["--features", "town,size"]):
            self.assertEqual(answers("model.tflite", "--data", "later.csv", *flags), ["R", "O"])
        write_table("later.csv", ["size", "town"], [[0, "Lima"]])
        self.assertIn(
            '"Lima", which has no input', run(HONE, "predict", "model.tflite", "--data", "later.csv", "-o", "p.csv")
        )
        run(HONE, "export", "model.tflite", "-o", "model.cc")
        self.assertIn('"town=Rome"', pathlib.Path("model.cc").read_text())

    def test_constants_and_times_get_no_weight(self):
        rows = [[987654321, 1.7e12 + 20 * i, i % 2 + RANDOM.normal() / 9, "ab"[i % 2]] for i in range(90)]
        write_table("table.csv", ["batch", "stamp", "size", "kind"], rows)
        self.assertIn('times: "batch", "stamp"', " ".join(train(3, 2)["notes"]))
        write_table("later.csv", ["batch", "stamp", "size"], [[5, 1.8e12, 0], [5, 1.8e12, 1]])
        self.assertEqual(answers("model.tflite", "--data", "later.csv"), ["a", "b"])

    def test_what_a_model_knows_decides_how_a_table_is_read(self):
        write_table(
            "table.csv", ["a", "b", "kind"], [[i % 2, RANDOM.normal(), ("EU", "NA")[i % 2]] for i in range(40)]
        )
        pathlib.Path("names.txt").write_text("EU\nNA\n")
        train(2, 2, "--labels", "names.txt")
        pathlib.Path("table.csv.gz").write_bytes(gzip.compress(pathlib.Path("table.csv").read_bytes()))
        scores = report("eval", "model.tflite", "--data", "table.csv.gz", "--targets", "kind")
        self.assertEqual((scores["samples"], scores["metrics"]["accuracy"]), (40, 1))
        write_table("moved.csv", ["b", "A (mm)"], [[0, 1]])
        self.assertIn(
            'no column "a"', attempt(HONE, "predict", "model.tflite", "--data", "moved.csv", "-o", "p.csv").stderr
        )
        np.save("rows.npy", np.array([[1, 0], [np.nan, 0]], "f4"))
        self.assertEqual(answers("model.tflite", "--data", "rows.npy"), ["NA", ""])
        with open("/dev/full", "w") as full:
            self.assertEqual(
                subprocess.run(
                    [HONE, "inspect", "model.tflite", "--json"], stdout=full, stderr=subprocess.PIPE
                ).returncode,
                1,
            )

    def test_a_folder_of_tables_may_hold_its_project_and_is_never_overwritten(self):
        os.mkdir("table.csv")
        write_table("table.csv/one.csv", ["a", "kind"], [[i % 2 + i / 99, "xy"[i % 2]] for i in range(40)])
        train(1, 2, "--run", "table.csv/kind")
        self.assertEqual(report("export", "table.csv/kind", "-o", "again.tflite")["warnings"], [])
        done = attempt(HONE, "predict", "model.tflite", "--data", "table.csv", "-o", "table.csv/one.csv")
        self.assertIn("one of the inputs", done.stderr)

    def test_a_long_run_writes_each_point_once_and_still_resumes(self):
        write_table("table.csv", ["a", "kind"], [[i % 2 + i / 99, "xy"[i % 2]] for i in range(100)])
        flags = ["--batch", "2", "--val-split", "0.2", "--lr", "0.001", "--keep", "last"]
        sizes = []
        for epochs in ("4", "40"):
            train(1, 2, *flags, "--epochs", epochs, "--run", epochs)
            sizes.append(max(pathlib.Path(epochs, "runs/1").glob("*.checkpoint")).stat().st_size)
        self.assertLess(sizes[1], sizes[0] + 5000)
        steps = pathlib.Path("40/runs/1/steps.csv")
        before = [row.split(",")[3] for row in steps.read_text().splitlines()]
        run(HONE, "train", "40", "--resume", "--previous", "-o", "resumed.tflite")
        self.assertEqual([row.split(",")[3] for row in steps.read_text().splitlines()], before)
        self.assertEqual(pathlib.Path("resumed.tflite").read_bytes(), pathlib.Path("model.tflite").read_bytes())


class Photos(SystemTest):
    def setUp(self):
        super().setUp()
        for index in range(12):
            path = pathlib.Path("clean", ("café", "tea")[index % 2], f"{index}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray((RANDOM.integers(0, 99, (8, 8, 3)) + 150 * (index % 2)).astype("u1")).save(path)
        run(HONE, "new", "cnn", "--input", "8x8x3", "--outputs", "2", "--width", "4", "-o", "new.tflite")
        run(HONE, "train", "new.tflite", "--data", "clean", "--epochs", "2", "-o", "model.tflite")
        shutil.copytree("clean", "saved")

    def scores(self, data):
        done = attempt(HONE, "eval", "model.tflite", "--data", data, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        found = json.loads(done.stdout)
        warnings = [line for line in done.stderr.splitlines() if line.startswith("Warning")]
        return found["samples"], round(found["loss"], 5), warnings

    def test_spellings_sidecars_archives_and_lists_give_the_clean_result(self):
        for photo, place in (("café/0.png", b"cafe\xcc\x81/0.png"), ("tea/1.png", b"TEA/th\xe9.png")):
            os.renames(b"saved/" + photo.encode(), b"saved/" + place)
        pathlib.Path("saved/tea/3.xmp").write_text("")
        shutil.make_archive("packed", "zip", ".", "clean")
        lines = [f"{path} {path.parent.name}\n" for path in pathlib.Path("clean").glob("*/*")]
        pathlib.Path("list.txt").write_text("".join(lines))
        for data in ("saved", "packed.zip", "list.txt"):
            self.assertEqual(self.scores(data), self.scores("clean"), data)

    def test_folders_with_the_same_classes_are_a_split(self):
        shutil.copytree("clean", "parts/seg_train/seg_train")
        for photo in pathlib.Path("saved").glob("*/[0-3].png"):
            os.renames(photo, pathlib.Path("parts/Eval set", *photo.parts[1:]))
        text = run(HONE, "train", "model.tflite", "--data", "parts", "--epochs", "1", "-o", "tuned.tflite")
        self.assertIn("On 4 validation samples", text)
        self.assertEqual(pathlib.Path("tuned.labels.txt").read_text().split(), ["café", "tea"])

    def test_heic_is_read_and_a_class_that_is_lost_is_named_first(self):
        shutil.copy(ROOT / "tests/data/photos/halves.heic", "saved/tea")
        os.mkdir("saved/milk")
        pathlib.Path("saved/milk/1.heic").write_bytes((ROOT / "tests/data/photos/halves.heic").read_bytes()[:99])
        samples, _, warnings = self.scores("saved")
        self.assertEqual(samples, 13)
        self.assertIn('The class "milk" is left out', warnings[0])
        run(
            HONE,
            "features",
            "model.tflite",
            "--data",
            "saved/tea/halves.heic",
            "--input-range=0,255",
            "-o",
            "pixels.npy",
        )
        np.testing.assert_allclose(
            np.load("pixels.npy").reshape(8, 8, 3)[4, [0, 7]], [[200, 30, 30], [30, 30, 200]], atol=8
        )

    def test_a_list_may_have_several_targets(self):
        rows = [[path, int(path.stem) % 2, 1 - int(path.stem) % 2] for path in pathlib.Path("clean").glob("*/*")]
        write_table("list.csv", ["file", "tea", "café"], rows)
        self.assertEqual(
            report("eval", "model.tflite", "--data", "list.csv", "--targets", "café,tea")["metrics"],
            report("eval", "model.tflite", "--data", "clean")["metrics"],
        )

    def test_pixels_in_wide_integers_get_a_warning(self):
        np.savez("wide.npz", x=RANDOM.integers(0, 256, (4, 8, 8, 3)), y=[0, 1, 0, 1])
        self.assertIn("save them as uint8", self.scores("wide.npz")[2][0])
