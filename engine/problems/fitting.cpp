#include "engine/problems/fitting.h"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>
#include <set>

#include "engine/data/readers/reading.h"
#include "engine/data/split.h"
#include "engine/edit/head.h"
#include "engine/edit/new_model.h"
#include "engine/plan/selection.h"

namespace hone {

Fitting::Fitting(Model model, Given given, Decisions& decisions, Edits& edits)
    : decisions(decisions),
      edits(edits),
      model_(std::move(model)),
      given_(std::move(given)),
      plan_(compile(model_.graph(), {})) {}

const Annotation* Fitting::annotation() const {
  return given_.datasets.empty() ? nullptr : given_.datasets.front()->annotation(given_.index);
}

bool Fitting::targets_have_outputs_shape() const {
  const Shape found = squeezed(annotation()->values->shape());
  return annotation()->class_names.empty() && elements(found) == size() &&
         (found.size() <= 1 || found == squeezed(shape()));
}

bool Fitting::every_target(const std::function<bool(std::span<const float>)>& holds) const {
  constexpr int64_t kMostValues = 1 << 24;
  const Samples& targets = *annotation()->values;
  const size_t count = std::min<size_t>(targets.size(), 1 + kMostValues / elements(targets.shape()));
  for (size_t sample = 0; sample < count; ++sample) {
    if (!holds(targets.at(sample))) return false;
  }
  return true;
}

bool Fitting::targets_are_binary() const {
  return every_target([](std::span<const float> target) {
    return std::ranges::all_of(target, [](float value) { return value == 0 || value == 1; });
  });
}

Objective Fitting::natural() const { return choose_objective(plan_, {}, -1, output()); }

Loss Fitting::expected_loss() const { return decisions.given()[keys::loss].value_or(natural().loss); }

bool Fitting::joins_sigmoids() const {
  const std::vector<int> producer = producers(plan_.graph);
  std::set<int> seen;
  for (std::vector<int> open{output()}; !open.empty();) {
    const int index = producer[open.back()];
    open.pop_back();
    if (index == kNone) return false;
    const Operation& operation = plan_.graph.operations[index];
    if (operation.type == "LOGISTIC" || !seen.insert(index).second) continue;
    const bool joins = operation.type == "CONCATENATION" || operation.type == "PACK";
    if (!joins && !plan_.steps[index].view && !operation.type.ends_with("QUANTIZE")) return false;
    open.insert(open.end(), operation.inputs.begin(),
                joins ? operation.inputs.end() : operation.inputs.begin() + 1);
  }
  return !natural().on_logits();
}

bool Fitting::gives_logits() const {
  if (decisions.given().has(keys::loss) || natural().on_logits()) return false;
  if (given_.earlier) return Objective{given_.earlier->loss}.on_logits();
  if (untrained(model_) || !ends_in_linear_layer(plan_, output())) return false;

  std::vector<int> samples(annotation()->values->size());
  std::iota(samples.begin(), samples.end(), 0);
  samples = some_of(std::move(samples), plan_.macs > 50'000'000 ? 8 : 64);
  const std::vector<float> outputs = given_.run(output(), samples);
  const Eigen::Map<const Eigen::ArrayXXf> found(outputs.data(), size(), std::ssize(samples));
  Eigen::ArrayXXf wanted(size(), samples.size());
  for (Eigen::Index column = 0; column < wanted.cols(); ++column)
    annotation()->values->read(samples[column], {wanted.col(column).data(), static_cast<size_t>(size())});
  // A model that estimates its targets stays near 0..1, or is nearer to them than their mean is. Logits do neither.
  const bool near_range = found.minCoeff() > -0.25F && found.maxCoeff() > 0.5F && found.maxCoeff() < 1.25F;
  return !near_range && !((found - wanted).square().mean() < (wanted - wanted.mean()).square().mean());
}

void Fitting::choose_loss(OutputSpec& spec, Loss otherwise) {
  spec.loss = decisions.obey(keys::loss, natural().on_logits() ? natural().loss : otherwise);
  if (!Objective{spec.loss}.on_logits()) return;
  spec.class_axis = decisions.obey(keys::class_axis).value_or(-1);
  spec.label_smoothing = static_cast<float>(decisions.obey(keys::label_smoothing).value_or(0));
}

void Fitting::replace_head(OutputSpec& spec, const NewHead& head) {
  spec.new_head = head;
  problem_kind(spec.problem).replace_head(model_, head);
  plan_ = compile(model_.graph(), {});
}

void Fitting::refuse_targets() const {
  fail("each target has shape {}, but the model's output is {}. Give values of that shape, or class numbers",
       to_string(annotation()->values->shape()), to_string(shape()));
}

}  // namespace hone
