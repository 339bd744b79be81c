// What a detector's tensors mean. Every family comes down to the same thing: a table of candidates, each with a box
// and a score for each class. A file for each family finds that table in a graph, by its structure alone.
#pragma once

#include "engine/edit/detection_heads.h"
#include "engine/format/anchors.h"
#include "engine/ops/detection.h"

namespace hone {

/// Values by candidate and column, among those of all the detector's tensors, back to back.
struct CandidateTable {
  int tensor = kNone;
  int columns = 0;
  int64_t row_step = 0;
  int64_t column_step = 1;
  int64_t start = 0;

  int64_t at(int row, int column) const { return start + row * row_step + column * column_step; }
};

enum class Scoring {
  Logits,         ///< Each class has a sigmoid of its own.
  Softmax,        ///< Logits, of which the first is the background's.
  Probabilities,  ///< The graph has applied the sigmoids.
};

struct Detector {
  std::string family;
  /// For each candidate. Its centre says which objects it can learn, and its size only serves the coding.
  std::vector<Anchor> anchors;
  /// Without a table of boxes, the detector finds only centres, and a candidate's box is its anchor.
  std::optional<CandidateTable> boxes;
  BoxCoding coding;
  bool relative = true;  ///< Whether the values change the anchor, or are the box itself.
  int landmarks = 0;     ///< Further values in a row of boxes, which Hone leaves alone.

  CandidateTable scores;  ///< Its rows end with the classes.
  int classes = 0;
  Scoring scoring = Scoring::Logits;
  float unit = 1;           ///< The value of certainty among probabilities, or a softmax's factor.
  bool objectness = false;  ///< Whether the column before the classes multiplies them all.
  float score_step = 0;     ///< To which the file rounds its probabilities.
  Suppression suppression;
  bool suppresses = false;  ///< Whether the file itself does, and so limits the number of detections.

  std::vector<int> class_heads;
  bool distinct = true;  ///< False if its structure is also that of other models.
  bool pads = false;     ///< Whether programs of this family usually pad a photo, and do not stretch it.

  int rows() const { return static_cast<int>(anchors.size()); }
  int first_class() const { return scores.columns - classes; }
  /// The tensors that its values are from, in their order.
  std::vector<int> tensors() const;

  Box box(const float* values, int row) const;
  /// A row's probability for each class.
  void probabilities(const float* values, int row, std::span<float> result) const;
  /// As a runtime and its program would give them, the surest first.
  std::vector<Box> detect(const float* values) const;
};

/// None unless the graph is a detector's. One with raw outputs has anchors of no size unless they are given, or
/// follow from its grids: see lacks_anchors(). Throws if the given ones do not fit.
std::optional<Detector> find_detector(const Plan& plan, const std::optional<Anchors>& anchors = {});

inline bool lacks_anchors(const Detector& detector) { return detector.anchors.front().width == 0; }

// One for each family.
std::optional<Detector> find_ssd(const Plan& plan);
std::optional<Detector> find_raw_ssd(const Plan& plan, const std::optional<Anchors>& anchors);
std::optional<Detector> find_yolo(const Plan& plan);
std::optional<Detector> find_fomo(const Plan& plan);

// What families share.

/// The width and the height of the picture that the model takes. Both are 0 if it takes none.
std::pair<int, int> picture_size(const Plan& plan);

/// Sets the detector's scores to the rows of `tensor` or, if a sigmoid or a softmax makes that, to its logits, and
/// finds the heads before them.
void find_scores(const Plan& plan, int tensor, Detector& detector);

/// Appends so many anchors at the centre of each cell of a grid, row by row.
void add_grid_anchors(int width, int height, int each, std::vector<Anchor>& anchors);

}  // namespace hone
