#include "engine/data/transforms/registry.h"

#include <algorithm>

#include "engine/data/transforms/transform.h"
#include "engine/model/error.h"

namespace hone {

// One line for each kind, whose file defines NAME_transform(). They draw from one stream of random numbers, so a
// new one goes last: the others then draw what they drew, and stored runs resume to the same bits.
#define HONE_TRANSFORM(name)               \
  extern TransformKind name##_transform(); \
  kinds.push_back(name##_transform())

static std::vector<TransformKind> all_transforms() {
  std::vector<TransformKind> kinds;
  HONE_TRANSFORM(geometry);
  HONE_TRANSFORM(colour);
  HONE_TRANSFORM(shift);
  HONE_TRANSFORM(noise);
  HONE_TRANSFORM(erase);
  HONE_TRANSFORM(mosaic);
  HONE_TRANSFORM(sound);
  return kinds;
}

std::vector<std::string> augmentations_for(const Dataset& dataset) {
  const bool boxes = dataset.annotation(0) && dataset.annotation(0)->box_names;
  std::vector<std::string> suited;
  for (const TransformKind& kind : all_transforms()) {
    if (kind.hears != (dataset.sounds != nullptr) || (kind.needs_boxes && !boxes)) continue;
    for (const std::string& name : kind.names) {
      try {
        kind.make({name}, dataset);
        suited.push_back(name);
      } catch (const Error&) {
        // That is how a kind says what it cannot change.
      }
    }
  }
  return suited;
}

Augmentation::Augmentation(const std::vector<std::string>& names, const Dataset& dataset) : names_(names) {
  std::vector<std::string> left = names;
  for (const TransformKind& kind : all_transforms()) {
    if (kind.hears != (dataset.sounds != nullptr)) continue;
    std::vector<std::string> chosen = kind.names;
    std::erase_if(chosen, [&](const std::string& name) { return std::erase(left, name) == 0; });
    if (chosen.empty()) continue;
    transforms_.push_back(kind.make(chosen, dataset));
    moves_pixels_ |= kind.moves_pixels;
    needs_boxes_ |= kind.needs_boxes;
    remakes_ |= kind.hears;
  }
  require(left.empty(), "there is no augmentation \"{}\" for {}", fmt::join(left, ", "),
          dataset.sounds ? "sound" : "this data");
}

void Augmentation::apply(const Sample& sample, Random random) const {
  apply_first(transforms_.size(), sample, random);
}

void Augmentation::apply_first(size_t count, const Sample& sample, Random& random) const {
  for (size_t index = 0; index < count; ++index) {
    const auto another = [&](Random& stream, std::span<float> input) {
      Boxes boxes = sample.another(stream, input);
      apply_first(index, {input, {}, &boxes, std::cref(sample.another)}, stream);
      return boxes;
    };
    transforms_[index]->apply({sample.input, sample.masks, sample.boxes, std::cref(another), sample.index,
                               sample.anywhere, sample.lasting},
                              random);
  }
}

PictureLayout picture_to_transform(const std::string& name, const Dataset& dataset) {
  require(dataset.form.shows_picture(), "{} needs photos or arrays of pixels", keys::augment.with(name));
  return *dataset.form.picture;
}

}  // namespace hone
