// Why a classifier gave its answer.
#pragma once

#include <QImage>

#include "engine/backends/executor.h"
#include "engine/setup/setup.h"

namespace hone {

struct Explanation {
  int answer = 0;  ///< The output that the model favours.
  /// For an input that is an image, its heat map, from 0 to 1 and row by row. For any other, each value's share.
  std::vector<float> weights;
  int height = 0;  ///< 0 unless it is a heat map.
  int width = 0;
};

/// Whether the task classifies whole samples, with one output.
bool can_explain(const Task& task);

/// Explains one sample after another. A heat map is Layer-CAM at the feature maps' last size but one, weighted by
/// the sizes next to it. A value's share is by how much the answer moves when that value is replaced by its mean.
class Explainer {
 public:
  /// `graph` has the weights, and `examples` are no clips, but their windows. Throws unless the task classifies.
  Explainer(const Task& task, const Graph& graph, Examples examples);

  Explanation explain(int sample);

 private:
  void add_heat(int tensor, Explanation& explanation) const;
  void share_out(Explanation& explanation);

  Examples examples_;
  std::vector<int>
      maps_;  ///< The last activation of each of the smallest sizes. Empty unless the input is an image.
  std::vector<float> means_;
  Executor executor_;
  Batch batch_;
};

/// The sample, with its heat map over it.
QImage heat_picture(const Examples& examples, int sample, const Explanation& explanation);

/// The training samples whose features are most like those of one of `examples`, the nearest first. That one is
/// left out.
std::vector<int> nearest_samples(const Features& training, const Examples& train, std::span<const float> features,
                                 int itself, size_t count);

/// Writes explanations.csv into a new or empty folder, and for images a PNG for each sample, and heat_maps.npy.
Setup write_explanations(const Settings& settings, const Path& folder, const Progress& progress = {});

}  // namespace hone
