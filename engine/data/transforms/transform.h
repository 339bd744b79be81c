// The seam for changes to a training sample. docs/architecture.md shows how to add one.
#pragma once

#include "engine/data/dataset.h"
#include "engine/model/random.h"

namespace hone {

/// The class of each pixel, row by row. A mask covers its picture, but may have another size.
struct MaskView {
  std::span<float> classes;
  int height = 0;
  int width = 0;
};

/// One input as its reader gives it, with the parts of its annotation that have a place in it.
struct Sample {
  std::span<float> input;
  std::span<const MaskView> masks;
  Boxes* boxes = nullptr;
  /// Reads a random other sample into the span, and returns any boxes that it has. Within a transform, those before
  /// it have changed that sample too.
  std::function<Boxes(Random&, std::span<float>)> another;
  int index = 0;          ///< In the dataset.
  bool anywhere = false;  ///< Whether its target holds wherever in the input it lies, or also if it is cut off.
  /// A stream for costly changes that stays the same for several epochs, so that their result can be used again.
  std::optional<Random> lasting;
};

/// Changes an input and its annotation together, in place. The result depends only on the sample and on `random`,
/// which follows from the seed, the epoch and the sample's index. Called from several threads at once.
class Transform {
 public:
  virtual ~Transform() = default;
  virtual void apply(const Sample& sample, Random& random) const = 0;
};

struct TransformKind {
  std::vector<std::string>
      names;  ///< Its words in the setting "augment". One transform serves all that are chosen.
  /// Throws if the data is not of a kind that it can change.
  std::shared_ptr<const Transform> (*make)(const std::vector<std::string>& chosen, const Dataset& dataset);
  bool moves_pixels = false;
  bool needs_boxes = false;  ///< Whether boxes are the only targets that it can move.
  bool hears = false;        ///< Whether it is for sound, and only for that. It then makes the input anew.
};

/// Random transforms that keep a training sample's meaning, applied in the order of their registry.
class Augmentation {
 public:
  Augmentation() = default;
  /// Throws for a name that is unknown, or that does not suit the data.
  Augmentation(const std::vector<std::string>& names, const Dataset& dataset);

  const std::vector<std::string>& names() const { return names_; }
  bool any() const { return !transforms_.empty(); }
  /// Whether targets that depend on where things are in a picture would have to move too.
  bool moves_pixels() const { return moves_pixels_; }
  bool needs_boxes() const { return needs_boxes_; }
  /// Whether it makes the input anew from its source, so that the plain one need not be read first.
  bool remakes() const { return remakes_; }

  void apply(const Sample& sample, Random random) const;

 private:
  void apply_first(size_t count, const Sample& sample, Random& random) const;

  std::vector<std::shared_ptr<const Transform>> transforms_;
  std::vector<std::string> names_;
  bool moves_pixels_ = false;
  bool needs_boxes_ = false;
  bool remakes_ = false;
};

/// For the transforms of pictures. Throws unless the samples are pictures of pixels.
PictureLayout picture_to_transform(const std::string& name, const Dataset& dataset);

}  // namespace hone
