"""What the tests of the built programs share. CTest sets HONE_BUILD to the build folder."""

import os
import pathlib
import re
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("HONE_BUILD", ROOT / "build"))
HONE = BUILD / "bin/hone"


def attempt(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)


def run(*command, **options):
    """The standard output of a command that must succeed."""
    done = attempt(*command, **options)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout


def blocks(page, language):
    """The fenced blocks of one language on a page of the manual."""
    found = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.M | re.S)
    assert found, f"{page} has no {language} block"
    return found


def follow(page, folder, programs=HONE.parent, **variables):
    """Runs a page's shell blocks as a reader would, and returns what they print."""
    environment = {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}", **variables}
    return run("bash", "-euo", "pipefail", "-c", "".join(blocks(page, "sh")), cwd=folder, env=environment)


class SystemTest(unittest.TestCase):
    """Each test works in an empty current folder."""

    parent_folder = None

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory(dir=self.parent_folder)))
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
