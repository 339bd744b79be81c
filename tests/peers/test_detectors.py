"""Detectors against LiteRT and pycocotools."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import zipfile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from peers import MODELS, SHARED, PeerTest, distance, hone, litert, needs_shared
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

CELLS = SHARED / "data/cells"
SSD = MODELS / "det_ssd_mobilenet_v1_uint8_toco2018.tflite"


def real_outputs(model, sample):
    """All outputs in LiteRT's reference kernels, as real values."""
    interpreter = litert(model, reference=True)
    given = interpreter.get_input_details()[0]
    scale, zero = given["quantization"]
    stored = np.round(sample / scale) + zero if scale else sample
    interpreter.set_tensor(given["index"], stored.astype(given["dtype"])[None])
    interpreter.invoke()
    return [
        (interpreter.get_tensor(made["index"]).astype("f4") - made["quantization"][1])
        * (made["quantization"][0] or 1)
        for made in interpreter.get_output_details()
    ]


def coco_scores(truth, predictions):
    """AP, AP50, and each category's AP by its name."""
    with contextlib.redirect_stdout(io.StringIO()):
        wanted = COCO(truth)
        judge = COCOeval(wanted, wanted.loadRes(json.loads(predictions.read_text())["annotations"]), "bbox")
        judge.evaluate()
        judge.accumulate()
        judge.summarize()
    each = judge.eval["precision"][:, :, :, 0, -1].mean((0, 1))
    return *judge.stats[:2], {
        wanted.cats[one]["name"]: ap for one, ap in zip(judge.params.catIds, each, strict=True)
    }


def table(builder, *fields):
    """A FlatBuffer table of these fields in order: floats, truth values, or offsets in a list by themselves."""
    builder.StartObject(len(fields))
    for slot, field in enumerate(fields):
        if isinstance(field, list):
            builder.PrependUOffsetTRelativeSlot(slot, field[0], 0)
        elif field is not None:
            kinds = {
                bool: builder.PrependBoolSlot,
                int: builder.PrependInt32Slot,
                float: builder.PrependFloat32Slot,
            }
            kinds[type(field)](slot, field, 0)
    return builder.EndObject()


def vector(builder, offsets):
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()


def with_anchor_metadata(model, anchors):
    """The model's bytes, with the anchors and the scales where MediaPipe looks for them."""
    inner = flatbuffers.Builder()
    listed = vector(inner, [table(inner, *map(float, anchor)) for anchor in anchors])
    options = table(inner, [table(inner, [listed])])
    decoding = table(inner, 3, len(anchors), 4, None, None, None, 10.0, 10.0, 5.0, 5.0, True, True)
    inner.Finish(table(inner, None, [options], [decoding]), b"V001")
    outer = flatbuffers.Builder()
    custom = table(
        outer, [outer.CreateString("DETECTOR_METADATA")], [outer.CreateByteVector(bytes(inner.Output()))]
    )
    graph = table(outer, *[None] * 9, [vector(outer, [custom])])
    outer.Finish(table(outer, None, None, None, [vector(outer, [graph])]), b"M001")
    file = schema.ModelT.InitFromPackedBuf(model.read_bytes(), 0)
    file.buffers.append(schema.BufferT())
    file.buffers[-1].data = np.frombuffer(outer.Output(), "u1")
    file.metadata = [schema.MetadataT()]
    file.metadata[0].name, file.metadata[0].buffer = "TFLITE_METADATA", len(file.buffers) - 1
    builder = flatbuffers.Builder()
    builder.Finish(file.Pack(builder), b"TFL3")
    return builder.Output()


class Detectors(PeerTest):
    def setUp(self):
        super().setUp()
        subprocess.run([os.environ["WRITE_CASES"], self.folder, "detectors"], check=True)
        self.tuned = self.folder / "tuned.tflite"

    def tune(self, model, data, *flags):
        return hone("train", model, "--data", data, "--val-split", 0, *flags, "-o", self.tuned, "--json")

    def outputs(self, model, sample):
        np.save(self.folder / "x.npy", sample[None])
        hone("predict", model, "--data", self.folder / "x.npy", "-o", self.folder / "y.npz")
        return list(np.load(self.folder / "y.npz").values())

    def assert_same_in_litert(self, model, photo, low=0):
        """Floats agree to rounding. In 8 bits, Hone's sigmoids and softmaxes may be a step off."""
        given = litert(model).get_input_details()[0]
        pixels = Image.open(photo).convert("RGB").resize(given["shape"][2:0:-1])
        sample = low + (np.asarray(pixels, "f4") * 0.98 + 2) / 255 * (1 - low)
        for found, wanted in zip(self.outputs(model, sample), real_outputs(model, sample), strict=True):
            self.assertLess(distance(found, wanted), 0.01 if given["quantization"][0] else 1e-4)

    def test_each_family_is_written_as_it_came_and_runs_the_same(self):
        photos = self.folder / "photos"
        for family in ("ssd", "shared", "blaze", "yolov5", "yolov8", "fomo"):
            first, model, flags = self.folder / "first.tflite", self.folder / "model.tflite", ["--input-range=0,1"]
            self.tune(self.folder / f"{family}.tflite", photos, *flags, "--epochs", 100, "--augment", "none")
            self.tuned.rename(first)
            for precision in ("float32", "float16", *(("int8",) if family in ("blaze", "yolov5", "fomo") else ())):
                with self.subTest(f"{family} {precision}"):
                    hone("export", first, "--precision", precision, "--data", photos, *flags, "-o", model)
                    report = self.tune(model, photos, "--classes", "replace", "--epochs", 80, "--augment", "none")
                    self.assertGreater(report["written"]["metrics"]["f1"], 0.7)
                    types = [
                        {one["dtype"] for one in litert(file).get_tensor_details()} for file in (model, self.tuned)
                    ]
                    self.assertEqual(*types)
                    if precision != "int8":
                        self.assert_same_in_litert(self.tuned, photos / "1.png")

    def test_anchors_come_from_metadata(self):
        anchors = np.loadtxt(self.folder / "anchors.csv", delimiter=",")
        described = self.folder / "described.tflite"
        described.write_bytes(with_anchor_metadata(self.folder / "raw.tflite", anchors))
        flags = [self.folder / "photos", "--input-range=0,1", "--epochs", 8]
        given = self.tune(self.folder / "raw.tflite", *flags, "--anchors", self.folder / "anchors.csv")
        self.assertEqual(self.tune(described, *flags)["written"], given["written"])
        self.assertEqual(
            hone("eval", self.tuned, "--data", flags[0], "--json")["metrics"], given["written"]["metrics"]
        )

    def test_scores_are_those_of_pycocotools(self):
        coco, found = self.folder / "coco", self.folder / "found.json"
        hone("boxes", self.folder / "ssd.tflite", "--data", self.folder / "photos", "--format", "coco", "-o", coco)
        truth = coco / "_annotations.coco.json"
        file = json.loads(truth.read_text())
        for one in file["categories"]:
            one["id"] *= 7
        for index, one in enumerate(file["annotations"]):
            one.update(category_id=7 * one["category_id"], iscrowd=int(index % 9 == 0))
        truth.write_text(json.dumps(file))
        for family, resize in (("ssd", "squash"), ("yolov8", "pad")):
            flags = ["--input-range=0,1", "--resize", resize, "--max-detections", 100]
            self.tune(self.folder / f"{family}.tflite", coco, *flags, "--epochs", 40)
            hone("predict", self.tuned, "--data", coco, *flags, "-o", found)
            ap, ap50, each = coco_scores(truth, found)
            scored = hone("eval", self.tuned, "--data", coco, *flags, "--json")
            self.assertTrue(0.05 < ap < 0.9, ap)
            ours = [scored["metrics"]["ap"], scored["metrics"]["ap50"], *scored["ap"]]
            np.testing.assert_allclose(ours, [ap, ap50, *[each[name] for name in scored["classes"]]], atol=0.002)

    @needs_shared
    def test_published_ssds_give_litert_detections(self):
        for model in MODELS.glob("det_ssd_*"):
            with self.subTest(model.name):
                self.assert_same_in_litert(model, sorted((SHARED / "data/flowers/test").glob("*/*.jpg"))[3], -1)

    def ten_photos(self):
        """Each with its white cells alone."""
        hone("boxes", SSD, "--data", CELLS / "test", "--format", "yolo", "-o", self.folder / "all")
        ten = self.folder / "ten"
        ten.mkdir()
        (ten / "classes.txt").write_text("WBC\n")
        for photo in sorted((self.folder / "all/images").iterdir())[:10]:
            shutil.copy(photo, ten)
            lines = (self.folder / f"all/labels/{photo.stem}.txt").read_text().splitlines()
            (ten / f"{photo.stem}.txt").write_text("\n".join("0" + line[1:] for line in lines if line[0] == "2"))
        return ten

    @needs_shared
    def test_fomo_and_blazeface_overfit_ten_photos(self):
        ten = self.ten_photos()
        for name, low, metric in (("fomo_face_96_int8", 0, "f1"), ("face_short_range_f16", -1, "ap50")):
            with self.subTest(name):
                report = self.tune(MODELS / f"det_{name}.tflite", ten, "--augment", "none", "--epochs", 150)
                self.assertGreater(report["written"]["metrics"][metric], 0.95)
                self.assert_same_in_litert(self.tuned, next(ten.glob("*.jpg")), low)

    @needs_shared
    def test_an_extended_ssd_keeps_its_metadata_and_its_outputs(self):
        self.tune(SSD, self.ten_photos(), "--epochs", 1, "--preserve", 0.05, "--max-detections", 25)
        before, after = (
            zipfile.ZipFile(file).read("labelmap.txt").decode().splitlines() for file in (SSD, self.tuned)
        )
        self.assertEqual(after, [*before, "WBC"])
        names = [[port["name"] for port in litert(file).get_output_details()] for file in (SSD, self.tuned)]
        self.assertEqual(*names)
        self.assertEqual(real_outputs(self.tuned, np.zeros((300, 300, 3)))[0].shape, (1, 25, 4))
