// The processor deals a batch to one lane for each thread, and sums the lanes' gradients in a fixed order.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "engine/backends/exchange.h"
#include "engine/backends/runner.h"
#include "engine/kernels/cpu.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"

namespace hone {
namespace {

class LaneRunner : public Runner {
 public:
  LaneRunner(HostMemory& host, const std::vector<Segment>& segments)
      : host_(host), plan_(host.plan()), squares_(plan_.request.threads) {
    for (int lane = 0; lane < plan_.lanes; ++lane)
      gradients_.push_back(host.array(PlanArray::Gradients, lane).data());
    // An update is to allocate nothing.
    for (const PlanArray moments : {PlanArray::FirstMoments, PlanArray::SecondMoments}) host.array(moments);
    for (const Segment& segment : segments) programs_.push_back(load_on_processor(host, segment));
    load_weights(true);
  }

  void run(Batch& batch, const Pass& pass) override {
    // Lanes share out whole groups, or else single samples.
    const bool grouped = plan_.request.norm_group > 0;
    const int units = grouped ? (batch.size - 1) / plan_.shard + 1 : batch.size;
    const Share own = grouped ? batch.own_groups() : batch.own_samples();
    const int lanes = std::min(plan_.lanes, static_cast<int>(own.size()));
    if (pass.exchange) pass.exchange->expect(lanes);
    const int filled_lanes = pass.adds ? used_lanes_ : 0;
    used_lanes_ = std::max(lanes, filled_lanes);
    std::atomic<int> busy = 0;
    in_parts(lanes, [&](int lane) {
      ++busy;
      const FlushDenormals flush;
      Shard shard{
          .lane = lane, .threads = std::max(1, plan_.request.threads / lanes), .first = lane >= filled_lanes};
      if (pass.timed) shard.times = host_.times(lane);
      if (shard.first) std::ranges::fill(shard.times, StepTime());
      const Share share(own.size(), lane, lanes);
      const int64_t end = own.begin + share.end, step = grouped ? 1 : plan_.shard;
      for (int64_t unit = own.begin + share.begin; unit < end; unit += step) {
        if (unit + step >= end) shard.exchange = pass.exchange;
        const Share group(batch.size, static_cast<int>(unit), units);
        shard.start = static_cast<int>(group.begin);
        shard.samples = static_cast<int>(grouped ? group.size() : std::min<int64_t>(plan_.shard, end - unit));
        run_shard(shard, batch, pass);
        shard.first = false;
      }
      for (--busy; pass.spare && busy > 0;) {
        if (!pass.spare->advance()) break;
      }
    });
  }

  void update(Update update, float clip_norm, int samples) override {
    const FlushDenormals flush;
    if (clip_norm > 0) update.gradient_scale = static_cast<float>(std::min(1.0, clip_norm / merge_lanes()));
    const UpdateArrays arrays{host_.array(PlanArray::Parameters).data(),
                              host_.array(PlanArray::FirstMoments).data(),
                              host_.array(PlanArray::SecondMoments).data(), used_gradients()};
    const int parts = parts_for(plan_.request.threads, 16 * plan_.weight_floats);
    in_parts(parts, [&](int part) {
      const Share share(plan_.weight_floats, part, parts, kLine);
      apply_update(update, arrays, share.begin, share.end);
    });
    const std::span<float> estimates = host_.array(PlanArray::Parameters).subspan(plan_.weight_floats);
    for (float& estimate : estimates) estimate *= 1 - kEstimateShare;
    for (const float* lane : used_gradients())
      scale_into(lane + plan_.weight_floats, kEstimateShare / static_cast<float>(samples), estimates.data(),
                 std::ssize(estimates), true);
    load_weights(false);
  }

  void add_to_sum(bool restarts) override {
    scale_into(host_.array(PlanArray::Parameters).data(), 1, host_.array(PlanArray::Sum).data(),
               plan_.parameter_floats, !restarts);
  }

  void changed(PlanArray which) override {
    if (which == PlanArray::Parameters) load_weights(false);
  }

  int used_lanes() const override { return used_lanes_; }

 private:
  std::span<float* const> used_gradients() const { return std::span(gradients_).first(used_lanes_); }

  void load_weights(bool frozen_too) {
    host_.round_parameters();
    for (const auto& program : programs_) program->load_weights(frozen_too);
  }

  void run_shard(const Shard& shard, Batch& batch, const Pass& pass) {
    host_.take_inputs(shard, batch);
    for (const auto& program : programs_) program->forward(shard);
    host_.give_outputs(shard, batch);
    host_.measure_losses(shard, batch, pass);
    if (!pass.backward) return;
    for (auto program = programs_.rbegin(); program != programs_.rend(); ++program) (*program)->backward(shard);
  }

  /// Adds all lanes into the first, and returns the norm of the sum.
  double merge_lanes() {
    const auto parts = static_cast<int>(squares_.size());
    in_parts(parts, [&](int part) {
      const Share share(plan_.weight_floats, part, parts, kLine);
      float* sum = gradients_.front() + share.begin;
      for (float* lane : used_gradients().subspan(1)) {
        scale_into(lane + share.begin, 1, sum, share.size(), true);
        std::fill_n(lane + share.begin, share.size(), 0.0F);
      }
      squares_[part] = sum_of_squares(sum, share.size());
    });
    return std::sqrt(std::accumulate(squares_.begin(), squares_.end(), 0.0));
  }

  HostMemory& host_;
  const Plan& plan_;
  std::vector<float*> gradients_;  ///< For each lane.
  std::vector<double> squares_;    ///< For each thread.
  std::vector<std::unique_ptr<Program>> programs_;
  int used_lanes_ = 1;
};

}  // namespace

std::unique_ptr<Runner> run_on_lanes(HostMemory& host, const std::vector<Segment>& segments) {
  return std::make_unique<LaneRunner>(host, segments);
}

}  // namespace hone
