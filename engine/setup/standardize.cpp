#include <Eigen/Core>

#include "engine/data/text.h"
#include "engine/edit/new_model.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

struct Spread {
  Eigen::ArrayXf mean;
  Eigen::ArrayXf deviation;  ///< 1 for a column that never varies.
  /// Whether a column varies too little, for its size, to be scaled in a float32 layer's weights.
  Eigen::Array<bool, Eigen::Dynamic, 1> flat;
};

Spread column_spread(const Samples& samples, const std::vector<int>& indices, Eigen::Index columns) {
  std::vector<float> values(elements(samples.shape()));
  const Eigen::Map<const Eigen::ArrayXXf> rows(values.data(), columns, std::ssize(values) / columns);
  const auto mean_of = [&](const auto& term) -> Eigen::ArrayXd {
    Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(columns);
    for (const int index : indices) {
      samples.read(index, values);
      sum += term().rowwise().sum();
    }
    return sum / static_cast<double>(rows.cols() * std::ssize(indices));
  };
  // Two passes keep the digits of a column that is far from 0.
  const Eigen::ArrayXd mean = mean_of([&] { return rows.cast<double>(); });
  const Eigen::ArrayXd variance = mean_of([&] { return (rows.cast<double>().colwise() - mean).square(); });
  return {mean.cast<float>(), (variance > 1e-24 * mean.square()).select(variance.sqrt(), 1).cast<float>(),
          variance <= 1e-10 * mean.square()};
}

std::vector<float> as_vector(const Eigen::ArrayXf& values) { return {values.begin(), values.end()}; }

std::optional<Standardization> measure_standardization(const Draft& draft) {
  const Examples& train = draft.train;
  const std::shared_ptr<const Samples>& targets = train.targets.front().values;
  if (train.dataset->feature_names.empty() || !untrained(draft.original) || !targets ||
      !draft.spec.input.normalization.scale.empty())
    return std::nullopt;
  const Graph& graph = draft.model.graph();
  const Operation& layer = graph.operations[weighted_operators(compile(graph, {})).front()];
  // A filter slides, so it can absorb only a scale for each channel, and an offset only without padding.
  if (layer.options.text("padding") == "SAME") return std::nullopt;
  const int columns =
      layer.type == "CONV_2D" ? graph.tensors[layer.inputs[1]].shape.back() : train.dataset->form.features;
  const Spread features = column_spread(*train.dataset->inputs, train.indices, columns);
  Eigen::Array<bool, Eigen::Dynamic, 1> idle = features.flat;
  const std::vector<std::string>& names = train.dataset->feature_names;
  for (const int column : std::ssize(names) == columns ? train.dataset->idle_features : std::vector<int>())
    idle[column] = true;
  if (idle.all()) idle.setZero();
  const Eigen::ArrayXf scale = idle.select(0, features.deviation.inverse());
  Standardization result{{as_vector(scale), as_vector(idle.select(0, -features.mean / features.deviation))}};
  if (draft.classes().empty() && graph.operations.back().type == "FULLY_CONNECTED" &&
      !draft.objective().on_logits()) {
    const Spread spread = column_spread(*targets, train.indices, elements(targets->shape()));
    result.targets = {as_vector(spread.deviation), as_vector(spread.mean)};
  }
  return result;
}

}  // namespace

void standardize(Draft& draft) {
  const std::optional<Standardization> standardization =
      draft.earlier ? draft.earlier->spec.input.standardization : measure_standardization(draft);
  if (!standardization) return;
  require(
      draft.spec.input.normalization.scale.empty(),
      "the run to start from standardised its data, which leaves no room for an input range, mean or deviation");
  draft.spec.input.standardization = standardization;
  std::vector<std::string> left_out;
  const std::vector<float>& scales = standardization->features.scale;
  for (size_t column = 0; column < std::min(scales.size(), draft.spec.data.features.size()); ++column) {
    if (scales[column] == 0) left_out.push_back(draft.spec.data.features[column]);
  }
  if (!left_out.empty())
    draft.decisions.note(
        "Left out as constants, row numbers or times: {}. The file still takes them, and gives them no weight.",
        list_of(left_out));
  draft.decisions.note("Features{} are standardised for training. The exported file works with raw values.",
                       standardization->targets ? " and targets" : "");
}

}  // namespace hone
