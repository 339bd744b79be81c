"""Real models and reference gradients, from the folder beside the repository."""

import numpy as np
from peers import MODELS, SHARED, PeerTest, hone, needs_shared


def models():
    return sorted([*MODELS.glob("*.tflite"), *MODELS.glob("*.circle")])


@needs_shared
class SharedModels(PeerTest):
    def test_gradients_match_the_references(self):
        self.compare_gradients("cpu")

    def test_gradients_on_opencl_match_the_references(self):
        self.compare_gradients("opencl")

    def compare_gradients(self, device):
        cases = sorted(SHARED.glob("gradients/*/*.npz"))
        self.assertGreater(len(cases), 30)
        for case in cases:
            folder = case.parent if case.parent.name == "ops" else MODELS
            hone(
                "gradients",
                folder / f"{case.stem}.tflite",
                "--data",
                case,
                "--device",
                device,
                "-o",
                self.folder / "found.npz",
            )
            found, wanted = np.load(self.folder / "found.npz"), np.load(case)
            sizes = {key: np.linalg.norm(wanted[key]) for key in wanted if key not in ("x", "y")}
            # A gradient that is zero in exact arithmetic is judged against the largest one.
            floor = 1e-3 * max(size for key, size in sizes.items() if key.startswith("grad_"))
            for key, size in sizes.items():
                with self.subTest(case.stem, key=key):
                    self.assertEqual(found[key].size, wanted[key].size)
                    error = np.linalg.norm(found[key].ravel() - wanted[key].ravel())
                    self.assertLess(error, 1e-3 * max(size, floor))

    def test_the_usual_models_run_on_opencl_without_copies(self):
        whole = [
            "anomaly_autoencoder_f32",
            "audio_kws_dscnn_dynrange",
            "cifar10_resnet8_f32",
            "vww_mobilenet_96_f32",
            "imagenet_mobilenet_v2_100_224_f32",
        ]
        for name in [*whole, "det_ssd_mobilenet_v2_fpnlite_224_int8"]:
            with self.subTest(name):
                found = hone(
                    "bench",
                    MODELS / f"{name}.tflite",
                    "--device",
                    "opencl",
                    "--batch",
                    1,
                    "--seconds",
                    0.001,
                    "--json",
                )
                self.assertGreaterEqual(found["device_share"], 0.99)
                if name in whole:
                    self.assertEqual(found["device_copies"], 0)

    def test_export_without_training_changes_no_byte(self):
        for model in models():
            with self.subTest(model.name):
                hone("export", model, "-o", self.folder / model.name)
                self.assertEqual((self.folder / model.name).read_bytes(), model.read_bytes())

    def test_every_model_is_shown_whole(self):
        rows = [line.split("\t") for line in (MODELS / "SOURCES.tsv").read_text().splitlines()]
        for name, *_, about in rows:
            if " ops, " not in about:
                continue
            with self.subTest(name):
                shown = hone("inspect", MODELS / name, "--json")
                operators = [one for graph in [shown, *shown["other_subgraphs"]] for one in graph["operators"]]
                self.assertIn(f" {len(operators)} ops, ", about)
