#include "engine/train/feed.h"

#include <algorithm>
#include <set>

#include "engine/kernels/cpu.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"

namespace hone {

Feed::Feed(Examples examples)
    : examples_(std::move(examples)),
      sample_floats_(examples_.dataset ? elements(examples_.dataset->inputs->shape()) : 0) {}

void Feed::cache(Executor& front, const Progress& progress) {
  if (examples_.size() == 0) return;
  Batch batch(front.plan(), true);
  std::vector<float> outputs;
  outputs.reserve(examples_.size() * batch.output_floats);
  std::vector<int64_t> places(examples_.dataset->size());
  size_t done = 0;
  each_batch(batch, [&](std::span<const int> samples) {
    front.forward(batch);
    for (int i = 0; i < batch.size; ++i) {
      places[samples[i]] = std::ssize(outputs);
      outputs.insert(outputs.end(), batch.output(i).begin(), batch.output(i).end());
    }
    if (progress) progress("Running the frozen layers", done += samples.size(), examples_.size());
  });
  cached_ = std::move(outputs);
  cached_at_ = std::move(places);
}

void Feed::cache(const Features& features) {
  cached_at_.resize(features.starts.size());
  for (const int sample : examples_.indices) {
    cached_at_[sample] = std::ssize(cached_);
    cached_.insert(cached_.end(), features.of(sample).begin(), features.of(sample).end());
  }
}

void Feed::keep_inputs() {
  std::vector<float> inputs(examples_.size() * sample_floats_);
  cached_at_.resize(examples_.dataset->size());
  const auto read = [&](int place) {
    const int index = examples_.indices[place];
    cached_at_[index] = place * sample_floats_;
    examples_.read(index, std::nullopt, std::span(inputs).subspan(cached_at_[index], sample_floats_));
  };
  parallel_for(static_cast<int>(examples_.size()), std::ref(read));
  cached_ = std::move(inputs);
}

void Feed::fill(std::span<const int> samples, const std::optional<Random>& random, Batch& batch) const {
  Filling(*this, samples, random, batch).finish();
}

void Feed::load(std::span<const int> samples, int place, const std::optional<Random>& random, Batch& batch) const {
  // As on a lane, so that it makes no difference where a sample is read.
  const FlushDenormals flush;
  const int index = samples[place];
  // Of another rank's sample, only scoring needs anything.
  if (const Share own = batch.own_samples(); place < own.begin || place >= own.end)
    return random ? void() : examples_.read(index, std::nullopt, {}, batch.target(place));
  if (cached_.empty())
    return examples_.read(index, random ? std::optional(random->fork(index)) : std::nullopt, batch.input(place),
                          batch.target(place));
  std::copy_n(&cached_[cached_at_[index]], batch.input_floats, batch.input(place).data());
  examples_.read(index, std::nullopt, {}, batch.target(place));
}

Filling::Filling(const Feed& feed, std::span<const int> samples, const std::optional<Random>& random, Batch& batch)
    : feed_(feed), samples_(samples), random_(random), batch_(batch) {
  require(!feed.examples_.stream || !feed.cached_.empty() || feed.sample_floats_ == batch.input_floats,
          "single calls of a streaming model can only be scored. Give clips, or whole windows");
  batch.size = static_cast<int>(samples.size());
}

bool Filling::advance() {
  const int place = next_++;
  if (place < batch_.size) feed_.load(samples_, place, random_, batch_);
  return place < batch_.size;
}

void Filling::finish() {
  constexpr int64_t kWorthSharing = 8192;
  const int left = std::max(0, batch_.size - next_);
  const auto next = [this](int) { advance(); };
  if (left * batch_.input_floats >= kWorthSharing) return parallel_for(left, std::ref(next));
  for (int i = 0; i < left; ++i) advance();
}

void Feed::each_batch(Batch& batch, const std::function<void(std::span<const int>)>& visit,
                      const std::optional<Random>& random) const {
  const std::span all(examples_.indices);
  for (size_t first = 0; first < all.size(); first += batch.losses.size()) {
    const auto samples = all.subspan(first, std::min(batch.losses.size(), all.size() - first));
    fill(samples, random, batch);
    visit(samples);
  }
}

std::vector<int> frozen_frontier(const Plan& plan) {
  std::vector<bool> varies(plan.values.size());
  std::vector<int> frontier;
  std::set<int> listed;
  int64_t frozen_macs = 0;
  for (const int index : plan.forward) {
    const Operation& operation = plan.graph.operations[index];
    const auto changes = [&](int tensor) {
      return tensor != kNone && (varies[tensor] || plan.values[tensor].parameter != kNone);
    };
    if (std::ranges::none_of(operation.inputs, changes)) {
      frozen_macs += plan.steps[index].macs;
      continue;
    }
    for (const int tensor : operation.inputs) {
      const bool crosses = tensor != kNone && !varies[tensor] && !plan.values[tensor].constant;
      if (crosses && listed.insert(tensor).second) frontier.push_back(tensor);
    }
    for (const int tensor : operation.outputs) varies[tensor] = true;
  }
  if (frontier.empty() || 10 * frozen_macs <= plan.macs) return {};
  for (const int tensor : plan.request.outputs) {
    if (plan.values[tensor].constant) return {};
    if (!varies[tensor] && std::ranges::count(frontier, tensor) == 0) frontier.push_back(tensor);
  }
  return frontier;
}

}  // namespace hone
