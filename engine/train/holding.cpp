#include "engine/train/holding.h"

#include <numeric>

#include "engine/data/clutter.h"

namespace hone {
namespace {

class BlankSamples : public Samples {
 public:
  BlankSamples(Shape shape, size_t count) : shape_(std::move(shape)), count_(count) {}

  size_t size() const override { return count_; }
  Shape shape() const override { return shape_; }
  void read(size_t /*index*/, std::span<float> values) const override { std::ranges::fill(values, 0.0F); }

 private:
  Shape shape_;
  size_t count_;
};

void append_examples(Examples& examples, const Examples& more, std::string_view title) {
  Dataset dataset = *examples.dataset;
  const auto first = static_cast<int>(dataset.size());
  for (const int sample : more.indices) examples.indices.push_back(first + sample);
  for (size_t sample = 0; sample < more.dataset->size(); ++sample)
    dataset.names.push_back(fmt::format("{}: {}", title, more.dataset->name(sample)));
  dataset.inputs = chain_samples({dataset.inputs, more.dataset->inputs});
  std::shared_ptr<const Samples>& targets = examples.targets.front().values;
  targets = chain_samples({targets, more.targets.empty()
                                        ? std::make_shared<BlankSamples>(targets->shape(), more.dataset->size())
                                        : more.targets.front().values});
  examples.dataset = std::make_shared<const Dataset>(std::move(dataset));
}

}  // namespace

Examples with_counterexamples(Examples train, const Examples& old, int clutter, uint64_t seed) {
  const std::shared_ptr<const Dataset> own = train.dataset;
  if (!own || !own->form.picture || train.targets.empty()) return train;
  if (old.size() > 0) append_examples(train, old, "old data");
  const Dataset pictures{clutter_pictures(own->inputs->shape(), *own->form.picture, clutter, seed)};
  append_examples(train, all_samples(std::make_shared<const Dataset>(pictures)), "clutter");
  return train;
}

Holding::Holding(const Training& training, const Plan& plan, float strength)
    : problem_(*training.train.problems.front()),
      strength_(strength),
      executor_(compile(training.graph, {.batch = plan.request.batch,
                                         .threads = plan.request.threads,
                                         .backend = plan.request.backend,
                                         .inputs = plan.request.inputs,
                                         .outputs = problem_.tensors()})),
      batch_(executor_.plan(), true) {}

void Holding::add_targets(Batch& batch) {
  batch_.size = batch.size;
  batch_.deal = batch.deal;
  std::copy_n(batch.inputs.data(), batch.size * batch.input_floats, batch_.inputs.data());
  executor_.forward(batch_);
  const Share own = batch.own_samples();
  for (auto sample = static_cast<int>(own.begin); sample < own.end; ++sample)
    problem_.hold(batch_.output(sample), strength_, batch.target(sample));
}

}  // namespace hone
