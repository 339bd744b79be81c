"""The commands that look for reasons: audit, explain, compare and report."""

import csv
import html.parser
import json
from pathlib import Path

import numpy as np
from sketch import Sketch
from system import HONE, ROOT, SystemTest, attempt, run

SAMPLE = ROOT / "resources/sample"
MODEL = SAMPLE / "model.tflite"


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href") or name.startswith("on")]

    def handle_data(self, data):
        self.texts.append(data)


def save_dense(file, weights):
    sketch = Sketch(1, 3)
    sketch.then("FULLY_CONNECTED", sketch.constant(weights), sketch.constant([0.0, 0.0]))
    sketch.then("SOFTMAX", table="SoftmaxOptions", beta=1.0).save(file)


class Examining(SystemTest):
    def test_an_audit_finds_changed_labels_and_a_copy(self):
        random = np.random.default_rng(0)
        classes = np.arange(120) % 3
        values = (6 * np.eye(8)[classes] + random.normal(size=(120, 8))).astype("f4")
        values[119] = values[2]
        given = classes.copy()
        given[10:16] = (given[10:16] + 1) % 3
        np.savez("data.npz", x=values, y=given)
        run(HONE, "new", "mlp", "--input", 8, "--outputs", 3, "-o", "model.tflite")
        found = json.loads(run(HONE, "audit", "model.tflite", "--data", "data.npz", "--json"))
        run(HONE, "eval", "model.tflite", "--data", "data.npz", "--samples", "names.csv")
        names = [row["sample"] for row in csv.DictReader(Path("names.csv").read_text().splitlines())]
        suggested = {names.index(one["sample"]): int(one["suggested"]) for one in found["suspects"][:6]}
        self.assertEqual(suggested, {sample: classes[sample] for sample in range(10, 16)})
        self.assertEqual(found["duplicates"], [[names[2], names[119]]])

    def test_an_audit_finds_a_row_in_other_units(self):
        values = np.random.default_rng(0).normal(size=(120, 8)).astype("f4")
        values[50] *= 100
        np.savez("data.npz", x=values, y=np.arange(120) % 2)
        run(HONE, "new", "mlp", "--input", 8, "--outputs", 2, "-o", "model.tflite")
        found = json.loads(run(HONE, "audit", "model.tflite", "--data", "data.npz", "--json"))["outliers"]
        self.assertEqual(found[0], "sample 50")
        self.assertLess(len(found), 6)

    def test_a_map_keeps_neighbours_together(self):
        random = np.random.default_rng(0)
        classes = np.arange(400) % 8
        np.savez("data.npz", x=(8 * np.eye(8)[classes] + random.normal(size=(400, 8))).astype("f4"), y=classes)
        run(HONE, "new", "mlp", "--input", 8, "--outputs", 8, "-o", "model.tflite")
        run(HONE, "map", "model.tflite", "--data", "data.npz", "-o", "map.csv")
        table = np.loadtxt("map.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
        apart = np.linalg.norm(table[:, None, 1:] - table[None, :, 1:], axis=2) + 9 * np.eye(400)
        self.assertGreater((table[apart.argmin(1), 0] == table[:, 0]).mean(), 0.97)

    def test_a_list_has_the_mended_labels_or_else_the_models(self):
        save_dense("model.tflite", [[1.0, 0.0, 0.0], [0.0, 0.0, 0.0]])
        Path("rows.csv").write_text("a,b,c,kind\n3,1,1,Cat\n-1,2,3,kitten\n2,5,0,dog\n0.5,1,2,dog\n")
        edits = [
            "--rename",
            "kitten = cub",
            "--rename",
            "CUB=Cat",
            "--exclude",
            "line 4",
            "--relabel",
            "line 5",
            "+x",
        ]
        run(HONE, "list", "model.tflite", "--data", "rows.csv", "--targets", "kind", *edits, "-o", "list.csv")
        self.assertEqual(Path("list.csv").read_text(), "sample,label\nline 2,Cat\nline 3,Cat\nline 5,'+x\n")
        Path("names.txt").write_text("high\nlow\n")
        run(HONE, "list", "model.tflite", "--data", "rows.csv", "--labels", "names.txt", "-o", "list.csv")
        self.assertEqual(Path("list.csv").read_text().splitlines()[1:3], ["line 5,high,0.622", "line 3,low,0.731"])

    def test_a_constant_is_saved_and_an_activation_refused(self):
        save_dense("model.tflite", [[3.0, 0.0, 4.0], [1.0, 2.0, 0.0]])
        run(HONE, "tensor", "model.tflite", 1, "-o", "filter.npy")
        self.assertEqual(np.load("filter.npy").tolist(), [[3, 0, 4], [1, 2, 0]])
        self.assertIn("no constant", attempt(HONE, "tensor", "model.tflite", "input", "-o", "x.npy").stderr)

    def test_a_model_is_proposed_for_a_table_and_trains_as_it_says(self):
        rows = [
            f"{('a', 'b', 'c')[line % 3]};{line};{line % 3 * 5 + line % 2},5;{('n', 's')[line % 2]};{line % 7}"
            for line in range(90)
        ]
        Path("rows.csv").write_text("\n".join(["Survey 2026", "", "Kind;ID;size;side;noise", *rows]))
        said = run(HONE, "new", "auto", "--data", "rows.csv", "-o", "model.tflite")
        command = said.splitlines()[-1].split()[2:]
        self.assertIn("size,side,noise", command)
        report = json.loads(run(HONE, *command, "--json"))
        self.assertEqual((report["classes"], report["written"]["accuracy"]), (["a", "b", "c"], 1))

    def test_a_proposal_passes_over_row_numbers_and_times_and_counts_numbered_classes(self):
        for classes, count in (((-1, 1), 2), ((0, 5, 9), 3), ((1, 2, 3), 3)):
            rows = [f"{line},{line / 50},{line % 7},{classes[line % count]}" for line in range(60)]
            Path("rows.csv").write_text("\n".join([",Time (s),x,class", *rows]))
            said = run(HONE, "new", "auto", "--data", "rows.csv", "-o", "model.tflite")
            self.assertIn(f"has {count} classes, from 1 column", said)
            run(HONE, *said.splitlines()[-1].split()[2:], "--epochs", 1)

    def test_a_proposal_passes_over_columns_and_lines_that_tell_nothing(self):
        for header, ending, footer in (("x,kind,", ",", []), ("x,kind,site", ",lab", []), ("x,kind", "", ["End"])):
            rows = [f"{line % 7},{'ab'[line % 2]}{ending}" for line in range(60)]
            Path("rows.csv").write_text("\n".join([header, *rows, *footer]))
            said = run(HONE, "new", "auto", "--data", "rows.csv", "-o", "model.tflite")
            self.assertRegex(said, '60 rows .* tell "kind", which has 2 classes, from 1 column')
            run(HONE, *said.splitlines()[-1].split()[2:], "--epochs", 1)

    def test_shares_follow_the_weights(self):
        save_dense("model.tflite", [[3.0, 0.0, 1.0], [0.0, 0.0, 0.0]])
        Path("rows.csv").write_text("a,b,c\n1,1,1\n-1,-1,-1\n")
        run(HONE, "explain", "model.tflite", "--data", "rows.csv", "-o", "why")
        rows = list(csv.DictReader(Path("why/explanations.csv").read_text().splitlines()))
        self.assertEqual([[float(row[name]) for name in "abc"] for row in rows], [[0.75, 0, 0.25]] * 2)
        self.assertIn(
            "there already", attempt(HONE, "explain", "model.tflite", "--data", "rows.csv", "-o", "why").stderr
        )

    def test_the_heat_is_where_the_object_is(self):
        data = np.load(SAMPLE / "data.npz")
        pictures = np.zeros_like(data["x"][:20])
        pictures[:10, :14, :14], pictures[10:, 14:, 14:] = data["x"][:10, ::2, ::2], data["x"][10:20, ::2, ::2]
        np.save("x.npy", pictures)
        run(HONE, "explain", MODEL, "--data", "x.npy", "-o", "why")
        maps = np.load("why/heat_maps.npy")
        lead = maps[:, :14, :14].sum((1, 2)) - maps[:, 14:, 14:].sum((1, 2))
        self.assertGreaterEqual((lead[:10] > 0).sum() + (lead[10:] < 0).sum(), 18)
        self.assertEqual(len(list(Path("why").glob("*.png"))), 20)

    def test_a_comparison_measures_weights_and_answers(self):
        save_dense("one.tflite", [[3.0, 0.0, 4.0], [0.0, 0.0, 0.0]])
        save_dense("other.tflite", [[3.0, 0.0, 0.0], [0.0, 0.0, 0.0]])
        Path("rows.csv").write_text("a,b,c\n1,0,1\n1,0,-1\n")
        found = json.loads(run(HONE, "compare", "one.tflite", "other.tflite", "--data", "rows.csv", "--json"))
        self.assertAlmostEqual(found["layers"][0]["weights"], 4 / 5, 5)
        self.assertAlmostEqual(found["layers"][0]["outputs"], (32 / 50) ** 0.5, 5)
        self.assertEqual(found["agreement"], 0.5)

    def test_a_report_is_one_file_and_names_stay_text(self):
        names = [f'<script src="//a/{index}"></script>&amp;"><img onerror=x>' for index in range(10)]
        Path("labels.txt").write_text("\n".join(names))
        flags = ["--data", SAMPLE / "data.npz", "--labels", "labels.txt", "--recipe", "quick"]
        run(HONE, "train", MODEL, *flags, "--run", "project", "-o", "tuned.tflite")
        run(HONE, "report", "project", "-o", "report.html")
        page = Page(Path("report.html").read_text())
        self.assertLessEqual(set(names), set(page.texts))
        self.assertNotIn("script", page.tags)
        self.assertEqual({link.split("/")[0] for link in page.links}, {"data:image"})

    def test_a_wrong_weights_file_is_named_and_nothing_is_written(self):
        done = attempt(HONE, "new", "mobilenet-v3-small", "--weights", MODEL, "-o", "out.tflite")
        self.assertIn("does not hold the weights of MobileNetV3 small", done.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])
