// The files that say what is in photos and recordings. The first letter of an input chooses its format.
#include "engine/data/readers/boxes/anchor_file.h"
#include "engine/data/readers/reader.h"
#include "engine/data/sound/sounds.h"
#include "engine/model/error.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {
namespace {

void run_boxes(const Bytes& input) {
  require(!input.empty(), "it is empty");
  static const std::array<Path, 5> kNames{"voc/a.xml", "coco/a.json", "yolo/a.txt", "named/data.yaml",
                                          "anchors.csv"};
  static const Bytes photo = read_file("tests/data/photos/cmyk.jpg");
  const Path& name = kNames.at(input.data()[0] % kNames.size());
  const Path file = scratch_file(name, input.slice(1, input.size() - 1));
  if (name == kNames.back()) return expect(read_anchor_file(file).size() % 4 == 0, "an anchor has four values");
  scratch_file(name.parent_path() / "a.jpg", photo);
  scratch_file("named/a.txt", to_bytes("0 0.5 0.5 0.5 0.5"));
  fingerprint(open_dataset(
      {.path = file.parent_path(), .inputs = {{{1, 2, 2, 3}}}, .outputs = {{{1, 2}}}, .detects = true}));
}

std::vector<Bytes> boxes_seeds() {
  return {
      to_bytes("A<annotation><size><width>8</width><height>8</height></size><object><name>a</name><bndbox>"
               "<xmin>1</xmin><ymin>2</ymin><xmax>6</xmax><ymax>7</ymax></bndbox></object></annotation>"),
      to_bytes(
          R"(B{"images":[{"id":1,"file_name":"a.jpg","width":8,"height":8}],"categories":[{"id":2,"name":"a"}],)"
          R"("annotations":[{"image_id":1,"category_id":2,"bbox":[1,2,3,4],"iscrowd":0}]})"),
      to_bytes("C0 0.5 0.5 0.4 0.4\n1 0.1 0.1 0.9 0.1 0.9 0.9\n"), to_bytes("Dnames:\n  0: a\n  1: b\n"),
      to_bytes("Ex,y,w,h\n0.5,0.5,1,1\n")};
}

void run_sound(const Bytes& input) {
  require(!input.empty(), "it is empty");
  const Bytes rest = input.slice(1, input.size() - 1);
  const bool labels = input.data()[0] % 2 == 0;
  scratch_file("sound/a.txt", labels ? rest : Bytes());
  const Path file = scratch_file("sound/a.wav", labels ? encode_wav(std::vector<float>(4000, 0.5F), 1000) : rest);
  const Dataset dataset = open_dataset({file, "", {{{1, 1960}}}, {{{1, 1}}}});
  expect(std::ranges::max(dataset.inputs->at(dataset.size() - 1)) < 100,
         "the integer front end stays in its range");
}

std::vector<Bytes> sound_seeds() {
  return {to_bytes("B0.5\t1\tyes\n\\\t1\t2\n3\t3\tno\n"),
          to_bytes("A" + std::string(encode_wav(std::vector<float>(9, -1), 16000).text()))};
}

Bytes mutate_annotation(const Bytes& input, Dice& dice) {
  if (dice.one_in(2)) return dice.scramble(input);
  return dice.insert(
      input, {"-1", "1e39", "99999999999999999999", "nan", "null", "[]", "{}", "\"", ",", "\t", "\n", "*a"});
}

}  // namespace

Target boxes_target() { return {"boxes", run_boxes, boxes_seeds, mutate_annotation, 1500}; }
Target sound_target() { return {"sound", run_sound, sound_seeds, mutate_annotation, 400}; }

}  // namespace hone::fuzz
