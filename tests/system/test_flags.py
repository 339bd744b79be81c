"""Each flag that a command lists either changes what the command does, or is refused."""

import json
import pathlib
import re
import shutil

import numpy as np
from system import HONE, ROOT, SystemTest, attempt, run

# A value for every flag, which differs from what Hone would choose for both kinds of data below.
VALUES = {
    "data": "{other}",
    "targets": "flipped.txt",
    "val": "{other}",
    "val-targets": "flipped.txt",
    "val-split": "0.5",
    "group-pattern": r"(\d)",
    "test": "{other}",
    "test-targets": "flipped.txt",
    "keep-data": "{other}",
    "keep-targets": "flipped.txt",
    "preserve": "3",
    "max-detections": "3",
    "anchors": "flipped.txt",
    "front-end": "mfcc",
    "sample-rate": "8000",
    "frame-ms": "25",
    "hop-ms": "15",
    "bands": "30",
    "band-range": "300,3000",
    "coefficients": "10",
    "log-offset": "1",
    "spectrum": "power",
    "peak-normalize": "no",
    "clip-place": "start",
    "background": "{other}",
    "positive": "dark",
    "cutoff": "0.7",
    "recipe": "thorough",
    "labels": "names.txt",
    "rename": "dark=murky",
    "temperature": "2",
    "input-range": "-0.3,0.5",
    "input-mean": "7",
    "input-std": "3",
    "features": "b,a",
    "group": "who",
    "window": "2",
    "stride": "2",
    "decimal": "comma",
    "resize": "pad",
    "colour": "bgr",
    "layout": "channels-first",
    "augment": "rotate,noise",
    "train": "0",
    "classes": "replace",
    "class-map": "dark=1,light=0",
    "precision": "int8",
    "ports": "int8",
    "float-layers": "head",
    "runtime": "litert",
    "quantization-aware": "yes",
    "circle-plus": "yes",
    "signature": "absent",
    "input-shape": "1x9",
    "loss-at": "{inner}",
    "start-from": "earlier/runs/1",
    "loss": "mae",
    "reduction": "sum",
    "label-smoothing": "0.3",
    "class-axis": "3",
    "class-weights": "1,7",
    "loss-weights": "3",
    "optimizer": "sgd",
    "lr": "0.03",
    "peak-lr": "0.03",
    "length": "2",
    "depth": "0.5",
    "folds": "2",
    "fold": "0",
    "momentum": "0.5",
    "weight-decay": "0.5",
    "clip-norm": "0.001",
    "schedule": "step",
    "warmup": "2",
    "epochs": "3",
    "patience": "1",
    "keep": "last",
    "batch": "5",
    "seed": "4",
    "exclude": "{sample}",
    "relabel": "{sample} light",
}
# These leave the result alone by design, or say where it goes. Other tests cover them.
OTHERS = {
    "threads",
    "device",
    "compute",
    "batch-norm",
    "integers",
    "cache-mb",
    "help",
    "json",
    "output",
    "run",
    "resume",
    "previous",
    "samples",
    "thresholds",
    "seconds",
    "isa",
}
OUTPUTS = {"train": "out/m.tflite", "export": "out/m.tflite", "predict": "out/p.csv", "gradients": "out/g.npz"}
# What a command only repeats, and what the clock decides.
ECHOES = {
    "settings",
    "notes",
    "warnings",
    "seconds",
    "step_ms",
    "update_ms",
    "samples_per_second",
    "peak_rss_bytes",
}
ECHOES |= {"ms", "forward_ms", "backward_ms"}


def flags_of(command):
    return set(re.findall(r"^ +(?:-\w,)?--([\w-]+)", run(HONE, command, "--help"), re.M))


def essence(value):
    if isinstance(value, dict):
        return {key: essence(item) for key, item in value.items() if key not in ECHOES}
    return [essence(item) for item in value] if isinstance(value, list) else value


class Flags(SystemTest):
    def write_photos(self, folder, seed):
        random = np.random.default_rng(seed)
        for index in range(24):
            path = pathlib.Path(folder, ("dark", "light")[index % 2], f"{index}.ppm")
            path.parent.mkdir(parents=True, exist_ok=True)
            pixels = random.integers(0, 150, (10, 16, 3)) + index % 2 * np.array([100, 50, 0])
            path.write_bytes(b"P6 16 10 255\n" + pixels.astype("u1").tobytes())

    def write_table(self, name, seed):
        random = np.random.default_rng(seed)
        rows = [
            f"{random.normal(i % 2):.2f};{random.normal():.2f};p{i // 4};{('dark', 'light')[i % 2]}"
            for i in range(24)
        ]
        pathlib.Path(name).write_text("\n".join(["a;b;who;kind", *rows]))

    def outcome(self, command, *words):
        """What the command did, or its message if it refused."""
        shutil.rmtree("out", ignore_errors=True)
        pathlib.Path("out").mkdir()
        words += ("-o", OUTPUTS[command]) if command in OUTPUTS else ()
        words += ("--json",) if "json" in self.flags[command] else ()
        words += ("--seconds", "0.001") if command == "bench" else ()
        done = attempt(HONE, command, "model.tflite", *words)
        if done.returncode != 0:
            self.assertIn(done.returncode, (1, 2))
            return done.stderr
        files = {path.name: path.read_bytes() for path in pathlib.Path("out").iterdir()}
        return files, essence(json.loads(done.stdout)) if "json" in self.flags[command] else None

    def check_every_flag(self, data, new, places, idle):
        """`idle` lists, with the reason, each flag that is obeyed here and yet changes nothing."""
        pathlib.Path("names.txt").write_text("light\ndark\n")
        pathlib.Path("flipped.txt").write_text("light\ndark\n" * 12)
        run(HONE, "new", *new, "--outputs", "2", "-o", "new.tflite")
        run(HONE, "train", "new.tflite", *data, "--epochs", "2", "--keep", "last", "-o", "model.tflite")
        run(
            HONE,
            "train",
            "model.tflite",
            *data,
            "--epochs",
            "2",
            "--keep",
            "last",
            "--run",
            "earlier",
            "-o",
            "e.tflite",
        )
        operators = json.loads(run(HONE, "inspect", "model.tflite", "--json"))["operators"]
        places["inner"] = operators[0]["outputs"][0]["tensor"]

        commands = ("train", "probe", "eval", "predict", "gradients", "export", "inspect", "bench")
        self.flags = {command: flags_of(command) for command in commands}
        ignored = set()
        for command, flags in self.flags.items():
            base = [*data] if "data" in flags else []
            # So fast that an early epoch is the best, which lets --patience and --keep show.
            base += ["--epochs", "8", "--train", "all", "--lr", "0.3"] if command == "train" else []
            base += ["--val-split", "0.25"] if command in ("train", "probe") else []
            usual = self.outcome(command, *base)
            self.assertNotIsInstance(usual, str)
            for flag in sorted(flags - OTHERS):
                words = [word.format(**places) for word in VALUES[flag].split()]
                words = [f"--{flag}", *words] if len(words) > 1 else [f"--{flag}={words[0]}"]
                if self.outcome(command, *base, *words) == usual:
                    ignored.add(f"{command} --{flag}")
        # The first says how to read logits, and this model ends in a softmax.
        # A recipe sets the length, which --epochs overrules with a warning, and which a probe does not have.
        # A runtime only checks the file, which passes.
        ignored -= {"train --runtime", "export --runtime"}
        self.assertEqual(ignored, {"predict --loss", "train --recipe", "probe --recipe", *idle})

    def test_photos(self):
        self.write_photos("photos", 1)
        self.write_photos("other", 2)
        places = {"other": "other", "sample": "dark/2.ppm"}
        self.check_every_flag(["--data", "photos"], ["cnn", "--input", "12x12x3", "--width", "4"], places, {})

    def test_a_table(self):
        self.write_table("table.csv", 1)
        self.write_table("other.csv", 2)
        places = {"other": "other.csv", "sample": "line 2"}
        no_feature = "it keeps a column out of the features, and one of text is none anyway"
        idle = {f"{command} --group": no_feature for command in ("eval", "predict", "gradients", "export")}
        idle["predict --targets"] = "it only prints a score"
        self.check_every_flag(["--data", "table.csv", "--targets", "kind"], ["mlp", "--input", "2"], places, idle)

    def test_a_projects_setting_gives_way_to_a_flag_that_leaves_it_no_meaning(self):
        self.write_table("table.csv", 1)
        run(HONE, "new", "mlp", "--input", "2", "--outputs", "2", "-o", "model.tflite")
        common = ("--epochs", "1", "-o", "out.tflite", "--json")
        data = ("--data", "table.csv", "--targets", "kind", "--val-split", "0.3", "--label-smoothing", "0.1")
        run(HONE, "train", "model.tflite", *data, "--run", "project", *common)
        result = json.loads(run(HONE, "train", "project", "--val", "table.csv", "--loss", "mse", *common))
        self.assertEqual(result["validation_samples"], 24)
        self.assertEqual(sum("is dropped" in note for note in result["notes"]), 2)
        result = json.loads(run(HONE, "train", "project", "--val-split", "0.5", *common))
        self.assertAlmostEqual(result["validation_samples"], 12, delta=5)
        self.assertIn("no meaning", attempt(HONE, "train", "project", "--label-smoothing", "0.1", *common).stderr)

    def test_the_engine_and_the_window_spell_no_flag(self):
        flags = "|".join(sorted(flags_of("train") - {"output"}))
        sources = [path for part in ("engine", "ui") for path in (ROOT / part).rglob("*.cpp")]
        self.assertGreater(len(sources), 100)
        spelled = [path.name for path in sources if re.search(rf'"[^"\n]*--({flags})\b', path.read_text())]
        # That one writes a command line for the user to copy.
        self.assertEqual(spelled, ["command_line.cpp"])
