"""What the first release offered and stored still works. Its files are in ../shared/released."""

import json
import shutil
import unittest

import numpy as np
from system import HONE, ROOT, SystemTest, run
from test_flags import flags_of

SHARED = ROOT.parent / "shared"
RELEASE = SHARED / "released/00ac823"
PENGUINS = ("--data", SHARED / "data/penguins/penguins.csv", "--targets", "species")
FEATURES = ("--features", "bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g")


@unittest.skipUnless(RELEASE.exists(), "../shared is absent")
class Released(SystemTest):
    def copy_release(self):
        """The projects find their models and data two folders up."""
        copy = self.folder / "released/00ac823"
        shutil.copytree(RELEASE, copy, copy_function=shutil.copyfile)
        for folder in [copy, *(path for path in copy.rglob("*") if path.is_dir())]:
            folder.chmod(0o755)
        for name in ("models", "data"):
            (self.folder / name).symlink_to(SHARED / name)
        return copy

    def difference(self, wanted, *data):
        outputs = []
        for model in ("out.tflite", RELEASE / wanted):
            run(HONE, "predict", model, *data, "-o", "out.npy")
            outputs.append(np.load("out.npy"))
        return np.abs(outputs[0] - outputs[1]).mean()

    def test_the_table_exports(self):
        run(HONE, "export", self.copy_release() / "table", "-o", "out.tflite")
        self.assertLess(self.difference("table-exported.tflite", *PENGUINS, *FEATURES), 1e-4)

    def test_the_photos_export_and_resume(self):
        copy = self.copy_release()
        run(HONE, "export", copy / "photos", "-o", "out.tflite")
        self.assertLess(self.difference("photos-exported.tflite", "--data", copy / "photos.csv"), 0.02)
        result = json.loads(run(HONE, "train", copy / "photos", "--resume", "-o", "out.tflite", "--json"))
        self.assertEqual([epoch["stage"] for epoch in result["epochs"][1:]], [0] * 50 + [1] * 15 + [2] * 15)
        self.assertLess(self.difference("photos-resumed.tflite", "--data", copy / "photos.csv"), 0.05)

    def test_every_flag_and_key_is_still_there(self):
        released = json.loads((RELEASE / "commands.json").read_text())
        for command, flags in released["flags"].items():
            self.assertLessEqual({flag.removeprefix("--") for flag in flags}, flags_of(command), command)
        data = (*PENGUINS, *FEATURES)
        words = {
            "inspect": (),
            "bench": ("--seconds", "0.01"),
            "eval": data,
            "export": (*data, "-o", "out.tflite"),
            "train": (*data, "--epochs", "1", "-o", "out.tflite"),
        }
        for command, keys in released["keys"].items():
            found = json.loads(run(HONE, command, RELEASE / "table-exported.tflite", *words[command], "--json"))
            self.assertLessEqual(set(keys), set(found), command)
