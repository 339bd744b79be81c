#pragma once

#include "engine/backends/loss_function.h"
#include "engine/kernels/buffer.h"
#include "engine/kernels/share.h"
#include "engine/plan/plan.h"

namespace hone {

/// Samples for one call of the executor, and its results. Each array holds one sample after another; where a plan
/// has several inputs or outputs, a sample holds them back to back.
struct Batch {
  /// Room for the plan's batch. Without `with_outputs`, outputs are not kept.
  Batch(const Plan& plan, bool with_outputs);

  /// How the samples are dealt to the ranks of a group: in whole groups of up to `unit`.
  struct Deal {
    int rank = 0;
    int ranks = 1;
    int unit = 1;
  };

  /// The groups and the samples that are this rank's. Only those samples need their inputs.
  Share own_groups() const { return {(size - 1) / deal.unit + 1, deal.rank, deal.ranks}; }
  Share own_samples() const;

  Deal deal;
  int size = 0;
  int64_t input_floats = 0;  ///< In one sample.
  int64_t target_floats = 0;
  int64_t output_floats = 0;
  Buffer inputs;
  Buffer targets;
  Buffer outputs;
  std::vector<SampleLoss> losses;

  std::span<float> input(int sample) const { return inputs.span().subspan(sample * input_floats, input_floats); }
  std::span<float> target(int sample) const {
    return targets.span().subspan(sample * target_floats, target_floats);
  }
  std::span<float> output(int sample) const {
    return outputs.span().subspan(sample * output_floats, output_floats);
  }
};

}  // namespace hone
