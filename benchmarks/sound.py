"""Tunes the published audio models with Hone's defaults, and prints their table in docs/quality.md.

usage: ./dev bench sound [JOB ...]

The jobs are kws, micro, yamnet, wake, added and speed; by default all. The written files are scored in LiteRT,
on the features of the real front ends, by the reference program of the folder `shared` beside the repository.
"""

import csv
import importlib
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from peers import MODELS, SHARED, hone

sys.path.append(str(SHARED / "reference"))
reference = importlib.import_module("audio_features")

WORDS = SHARED / "data/words"
SEEDS = range(int(os.environ.get("HONE_SEEDS", "3")))
MODEL_OF = {
    "kws": reference.KWS,
    "micro": reference.MICRO_SPEECH,
    "yamnet": reference.YAMNET,
    "wake": reference.WAKE_WORD,
}


def train(model: Path, data: Path, tuned: Path, *flags: object) -> Any:
    return hone("train", model, "--data", data, *flags, "-o", tuned, "--json")


def scores_of(job: str, tuned: Path, folder: Path) -> tuple[Any, Any]:
    """Each clip's class, and its outputs."""
    clips, content = sorted(folder.glob("*/*")), tuned.read_bytes()
    outputs = [reference.clip_scores(MODEL_OF[job], content, reference.read(clip), "centre") for clip in clips]
    return np.array([clip.parent.name for clip in clips]), np.array(outputs)


def figures(values: Any) -> str:
    return f"{np.mean(values):.3f} ({', '.join(f'{value:.3f}' for value in values)})"


def tune(job: str, scratch: Path) -> list[str]:
    data, tuned = SHARED / "data/sounds" if job == "yamnet" else WORDS, scratch / "tuned.tflite"
    rows, seconds = [], 0.0
    for seed in SEEDS:
        start = time.perf_counter()
        flags = ["--seed", seed, *(["--positive", "seven"] if job == "wake" else [])]
        report = train(MODELS / f"{MODEL_OF[job]}.tflite", data / "train", tuned, *flags)
        seconds += (time.perf_counter() - start) / len(SEEDS)
        truth, outputs = scores_of(job, tuned, data / "test")
        said = report["written"]["metrics"]
        if job == "wake":
            heard = outputs[:, 0] > said["cutoff"]
            rows.append([heard[truth == "seven"].mean(), heard[truth != "seven"].mean(), said["cutoff"]])
        else:
            own = hone("eval", tuned, "--data", data / "test", "--json")["accuracy"]
            rows.append([np.mean(np.array(report["classes"])[outputs.argmax(1)] == truth), own, said["accuracy"]])
    titles = ("recall", "others accepted", "cutoff") if job == "wake" else ("accuracy", "hone eval", "said")
    return [
        *(f"{title} {figures(column)}" for title, column in zip(titles, np.transpose(rows), strict=True)),
        f"{seconds:.0f} s",
    ]


def add_keyword(scratch: Path) -> list[str]:
    """A model of nine digits gets the clips of the tenth, and no others."""
    shutil.copytree(WORDS / "train", scratch / "nine", ignore=shutil.ignore_patterns("six"))
    shutil.copytree(WORDS / "train/six", scratch / "one/six")
    model, cells = MODELS / f"{reference.KWS}.tflite", []
    for name in ("nine", "one"):
        classes = train(model, scratch / name, scratch / f"{name}.tflite", "--val-split", 0)["classes"]
        model = scratch / f"{name}.tflite"
        truth, outputs = scores_of("kws", model, WORDS / "test")
        right = np.array(classes)[outputs.argmax(1)] == truth
        cells.append(f"old {right[truth != 'six'].mean():.3f}, new {right[truth == 'six'].mean():.3f}")
    return cells


def speed(scratch: Path) -> list[str]:
    """Augmented training of all layers, as a share of the samples per second of `hone bench`."""
    cells = []
    for job, epochs in (("kws", 10), ("micro", 128), ("wake", 48)):
        model, project = MODELS / f"{MODEL_OF[job]}.tflite", scratch / job
        flags = ["--train", "all", "--lr", 1e-3, "--quantization-aware", "no", "--val-split", 0, "--epochs", epochs]
        flags += ["--run", project, *(["--positive", "seven"] if job == "wake" else [])]
        train(model, WORDS / "train", scratch / "tuned.tflite", *flags)
        with (project / "runs/1/steps.csv").open() as file:
            seconds = [float(row["seconds"]) for row in csv.DictReader(file)]
        steps = (len(seconds) - 1) / (seconds[-1] - seconds[0])
        cells.append(f"{job} {steps * hone('bench', scratch / 'tuned.tflite', '--json')['step_ms'] / 1000:.2f}")
    return cells


if __name__ == "__main__":
    jobs = [*MODEL_OF, "added", "speed"]
    if not set(sys.argv[1:]) <= set(jobs):
        sys.exit(__doc__)
    for chosen in sys.argv[1:] or jobs:
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            row = (
                tune(chosen, work)
                if chosen in MODEL_OF
                else add_keyword(work)
                if chosen == "added"
                else speed(work)
            )
            print("| " + " | ".join([chosen, *row]) + " |", flush=True)
