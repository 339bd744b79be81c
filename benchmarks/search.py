"""What a search gains over the default recipe on test data, and what a second rank gains in speed.

usage: ./dev bench search [ranks] [fruit] [waste] [words]
"""

import json
import pathlib
import sys
import tempfile
import time
from typing import Any

from speed import ROOT, SHARED, SMALL_MOBILENET, header, output, path, row

SETS = {"fruit": SMALL_MOBILENET, "waste": SMALL_MOBILENET, "words": "audio_kws_dscnn_int8"}


def timed(*arguments: object, ranks: int = 1) -> tuple[float, Any]:
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks] if ranks > 1 else []
    with tempfile.TemporaryDirectory() as folder:
        places = ["--run", pathlib.Path(folder, "project"), "-o", pathlib.Path(folder, "tuned.tflite")]
        start = time.time()
        result = json.loads(output(*launcher, ROOT / "build/bin/hone", *arguments, *places, "--json"))
        return time.time() - start, result


def compare_with_default(names: list[str]) -> None:
    header("Set", "Default: seconds, test", "Search: seconds, test", "Trials", "Held-out lead, p", "The winner")
    for name in names:
        data = [
            path(SETS[name]),
            "--data",
            SHARED / "data" / name / "train",
            "--test",
            SHARED / "data" / name / "test",
        ]
        seconds, default = timed("train", *data)
        spent, found = timed("search", *data, "--minutes", 10 * seconds / 60)
        row(
            f"`{name}`",
            f"{seconds:.0f}, {default['test']['accuracy']:.3f}",
            f"{spent:.0f}, {found['test']['accuracy']:.3f}",
            len(found["trials"]),
            f"{found['lead']['gain']:.3f}, {found['lead']['p_value']:.2g}",
            " ".join(f"{key}={value}" for key, value in found["best"]["settings"].items()),
        )


def compare_ranks() -> None:
    flowers = ["--data", SHARED / "data/flowers/train", "--threads", 1, "--train", "all", "--lr", 1e-4]
    large = [path("imagenet_mobilenet_v2_100_224_f32"), "--data", SHARED / "data/waste/train", *flowers[2:]]
    jobs = {
        "A search of 8 trials, MobileNet v1 0.25": [
            "search",
            path(SMALL_MOBILENET),
            *flowers,
            "--epochs",
            3,
            "--trials",
            8,
        ],
        "Training MobileNetV2, 3 epochs": ["train", *large, "--epochs", 3, "--val-split", 0.15],
    }
    header("Job", "One rank, s", "Two ranks, s", "Gain", "Gain of the training alone")
    for name, arguments in jobs.items():
        (one, alone), (two, together) = timed(*arguments), timed(*arguments, ranks=2)
        training = alone["seconds"]["training"] / together["seconds"]["training"] if "seconds" in alone else ""
        row(name, one, two, one / two, training)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["ranks", *SETS]
    if "ranks" in parts:
        compare_ranks()
    if names := [name for name in SETS if name in parts]:
        compare_with_default(names)
