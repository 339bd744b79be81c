"""Measures Hone and its peers one after the other, and prints the tables of docs/performance.md.

usage: ./dev bench [PEER ...]

The models, the photos and the peers' training steps are those of the folder `shared` beside the repository.
"""

import json
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

ROOT = pathlib.Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
TRAINED = {
    "anomaly_autoencoder_f32": 32,
    "audio_kws_dscnn_dynrange": 32,
    "cifar10_resnet8_f32": 32,
    "vww_mobilenet_96_f32": 32,
    "imagenet_mobilenet_v2_100_224_f32": 10,
}
ROUNDS = 7
PEER_ROUNDS = 5
SECONDS = 0.25
SMALL_MOBILENET = "imagenet_mobilenet_v1_025_128_f32"
MOBILENETS = [SMALL_MOBILENET, "imagenet_mobilenet_v1_025_224_f32", "imagenet_mobilenet_v2_100_224_f32"]
MOBILENETS += [f"imagenet_mobilenet_{name}" for name in ("v1_025_128_int8", "v1_025_224_uint8", "v2_100_224_int8")]


def path(model: str) -> str:
    return str(SHARED / "models" / f"{model}.tflite")


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True).stdout


def hone(*arguments: object) -> Any:
    return json.loads(output(ROOT / "build/bin/hone", *arguments, "--json"))


def bench(
    model: str,
    batch: int,
    threads: int = 2,
    layers: str = "all",
    flags: Sequence[str] = (),
    seconds: float = SECONDS,
) -> Any:
    sizes = ["--batch", batch, "--threads", threads, "--seconds", seconds]
    return hone("bench", path(model), *sizes, "--train", layers, *flags)


def step_ms(model: str, batch: int, threads: int = 2, layers: str = "all", flags: Sequence[str] = ()) -> float:
    return float(bench(model, batch, threads, layers, flags)["step_ms"])


def paired(one: Callable[[], float], other: Callable[[], float]) -> tuple[float, float, float]:
    """The medians of two times and of their ratio, over short rounds in turn, so that drift touches both alike."""
    rounds = [(one(), other()) for _ in range(ROUNDS)]
    firsts, seconds = zip(*rounds, strict=True)
    return statistics.median(firsts), statistics.median(seconds), statistics.median(a / b for a, b in rounds)


def onert_ms(model: str, batch: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        hone("export", path(model), "--precision", "float32", "-o", f"{folder}/model.circle")
        loss = "mse" if "autoencoder" in model else "categorical_crossentropy"
        step = output(sys.executable, ROOT / "benchmarks/onert_step.py", f"{folder}/model.circle", batch, loss)
    return float(step.split()[-1])


def peer_ms(peer: str, model: str, batch: int) -> float:
    if peer == "onert":
        return onert_ms(model, batch)
    if peer == "torch-autocast":
        return float(
            output(sys.executable, "-B", ROOT / "benchmarks/autocast_step.py", path(model), batch).split()[0]
        )
    return float(
        output(sys.executable, "-B", SHARED / "reference/peer_speed.py", peer, path(model), batch).split()[0]
    )


def litert_ms(model: str) -> float:
    interpreter = Interpreter(path(model), num_threads=2)
    interpreter.allocate_tensors()
    port = interpreter.get_input_details()[0]
    interpreter.set_tensor(
        port["index"], np.random.default_rng(0).uniform(0, 2, port["shape"]).astype(port["dtype"])
    )
    times = []
    end = time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < end:
        interpreter.invoke()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def row(*cells: object) -> None:
    texts = (f"{cell:.{2 if cell < 10 else 1}f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


@dataclass
class Round:
    """A peer's step, and the means of Hone's step and of the peak just before and after it."""

    peer_ms: float
    own_ms: float
    peak: float


def run_round(peer: str, model: str, batch: int) -> Round:
    def own() -> tuple[float, float]:
        return bench(model, batch, seconds=1)["step_ms"], float(output(ROOT / "build/bin/peak-benchmark"))

    before, theirs, after = own(), peer_ms(peer, model, batch), own()
    return Round(theirs, (before[0] + after[0]) / 2, (before[1] + after[1]) / 2)


def compare_steps(peers: list[str]) -> None:
    titles = [f"{peer} ms" for peer in peers]
    header("Model, batch", "Hone ms", *titles, "Fastest peer / Hone", "Its range", "Share of the peak", "Hone MiB")
    for model, batch in TRAINED.items():
        rounds = {peer: [run_round(peer, model, batch)] for peer in peers}
        # A peer that took over twice the time of another is not the fastest, however the machine drifts.
        least = min(found[0].peer_ms for found in rounds.values())
        close = [peer for peer in peers if rounds[peer][0].peer_ms < 2 * least]
        for peer in close * (PEER_ROUNDS - 1):
            rounds[peer].append(run_round(peer, model, batch))
        every = [one for found in rounds.values() for one in found]
        ratios = min(([one.peer_ms / one.own_ms for one in rounds[peer]] for peer in close), key=statistics.median)
        facts = bench(model, batch)
        share = statistics.median(2e-6 * facts["macs"] / one.own_ms / one.peak for one in every)
        row(
            f"`{model}`, {batch}",
            statistics.median(one.own_ms for one in every),
            *(statistics.median(one.peer_ms for one in found) for found in rounds.values()),
            statistics.median(ratios),
            f"{min(ratios):.1f} to {max(ratios):.1f}",
            f"{share:.2f} of {statistics.median(one.peak for one in every):.0f} GFLOP/s",
            facts["peak_rss_bytes"] >> 20,
        )


def compare_arithmetic() -> None:
    titles = ["bfloat16 ms", "float32 / bfloat16", "PyTorch under autocast / bfloat16", "With batch norm / without"]
    header("Model", *titles)
    for model, batch in list(TRAINED.items())[1:]:
        plain = partial(step_ms, model, batch)
        _, narrow, gain = paired(plain, partial(plain, flags=["--compute", "bfloat16"]))
        peer = peer_ms("torch-autocast", model, batch)
        # A group of 16 samples is a lane's least.
        grouped = partial(step_ms, model, 32)
        cost = paired(partial(grouped, flags=["--batch-norm"]), grouped)[2] if batch == 32 else ""
        row(f"`{model}`", narrow, gain, peer / narrow, cost)


def compare_scaling() -> None:
    header("Model", "1 thread / 2", "The same at batch 1", "Update's share", "Time per sample at 10x the batch")
    for model, batch in TRAINED.items():
        usual, large = bench(model, batch), step_ms(model, 10 * batch)
        row(
            f"`{model}`",
            *(paired(partial(step_ms, model, size, 1), partial(step_ms, model, size))[2] for size in (batch, 1)),
            usual["update_ms"] / usual["step_ms"],
            large / 10 / statistics.mean([usual["step_ms"], step_ms(model, batch)]),
        )


def compare_forward() -> None:
    header("Model", "Hone ms per sample", "LiteRT ms", "Hone / LiteRT")
    for model in MOBILENETS:
        flags = [] if model.endswith("f32") else ["--integers"]
        own, peer, ratio = paired(partial(step_ms, model, 32, 2, "none", flags), partial(litert_ms, model))
        row(f"`{model}`", own / 32, peer, ratio / 32)


def compare_photos() -> None:
    header("Augmentation", "`train` samples/s", "`bench` samples/s", "Share")
    for kinds in ("flip", "flip,crop,rotate,colour"):
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--train", "all", "--epochs", 3, "--val-split", 0, "--augment", kinds, "--threads", 2]
            flags += ["--lr", 1e-4, "--compute", "float32"]
            run = hone(
                "train",
                path(SMALL_MOBILENET),
                "--data",
                SHARED / "data/flowers/train",
                *flags,
                "-o",
                f"{folder}/out.tflite",
            )
        rate = 3 * run["train_samples"] / (run["epochs"][-1]["seconds"] - run["epochs"][0]["seconds"])
        ceiling = bench(SMALL_MOBILENET, 32)["samples_per_second"]
        row(kinds, round(rate), round(ceiling), rate / ceiling)


if __name__ == "__main__":
    compare_steps(sys.argv[1:] or ["torch", "torch-compile", "tf", "onert"])
    compare_arithmetic()
    compare_scaling()
    compare_forward()
    compare_photos()
