"""Tunes the published detectors on the cells with Hone's defaults, and prints their table in docs/quality.md.

usage: ./dev bench detectors [JOB ...]

The jobs are v1, fpn, yolo and extend; by default all. The written files are scored in LiteRT, by the reference
program of the folder `shared` beside the repository.
"""

import importlib
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from peers import MODELS, SHARED, hone, litert
from PIL import Image

sys.path.append(str(SHARED / "reference"))
reference = importlib.import_module("score_boxes")

CELLS = SHARED / "data/cells"
JOBS = {
    "v1": "det_ssd_mobilenet_v1_uint8_toco2018",
    "fpn": "det_ssd_mobilenet_v2_fpnlite_224_int8",
    "yolo": "det_yolov5_person_192_f32",
    "extend": "det_ssd_mobilenet_v1_uint8_toco2018",
}
Detect = Callable[[Image.Image], list[Any]]


def load_yolo(path: Path, labels: list[str]) -> Detect:
    """For the v5 layout in pixels and percentages, with the usual suppression of each class by itself."""
    interpreter = litert(path)
    given, made = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    side = given["shape"][1]

    def detect(image: Image.Image) -> list[Any]:
        pixels = image.convert("RGB").resize((side, side), Image.Resampling.BILINEAR)
        interpreter.set_tensor(given["index"], np.asarray(pixels, "f4")[None] / 255)
        interpreter.invoke()
        rows = interpreter.get_tensor(made["index"])[0]
        centres, sizes = rows[:, 1::-1] / side, rows[:, 3:1:-1] / side
        edges, scores = np.hstack([centres - sizes / 2, centres + sizes / 2]), rows[:, 4:5] * rows[:, 5:] / 1e4
        kept: list[Any] = []
        for row, label in zip(*np.unravel_index(np.argsort(-scores.ravel()), scores.shape), strict=True):
            if len(kept) == 100 or scores[row, label] < 0.001:
                break
            if all(reference.iou(edges[row], box.edges) <= 0.6 for box in kept if box.label == labels[label]):
                kept.append(reference.Box(labels[label], edges[row], float(scores[row, label])))
        return [box._replace(edges=box.edges.clip(0, 1)) for box in kept]

    return detect


def precisions(detect: Detect) -> str:
    images = []
    for photo in sorted((CELLS / "test").glob("*.jpg")):
        image = Image.open(photo)
        images.append((reference.read_voc(photo.with_suffix(".xml"), *image.size), detect(image)))
    table = np.array([reference.average_precisions(label, images) for label in ("Platelets", "RBC", "WBC")])
    return f"{table[:, 0].mean():.3f} / {table.mean():.3f}"


def share_kept(original: Detect, tuned: Detect, photos: list[Path]) -> str:
    """Of the original's detections with a score of 0.5 or more, those that have one in the tuned file too."""
    kept = []
    for photo in photos:
        image = Image.open(photo)
        before, after = ([box for box in detect(image) if box.score >= 0.5] for detect in (original, tuned))
        for box in before:
            kept.append(any(box.label == one.label and reference.iou(box.edges, one.edges) >= 0.5 for one in after))
    return f"{np.mean(kept):.3f} of {len(kept)}"


def run_job(job: str, tuned: Path) -> list[str]:
    model = MODELS / f"{JOBS[job]}.tflite"
    flags = ["--classes", "extend"] if job == "extend" else []
    start = time.perf_counter()
    labels = hone("train", model, "--data", CELLS / "train", *flags, "-o", tuned, "--json")["classes"]
    seconds = time.perf_counter() - start
    own = hone("eval", tuned, "--data", CELLS / "test", "--max-detections", 100, "--json")["metrics"]
    detect = load_yolo(tuned, labels) if job == "yolo" else reference.load_detector(tuned, labels, -1, 1, 100)
    cells = [job, precisions(detect), f"hone eval {own['ap50']:.3f} / {own['ap']:.3f}", f"{seconds:.0f} s"]
    for name in ("flowers", "waste") if job == "extend" else ():
        files = [
            reference.load_detector(file, names, -1, 1, None)
            for file, names in ((model, labels[:90]), (tuned, labels))
        ]
        cells.append(
            f"{name} keeps {share_kept(files[0], files[1], sorted((SHARED / 'data' / name).glob('test/*/*.jpg')))}"
        )
    return cells


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= JOBS.keys():
        sys.exit(__doc__)
    for chosen in sys.argv[1:] or JOBS:
        with tempfile.TemporaryDirectory() as scratch:
            print("| " + " | ".join(run_job(chosen, Path(scratch) / "tuned.tflite")) + " |", flush=True)
