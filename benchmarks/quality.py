"""Tunes models with Hone's defaults, scores the written files in LiteRT, and prints the tables of docs/quality.md.

usage: ./dev bench quality [PART ...]

The parts are photos, keeping, few, large and thorough; by default all. Models and data are those of the folder
`shared` beside the repository. HONE_SEEDS sets another number of seeds than three. With HONE_RELEASED set to an
earlier `hone`, the photos' times are also given as ratios to its.
"""

import os
import pathlib
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from peers import MODELS, SHARED, fashion, hone, run_litert
from PIL import Image
from sklearn.linear_model import LogisticRegression

SEEDS = range(int(os.environ.get("HONE_SEEDS", 3)))
SETS = ("flowers", "waste", "fruit")
Path = pathlib.Path


@dataclass(frozen=True)
class Model:
    name: str
    side: int
    low: int  # What pixel 0 becomes. Pixel 255 becomes 1.

    @property
    def path(self) -> Path:
        return MODELS / f"{self.name}.tflite"

    def inputs(self, photos: list[Path]) -> np.ndarray:
        size = (self.side, self.side)
        pixels = [Image.open(photo).convert("RGB").resize(size, Image.Resampling.BILINEAR) for photo in photos]
        return self.low + (1 - self.low) * np.array(pixels, "f4") / 255


SMALL = Model("imagenet_mobilenet_v1_025_128_f32", 128, -1)
SMALL_INT8 = Model("imagenet_mobilenet_v1_025_128_int8", 128, 0)
LARGE = Model("imagenet_mobilenet_v2_100_224_f32", 224, -1)


@dataclass
class Run:
    accuracy: float  # Of the written file on the test photos.
    seconds: float
    report: dict[str, Any]

    def honesty(self) -> str:
        low, high = self.report["written"]["accuracy_interval"]
        warned = any("honest estimate" in warning for warning in self.report["warnings"])
        return "warns" if warned else "inside" if low <= self.accuracy <= high else "OUTSIDE"

    def over_head(self) -> float:
        epochs = self.report["epochs"]
        return float(self.report["written"]["accuracy"] - epochs[1]["validation"]["accuracy"])


def photos_of(name: str, part: str) -> list[Path]:
    return sorted((SHARED / "data" / name / part).glob("*/*.jpg"))


def tune(folder: Path, model: Model, name: str, *flags: object, data: Path | None = None) -> Run:
    tuned = folder / "tuned.tflite"
    given = ["--data", data or SHARED / "data" / name / "train", f"--input-range={model.low},1", *flags]
    start = time.perf_counter()
    report = hone("train", model.path, *given, "-o", tuned, "--json")
    seconds = time.perf_counter() - start
    tests = photos_of(name, "test")
    answers = np.array(report["classes"])[run_litert(tuned, model.inputs(tests)).argmax(1)]
    return Run(float(np.mean(answers == [photo.parent.name for photo in tests])), seconds, report)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def spread(scores: list[float]) -> str:
    return f"{np.mean(scores):.3f} ({', '.join(f'{score:.3f}' for score in scores)})"


def photo_row(folder: Path, model: Model, name: str, *flags: object) -> float:
    """Prints the runs of all seeds, and returns their mean time."""
    runs = [tune(folder, model, name, *flags, "--seed", seed) for seed in SEEDS]
    seconds = float(np.mean([run.seconds for run in runs]))
    row(
        " ".join([name, model.name, *map(str, flags)]),
        spread([run.accuracy for run in runs]),
        "said " + spread([run.report["written"]["accuracy"] for run in runs]),
        ", ".join(run.honesty() for run in runs),
        f"{min(run.over_head() for run in runs):+.3f} or more over its head",
        f"{seconds:.0f} s",
    )
    return seconds


def released_seconds(program: str, folder: Path, name: str) -> float:
    data = ["--data", str(SHARED / "data" / name / "train"), "--input-range=-1,1"]
    start = time.perf_counter()
    command = [program, "train", str(SMALL.path), *data, "-o", str(folder / "released.tflite")]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def photos(folder: Path) -> None:
    for name in SETS:
        seconds = photo_row(folder, SMALL, name)
        if program := os.environ.get("HONE_RELEASED"):
            row(name, f"{seconds / released_seconds(program, folder, name):.2f} times the release's time")
        photo_row(folder, SMALL_INT8, name)


def large(folder: Path) -> None:
    photo_row(folder, LARGE, "flowers")


def thorough(folder: Path) -> None:
    for name in ("flowers", "waste"):
        photo_row(folder, SMALL, name, "--recipe", "thorough")


def features_in_litert(model: Model, files: list[Path]) -> np.ndarray:
    warnings.filterwarnings("ignore", message=".*preserve_all_tensors")
    interpreter = Interpreter(str(model.path), experimental_preserve_all_tensors=True)
    interpreter.allocate_tensors()
    head = [one for one in interpreter._get_ops_details() if one["op_name"] == "CONV_2D"][-1]
    features = []
    for sample in model.inputs(files):
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sample[None])
        interpreter.invoke()
        features.append(interpreter.get_tensor(head["inputs"][0]).ravel())
    return np.array(features)


def few(folder: Path) -> None:
    """Against scikit-learn's logistic regression on the frozen features, with the better of two penalties."""
    for name in SETS:
        files, tests = photos_of(name, "train"), photos_of(name, "test")
        features, test_features = features_in_litert(SMALL, files), features_in_litert(SMALL, tests)
        classes, test_classes = (np.array([photo.parent.name for photo in some]) for some in (files, tests))
        for each in (5, 10):
            ours, theirs = [], []
            for seed in SEEDS:
                random = np.random.default_rng(seed)
                chosen = np.concatenate(
                    [
                        random.choice(np.flatnonzero(classes == one), each, replace=False)
                        for one in np.unique(classes)
                    ]
                )
                data = folder / f"{name}-{each}-{seed}"
                for index in chosen:
                    (data / classes[index]).mkdir(parents=True, exist_ok=True)
                    (data / classes[index] / files[index].name).symlink_to(files[index])
                ours.append(tune(folder, SMALL, name, "--seed", seed, data=data).accuracy)
                fits = [
                    LogisticRegression(C=c, max_iter=2000).fit(features[chosen], classes[chosen]) for c in (0.03, 1)
                ]
                theirs.append([fit.score(test_features, test_classes) for fit in fits])
            row(f"{name}, {each} a class", spread(ours), f"logistic regression {np.mean(theirs, 0).max():.3f}")


def accuracy_on(model: Path, images: np.ndarray, classes: np.ndarray) -> float:
    return float(np.mean(run_litert(model, images).argmax(1) == classes))


def keeping_row(folder: Path, title: str, model: Path, data: Path, *tests: tuple[np.ndarray, np.ndarray]) -> None:
    tuned = folder / "tuned.tflite"
    scores = []
    for seed in SEEDS:
        hone("train", model, "--data", data, "--input-range=0,1", "--seed", seed, "-o", tuned)
        scores.append([accuracy_on(tuned, *test) for test in tests])
    untouched = " / ".join(f"{accuracy_on(model, *test):.3f}" for test in tests)
    row(title, " / ".join(spread(list(column)) for column in zip(*scores, strict=True)), f"untouched {untouched}")


def save_samples(path: Path, images: np.ndarray, classes: np.ndarray) -> Path:
    np.savez(path, x=np.round(images[..., None] * 255).astype("u1"), y=classes)
    return path


def keeping(folder: Path) -> None:
    drift = SHARED / "data/drift"
    field, old = np.load(drift / "field_test.npz"), np.load(drift / "old_test.npz")
    absent = ~np.isin(old["y"], field["y"])
    tests = (field["x"] / np.float32(255), field["y"]), (old["x"][absent] / np.float32(255), old["y"][absent])
    keeping_row(
        folder, "drift: field classes / the other seven", drift / "model.tflite", drift / "field.npz", *tests
    )

    (images, classes), (test_images, test_classes) = fashion("train"), fashion("t10k")
    known = np.flatnonzero(classes[:50_000] < 9)
    nine = folder / "nine.tflite"
    flags = ["--classes", "replace", "--train", "all", "--lr", 1e-3, "--epochs", 3, "--input-range=0,1"]
    data = save_samples(folder / "nine.npz", images[known], classes[known])
    hone("train", MODELS / "mnist_conv_fc_f32.tflite", "--data", data, *flags, "-o", nine)
    added = 50_000 + np.flatnonzero(classes[50_000:] == 9)[:50]
    data = save_samples(folder / "tenth.npz", images[added], classes[added])
    new = test_classes == 9
    tests = (test_images[new], test_classes[new]), (test_images[~new], test_classes[~new])
    keeping_row(folder, "nine classes, given 50 of the tenth: new / old", nine, data, *tests)


PARTS: dict[str, Callable[[Path], None]] = {part.__name__: part for part in (keeping, few, photos, large, thorough)}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(__doc__)
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
