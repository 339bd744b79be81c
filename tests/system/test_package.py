"""What `cmake --install` and the Debian package give."""

import gzip
import os
import pathlib
import re
import shlex
import tempfile

import numpy as np
from system import BUILD, HONE, SystemTest, attempt, blocks, follow, run


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def flags_of(*command):
    """Those that --help lists, and not those that it only mentions."""
    return set(re.findall(r"^  (?:-\w, ?)?(--[a-z-]+)", run(*command, "--help"), re.M))


class Installed(SystemTest):
    @classmethod
    def setUpClass(cls):
        folder = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run("cmake", "--install", BUILD, "--prefix", folder / "first")
        cls.prefix = (folder / "first").rename(folder / "moved")
        cls.share = cls.prefix / "share"
        cls.commands = re.findall(r"^  ([a-z]+)  ", run(HONE, "--help"), re.M)
        assert "train" in cls.commands

    def test_the_program_in_the_manual_tunes_the_sample_through_the_library(self):
        pathlib.Path("CMakeLists.txt").write_text(blocks("library.md", "cmake")[0])
        pathlib.Path("tune.cpp").write_text(blocks("library.md", "cpp")[0])
        printed = follow("library.md", ".", PREFIX=str(self.prefix))
        epochs = [float(score) for score in re.findall(r"^epoch \d+ of 4: (.*)", printed, re.M)]
        before, after, small = map(float, re.search(r"from (.*) to (.*), and (.*) in 8 bits", printed).groups())
        self.assertGreater(after, before + 0.3)
        self.assertAlmostEqual(after, epochs[-1], 5)
        self.assertEqual([score >= 0.6 for score in epochs], [False] * (len(epochs) - 1) + [True])
        self.assertLess(len(epochs), 4)
        data = self.share / "hone/sample/data.npz"
        self.assertIn(f"accuracy {small:.3f}", run(self.prefix / "bin/hone", "eval", "int8.tflite", "--data", data))

        np.savez("wild.npz", x=np.full((40, 28, 28), 3e38, "f4"), y=np.arange(40) % 10)
        os.remove("tuned.tflite")
        failed = attempt("build/tune", self.share / "hone/sample/model.tflite", "wild.npz")
        self.assertIn("tuned.tflite has the weights from before training", failed.stderr)
        self.assertTrue(os.path.exists("tuned.tflite"))

        failed = attempt("build/tune", "absent.tflite", data)
        self.assertEqual(failed.returncode, 1)
        self.assertIn("cannot read absent.tflite", failed.stderr)

    def test_the_library_shows_only_its_header(self):
        self.assertEqual([file.name for file in (self.prefix / "include").rglob("*.h")], ["hone.h"])
        self.assertNotRegex((self.prefix / "include/hone/hone.h").read_text(), r'#include ("|<.*[./A-Z])')
        symbols = run("nm", "-DCj", "--defined-only", *self.prefix.rglob("libhone.so")).splitlines()
        own = {name.split("(")[0] for name in symbols if not re.match(r"(typeinfo (name )?for )?std::", name)}
        self.assertEqual(own, {"hone::v1::convert", "hone::v1::fine_tune", "hone::v1::score"})

    def test_the_desktop_files_are_valid(self):
        self.assertEqual(run("desktop-file-validate", self.share / "applications/hone-studio.desktop"), "")
        run("appstreamcli", "validate-tree", "--no-net", self.staged("usr/share", self.share))
        entry = (self.share / "applications/hone-studio.desktop").read_text()
        self.assertTrue(
            (self.share / f"icons/hicolor/scalable/apps/{re.search('Icon=(.*)', entry)[1]}.svg").exists()
        )

        mime = self.folder / "usr/share/mime"
        done = attempt("update-mime-database", mime, env={**os.environ, "XDG_DATA_HOME": str(mime.parent)})
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        for extension in ("tflite", "circle"):
            kind = re.search(rf"^(.*):\*\.{extension}$", (mime / "globs").read_text(), re.M)[1]
            self.assertIn(kind + ";", entry)
            run(HONE, "export", self.share / "hone/sample/model.tflite", "-o", f"model.{extension}")
            identifier = pathlib.Path(f"model.{extension}").read_bytes()[4:8]
            self.assertIn(kind.encode() + b"]\n>4=\0\4" + identifier, (mime / "magic").read_bytes())

    def staged(self, place, source):
        (self.folder / place).parent.mkdir()
        run("cp", "-r", source, place)
        return self.folder

    def test_the_manual_pages_have_every_flag(self):
        def page(name):
            done = attempt("man", "--warnings", "-l", self.share / f"man/man1/{name}.1.gz")
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            return done.stdout

        self.assertEqual(flags_in(page("hone-studio")), flags_of(self.prefix / "bin/hone-studio"))
        text = page("hone")
        for command in self.commands:
            section = re.search(rf"^   {command}\n(.*?)^ {{0,3}}\S", text, re.M | re.S)[1]
            self.assertEqual(flags_in(section), flags_of(HONE, command))
        source = gzip.decompress((self.share / "man/man1/hone.1.gz").read_bytes()).decode().replace("\\-", "-")
        self.assertEqual(
            flags_in(" ".join(re.findall(r"^\.TP\n(.*)", source, re.M))),
            set().union(*(flags_of(HONE, command) for command in self.commands)),
        )

    def completions(self, line):
        words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
        script = f"""
            . /usr/share/bash-completion/bash_completion
            . {shlex.quote(str(self.share / "bash-completion/completions" / words[0]))}
            COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
            COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
            $(complete -p {words[0]} | cut -d ' ' -f 3) {words[0]}
            printf '%s\\n' "${{COMPREPLY[@]}}"
        """
        return set(run("bash", "-c", script).splitlines()) - {""}

    def test_the_shell_completes_commands_flags_values_and_files(self):
        self.assertEqual(self.completions("hone "), {*self.commands, "--help", "--version"})
        for command in self.commands:
            self.assertEqual(self.completions(f"hone {command} --"), flags_of(HONE, command))
        self.assertEqual(self.completions("hone-studio --"), flags_of(self.prefix / "bin/hone-studio"))
        pathlib.Path("my model.tflite").touch()
        for line, wanted in {
            "hone train m --optimizer ad": {"adam", "adamw"},
            "hone train m --precision=fl": {"float16", "float32"},
            "hone train m --epochs ": set(),
            "hone new ": {"auto", "mlp", "cnn", "mobilenet-v4-small", "mobilenet-v3-small"},
            "hone eval my": {"my model.tflite"},
            "hone-studio --data my": {"my model.tflite"},
        }.items():
            self.assertEqual(self.completions(line), wanted, line)

    def test_the_package_has_the_same_files_and_names_what_it_needs(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".", "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd")
        [package] = self.folder.glob("hone_*.deb")
        run("dpkg-deb", "--extract", package, "root")

        def names(folder):
            return {file.name for file in pathlib.Path(folder).rglob("*") if file.is_file()}

        self.assertEqual(names("root"), names(self.prefix))
        needed = {one.split()[0] for one in run("dpkg-deb", "--field", package, "Depends").split(",")}
        self.assertLessEqual({"graphviz", "fonts-inter", "qt6-qpa-plugins", "libqt6charts6", "libtbb12"}, needed)
        self.assertEqual([name for name in needed if name.endswith("-dev")], [])
        run("root/usr/bin/hone-studio", "root/usr/share/hone/sample/model.tflite", "--save-graph", "graph.svg")
        self.assertIn("Conv2D", pathlib.Path("graph.svg").read_text())
