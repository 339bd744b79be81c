// Each sample has one class.
#pragma once

#include "engine/problems/problem.h"

namespace hone {

/// The class name of each sample, after the user's edits. A class number is its own name.
std::vector<std::string> class_of_samples(const Dataset& dataset, const Annotation& annotation, const Edits& edits);

class ClassProblem : public Problem {
 public:
  ClassProblem(const OutputSpec& spec, const Plan& plan, int output);

  Targets bind(const Dataset& dataset, const Edits& edits) const override;
  void encode(std::span<const float> annotation, std::span<float> target) const override;
  std::shared_ptr<const LossFunction> imitation() const override;
  void count_agreement(const Prediction& untouched, const Prediction& tuned, OutputResult& counts) const override;
  Prediction decode(const float* values) const override;
  Prediction decode_target(const float* target) const override;
  std::unique_ptr<Scorer> scorer() const override;
  std::string headline() const override;
  std::vector<Cell> answer_cells(const Prediction& prediction) const override;
  std::vector<Cell> result_cells(const SampleResult& result) const override;
  Habits habits(const Dataset& dataset) const override;
  std::vector<int64_t> count_classes(const Targets& targets, std::span<const int> samples) const override;

 private:
  /// For a class of the data, or kNone.
  virtual int output_for(const std::string& name) const;
  std::vector<int> likeliest_classes(const Dataset& dataset, const Samples& rows) const;
};

}  // namespace hone
