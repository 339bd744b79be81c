"""Several ranks under Open MPI's mpirun, on this machine."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from system import HONE, ROOT, SystemTest, attempt, blocks, run

SAMPLE = ROOT / "resources/sample"
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "btl", "self,vader"]
MPIRUN += ["--mca", "btl_vader_single_copy_mechanism", "none", "--mca", "oob_tcp_if_include", "lo"]


def ranks(count, *words):
    return [*MPIRUN, "-n", count, HONE, *words, "--threads", 1] if count > 1 else [HONE, *words, "--threads", 1]


def weights(file):
    model = Interpreter(str(file))
    ports = {port["index"] for port in model.get_input_details()}
    ports |= {tensor for operator in model._get_ops_details() for tensor in operator["outputs"]}
    tensors = [tensor["index"] for tensor in model.get_tensor_details() if tensor["index"] not in ports]
    return np.concatenate([model.get_tensor(index).ravel() for index in tensors])


def write_samples(file, count, classes=range(10)):
    data = dict(np.load(SAMPLE / "data.npz"))
    picked = np.flatnonzero(np.isin(data["y"], classes))[:count]
    np.savez(file, x=data["x"][picked], y=data["y"][picked])


def kill_last_rank(launcher, when):
    deadline = time.time() + 300
    while not when():
        assert launcher.poll() is None and time.time() < deadline
        time.sleep(0.02)
    children = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
    os.kill(int(children[-1]), signal.SIGKILL)
    assert launcher.wait(120) != 0


class Ranks(SystemTest):
    def start(self, command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        launcher = self.enterContext(subprocess.Popen(list(map(str, command)), **quiet))
        self.addCleanup(launcher.terminate)
        return launcher

    def compare(self, model, *flags, counts=(2,)):
        """The weights after training on one rank, which those on each count of ranks must equal."""
        command = ["train", model, "--data", "data.npz", "--keep", "last", *flags, "--json"]
        alone = json.loads(run(*ranks(1, *command, "-o", "one.tflite")))
        for count in counts:
            together = json.loads(run(*ranks(count, *command, "-o", "many.tflite")))
            np.testing.assert_allclose(weights("many.tflite"), weights("one.tflite"), rtol=0, atol=1e-4)
            losses = [[epoch["train"]["loss"] for epoch in one["epochs"][1:]] for one in (alone, together)]
            np.testing.assert_allclose(*losses, rtol=1e-3)
            self.assertAlmostEqual(alone["written"]["loss"], together["written"]["loss"], 3)
        return alone

    def test_ranks_give_the_weights_of_one_process_after_20_steps(self):
        write_samples("data.npz", 160)
        steps = ["--train", "all", "--val", "data.npz", "--epochs", 4, "--augment", "flip"]
        self.compare(SAMPLE / "model.tflite", *steps, counts=(2, 3))
        self.assertGreater(np.abs(weights("one.tflite") - weights(SAMPLE / "model.tflite")).max(), 1e-3)

    def test_so_do_large_layers_rehearsal_and_a_rank_without_samples(self):
        write_samples("data.npz", 65, range(3))
        self.compare(SAMPLE / "model.tflite", "--val", "data.npz", "--epochs", 2, "--preserve", 1, "--clip-norm", 1)
        run(HONE, "new", "mlp", "--input", "28x28x1", "--width", 600, "--outputs", 3, "-o", "wide.tflite")
        self.compare("wide.tflite", "--val-split", 0, "--epochs", 3, "--optimizer", "sgd", "--input-range", "0,1")

    def test_so_does_restored_batch_norm(self):
        write_samples("data.npz", 64, range(3))
        run(HONE, "new", "cnn", "--input", "28x28x1", "--width", 8, "--outputs", 3, "-o", "new.tflite")
        run(
            HONE, "train", "new.tflite", "--data", "data.npz", "--epochs", 3, "--val-split", 0, "-o", "known.tflite"
        )
        flags = [
            "--val",
            "data.npz",
            "--classes",
            "replace",
            "--epochs",
            3,
            "--peak-lr",
            1e-4,
            "--input-range",
            "0,1",
        ]
        alone = self.compare("known.tflite", *flags, counts=(2, 3))
        self.assertIn("with batch norm", " ".join(alone["notes"]))

    def test_a_killed_run_resumes_on_any_number_of_ranks(self):
        write_samples("data.npz", 320)
        command = ["train", SAMPLE / "model.tflite", "--data", "data.npz", "--train", "all", "--epochs", 30]
        command += ["--optimizer", "sgd", "--lr", 1e-4, "--keep", "last"]
        run(*ranks(1, *command, "-o", "one.tflite"))
        command += ["--run", "project", "-o", "many.tflite"]
        kill_last_rank(
            self.start(ranks(2, *command)), lambda: len(list(Path().glob("project/runs/1/*.checkpoint"))) > 1
        )
        self.assertFalse(Path("many.tflite").exists())
        printed = run(*ranks(3, *command, "--resume"))
        self.assertEqual(printed.count("Wrote many.tflite"), 1)
        self.assertEqual([path.name for path in Path("project/runs").iterdir()], ["1"])
        np.testing.assert_allclose(weights("many.tflite"), weights("one.tflite"), rtol=0, atol=1e-4)

    def test_a_search_survives_the_kill_of_a_rank(self):
        write_samples("data.npz", 300)
        command = ["search", SAMPLE / "model.tflite", "--data", "data.npz", "--epochs", 4, "--folds", 2]
        command += ["--trials", 6, "--run", "project", "-o", "tuned.tflite", "--json"]

        def results():
            file = Path("project/search.json")
            trials = json.loads(file.read_text())["trials"] if file.exists() else []
            return [(number, result["seconds"]) for number, one in enumerate(trials) for result in one["results"]]

        kill_last_rank(self.start(ranks(2, *command)), lambda: len(results()) >= 3)
        before = results()
        found = json.loads(run(*ranks(2, *command, "--resume")))
        self.assertLess(set(before), set(results()))
        self.assertEqual([Path(trial["run"]).name for trial in found["trials"]], list("123456"))
        self.assertEqual(found["trials"][0]["settings"], {})
        finished = [trial["score"] for trial in found["trials"] if trial["state"] == "finished"]
        self.assertEqual(found["best"]["score"], max(finished))
        self.assertEqual((found["train_samples"], found["written"]["samples"]), (300, 300))

    def test_ranks_with_other_files_are_refused_once(self):
        write_samples("data.npz", 60)
        write_samples("other.npz", 61)
        one = ["-n", 1, HONE, "train", SAMPLE / "model.tflite", "-o", "out.tflite", "--data"]
        for other, cause in (("other.npz", "rank 1 has other data"), ("absent.npz", "on rank 1, ")):
            done = attempt(*MPIRUN, *one, "data.npz", ":", *one, other, timeout=120)
            self.assertEqual((done.returncode, done.stderr.count(cause)), (1, 1), done.stderr)
        done = attempt(*ranks(2, "train", "--nonsense"), timeout=120)
        self.assertEqual((done.returncode, done.stderr.count("--help")), (2, 1), done.stderr)

    def test_hone_does_not_need_mpi_to_start(self):
        self.assertNotIn("libmpi", run("ldd", HONE))

    def test_the_guides_script_runs_with_mpirun_in_the_place_of_srun(self):
        Path("model.tflite").write_bytes((SAMPLE / "model.tflite").read_bytes())
        write_samples("data.npz", 60)
        launcher = " ".join([*MPIRUN, "-n 2"])
        script = blocks("guides/cluster.md", "bash")[0].replace("srun --mpi=pmix", launcher)
        variables = {"PATH": f"{HONE.parent}:{os.environ['PATH']}", "DATA": "data.npz", "TRIALS": "2"}
        run("bash", "-euc", script, env={**os.environ, **variables, "SLURM_CPUS_PER_TASK": "1"})
        self.assertEqual(len(weights("tuned.tflite")), len(weights("model.tflite")))
