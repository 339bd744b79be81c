"""The commands on OpenCL and without a driver, and the kernels under Oclgrind."""

import json
import os
import pathlib

import numpy as np
from system import BUILD, HONE, ROOT, SystemTest, attempt, run

SAMPLE = [ROOT / "resources/sample/model.tflite", "--data", ROOT / "resources/sample/data.npz"]


def report(*words, **options):
    return json.loads(run(HONE, *words, "--json", **options))


class Commands(SystemTest):
    def without_driver(self):
        os.makedirs("no-drivers", exist_ok=True)
        return {**os.environ, "OCL_ICD_VENDORS": str(self.folder / "no-drivers")}

    def test_each_listed_device_can_be_named(self):
        devices = report("devices")["devices"]
        self.assertEqual([device["id"] for device in devices[:2]], ["cpu", "opencl:0"])
        for device in devices:
            self.assertGreater(device["memory_bytes"], 0)
            found = report("bench", SAMPLE[0], "--device", device["id"].upper(), "--seconds", 0.001)
            self.assertEqual((found["device"], found["device_share"]), (device["id"], 1))
        refusal = attempt(HONE, "bench", SAMPLE[0], "--device", "opencl:99")
        self.assertEqual(refusal.returncode, 1)
        self.assertIn(f"opencl:0 ({devices[1]['name']})", refusal.stderr)
        self.assertEqual(attempt(HONE, "bench", SAMPLE[0], "--device", "cuda").returncode, 2)

    def test_without_a_driver_hone_trains_and_opens_what_a_device_trained(self):
        flags = ["--train", "head", "--epochs", 1, "-o", "tuned.tflite"]
        self.assertEqual(
            report("train", *SAMPLE, *flags, "--device", "opencl:0", "--run", "project")["device"], "opencl:0"
        )
        bare = self.without_driver()
        self.assertEqual([device["id"] for device in report("devices", env=bare)["devices"]], ["cpu"])
        run(HONE, "export", "project", "-o", "again.tflite", env=bare)
        self.assertEqual(pathlib.Path("again.tflite").read_bytes(), pathlib.Path("tuned.tflite").read_bytes())
        run(HONE, "eval", "project", env=bare)
        self.assertEqual(report("train", *SAMPLE, *flags, env=bare)["device"], "cpu")
        self.assertIn(
            "no OpenCL device was found",
            attempt(HONE, "train", *SAMPLE, *flags, "--device", "opencl", env=bare).stderr,
        )

    def test_predict_agrees_with_the_processor(self):
        for device in ("cpu", "opencl"):
            run(HONE, "predict", *SAMPLE, "--device", device, "-o", f"{device}.npy")
        np.testing.assert_allclose(np.load("opencl.npy"), np.load("cpu.npy"), atol=1e-5)

    def test_inspect_says_where_each_operator_runs_and_why(self):
        command = ["inspect", ROOT / "tests/peers/converted/conv_3d.tflite", "--device", "opencl:0"]
        places = {
            one["type"]: (one.get("device"), one.get("device_reason")) for one in report(*command)["operators"]
        }
        self.assertEqual(places["CONV_3D"], ("cpu", "there is no OpenCL kernel for it"))
        self.assertEqual(places["FULLY_CONNECTED"], ("opencl:0", None))
        self.assertIn("cpu: there is no OpenCL kernel for it", run(HONE, *command))

    def test_a_failed_build_gives_one_message(self):
        broken = {**os.environ, "POCL_EXTRA_BUILD_FLAGS": "-DkGroupSize=", "XDG_CACHE_HOME": str(self.folder)}
        device = next(
            one["id"] for one in report("devices")["devices"] if one["name"].startswith(("pthread", "cpu"))
        )
        done = attempt(HONE, "train", *SAMPLE, "--device", device, "-o", "tuned.tflite", env=broken)
        self.assertEqual((done.returncode, done.stderr.count("cannot compile Hone's kernels")), (1, 1), done.stderr)
        self.assertIn("--device cpu", done.stderr)


class Oclgrind(SystemTest):
    """It reports races, and accesses that are uninitialised or out of range, on the standard error."""

    SMALL = ["--max-wgsize", 64, "--local-mem-size", 16384]

    def check(self, limits, program, *functions):
        checks = ["--data-races", "--uninitialized", "--check-api", "--max-errors", 3]
        done = attempt("oclgrind", *checks, *limits, BUILD / "tests" / program, *functions, cwd=ROOT)
        self.assertEqual((done.returncode, done.stderr), (0, ""), done.stdout)
        self.assertIn(f"Totals: {len(functions) + 2} passed", done.stdout)

    def test_operators_on_a_small_device(self):
        self.check(self.SMALL, "ops_backends_test", "every_case_gives_the_processors_results")

    def test_the_rest_of_a_step_on_a_small_device(self):
        self.check(
            self.SMALL,
            "train_device_test",
            "each_loss_gives_the_processors_figures",
            "a_step_with_all_its_parts_is_the_processors",
        )

    def test_every_tiling(self):
        """Only these kernels change with a device's limits."""
        for limits in ([], self.SMALL):
            self.check(limits, "ops_backends_test", "every_tiling_gives_the_same_bits")
