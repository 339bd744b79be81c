"""Whatever befalls a run, its project opens, at most the epoch under way is lost, and no model is half-written."""

import itertools
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image
from system import HONE, SystemTest, attempt, run

STEPS_IN_EPOCH = 2
OLD = b"the deployed model"
# Root may write anywhere, until it gives that right up.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []


def epochs_in(printed):
    return max(map(int, re.findall(r"^Epoch +(\d+)", printed, re.M)), default=0)


def record(project):
    stored = json.loads(sorted(Path(project).glob("runs/*/run.json"))[-1].read_text())
    return [stored.get(key) for key in ("state", "kept_epoch", "loss", "accuracy")]


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


class Recovery(SystemTest):
    # On a disk, these runs would spend nearly all their time syncing.
    parent_folder = "/dev/shm"

    def prepare(self, epochs, *flags):
        """Makes a tiny model and its photos, and notes what an unbroken run of them gives."""
        pixels = np.random.default_rng(1).integers(0, 128, (2, 8, 4, 4), "u1")
        for name, index in itertools.product((0, 1), range(8)):
            Path(f"photos/c{name}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels[name, index] + 99 * name).save(f"photos/c{name}/{index}.png")
        run(HONE, "new", "mlp", "--input", "4x4x1", "--outputs", 2, "--width", 24, "-o", "model.tflite")
        self.train = [HONE, "train", "model.tflite", "--data", "photos", "--input-range=0,1", "--train", "all"]
        self.train += ["--epochs", epochs, "--batch", 8, "--keep", "last", "--threads", 1, *flags]
        self.printed = run(*self.train, "--run", "unbroken", "-o", "unbroken.tflite")
        Path("out.tflite").write_bytes(OLD)
        self.enterContext(mock.patch.dict(os.environ, TMPDIR=str(self.folder)))

    def start(self, project="project", output="out.tflite", prefix=()):
        command = map(str, [*prefix, *self.train, "--run", project, "-o", output])
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "bufsize": 0, "pipesize": 4096}
        process = self.enterContext(subprocess.Popen(command, **pipes))
        self.addCleanup(process.kill)
        return process

    def in_mid_run(self, mishap, prefix=()):
        """The status and output of a run that meets the mishap. One of 100 epochs fills its pipe, and waits."""
        process = self.start(prefix=prefix)
        printed = ""
        while epochs_in(printed) < 2:
            line = process.stdout.readline().decode()
            self.assertTrue(line, printed)
            printed += line
        mishap()
        printed += process.communicate()[0].decode()
        return process.returncode, printed

    def assert_whole(self, output="out.tflite"):
        self.assertEqual(Path(output).read_bytes(), Path("unbroken.tflite").read_bytes())

    def assert_recovers(self, printed, project="project", output="out.tflite"):
        """The project opens, has every epoch that was announced, and carries on to the unbroken run's bytes."""
        if Path(output).read_bytes() != OLD:
            self.assert_whole(output)
        if not Path(project, "project.json").exists():
            self.assertNotIn("Epoch", printed)
            return
        run(HONE, *(["export", project, "-o", "best.tflite"] if epochs_in(printed) else ["inspect", project]))
        steps = [int(file.stem[5:]) for file in Path(project).glob("runs/1/*.checkpoint")]
        self.assertGreaterEqual(max(steps, default=0), epochs_in(printed) * STEPS_IN_EPOCH)
        curve = Path(project, "runs/1/epochs.csv")
        earlier = curve.read_text() if curve.exists() else ""
        self.assertGreaterEqual(earlier.count("\n"), epochs_in(printed))
        run(HONE, "train", project, "--resume", "-o", output)
        self.assert_whole(output)
        self.assertEqual(record(project), record("unbroken"))
        # Epochs that were trained anew would have other times.
        self.assertTrue(not earlier or curve.read_text().startswith(earlier))

    def test_a_hundred_kills(self):
        self.prepare(3)
        lines = self.printed.splitlines()
        moments = random.Random(8)
        kills = []
        while len(kills) < 100:
            shutil.rmtree("project", ignore_errors=True)
            Path("out.tflite").write_bytes(OLD)
            process = self.start()
            first = next(place for place, line in enumerate(lines) if line.startswith("Estimate"))
            last = next(place for place, line in enumerate(lines) if line.startswith("Keeping"))
            printed = b"".join(process.stdout.readline() for _ in range(moments.randint(first, last) + 1))
            time.sleep(10 ** moments.uniform(-5, -2.5))
            process.kill()
            printed = (printed + process.communicate()[0]).decode()
            self.assertIn(process.returncode, (0, -signal.SIGKILL), printed)
            if process.returncode != 0:
                kills.append(epochs_in(printed))
                self.assert_recovers(printed)
        print("kills after each epoch:", np.bincount(kills))

    def test_a_full_disk(self):
        if "HONE_OWN_MOUNTS" not in os.environ:
            alone = ["unshare", "--map-root-user", "--mount"]
            if attempt(*alone, "mount", "-t", "tmpfs", "none", self.folder).returncode != 0:
                self.skipTest("this system gives a test no file system of its own")
            environment = {**os.environ, "HONE_OWN_MOUNTS": "1"}
            again = [sys.executable, "-B", "-m", "unittest", self.id()]
            run(*alone, *again, cwd=Path(__file__).parent, env=environment)
            return
        self.prepare(4)
        Path("disk").mkdir()
        run("mount", "-t", "tmpfs", "-o", "size=1m", "none", "disk")
        self.addCleanup(run, "umount", "disk")
        refused = set()
        for project, output in (("disk/project", "out.tflite"), ("project", "disk/out.tflite")):
            for room in itertools.count(0, os.statvfs("disk").f_bsize):
                shutil.rmtree(project, ignore_errors=True)
                Path(output).write_bytes(OLD)
                Path("disk/filler").write_bytes(bytes(shutil.disk_usage("disk").free - room))
                done = attempt(*self.train, "--run", project, "-o", output)
                Path("disk/filler").unlink()
                if done.returncode == 0:
                    self.assert_whole(output)
                    self.assertEqual(record(project), record("unbroken"))
                    break
                self.assertIn("No space left", done.stderr)
                refused.add(re.search(r"cannot write \S*\.(\w+):", done.stderr)[1])
                self.assert_recovers(done.stdout, project, output)
        self.assertLessEqual({"json", "checkpoint", "csv", "tflite"}, refused)

    def test_the_files_of_an_export_change_together(self):
        self.prepare(1)
        Path("set/out.labels.txt").mkdir(parents=True)
        run(HONE, "export", "model.tflite", "-o", "set/array.cc")
        for name in ("out.tflite", "array.labels.txt"):
            Path("set", name).write_bytes(OLD)
        before = contents("set")
        self.assertIn("cannot write set/out.labels.txt", attempt(*self.train, "-o", "set/out.tflite").stderr)
        cut = attempt("prlimit", "--fsize=8000", *self.train, "-o", "set/array.cc")
        self.assertIn("cannot write set/array.cc", cut.stderr)
        self.assertEqual(contents("set"), before)

    def test_a_failed_export_keeps_a_run_that_has_no_project(self):
        self.prepare(3)
        Path("out.labels.txt").mkdir()
        done = attempt("env", "TMPDIR=.", *self.train, "-o", "out.tflite")
        self.assertEqual((done.returncode, Path("out.tflite").read_bytes()), (1, OLD))
        run(HONE, "export", re.search(r"cannot write.*hone export (\S+) -o", done.stderr)[1], "-o", "kept.tflite")
        self.assert_whole("kept.tflite")
        lost = attempt("env", "TMPDIR=out.tflite", *self.train, "-o", "out.tflite")
        self.assertRegex(lost.stderr, "cannot write out.labels.txt.*could not be kept either")

    def test_a_read_only_folder(self):
        self.prepare(100)
        status, printed = self.in_mid_run(lambda: run("chmod", "a-w", "project/runs/1"), OBEYING_PERMISSIONS)
        self.assertEqual(status, 1)
        self.assertRegex(printed, "Permission denied.*can be resumed")
        run("chmod", "-R", "a-w", "project")
        before = contents("project")
        for flags in (["-o", "out.tflite"], ["--resume", "-o", "out.tflite"], ["-o", "project/out.tflite"]):
            done = attempt(*OBEYING_PERMISSIONS, HONE, "train", "project", *flags)
            self.assertEqual((done.returncode, "Epoch" in done.stdout), (1, False))
            self.assertIn("may be written", done.stderr)
        run(*OBEYING_PERMISSIONS, HONE, "export", "project", "-o", "best.tflite")
        self.assertEqual(contents("project"), before)
        run("chmod", "-R", "u+w", "project")
        self.assert_recovers(printed)

    def test_a_deleted_photo_that_was_cached(self):
        self.prepare(100)
        status, printed = self.in_mid_run(lambda: shutil.rmtree("photos/c1"))
        self.assertEqual(status, 0, printed)
        self.assert_whole()

    def test_a_deleted_photo_that_is_read_again(self):
        self.prepare(100, "--cache-mb", 0)
        photo = Path("photos/c1/3.png")
        status, printed = self.in_mid_run(lambda: photo.rename("kept.png"))
        self.assertEqual(status, 1)
        self.assertRegex(printed, "c1/3.png.*can be resumed")
        self.assertIn("has changed", run(HONE, "export", "project", "-o", "best.tflite"))
        advice = re.search(
            r"has changed.* (--start-from .*)",
            attempt(HONE, "train", "project", "--resume", "-o", "out.tflite").stderr,
        )
        run(*self.train, *advice[1].split(), "--epochs", 0, "-o", "next.tflite")
        self.assertEqual(Path("next.tflite").read_bytes(), Path("best.tflite").read_bytes())
        Path("kept.png").rename(photo)
        self.assert_recovers(printed)

    def test_an_earlier_run_goes_by_its_folder(self):
        self.prepare(100)
        process = self.start()
        for line in process.stdout:
            if epochs_in(line.decode()):
                break
        process.kill()
        process.wait()
        run(HONE, "train", "project", "--epochs", 1, "-o", "second.tflite")
        run(HONE, "train", "project/runs/1", "--resume", "-o", "out.tflite")
        self.assert_whole()
        run(HONE, "export", "project/runs/2/", "-o", "again.tflite")
        self.assertEqual(Path("again.tflite").read_bytes(), Path("second.tflite").read_bytes())

    def test_a_moved_project(self):
        self.prepare(100)
        Path("far/away").mkdir(parents=True)
        status, printed = self.in_mid_run(lambda: Path("project").rename("far/away/project"))
        self.assertEqual((status, Path("project").exists()), (1, False))
        self.assert_recovers(printed, "far/away/project")

        Path("photos").rename("far/pictures")
        self.assertIn("with --data", run(HONE, "export", "far/away/project", "-o", "best.tflite"))
        self.assert_whole("best.tflite")
        run(HONE, "export", "far/away/project", "--data", "far/pictures", "-o", "best.tflite")
        self.assert_whole("best.tflite")
        Path("model.tflite").rename("far/model.tflite")
        self.assertIn('"model" in', attempt(HONE, "inspect", "far/away/project").stderr)

    def test_two_programs_on_one_project(self):
        self.prepare(100)

        def meddle():
            second = attempt(HONE, "train", "project", "--resume", "-o", "second.tflite")
            self.assertEqual(second.returncode, 1)
            self.assertIn("another program is training", second.stderr)
            run(HONE, "export", "project", "-o", "best.tflite")
            for process in [self.start(output=f"{number}.tflite") for number in range(2)]:
                self.assertIn(b"Wrote", process.communicate()[0])

        status, printed = self.in_mid_run(meddle)
        self.assertEqual(status, 0, printed)
        for output in ("out.tflite", "0.tflite", "1.tflite"):
            self.assert_whole(output)
        states = [json.loads(file.read_text())["state"] for file in Path("project").glob("runs/*/run.json")]
        self.assertEqual(states, ["finished"] * 3)
