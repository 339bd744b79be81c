// Photos with boxes: the three formats in the layouts that tools export, and what transforms do to them.
#include <QImage>
#include <QImageWriter>

#include "engine/data/box_writer.h"
#include "engine/data/readers/boxes/anchor_file.h"
#include "engine/data/transforms/transform.h"
#include "tests/data/helpers.h"
#include "tests/support/detectors.h"

using namespace hone;
using namespace hone::testing;

namespace {

Dataset open_boxes(const Path& path, const Flags& flags = {}) {
  return open_dataset({.path = path,
                       .inputs = {{{1, 32, 32, 3}}},
                       .outputs = {{{1, 1}}},
                       .settings = settings_of(flags),
                       .detects = true});
}

/// Photos of 100x50 pixels.
void write_photos(const Scratch& scratch, const Names& names) {
  for (const std::string& name : names) {
    QImage image(100, 50, QImage::Format_RGB32);
    image.fill(qRgb(static_cast<int>(name.size()), 0, 0));
    image.save(QString::fromStdString(scratch.write(name, "").string()));
  }
}

std::string voc(const std::string& edges, const std::string& more = "", const std::string& name = "cat") {
  const QStringList numbers = QString::fromStdString(edges).split(' ');
  const QString box = QString("<xmin>%1</xmin><ymin>%2</ymin><xmax>%3</xmax><ymax>%4</ymax>")
                          .arg(numbers[0], numbers[1], numbers[2], numbers[3]);
  return "<annotation>\n" + more + "<object><name>" + name + "</name>\n<bndbox>" + box.toStdString() +
         "</bndbox></object></annotation>";
}

std::string stated_size(int width, int height) {
  return fmt::format("<size><width>{}</width><height>{}</height></size>", width, height);
}

std::string coco(const std::string& photo, const std::string& more = "") {
  return fmt::format(
      R"({{"images":[{{"id":7,"file_name":"{}","width":100,"height":50}}],)"
      R"("categories":[{{"id":0,"name":"pets"}},{{"id":17,"name":"cat"}}],)"
      R"("annotations":[{{"image_id":7,"category_id":17,"bbox":[10,5,40,20],"segmentation":[[1,2]]{}}}]}})",
      photo, more);
}

/// Each photo's boxes, or "?" for one that is not labelled.
std::string listed(const Dataset& dataset, const Edits& edits = {}) {
  const BoxedPhotos boxed = edited_boxes(dataset, edits);
  std::string text;
  for (const auto& photo : boxed.photos) text += photo ? boxes_as_edit(photo->list, boxed.names) : "?";
  return text;
}

const std::string kCat = R"([["cat",0.1,0.1,0.5,0.5]])";

}  // namespace

class BoxesTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void every_layout_gives_the_same_box() {
    using Files = std::map<std::string, std::string>;
    const std::string line = "1 0.3 0.3 0.4 0.4\n";
    const std::vector<std::tuple<std::string, Files, std::string>> layouts{
        {"a.png", {{"a.xml", voc("11 6 50 25", "<filename>other.jpg</filename>" + stated_size(0, 0))}}, ""},
        {"JPEGImages/a.png", {{"Annotations/A.XML", voc("11.0 6,0 50 25")}, {"labelmap.txt", "cat:0,0,0::"}}, ""},
        {"images/a.png", {{"Annotations/1.xml", voc("11 6 50 25", "<filename>C:\\x\\a.jpg</filename>")}}, ""},
        {"a.png", {{"_annotations.coco.json", coco("a.png")}}, ""},
        {"images/default/a.png", {{"annotations/instances_default.json", coco("a.png")}}, ""},
        {"images/a.png", {{"annotations/instances.json", coco("a.png")}}, "annotations/instances.json"},
        {"images/a.png", {{"result.json", "\xef\xbb\xbf" + coco("/home/x/media/upload/1/a.png")}}, ""},
        {"train/images/a.png",
         {{"train/labels/a.txt", line}, {"data.yaml", "nc: 2\nnames: ['dog', 'cat']"}},
         "train"},
        {"images/train/a.png",
         {{"labels/train/a.txt", line}, {"data.yaml", "names:\n  0: dog\n  1: cat"}},
         "images/train"},
        {"images/a.png", {{"labels/a.txt", line}, {"data.yaml", "names: [dog, cat]"}}, "data.yaml"},
        {"obj_train_data/a.png",
         {{"obj_train_data/a.txt", line}, {"obj.names", "dog\r\ncat\r\n"}, {"train.txt", "a"}},
         ""},
        {"Images/a.png",
         {{"Labels/a.TXT", "\r\n1\t0,3\t0,3\t0,4\t0,4\r\n\r\n"}, {"classes.txt", "dog\ncat"}, {"notes.json", "{}"}},
         ""},
        {"a.png", {{"a.txt", "1,0.3,0.3,0.4,0.4,0.93"}, {"classes.txt", "dog\ncat"}}, ""},
        {"a.png", {{"a.txt", "1 0.1 0.2 0.3 0.1 0.5 0.5"}, {"classes.txt", "dog\ncat"}}, ""},
        {"a.png", {{"a.txt", "1 0.3 0.3 0.4 0.4 0.9 0.9 2 0.8 0.8 1"}, {"classes.txt", "dog\ncat"}}, ""}};
    for (const auto& [photo, files, given] : layouts) {
      const Scratch scratch;
      write_photos(scratch, {"set/" + photo});
      for (const auto& [name, text] : files) scratch.write("set/" + name, text);
      const Dataset dataset = open_boxes(scratch / "set" / given);
      QVERIFY2(listed(dataset) == kCat, (files.begin()->first + ": " + listed(dataset)).c_str());
      QCOMPARE(skipped_of(dataset), "");
    }
  }

  void a_photo_without_a_file_is_empty_only_for_yolo() {
    const Scratch scratch;
    write_photos(scratch, {"voc/a.png", "voc/b.png", "voc/c.png", "yolo/a.png", "yolo/b.png"});
    scratch.write("voc/a.xml", voc("11 6 50 25"));
    scratch.write("voc/b.xml", "<annotation/>");
    scratch.write("voc/gone.xml", "<annotation/>");
    scratch.write("yolo/a.txt", "3 0.3 0.3 0.4 0.4");
    QCOMPARE(listed(open_boxes(scratch / "voc")), kCat + "[]?");
    HONE_CONTAINS(skipped_of(open_boxes(scratch / "voc")), "gone.xml: its photo");
    QCOMPARE(listed(open_boxes(scratch / "yolo")), R"([["3",0.1,0.1,0.5,0.5]][])");
    QCOMPARE(listed(open_boxes(scratch / "voc"), {{"a.png", "[]"}, {"c.png", kCat}}), "[][]" + kCat);
    HONE_REFUSES(listed(open_boxes(scratch / "voc"), {{"a.png", "cat"}}), "no list of boxes");
  }

  void a_bad_box_is_skipped_and_a_damaged_file_names_its_line() {
    const Scratch scratch;
    write_photos(scratch, {"set/a.png"});
    for (const auto& [edges, reason] : std::map<std::string, std::string>{
             {"50 6 11 25", "ends before"}, {"11 6 11 6", "one pixel"}, {"200 6 250 25", "outside"}}) {
      scratch.write("set/a.xml", voc(edges));
      QCOMPARE(listed(open_boxes(scratch / "set")), "[]");
      HONE_CONTAINS(skipped_of(open_boxes(scratch / "set")), "box 1 of a.png in a.xml");
      HONE_CONTAINS(skipped_of(open_boxes(scratch / "set")), reason);
    }
    const auto refusal = [&](const std::string& name, const std::string& text) {
      const Path file = scratch.write("set/" + name, text);
      const std::string message = error_of([&] { open_boxes(scratch / "set"); });
      remove(file);
      return message;
    };
    HONE_CONTAINS(refusal("a.xml", voc("11 six 50 25")), "a.xml: line 3: \"six\" is no number");
    HONE_CONTAINS(refusal("a.xml", "<annotation>\n<object>\n</annotation>"), "a.xml: line 3");
    HONE_CONTAINS(refusal("a.txt", "0 0.5 0.5 0.1 0.1\n\n0 0.5"), "a.txt: line 3");
    HONE_CONTAINS(refusal("b.json", "{\"images\": [\n\n}"), "b.json: parse error at line 3");
    HONE_CONTAINS(refusal("b.json", std::string(100'000, '[')), "nested past the limit");
    scratch.write("set/a.txt", "2 0.5 0.5 0.1 0.1");
    HONE_CONTAINS(refusal("data.yaml", "names: [a, b]"), "a.txt: line 1: class 2");
    HONE_CONTAINS(refusal("data.yaml", "nc: 1\nnames: [a\n"), "data.yaml: line");
  }

  void stated_sizes_and_origins_are_checked_against_the_boxes() {
    const Scratch scratch;
    write_photos(scratch, {"set/a.png"});
    const auto read = [&](const std::string& text) {
      scratch.write("set/a.xml", text);
      return listed(open_boxes(scratch / "set"));
    };
    QCOMPARE(read(voc("11 6 50 25", stated_size(640, 480))), kCat);
    QCOMPARE(read(voc("41 21 200 100", stated_size(400, 200))), kCat);
    QCOMPARE(read(voc("0 5 50 25")), R"([["cat",0.0,0.1,0.5,0.5]])");
    QCOMPARE(read("<annotation><object><part><name>ear</name><bndbox><xmin>1</xmin></bndbox></part><difficult>1</"
                  "difficult>" +
                  voc("11 6 500 25").substr(21)),
             R"([["cat",0.1,0.1,1.0,0.5,"difficult"]])");
  }

  /// The box is the stored picture's top left corner, which the tag turns with the photo.
  void boxes_drawn_before_a_photo_was_turned_turn_with_it() {
    const std::map<QImageIOHandler::Transformation, Box> corners{
        {QImageIOHandler::TransformationRotate90, {0.8F, 0, 1, 0.2F}},
        {QImageIOHandler::TransformationRotate270, {0, 0.8F, 0.2F, 1}},
        {QImageIOHandler::TransformationMirrorAndRotate90, {0.8F, 0.8F, 1, 1}},
        {QImageIOHandler::TransformationFlipAndRotate90, {0, 0, 0.2F, 0.2F}}};
    for (const auto& [tag, wanted] : corners) {
      const Scratch scratch;
      QImage image(100, 50, QImage::Format_RGB32);
      for (int at = 0; at < 100 * 50; ++at)
        image.setPixel(at % 100, at / 100, qRgb(at % 100 < 20 && at / 100 < 10 ? 255 : 0, 0, 0));
      {
        QImageWriter writer(QString::fromStdString(scratch.write("set/a.tif", "").string()));
        writer.setTransformation(tag);
        QVERIFY(writer.write(image));
      }
      scratch.write("set/a.xml", voc("1 1 20 10", stated_size(100, 50)));
      const Dataset dataset = open_boxes(scratch / "set");
      QCOMPARE(listed(dataset), boxes_as_edit({&wanted, 1}, {"cat"}));
      QCOMPARE(dataset.inputs->at(0)[3 * (32 * std::lround(31 * wanted.y()) + std::lround(31 * wanted.x()))], 255);
      scratch.write("set/a.xml", voc("6 11 25 50", stated_size(50, 100)));
      QCOMPARE(listed(open_boxes(scratch / "set")), kCat);
    }
  }

  void an_exports_split_and_copies_are_found() {
    const Scratch scratch;
    write_photos(scratch,
                 {"set/test/a.png", "set/train/a_jpg.rf.11.png", "set/train/a_jpg.rf.222.png", "set/valid/a.png"});
    scratch.write("set/test/_annotations.coco.json", coco("a.png", ",\"iscrowd\":1"));
    scratch.write("set/valid/_annotations.coco.json", coco("a.png"));
    const Dataset dataset = open_boxes(scratch / "set");
    QCOMPARE(listed(dataset), R"([["cat",0.1,0.1,0.5,0.5,"crowd"]]??)" + kCat);
    QCOMPARE(dataset.parts,
             (std::vector{DataPart::Test, DataPart::Training, DataPart::Training, DataPart::Validation}));
    QCOMPARE(dataset.groups, (std::vector{0, 1, 1, 2}));
  }

  void saved_boxes_read_back_the_same_in_each_format() {
    const Scratch scratch;
    const Dataset dataset = open_boxes(write_boxed_photos(scratch / "set", {"red", "blue"}, 5));
    const Edits edits{{"1.png", boxes_as_edit(std::vector<Box>{{0.125F, 0.25F, 0.5F, 0.75F}}, {"<a> \"b\": c"})},
                      {"2.png", "[]"}};
    for (const BoxFormat format : {BoxFormat::Voc, BoxFormat::Coco, BoxFormat::Yolo}) {
      const Path folder = scratch / name_of(format);
      if (format == BoxFormat::Coco) create_directories(folder);
      save_boxes(dataset, edits, format, folder / "");
      QCOMPARE(listed(open_boxes(folder)).c_str(), listed(dataset, edits).c_str());
      QCOMPARE(fingerprint(open_boxes(folder)), fingerprint(open_boxes(scratch / "voc")));
      HONE_REFUSES(save_boxes(dataset, edits, format, folder), "is there already");
    }
  }

  /// Each box must still hold its colour, and no pixel of an object may lie outside all boxes.
  void transforms_move_boxes_with_their_pixels() {
    const Scratch scratch;
    const Dataset dataset = open_boxes(write_boxed_photos(scratch / "set", {"red"}, 6));
    const BoxedPhotos boxed = edited_boxes(dataset, {});
    const auto another = [&](Random& random, std::span<float> input) {
      const int sample = random.integer(0, 5);
      dataset.inputs->read(sample, input);
      return boxed.photos[sample].value_or(Boxes());
    };
    for (const Names& names :
         std::vector<Names>{{"flip"}, {"crop"}, {"zoom", "turn"}, {"scale"}, {"flip", "turn", "scale", "mosaic"}}) {
      double red = 0, red_in_boxes = 0, in_boxes = 0;
      for (int seed = 0; seed < 60; ++seed) {
        Random random(seed);
        Floats pixels(elements(dataset.inputs->shape()));
        Boxes boxes = another(random, pixels);
        Augmentation(names, dataset).apply({pixels, {}, &boxes, another}, random);
        for (size_t at = 0; at < pixels.size() / 3; ++at) {
          const std::div_t place = std::div(static_cast<int>(at), 32);
          const Box pixel = Box::around((static_cast<float>(place.rem) + 0.5F) / 32,
                                        (static_cast<float>(place.quot) + 0.5F) / 32, 1e-3F, 1e-3F);
          const bool inside = std::ranges::any_of(boxes.list, [&](const Box& box) { return iou(box, pixel) > 0; });
          const bool is_red = pixels[3 * at] - pixels[3 * at + 1] > 120;
          red += is_red;
          in_boxes += inside;
          red_in_boxes += inside && is_red;
        }
      }
      QVERIFY2(red_in_boxes > 0.95 * std::max(red, in_boxes),
               fmt::format("{} {} {} {}", names.back(), red, in_boxes, red_in_boxes).c_str());
    }
  }

  void anchors_are_read_as_people_save_them() {
    const Scratch scratch;
    for (const char* text :
         {"0.5,0.25,0.125,1\n", "Anchors\n\nY_Center;X_Center;H;W\n0,25;0,5;1;0,125\n\n", "0.5 0.25 0.125 1"})
      QCOMPARE(read_anchor_file(scratch.write("anchors.csv", text)), (Floats{0.5F, 0.25F, 0.125F, 1}));
    HONE_REFUSES(read_anchor_file(scratch.write("anchors.csv", "x,y\n0.5,0.5\n0.5,half")), "line 3");
  }

  void damaged_annotations_are_refused_or_read() {
    const Scratch scratch;
    write_photos(scratch, {"set/a.png"});
    for (const auto& [name, text] :
         std::map<std::string, std::string>{{"a.xml", voc("11 6 50 25", stated_size(100, 50))},
                                            {"b.json", coco("a.png")},
                                            {"a.txt", "1 0.3 0.3 0.4 0.4"}}) {
      Random random(1);
      int refused = 0;
      for (int trial = 0; trial < 200; ++trial) {
        std::string changed = text;
        changed[random.next() % text.size()] = text[random.next() % text.size()];
        scratch.write("set/" + name, changed);
        refused += error_of([&] { listed(open_boxes(scratch / "set")); }) != "no error";
      }
      QVERIFY(refused > 10 && refused < 200);
      remove(scratch / "set" / name);
    }
  }
};

QTEST_GUILESS_MAIN(BoxesTest)
#include "boxes_test.moc"
