#include "engine/train/convex_head.h"

#include <algorithm>
#include <set>

#include "engine/data/split.h"
#include "engine/edit/head.h"
#include "engine/kernels/cpu.h"
#include "engine/kernels/matrices.h"
#include "engine/kernels/threads.h"
#include "engine/train/lbfgs.h"

namespace hone {
namespace {

constexpr int kMostSolverSteps = 200;

/// Centres the features, and scales them so that a sample's length is about 1. Each is divided by a deviation
/// between its own and the mean of all: large features then do not drown the rest, and rare ones are not blown up.
struct Whitening {
  Eigen::VectorXf mean;
  Eigen::VectorXf scale;

  Whitening(const Features& features, const std::vector<int>& samples) {
    Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(features.width);
    Eigen::ArrayXd squares = sums;
    for (const int sample : samples) {
      const Eigen::ArrayXd values =
          Eigen::Map<const Eigen::ArrayXf>(features.of(sample).data(), features.width).cast<double>();
      sums += values / static_cast<double>(samples.size());
      squares += values.square() / static_cast<double>(samples.size());
    }
    const Eigen::ArrayXd variances = (squares - sums.square()).max(0);
    // The last term keeps rounding from being taken for a signal, where all samples are alike.
    const Eigen::ArrayXd shrunk = variances + variances.mean() + 1e-8 * squares.mean() + 1e-30;
    mean = sums.cast<float>();
    scale = (shrunk * std::max(0.5, (variances / shrunk).sum())).rsqrt().cast<float>();
  }
};

/// Samples as the solver takes them, a column each. The last input is 1, for the bias.
struct Design {
  Buffer memory;
  Eigen::Map<Eigen::MatrixXf> inputs;
  Eigen::MatrixXf targets;

  Design(std::span<const Features> views, const Whitening& whitening, const Examples& examples,
         const std::vector<int>& samples)
      : memory((views.front().width + 1) * views.size() * samples.size()),
        inputs(memory.data(), views.front().width + 1, std::ssize(views) * std::ssize(samples)),
        targets(examples.problems.front()->size(), inputs.cols()) {
    for (Eigen::Index column = 0; column < inputs.cols(); ++column) {
      const Features& features = views[column / samples.size()];
      const int sample = samples[column % samples.size()];
      const Eigen::Map<const Eigen::VectorXf> values(features.of(sample).data(), features.width);
      inputs.col(column).head(features.width) = (values - whitening.mean).cwiseProduct(whitening.scale);
      inputs(features.width, column) = 1;
      examples.read(sample, std::nullopt, {}, {targets.col(column).data(), size_t(targets.rows())});
    }
  }

  /// A point of the search, with a column for each output.
  Eigen::Map<const Eigen::MatrixXf> weights(const Eigen::VectorXf& point) const {
    return {point.data(), inputs.rows(), targets.rows()};
  }
  Eigen::VectorXf origin() const { return Eigen::VectorXf::Zero(inputs.rows() * targets.rows()); }
  Matrix samples() const {
    return {inputs.data(), static_cast<int>(inputs.cols()), static_cast<int>(inputs.rows())};
  }
  int output_count() const { return static_cast<int>(targets.rows()); }

  Eigen::MatrixXf outputs(const Eigen::VectorXf& point) const {
    const Buffer products = dot_products(samples(), {point.data(), output_count(), samples().columns});
    return Eigen::MatrixXf::Map(products.data(), targets.rows(), targets.cols());
  }

  /// Also gives the gradient of the mean loss by the outputs, unless `slopes` is null.
  Tally tally(const Eigen::MatrixXf& values, const LossFunction& loss, Eigen::MatrixXf* slopes = nullptr) const {
    const Buffer scratch(loss.scratch_size());
    Tally sums;
    for (Eigen::Index column = 0; column < values.cols(); ++column) {
      sums.add(loss(values.col(column).data(), targets.col(column).data(),
                    slopes ? slopes->col(column).data() : nullptr, 1 / static_cast<float>(values.cols()),
                    scratch.data()));
    }
    return sums;
  }

  void fit(const LossFunction& loss, float penalty, Eigen::VectorXf& point) const {
    const FlushDenormals flush;
    // Biases are all but free. Their slight penalty keeps that of a class without samples finite.
    Eigen::VectorXf penalties = Eigen::VectorXf::Constant(inputs.rows(), penalty);
    penalties.tail(1) /= 100;
    Eigen::MatrixXf slopes(targets.rows(), targets.cols());
    const Buffer push(point.size());
    const auto penalized = [&](const Eigen::VectorXf& at, Eigen::VectorXf& gradient) {
      const double mean = tally(outputs(at), loss, &slopes).score().loss;
      const Eigen::MatrixXf pull = penalties.asDiagonal() * weights(at);
      multiply(~Matrix{slopes.data(), samples().rows, output_count()}, samples(), push.data(), false);
      gradient = Eigen::VectorXf::Map(push.data(), at.size()) + pull.reshaped();
      return mean + static_cast<double>(pull.reshaped().dot(at)) / 2;
    };
    minimize(penalized, point, kMostSolverSteps);
  }
};

struct InnerFold {
  Design fitted;
  Design held_out;
  Eigen::VectorXf point;
};

std::vector<InnerFold> inner_folds(std::span<const Features> views, const Whitening& whitening,
                                   const Examples& examples, const std::vector<int>& samples) {
  // Each of the run's own folds, if it has two or three, leaves some of these whole.
  constexpr int kFolds = 4;
  const auto class_of = [&](int sample) { return examples.classes().empty() ? 0 : examples.classes()[sample]; };
  std::vector<InnerFold> folds;
  for (int fold = 0; fold < kFolds; ++fold) {
    std::vector<int> fitted;
    std::vector<int> held_out;
    std::set<int> taught;
    for (const int sample : samples)
      (examples.turns[sample] >= 0 && examples.turns[sample] % kFolds == fold ? held_out : fitted)
          .push_back(sample);
    for (const int sample : fitted) taught.insert(class_of(sample));
    std::erase_if(held_out, [&](int sample) { return !taught.contains(class_of(sample)); });
    if (held_out.empty()) continue;
    folds.push_back({{views, whitening, examples, fitted}, {views.first(1), whitening, examples, held_out}});
    folds.back().point = folds.back().fitted.origin();
  }
  return folds;
}

OutputResult score_folds(const std::vector<InnerFold>& folds, const Problem& problem, const LossFunction& loss) {
  const std::unique_ptr<Scorer> scorer = problem.scorer();
  double total = 0;
  double count = 0;
  for (const InnerFold& fold : folds) {
    const Eigen::MatrixXf values = fold.held_out.outputs(fold.point);
    total += fold.held_out.tally(values, loss).loss;
    count += static_cast<double>(values.cols());
    for (Eigen::Index column = 0; column < values.cols(); ++column)
      scorer->add(problem.decode_target(fold.held_out.targets.col(column).data()),
                  problem.decode(values.col(column).data()));
  }
  OutputResult result = scorer->finish();
  result.score.loss = total / count;
  return result;
}

}  // namespace

bool can_solve_head(const Graph& graph, const Problems& problems, size_t samples) {
  constexpr int64_t kMostProducts = 200'000'000;
  const std::optional<Head> head = find_head(graph);
  if (!head || problems.size() != 1 || !problems.front()->objective().on_logits()) return false;
  const Plan plan = compile(graph, {});
  const Operation& layer = graph.operations[head->operation];
  const int64_t weights = elements(plan.values[layer.inputs[1]].shape);
  const auto passes_on = [&](int index) {
    const Operation& operation = graph.operations[index];
    return plan.steps[index].view || operation.type == "QUANTIZE" || operation.type == "SOFTMAX" ||
           operation.type == "LOGISTIC";
  };
  return layer.input(2) != kNone && problems.front()->size() == head->classes &&
         stored_floats(plan, layer.inputs[0]) * head->classes == weights &&
         std::ranges::all_of(head->tail, passes_on) && features_fit(graph, samples) &&
         weights * static_cast<int64_t>(samples) <= kMostProducts;
}

SolvedHead solve_head(std::span<const Features> views, const Examples& examples, const LossFunction& loss,
                      const Progress& progress) {
  constexpr size_t kMostToChooseBy = 4000;
  constexpr size_t kPenalties = 9;
  const Features& features = views.front();
  const Whitening whitening(features, examples.indices);
  const std::vector<int> chosen = some_of(examples.indices, kMostToChooseBy);
  std::vector<InnerFold> folds = inner_folds(views, whitening, examples, chosen);
  const Design all(views, whitening, examples, examples.indices);
  SolvedHead head;
  Eigen::VectorXf point = all.origin();
  // A strength weighs the penalty against the sum of the samples' losses, so it suits any number of them.
  // A stronger one than the first may have the lower loss on a few samples, but it has the lower accuracy too.
  float best = 0.1F;
  float strength = best;
  // From the strongest down, each solution is a good start for the next.
  for (size_t tried = 0, worse = 0; tried < kPenalties && worse < 2 && !folds.empty(); ++tried, strength /= 3) {
    if (progress) progress("Solving the head", tried, kPenalties);
    parallel_for(static_cast<int>(folds.size()), [&](int index) {
      InnerFold& fold = folds[index];
      const size_t samples = fold.fitted.inputs.cols() / views.size();
      fold.fitted.fit(loss, strength / static_cast<float>(samples), fold.point);
    });
    OutputResult result = score_folds(folds, *examples.problems.front(), loss);
    constexpr double kLeastGain = 1e-3;
    worse = result.score.loss > head.held_out.score.loss - kLeastGain ? worse + 1 : 0;
    if (worse > 0) continue;
    head.held_out = std::move(result);
    best = strength;
    point = folds.front().point;
  }
  all.fit(loss, best / static_cast<float>(examples.size()), point);
  head.tally = all.tally(all.outputs(point), loss);
  const Eigen::MatrixXf weights = whitening.scale.asDiagonal() * all.weights(point).topRows(features.width);
  const Eigen::VectorXf biases =
      all.weights(point).bottomRows(1).transpose() - weights.transpose() * whitening.mean;
  head.weights.assign(weights.data(), weights.data() + weights.size());
  head.biases.assign(biases.begin(), biases.end());
  return head;
}

}  // namespace hone
