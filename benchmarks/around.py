"""The starters beside timm, the audit, heat maps, diagnoses of sound runs, and calibration."""

import csv
import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared/data"
FLOWERS = DATA / "flowers"
MODELS = ROOT.parent / "shared/models"
STARTERS = {
    "mobilenet-v4-small": "mobilenetv4_conv_small.e2400_r224_in1k",
    "mobilenet-v3-small": "mobilenetv3_small_100.lamb_in1k",
}


def hone(*words: object) -> str:
    return subprocess.check_output(
        [ROOT / "build/bin/hone", *map(str, words)], text=True, stderr=subprocess.DEVNULL
    )


def normalized(photo: Path) -> np.ndarray:
    pixels = np.asarray(Image.open(photo).convert("RGB").resize((224, 224), Image.Resampling.BILINEAR)) / 255
    return ((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype("f4")


def litert(model: Path, photos: list[Path]) -> np.ndarray:
    runner = Interpreter(str(model)).get_signature_runner()
    return np.concatenate([runner(input=normalized(photo)[None])["logits"] for photo in photos])


def starters(folder: Path) -> None:
    import timm
    import torch

    photos = sorted(FLOWERS.glob("test/*/*.jpg"))
    print("| Starter | Largest difference from timm's logits | `flowers` | Seconds |\n|---|---|---|---|")
    for name, origin in STARTERS.items():
        model, tuned = folder / "model.tflite", folder / "tuned.tflite"
        hone("new", name, "-o", model)
        some = photos[::25]
        batch = torch.from_numpy(np.stack([normalized(photo) for photo in some])).permute(0, 3, 1, 2)
        theirs = timm.create_model(origin, pretrained=True).eval()(batch).detach().numpy()
        report = json.loads(hone("train", model, "--data", FLOWERS / "train", "-o", tuned, "--json"))
        right = litert(tuned, photos).argmax(1) == [report["classes"].index(photo.parent.name) for photo in photos]
        apart = np.abs(litert(model, some) - theirs).max()
        print(
            f"| `{name}` | {apart:.1e} | {right.mean():.3f} | {sum(report['seconds'].values()):.0f} |", flush=True
        )


def audit(folder: Path) -> None:
    photos = sorted(FLOWERS.glob("train/*/*.jpg"))
    classes = sorted({photo.parent.name for photo in photos})
    for seed in range(3):
        random = np.random.default_rng(seed)
        changed = set(random.choice(len(photos), len(photos) // 10, replace=False))
        for index, photo in enumerate(photos):
            shift = random.integers(1, len(classes)) if index in changed else 0
            link = (
                folder
                / str(seed)
                / classes[(classes.index(photo.parent.name) + shift) % len(classes)]
                / f"{index}.jpg"
            )
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(photo)
        model = MODELS / "imagenet_mobilenet_v2_100_224_f32.tflite"
        suspects = json.loads(hone("audit", model, "--data", folder / str(seed), "--json"))["suspects"]
        hits = sum(int(Path(one["sample"]).stem) in changed for one in suspects[:100])
        print(
            f"Seed {seed}: {hits} of the first 100 suspects are among the {len(changed)} changed labels", flush=True
        )


def heat(folder: Path) -> None:
    side = 224
    random = np.random.default_rng(2)
    rows, columns = np.indices((side, side)) // 8
    patterns = {"checks": (rows + columns) % 2, "stripes": rows % 2}
    places = {}
    for part, count in (("train", 200), ("test", 100)):
        photos = sorted(FLOWERS.glob(f"{part}/*/*.jpg"))
        for index, pick in enumerate(random.choice(len(photos), count, replace=False)):
            name = list(patterns)[index % 2]
            pixels = np.array(Image.open(photos[pick]).convert("RGB").resize((side, side)))
            patch = random.integers(32, 65)
            x, y = random.integers(0, side - patch, 2)
            places[f"{name}/{index}.png"] = x, y, patch
            pixels[y : y + patch, x : x + patch] = 255 * patterns[name][:patch, :patch, None]
            (folder / part / name).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(folder / part / name / f"{index}.png")
    print("| Model | Recipe | Accuracy | Peaks on the patch, of 100 |\n|---|---|---|---|")
    for model, recipe in itertools.product(("v1_025_224_f32", "v2_100_224_f32"), ("standard", "quick")):
        tuned, maps = folder / "tuned.tflite", folder / f"{model}-{recipe}"
        flags = ["--data", folder / "train", "--test", folder / "test", "--recipe", recipe, "-o", tuned, "--json"]
        accuracy = json.loads(hone("train", MODELS / f"imagenet_mobilenet_{model}.tflite", *flags))["test"][
            "accuracy"
        ]
        hone("explain", tuned, "--data", folder / "test", "-o", maps)
        found = csv.DictReader((maps / "explanations.csv").read_text().splitlines())
        table = np.array([[int(row["peak_x"]), int(row["peak_y"]), *places[row["sample"]]] for row in found])
        offsets = table[:, :2] - table[:, 2:4]
        hits = ((offsets >= 0) & (offsets < table[:, 4:])).all(1).sum()
        print(f"| `{model}` | `{recipe}` | {accuracy:.2f} | {hits} |", flush=True)


def outliers(folder: Path) -> None:
    strangers = [
        next(own.glob("*.jpg"))
        for name in ("waste", "fruit")
        for own in sorted((DATA / name / "train").iterdir())[:5]
    ]
    for index, photo in enumerate([*strangers, *sorted(FLOWERS.glob("train/*/*.jpg"))]):
        link = folder / (photo.parent.name if index >= len(strangers) else "roses") / f"{index}.jpg"
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(photo)
    model = MODELS / "imagenet_mobilenet_v2_100_224_f32.tflite"
    found = json.loads(hone("audit", model, "--data", folder, "--json"))["outliers"]
    hits = sum(int(Path(name).stem) < len(strangers) for name in found)
    print(
        f"{hits} of the {len(strangers)} photos of waste and fruit are among the {len(found)} outliers", flush=True
    )


def defaults(folder: Path) -> None:
    """The diagnoses that each default run ever shows, and what a temperature gains on its test data."""
    for name, data in (("table", "penguins/penguins.csv"), ("clips", "words/train")):
        hone("new", "auto", "--data", DATA / data, "-o", folder / f"{name}.tflite")
    small = "imagenet_mobilenet_v1_025_128"
    columns = [
        "--targets",
        "species",
        "--features",
        "island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex,year",
    ]
    jobs: list[tuple[Path, str, list[str]]] = [
        (folder / "table.tflite", "penguins/penguins.csv", columns),
        (DATA / "drift/model.tflite", "drift/field.npz", []),
        (MODELS / f"{small}_f32.tflite", "flowers/train", []),
        (MODELS / f"{small}_int8.tflite", "waste/train", []),
        (MODELS / f"{small}_f32.tflite", "fruit/train", []),
        (MODELS / "audio_kws_dscnn_int8.tflite", "words/train", []),
        (MODELS / "audio_micro_speech_int8.tflite", "words/train", []),
        (folder / "clips.tflite", "words/train", ["--front-end", "log-mel"]),
        (MODELS / "audio_yamnet_int8.tflite", "sounds/train", []),
        (MODELS / "det_yolov5_person_192_f32.tflite", "cells/train", []),
    ]
    print("| Model | Data | Diagnoses | Test accuracy | Its calibration error: plain, with the temperature |")
    print("|---" * 5 + "|")
    for index, (model, data, flags) in enumerate(jobs):
        project, tuned, test = folder / str(index), folder / f"{index}.tflite", DATA / data.replace("train", "test")
        if data.endswith("train"):
            flags = [*flags, "--test", str(test)]
        report = json.loads(
            hone("train", model, "--data", DATA / data, *flags, "--run", project, "-o", tuned, "--json")
        )
        cells = [model.stem, data, ", ".join(one["evidence"] for one in report["diagnoses"]) or "none"]
        if "calibration_error" in (report["test"] or {}):
            warm = json.loads(hone("export", project, "--temperature", "auto", "-o", tuned, "--json"))["test"]
            cells += [
                f"{warm['accuracy']:.3f}",
                f"{report['test']['calibration_error']:.3f}, {warm['calibration_error']:.3f}",
            ]
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    for measure in (starters, audit, outliers, heat, defaults):
        if measure.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                measure(Path(scratch))
