"""Measures what bfloat16 costs in accuracy: default runs with `--compute` set each way, paired by set and seed.

usage: ./dev bench compute [SEEDS]
"""

import itertools
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from speed import SHARED, SMALL_MOBILENET, header, hone, path, row

SETS = ["flowers", "waste", "fruit"]
MEASURES = ["Validation accuracy, %", "Validation loss x 100", "Test accuracy, %"]


def scores(data: str, seed: int, compute: str) -> list[float]:
    folder = SHARED / "data" / data
    with tempfile.TemporaryDirectory() as scratch:
        written = f"{scratch}/tuned.tflite"
        flags = ["--seed", seed, "--compute", compute, "--threads", 1]
        run = hone("train", path(SMALL_MOBILENET), "--data", folder / "train", *flags, "-o", written)
        test = hone("eval", written, "--data", folder / "test", "--threads", 1)
    return [100 * run["written"]["accuracy"], 100 * run["written"]["loss"], 100 * test["accuracy"]]


if __name__ == "__main__":
    seeds = range(1, 1 + int(sys.argv[1] if sys.argv[1:] else 10))
    cases = itertools.product(SETS, seeds, ["float32", "bfloat16"])
    with ThreadPoolExecutor(2) as pool:
        pairs = np.reshape(list(pool.map(lambda case: scores(*case), cases)), (-1, 2, len(MEASURES)))
    header(f"Mean of {len(pairs)} pairs", "float32", "bfloat16", "Difference", "Its standard error")
    for index, measure in enumerate(MEASURES):
        plain, narrow = pairs[:, :, index].T
        gaps = narrow - plain
        row(measure, plain.mean(), narrow.mean(), gaps.mean(), gaps.std(ddof=1) / np.sqrt(len(gaps)))
