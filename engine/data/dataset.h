#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/format/file.h"
#include "engine/model/shape.h"

namespace hone {

/// Equally shaped samples that are read on demand. Every function may be called from several threads at once.
class Samples {
 public:
  virtual ~Samples() = default;
  virtual size_t size() const = 0;
  /// Of one sample.
  virtual Shape shape() const = 0;
  /// Fills `values`, which has room for exactly one sample. Throws if the sample can no longer be read.
  virtual void read(size_t index, std::span<float> values) const = 0;
};

/// Samples that lie back to back in memory.
std::shared_ptr<const Samples> samples_in_memory(Shape shape, std::vector<float> values);

/// Each sample of the result holds that sample of every part, back to back.
std::shared_ptr<const Samples> join_samples(std::vector<std::shared_ptr<const Samples>> parts);

enum class SampleKind {
  Photos,   ///< Decoded image files: height x width x channels, 0 to 255.
  Pixels,   ///< An array of unsigned bytes, 0 to 255, in the model's own layout.
  Values,   ///< Any other array, used as it is.
  Rows,     ///< One row of a table.
  Windows,  ///< Consecutive rows of a recording: length x features.
};

/// A file or row that was left out.
struct Skipped {
  std::string name;
  std::string reason;
};

/// What the user's files say, before anything is adapted to a model's classes or input range.
struct Dataset {
  SampleKind kind = SampleKind::Values;
  std::shared_ptr<const Samples> inputs;
  std::shared_ptr<const Samples> targets;                    ///< Null when the data has none.
  std::vector<std::shared_ptr<const Samples>> more_targets;  ///< For further outputs.
  int mask_classes = 0;  ///< For segmentation: how many classes the targets, one for each pixel, count up to.
  /// When not empty, each target is one index into these names, which are in natural order ("2" before "10").
  std::vector<std::string> class_names;
  std::vector<std::string> feature_names;  ///< A table's input columns.
  std::vector<std::string> target_names;   ///< A table's target columns.
  /// For each sample, a name that is unique and stable: a photo's path from the data's folder, "line 12". Empty for
  /// arrays, whose samples go by their number.
  std::vector<std::string> names;
  std::vector<Path> files;       ///< For each photo, its file.
  std::vector<uint64_t> hashes;  ///< For each sample, a hash of its input. Equal for duplicates.
  std::vector<int> groups;       ///< For each window, its recording. Empty where samples are independent.
  /// For each window, its first row and the row after its last, counted through all recordings.
  std::vector<std::pair<int, int>> rows;
  std::vector<Skipped> skipped;
  std::vector<std::string> notes;  ///< What was decided while reading, a sentence each.

  size_t size() const { return inputs->size(); }
  /// Whether its values are pixels of 0 to 255.
  bool holds_pixels() const { return kind == SampleKind::Photos || kind == SampleKind::Pixels; }
  std::string name(size_t index) const { return names.empty() ? "sample " + std::to_string(index) : names[index]; }
};

}  // namespace hone
