"""Times `hone train` from its start to the written file, beside a script, and on large photos beside libjpeg-turbo.

usage: ./dev bench job [jobs|photos]
"""

import collections
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image
from speed import ROOT, SHARED, SMALL_MOBILENET, header, hone, output, path, row

FLOWERS = SHARED / "data/flowers"
ROUNDS = 3
JOBS = {
    "A head on MobileNetV2": ("imagenet_mobilenet_v2_100_224_f32", "quick", -1),
    "The default recipe on MobileNet v1 0.25": (SMALL_MOBILENET, "standard", -1),
    "The same in int8": ("imagenet_mobilenet_v1_025_128_int8", "standard", 0),
}


def parts(seconds: dict[str, float]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value:.1f}" for name, value in seconds.items())


def time_hone(model: str, recipe: str, low: int, written: pathlib.Path) -> tuple[float, Any]:
    start = time.time()
    flags = ["--recipe", recipe, "--threads", 2, f"--input-range={low},1"]
    run = hone("train", path(model), "--data", FLOWERS / "train", *flags, "-o", written)
    return time.time() - start, run


def time_script(model: str, run: Any, low: int, written: pathlib.Path) -> tuple[dict[str, float], float]:
    """Takes the steps of Hone's run. Returns the seconds of its parts, and its accuracy."""
    epochs = collections.Counter(epoch["stage"] for epoch in run["epochs"])
    sizes = [run["train_samples"], epochs[1], epochs[2], low]
    start = time.time()
    script = ROOT / "benchmarks/job_script.py"
    peer = json.loads(output(sys.executable, "-B", script, path(model), FLOWERS, written, *sizes))
    spans = np.diff([start, *peer["times"]])
    return dict(zip(["starting", "reading", "head", "training", "writing"], spans, strict=True)), peer["accuracy"]


def compare_jobs(folder: pathlib.Path) -> None:
    titles = ["Script / Hone", "Its range", "Test accuracy of each", "Hone's parts", "The script's"]
    header("Job", "Hone s", "Script s", *titles)
    for name, (model, recipe, low) in JOBS.items():
        written = folder / "tuned.tflite"
        before, run = time_hone(model, recipe, low, written)
        accuracy = hone("eval", written, "--data", FLOWERS / "test", f"--input-range={low},1")["accuracy"]
        owns, scripts = [], []
        for _ in range(ROUNDS):
            theirs, their_accuracy = time_script(model, run, low, folder / "weights")
            after, run = time_hone(model, recipe, low, written)
            owns.append((before + after) / 2)
            scripts.append(sum(theirs.values()))
            before = after
        ratios = np.divide(scripts, owns)
        medians = [np.median(times) for times in (owns, scripts, ratios)]
        scores = f"{accuracy:.3f}, {their_accuracy:.3f}"
        spread = f"{ratios.min():.1f} to {ratios.max():.1f}"
        row(name, *medians, spread, scores, parts(run["seconds"]), parts(theirs))


def make_large_photos(folder: pathlib.Path) -> list[pathlib.Path]:
    """The flowers at 12 megapixels, with a sensor's noise. Each of 200 serves five times."""
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (3000, 4000, 3), np.uint8))

    def enlarge(source: pathlib.Path) -> list[pathlib.Path]:
        copies = [folder / source.parent.name / f"{copy}-{source.name}" for copy in range(5)]
        copies[0].parent.mkdir(parents=True, exist_ok=True)
        photo = Image.open(source).convert("RGB").resize(noise.size, Image.Resampling.BILINEAR)
        Image.blend(photo, noise, 0.06).save(copies[0], quality=92)
        for copy in copies[1:]:
            os.link(copies[0], copy)
        return copies

    with ThreadPoolExecutor(2) as pool:
        return [copy for made in pool.map(enlarge, sorted(FLOWERS.glob("train/*/*.jpg"))[::5]) for copy in made]


def decode_small(photo: pathlib.Path) -> None:
    with Image.open(photo) as image:
        image.draft("RGB", (image.width // 8, image.height // 8))
        image.load()


def seconds_to_first_step(cache: pathlib.Path, *arguments: object) -> float:
    """The untouched model's score is the last thing before that step."""
    start = time.time()
    command = [str(word) for word in (ROOT / "build/bin/hone", "train", *arguments, "--threads", 2)]
    environment = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as program:
        next(line for line in program.stdout or [] if line.split()[:2] == ["Epoch", "0"])
        program.kill()
    return time.time() - start


def compare_large_photos(folder: pathlib.Path) -> None:
    photos = make_large_photos(folder / "photos")
    start = time.time()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(decode_small, photos))
    decoding = time.time() - start
    places = [folder / "project", "-o", folder / "tuned.tflite"]
    data = ["--data", folder / "photos", "--val-split", 0.15]
    first = seconds_to_first_step(folder / "cache", path(SMALL_MOBILENET), *data, "--run", *places)
    again = seconds_to_first_step(folder / "cache", *places)
    header("Photos", "MB each", "libjpeg-turbo at 1/8, s", "First step, s", "Ratio", "Reopened, s")
    row(len(photos), photos[0].stat().st_size / 1e6, decoding, first, first / decoding, again)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["jobs", "photos"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"jobs": compare_jobs, "photos": compare_large_photos}[part](pathlib.Path(scratch))
