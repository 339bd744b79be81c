"""Input past each limit of docs/limits.md, in 4 GiB of address space. Prints the processor time of each refusal."""

import gzip
import io
import json
import os
import pathlib
import resource
import struct
import zipfile
import zlib

import numpy as np
from PIL import Image
from sketch import Sketch, record, repeated
from system import HONE, SystemTest, attempt, run


def cap_memory():
    # A sanitizer reserves terabytes of addresses.
    if "-fsanitize" not in os.environ.get("CXXFLAGS", ""):
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


def hollow(name, size, start=b""):
    """A file that takes no room on the disk."""
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    with open(name, "wb") as file:
        file.write(start)
        file.truncate(size)
    return name


def npy(shape, descr="|u1"):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": descr, "fortran_order": False, "shape": shape})
    return hollow("x.npy", header.tell() + int(np.prod(shape)), header.getvalue())


def claim_size(name, size, mode="w"):
    """Ends the file in an archive whose one entry says that it unpacks to `size` bytes."""
    with zipfile.ZipFile(name, mode, zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", b"0" * 100)
        archive.filelist[0].file_size = size
    return name


def png_of(name, width, height):
    """A picture of one pixel, whose header says otherwise."""
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (1, 1)).save(name)
    data = bytearray(pathlib.Path(name).read_bytes())
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    pathlib.Path(name).write_bytes(data)
    return name


class Limits(SystemTest):
    def refuses(self, cause, remedy, model, data=None, *flags, command="train"):
        if data is None:
            np.savez(data := "data.npz", x=np.eye(4, dtype="f4"), y=np.eye(4, 1, dtype="f4"))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        output = "out.tflite" if command == "train" else "out.npy"
        done = attempt(HONE, command, model, "--data", data, "-o", output, *flags, preexec_fn=cap_memory)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(f"\n{seconds:.2f} s: {done.stderr.strip()}")
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn(cause, done.stderr)
        self.assertIn(remedy, done.stderr)
        self.assertFalse(os.path.exists(output))

    def refuses_data(self, cause, remedy, data, *flags, shape=(1, 1)):
        model = Sketch(*shape).total(len(shape)).dense(1, 1).save()
        self.refuses(cause, remedy, model, data, *flags, command="predict")

    def test_model_file_size(self):
        self.refuses("past the limit", "smaller", hollow("big.tflite", 3 << 30))
        self.refuses("limit of 256 MiB", "smaller", claim_size(Sketch(1, 4).dense(1, 4).save(), 300 << 20, "a"))

    def test_rank_and_elements(self):
        self.refuses("rank 9 is past the limit of 8", "smaller", Sketch(*[1] * 9).save())
        self.refuses("limit of 1073741824 values", "smaller", Sketch(1, 65536, 65536).save())
        self.refuses("limit of 1073741824 values", "smaller", Sketch(0, 1 << 30, 1 << 30, 1 << 30).save())
        sketch = Sketch(1, 4)
        sketch.then("TILE", sketch.constant([1 << 20, 1 << 20]))
        self.refuses("limit of 1073741824 values", "smaller", sketch.dense(1, 1).save())

    def test_operators_and_operands(self):
        sketch = Sketch(1, 4).then("RELU")
        sketch.graph.operators = repeated(sketch.graph.operators[0], 60_000)
        sketch.model.subgraphs = repeated(sketch.graph, 2)
        self.refuses("limit of 100000 operators", "smaller", sketch.save())
        sketch = Sketch(1, 4).then("ADD_N", *[0] * 1000)
        sketch.graph.operators = repeated(sketch.graph.operators[0], 1000)
        self.refuses("limit of 1000000 inputs and outputs", "smaller", sketch.save())

    def test_a_small_model_that_unpacks_to_gigabytes(self):
        sketch = Sketch(1, 4, name="n" * 100_000).dense(1, 4)
        sketch.graph.tensors += repeated(sketch.graph.tensors[0], 100_000)
        self.refuses("limit of 256 MiB", "smaller", sketch.save())
        sketch = Sketch(1, 4).dense(1, 4)
        sketch.constant([1.0], shape=[1 << 30], sparsity=record("SparsityParameters"))
        self.refuses("limit of 256 MiB", "smaller", sketch.save())
        sketch = Sketch(1, 4).dense(1, 4)
        sketch.constant(np.zeros(100_000))
        sketch.model.metadata = repeated(record("Metadata", buffer=len(sketch.model.buffers) - 1), 100_000)
        self.refuses("limit of 256 MiB", "smaller", sketch.save())

    def test_constants_that_planning_would_compute(self):
        for count, size in (1, 1 << 29), (500, 1 << 22):
            sketch = Sketch(1, 4).dense(1, 4)
            for _ in range(count):
                filled = sketch.apply("FILL", [sketch.constant([size]), sketch.constant(1.0)])
            self.refuses("computed while planning", "Fold", sketch.then("ADD", filled).save())

    def test_subgraphs_share_one_limit(self):
        sketch = Sketch(1, 4)
        sketch.last = sketch.apply("FILL", [sketch.constant([1 << 22]), sketch.constant(1.0)])
        for count, refused in (2, False), (1000, True):
            sketch.model.subgraphs = repeated(sketch.graph, count)
            shown = json.loads(run(HONE, "inspect", sketch.save(), "--json", preexec_fn=cap_memory))
            self.assertEqual({"reason" in graph["operators"][0] for graph in shown["other_subgraphs"]}, {refused})

    def test_tables_that_planning_would_build(self):
        sketch = Sketch(1, 1, 1, 4)
        for _ in range(500):
            sketch.then("RESIZE_BILINEAR", sketch.constant([1, 1 << 20]))
        self.refuses("computed while planning", "Fold", sketch.dense(1, 4).save())

    def test_a_plan_that_needs_more_memory_than_there_is(self):
        sketch = Sketch(1, 4).dense(1, 4)
        sketch.then("TILE", sketch.constant([1, 1 << 30]))
        for _ in range(500):
            sketch.then("TANH")
        self.refuses("MiB of memory", "--batch", sketch.total(2).save())

    def test_a_plan_that_is_too_large_only_in_the_tables_of_its_windows(self):
        for command in "train", "predict":
            sketch = Sketch(1, 4).dense(1, 4)
            sketch.then("BROADCAST_TO", sketch.constant([1, 1000, 1000, 1]))
            window = {"strideW": 1, "strideH": 1, "filterWidth": 1000, "filterHeight": 1000}
            sketch.then("AVERAGE_POOL_2D", table="Pool2DOptions", **window)
            self.refuses("MiB of memory", "Lower --batch", sketch.total(4).save(), command=command)

    def test_photos(self):
        shape = (1, 4, 4, 1)
        self.refuses_data("limit of 128000000", "Scale it down", png_of("wide.png", 20_000, 20_000), shape=shape)
        self.refuses_data("past the limit", "smaller", hollow("long.png", 600 << 20), shape=shape)
        png_of("masked/images/a.png", 1, 1)
        png_of("masked/masks/a.png", 20_000, 20_000)
        model = Sketch(*shape).then("RELU").save()
        self.refuses("limit of 128000000", "Scale it down", model, "masked", command="predict")

    def test_folders(self):
        self.refuses_data("limit of 32 nested", "Move", pathlib.Path(hollow("a/" * 40 + "x.csv", 0)).parts[0])
        for level in range(25):
            os.makedirs(f"level{level}")
            for name in "ab":
                os.symlink(f"../level{level + 1}", f"level{level}/{name}")
        self.refuses_data("limit of 64 paths", "Remove", "level0")

    def test_tables(self):
        self.refuses_data("past the limit", "smaller", hollow("big.csv", 300 << 20))
        for cause, remedy, text in [
            ("limit of 200000 columns", ".npy", ("1," * 200_001 + "\n") * 3),
            ("limit of 10000000", "Use a part", "1\n" * 10_000_001),
            ("cells", "Use a part", "1," * 100_000 + "\n" + "1,1\n" * 100_000),
        ]:
            pathlib.Path("table.csv").write_text(text)
            self.refuses_data(cause, remedy, "table.csv")

    def test_arrays(self):
        self.refuses_data("limit of 8", "Reshape", npy((1,) * 9))
        self.refuses_data("limit of 50000000", "Use a part", npy((50_000_001, 1)))
        self.refuses_data("limit of 1073741824 values", "smaller", npy((1, 1 << 16, 1 << 15)))
        np.save("one.npy", np.ones((1, 1)))
        self.refuses_data("limit of 50000000", "Use a part", "one.npy", "--targets", npy((50_000_001,), "|S1"))
        self.refuses_data("limit of 2048 MiB", "numpy.savez", claim_size("x.npz", 3 << 30))
        self.refuses_data("damaged", "numpy.savez", claim_size("x.npz", 2 << 30))
        packed = gzip.compress(np.random.default_rng(0).bytes(4 << 20), 1)
        pathlib.Path("x-idx.gz").write_bytes(packed[:-4] + struct.pack("<I", 3 << 30))
        self.refuses_data("more than the limit", "gunzip", "x-idx.gz")

    def test_labels_and_classes(self):
        model = Sketch(1, 4).dense(2, 4).then("SOFTMAX", table="SoftmaxOptions", beta=1).save()
        self.refuses("past the limit", "smaller", model, None, "--labels", hollow("labels.txt", 17 << 20))
        np.savez("many.npz", x=np.eye(4), y=[0, 1, 2, 1 << 20])
        self.refuses("limit of 100000 classes", "from 0", model, "many.npz")
