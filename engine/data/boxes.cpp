#include "engine/data/boxes.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/data/labels.h"
#include "engine/data/readers/reading.h"
#include "engine/data/text.h"

namespace hone {
namespace {

constexpr float kUnlabelledCount = -1;
constexpr std::array kKindNames{"object", "difficult", "crowd"};

class BoxSamples : public Samples {
 public:
  explicit BoxSamples(std::vector<std::optional<Boxes>> photos) : photos_(std::move(photos)) {}

  size_t size() const override { return photos_.size(); }
  Shape shape() const override { return {kBoxFloats}; }

  void read(size_t index, std::span<float> values) const override {
    pack_boxes(photos_[index].value_or(Boxes()), values);
    if (!photos_[index]) values[0] = kUnlabelledCount;
  }

 private:
  std::vector<std::optional<Boxes>> photos_;
};

Boxes parse_box_edit(const std::string& sample, const std::string& text, BoxedPhotos& boxed) {
  const auto list = nlohmann::json::parse(text, nullptr, false);
  const auto expect = [&](bool holds) {
    require(holds,
            "the edit of {} is no list of boxes. Give each as its class and its left, top, right and bottom edges "
            "from 0 to 1, as [[\"cat\",0.1,0.2,0.5,0.9]]",
            in_quotes(sample));
  };
  expect(list.is_array() && list.size() <= kMostBoxes);
  Boxes boxes;
  for (const nlohmann::json& item : list) {
    expect(item.is_array() && item.size() >= 5 && item[0].is_string() &&
           !trimmed(item[0].get<std::string>()).empty() &&
           std::all_of(item.begin() + 1, item.begin() + 5, [](const auto& edge) { return edge.is_number(); }));
    Box box{item[1], item[2], item[3], item[4], boxed.label_of(item[0])};
    for (size_t kind = 0; item.size() > 5 && kind < kKindNames.size(); ++kind) {
      if (item[5] == kKindNames.at(kind)) box.kind = static_cast<Box::Kind>(kind);
    }
    expect(box.area() > 0 && box.clipped({}) == box);
    boxes.list.push_back(box);
  }
  return boxes;
}

}  // namespace

void pack_boxes(const Boxes& boxes, std::span<float> values) {
  const std::span list = std::span(boxes.list).first(std::min<size_t>(boxes.list.size(), kMostBoxes));
  const Box& frame = boxes.frame;
  auto next = values.begin();
  const auto put = [&](std::initializer_list<float> row) { next = std::ranges::copy(row, next).out; };
  put({static_cast<float>(list.size()), frame.left, frame.top, frame.right, frame.bottom});
  for (const Box& box : list)
    put({box.left, box.top, box.right, box.bottom, static_cast<float>(box.label), static_cast<float>(box.kind)});
  std::fill(next, values.begin() + kBoxFloats, 0.0F);
}

Boxes unpack_boxes(const float* values) {
  Boxes boxes{.frame = {values[1], values[2], values[3], values[4]}};
  for (const float* row = values + 5; std::ssize(boxes.list) < static_cast<int>(values[0]); row += 6)
    boxes.list.push_back(
        {row[0], row[1], row[2], row[3], static_cast<int>(row[4]), 1, static_cast<Box::Kind>(row[5])});
  return boxes;
}

int BoxedPhotos::label_of(const std::string& name) {
  const auto label = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
  if (label == names.size()) names.push_back(name);
  return static_cast<int>(label);
}

void BoxedPhotos::tidy_names(std::vector<std::string>& notes) {
  std::vector<Box*> boxes;
  std::vector<std::string> labels;
  for (std::optional<Boxes>& photo : photos) {
    for (size_t index = 0; photo && index < photo->list.size(); ++index)
      labels.push_back(names[boxes.emplace_back(&photo->list[index])->label]);
  }
  names.clear();
  if (labels.empty()) return;
  unify_spellings(labels, notes);
  const Annotation sorted = annotate_classes(labels);
  const std::vector<int> numbers = stored_classes(sorted);
  for (size_t index = 0; index < boxes.size(); ++index) boxes[index]->label = numbers[index];
  names = sorted.class_names;
}

std::shared_ptr<const Samples> box_samples(std::vector<std::optional<Boxes>> photos) {
  return std::make_shared<BoxSamples>(std::move(photos));
}

Annotation annotate_boxes(BoxedPhotos boxed) {
  return {.values = box_samples(std::move(boxed.photos)), .box_names = std::move(boxed.names)};
}

BoxedPhotos edited_boxes(const Dataset& dataset, const Edits& edits) {
  const Annotation* annotation = dataset.annotation(0);
  const bool stored = annotation && annotation->box_names;
  BoxedPhotos boxed{stored ? *annotation->box_names : std::vector<std::string>()};
  std::vector<float> values(kBoxFloats, kUnlabelledCount);
  for (size_t sample = 0; sample < dataset.size(); ++sample) {
    std::optional<Boxes>& photo = boxed.photos.emplace_back();
    if (stored) annotation->values->read(sample, values);
    if (values[0] != kUnlabelledCount) photo = unpack_boxes(values.data());
    const auto edit = edits.find(dataset.name(sample));
    if (edit != edits.end() && !edit->second.empty()) photo = parse_box_edit(edit->first, edit->second, boxed);
  }
  std::vector<std::string> notes;
  if (!edits.empty()) boxed.tidy_names(notes);
  return boxed;
}

std::string boxes_as_edit(std::span<const Box> boxes, const std::vector<std::string>& names) {
  const auto brief = [](float edge) { return std::round(edge * 1e6) / 1e6; };
  auto list = nlohmann::json::array();
  for (const Box& box : boxes) {
    list.push_back({names[box.label], brief(box.left), brief(box.top), brief(box.right), brief(box.bottom)});
    if (box.kind != Box::Kind::Object) list.back().push_back(kKindNames.at(static_cast<size_t>(box.kind)));
  }
  return list.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Box photo_frame(const Dataset& dataset, size_t sample) {
  return dataset.photos.empty() ? Box() : dataset.photos[sample].frame;
}

void crop_boxes(std::vector<Box>& boxes, const Box& window) {
  constexpr float kLeastToLearn = 0.4F;
  constexpr float kLeastToIgnore = 0.1F;
  std::vector<Box> left;
  for (const Box& box : boxes) {
    Box part = box.clipped(window);
    if (part.kind == Box::Kind::Object && part.area() < kLeastToLearn * box.area())
      part.kind = Box::Kind::Difficult;
    if (part.area() > (part.kind == Box::Kind::Crowd ? 0 : kLeastToIgnore * box.area())) left.push_back(part);
  }
  boxes = std::move(left);
}

}  // namespace hone
