"""The guides' commands, run as they are written, on small data."""

import re
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image
from system import BUILD, HONE, ROOT, SystemTest, follow, run

SAMPLE = ROOT / "resources/sample"


def write_photos(folder, classes, places):
    """Some of the sample's pictures, in a folder for each of `classes`, which maps names to its class numbers."""
    data = dict(np.load(SAMPLE / "data.npz"))
    for name, number in classes.items():
        Path(folder, name).mkdir(parents=True)
        for index in np.flatnonzero(data["y"] == number)[places]:
            Image.fromarray(data["x"][index].reshape(28, 28)).save(Path(folder, name, f"{index}.jpg"))


def write_motion(file, seed):
    noise = np.random.default_rng(seed)
    rows = ["session,time,ax,ay,az,activity"]
    for session in range(15):
        activity, pace, swing = [("rest", 0, 0), ("walk", 2, 2), ("run", 4, 6)][session % 3]
        for time in np.arange(200) / 50:
            wave = swing * np.sin(2 * np.pi * pace * time + session)
            ax, ay, az = noise.normal([wave, wave / 3, 9.8 + wave / 2], 0.3)
            rows.append(f"day-{session},{time:.2f},{ax:.2f},{ay:.2f},{az:.2f},{activity}")
    Path(file).write_text("\n".join(rows))


def figure(pattern, printed):
    return float(re.search(pattern, printed, re.M)[1])


EVALUATED = r"^\d+ samples: .*accuracy ([\d.]+)"


class Guides(SystemTest):
    def test_photos(self):
        Path("model.tflite").write_bytes((SAMPLE / "model.tflite").read_bytes())
        classes = {"healthy": 1, "rust": 7, "mildew": 8}
        write_photos("photos", classes, slice(30))
        write_photos("test-photos", classes, slice(30, 50))
        printed = follow("guides/photos.md", ".")
        self.assertGreater(figure(EVALUATED, printed), 0.85)
        self.assertEqual(Path("tuned.labels.txt").read_text().split(), sorted(classes))
        self.assertEqual(len(Path("results.csv").read_text().splitlines()), 61)
        self.assertGreater(Path("answers.csv").read_text().count(",rust"), 15)
        self.assertIn(
            Path("best.tflite").read_bytes(), [Path(f"{n}.tflite").read_bytes() for n in ("tuned", "second")]
        )

    def test_detectors(self):
        run(BUILD / "tests/write_cases", ".", "detectors")
        Path("ssd.tflite").rename("detector.tflite")
        Path("test-photos").mkdir()
        for file in [*Path("photos").glob("4?.*")]:
            file.rename(Path("test-photos", file.name))
        printed = follow("guides/detectors.md", ".")
        self.assertGreater(figure(r"^8 samples: .*AP50 ([\d.]+)", printed), 0.8)
        self.assertEqual(Path("tuned.labels.txt").read_text().split(), ["blue", "red"])
        self.assertGreater(Path("found.csv").read_text().count(",red,"), 4)
        self.assertEqual(len(list(Path("for-yolo/labels").iterdir())), 40)

    def test_sound(self):
        run(BUILD / "tests/write_cases", ".", "sounds")
        Path("streaming.tflite").rename("wake.tflite")
        for file in [*Path("clips").glob("*/*_voice3_*")]:
            Path("test-clips", file.parent.name).mkdir(parents=True, exist_ok=True)
            file.rename(Path("test-clips", file.parent.name, file.name))
        Path("noise").mkdir()
        soundfile.write("noise/room.flac", np.random.default_rng(0).normal(0, 0.01, 60 * 8000), 8000)
        printed = follow("guides/sound.md", ".")
        self.assertGreater(figure(EVALUATED, printed), 0.9)
        self.assertEqual(Path("tuned.labels.txt").read_text().split(), ["down", "up", "wobble", "silence"])
        self.assertEqual(np.load("features.npy").shape, (24, 49, 10, 1))
        self.assertIn('tuned_front_end = "mfcc"', printed)
        self.assertGreater(figure(r"On the test samples, it finds ([\d.]+)%", printed), 80)
        self.assertIn("tuned_wake_variable_count = 3", Path("tuned-wake.h").read_text())
        self.assertIn("tuned_wake_cutoff = 0.", Path("tuned-wake.h").read_text())
        run("g++", "-c", "-Wall", "-Werror", "tuned.cc", "tuned-wake.cc")

    def test_sensors(self):
        write_motion("motion.csv", 1)
        write_motion("later.csv", 2)
        raw, temperature = np.random.default_rng(3).uniform([0, -10], [4096, 40], (200, 2)).T
        table = np.stack([raw, temperature, 400 + raw / 2 - 9 * temperature], 1)
        np.savetxt("calibration.csv", table, "%.1f", ",", header="raw,temperature,true_ppm", comments="")
        printed = follow("guides/sensors.md", ".")
        self.assertGreater(figure(EVALUATED, printed), 0.95)
        self.assertGreater(Path("answers.csv").read_text().count(",walk"), 30)
        self.assertGreater(figure(r"R² ([\d.]+)", printed), 0.99)

    def test_microcontroller(self):
        names = (SAMPLE / "labels.txt").read_text().replace("/", " or ").splitlines()
        Path("labels.txt").write_text("\n".join(names))
        write_photos("photos", {name: number for number, name in enumerate(names)}, slice(20))
        Path("float.tflite").write_bytes((SAMPLE / "model.tflite").read_bytes())
        run(
            HONE,
            "export",
            "float.tflite",
            "--data",
            "photos",
            "--labels",
            "labels.txt",
            "--precision",
            "int8",
            "-o",
            "deployed.cc",
        )
        printed = follow("guides/microcontroller.md", ".")
        written = [float(score) for score in re.findall(r"^Written.*accuracy ([\d.]+)", printed, re.M)]
        self.assertEqual(len(written), 2)
        self.assertGreater(min(written), figure(EVALUATED, printed) + 0.2)
        self.assertLess(figure(r"^(\d+) bytes of model", printed), Path("float.tflite").stat().st_size / 2)
        self.assertIn(f"output 0 is {names[0]}", printed)
