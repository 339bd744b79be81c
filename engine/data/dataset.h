#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "engine/format/file.h"
#include "engine/model/box.h"
#include "engine/model/shape.h"
#include "engine/settings/settings.h"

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

  std::vector<float> at(size_t index) const;
};

/// Samples that lie back to back in memory.
std::shared_ptr<const Samples> samples_in_memory(Shape shape, std::vector<float> values);
/// Each sample of the result holds that sample of every part, back to back.
std::shared_ptr<const Samples> join_samples(std::vector<std::shared_ptr<const Samples>> parts);
/// The samples of one part after those of the other. All have the same size.
std::shared_ptr<const Samples> chain_samples(std::vector<std::shared_ptr<const Samples>> parts);
/// Sample i of the result is sample `picked[i]` of these.
std::shared_ptr<const Samples> pick_samples(std::shared_ptr<const Samples> samples, std::vector<int> picked);

/// Each sample after `change` has been applied to it in place.
std::shared_ptr<const Samples> change_samples(std::shared_ptr<const Samples> samples,
                                              std::function<void(std::span<float>)> change);

/// What the data says that one output of the model should give for each sample.
struct Annotation {
  std::shared_ptr<const Samples> values;  ///< In any shape. Null if the data says nothing of this output.
  /// When not empty, each value is an index into these names, which are in natural order ("2" before "10").
  std::vector<std::string> class_names;
  /// For mask files, how many classes they count up to. Each value is then a pixel's class, or -1 for none.
  int mask_classes = 0;
  /// For boxes, the names of their labels. Each sample is then a photo's boxes: see boxes.h.
  std::optional<std::vector<std::string>> box_names;
  std::map<std::string, int64_t> class_ids;  ///< Those that a COCO file gives them.
};

/// Gives each sample the class of that name.
Annotation annotate_classes(const std::vector<std::string>& labels);
/// For each sample, the index of its class in the class names or, without names, its class number. Empty unless
/// each sample has one whole number.
std::vector<int> stored_classes(const Annotation& annotation);

struct PictureLayout {
  int height = 0;
  int width = 0;
  int channels = 0;
  bool channels_first = false;

  /// The distance between neighbouring pixels of one channel.
  size_t pixel_step() const { return channels_first ? 1 : channels; }
  /// The distance between the channels of one pixel.
  size_t channel_step() const { return channels_first ? size_t{1} * height * width : 1; }
  bool operator==(const PictureLayout&) const = default;
};

/// What a reader knows of its samples' values. Transforms and views go by this, and not by the kind of file.
struct InputForm {
  bool pixels = false;  ///< Whether the values are brightness levels from 0 to 255.
  bool photos = false;  ///< Whether they were decoded from image files.
  std::optional<PictureLayout> picture;
  int features = 1;      ///< Seen as a signal, the values of one moment.
  bool windows = false;  ///< For sound: whether the samples are the windows of the clips, and not the clips.

  bool shows_picture() const { return pixels && picture; }
};

/// What makes a photo upright, in this order.
struct Orientation {
  bool mirrored = false;  ///< Left to right.
  bool flipped = false;   ///< Top to bottom.
  bool turned = false;    ///< By a quarter, clockwise.
};

struct Photo {
  Path path;
  int width = 0;  ///< Upright.
  int height = 0;
  Orientation orientation;
  Box frame;                  ///< Where it lies in the model's input.
  std::optional<int64_t> id;  ///< In a COCO file.
};

enum class DataPart { Training, Validation, Test };

/// A file, row or box that was left out.
struct Skipped {
  std::string name;
  std::string reason;
  std::string label;  ///< Its class, where that is known.
};

class Sounds;

/// What the user's files say, before anything is adapted to a model's classes or input range.
struct Dataset {
  std::shared_ptr<const Samples> inputs;
  InputForm form;
  std::vector<Annotation> annotations;  ///< By the model's outputs. It may end before they do.

  /// For each sample, a name that is unique and stable: a photo's path from the data's folder, "line 12". Empty for
  /// arrays, whose samples go by their number.
  std::vector<std::string> names;
  std::vector<uint64_t> hashes;  ///< For each sample, a hash of its input. Equal for duplicates.
  std::vector<int> groups;  ///< For each sample, its recording or subject. Empty where samples are independent.
  /// For each window of a table, its first row and the row after its last, counted through all recordings.
  std::vector<std::pair<int, int>> rows;

  std::shared_ptr<const Sounds> sounds;    ///< What the inputs are made from, if they are sound.
  std::vector<Photo> photos;               ///< For each sample, if they are photos.
  std::vector<DataPart> parts;             ///< For each sample, if the data comes with a split.
  std::vector<std::string> feature_names;  ///< A table's input columns.
  std::vector<int> idle_features;          ///< Those among them that only number the rows, or give their times.
  std::vector<std::string> target_names;   ///< A table's target columns.

  std::vector<Skipped> skipped;
  std::vector<std::string> notes;  ///< What was decided while reading, a sentence each.
  std::vector<std::string> warnings;
  std::vector<std::string> readers;  ///< The names of those that read it.
  Settings reading;                  ///< The settings that they obeyed, and the values that they chose for others.
  size_t cached_bytes = 0;           ///< The memory that decoded samples take.

  size_t size() const { return inputs->size(); }
  bool has_clips() const { return sounds && !form.windows; }
  std::string name(size_t index) const { return names.empty() ? "sample " + std::to_string(index) : names[index]; }
  /// Null if the data says nothing of that output.
  const Annotation* annotation(size_t output) const {
    return output < annotations.size() && annotations[output].values ? &annotations[output] : nullptr;
  }
};

uint64_t hash_of(std::span<const float> values);
/// A hash of the samples, targets and class names, in order. Runs store it, so its formula must stay.
uint64_t fingerprint(const Dataset& dataset);

}  // namespace hone
