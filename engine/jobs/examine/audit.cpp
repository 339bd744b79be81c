#include "engine/jobs/examine/audit.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <map>

#include <utility>
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/model/random.h"
#include "engine/train/columns.h"

namespace hone {
namespace {

/// Samples are compared in lots of at most so many, which keeps the cost linear.
constexpr size_t kMostInALot = 2000;

/// A column for each sample.
Eigen::MatrixXf feature_matrix(const Features& features, std::span<const int> samples) {
  Eigen::MatrixXf columns(features.width, samples.size());
  for (Eigen::Index column = 0; column < columns.cols(); ++column) {
    const Eigen::Map<const Eigen::ArrayXf> values(features.of(samples[column]).data(), features.width);
    // The root keeps a few large features from deciding all.
    columns.col(column) = values.isFinite().select(values.sign() * values.abs().sqrt(), 0);
  }
  return columns;
}

/// The cosines between samples, around their mean.
Eigen::MatrixXf likenesses(Eigen::MatrixXf columns) {
  columns.colwise() -= Eigen::VectorXf(columns.rowwise().mean());
  for (auto column : columns.colwise()) column.normalize();
  return column_products(columns, columns);
}

/// Adds the samples whose neighbours are unusually far, each after how unusual that is. With `by_angle`, the size
/// of a sample's features does not count.
void find_outliers(Eigen::MatrixXf columns, bool by_angle, std::span<const int> samples,
                   std::vector<std::pair<float, int>>& found) {
  constexpr Eigen::Index kNeighbours = 10;
  const float deviations = by_angle ? 2 : 3;
  if (columns.cols() < 3 * kNeighbours) return;
  for (auto column : columns.leftCols(by_angle ? columns.cols() : 0).colwise()) column.normalize();
  const Eigen::ArrayXXf products = column_products(columns, columns);
  const Eigen::ArrayXf lengths = products.matrix().diagonal();
  Eigen::ArrayXf far(columns.cols());
  for (Eigen::Index one = 0; one < far.size(); ++one) {
    Eigen::ArrayXf squares = lengths + lengths[one] - 2 * products.col(one);
    std::nth_element(squares.begin(), squares.begin() + kNeighbours, squares.end());
    far[one] = squares.head(kNeighbours + 1).max(0).sqrt().sum();
  }
  const auto median = [](Eigen::ArrayXf values) {
    std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
    return values[values.size() / 2];
  };
  const float usual = median(far);
  const float deviation = 1.4826F * median((far - usual).abs());
  for (Eigen::Index one = 0; deviation > 0 && one < far.size(); ++one) {
    if (far[one] > usual + deviations * deviation) found.emplace_back((far[one] - usual) / deviation, samples[one]);
  }
}

/// What kernel ridge regression answers for each sample when that one is left out, which has a closed form. The
/// targets have a row for each sample. One with less `trust` counts for less.
Eigen::MatrixXf answers_of_others(Eigen::MatrixXf kernel, const Eigen::MatrixXf& targets,
                                  const Eigen::ArrayXf& trust) {
  constexpr float kPenalty = 1;
  kernel.diagonal().array() += kPenalty / trust;
  Eigen::MatrixXf root = Eigen::MatrixXf::Identity(kernel.rows(), kernel.cols());
  Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>>(kernel).matrixL().solveInPlace(root);
  const Eigen::ArrayXf diagonal = root.colwise().squaredNorm().transpose();
  return targets.array() - (root.transpose() * (root * targets)).array().colwise() / diagonal;
}

std::vector<Suspect> judge_lot(const Eigen::MatrixXf& likeness, std::span<const int> samples,
                               std::span<const int> classes) {
  constexpr int kRounds = 3;
  constexpr float kSharpness = 2;
  std::vector<int> present;
  for (const int sample : samples) present.push_back(classes[sample]);
  std::ranges::sort(present);
  present.erase(std::unique(present.begin(), present.end()), present.end());
  if (present.size() < 2) return {};
  const auto column_of = [&](int sample) {
    return std::ranges::lower_bound(present, classes[sample]) - present.begin();
  };
  Eigen::MatrixXf targets = Eigen::MatrixXf::Zero(likeness.rows(), std::ssize(present));
  for (Eigen::Index row = 0; row < targets.rows(); ++row) targets(row, column_of(samples[row])) = 1;
  const Eigen::MatrixXf kernel = (kSharpness * (likeness.array() - 1)).exp();
  Eigen::ArrayXf trust = Eigen::ArrayXf::Ones(targets.rows());
  std::vector<Suspect> suspects(samples.size());
  // Each round listens less to the samples that the last has doubted.
  for (int round = 0; round < kRounds; ++round) {
    Eigen::MatrixXf answers = answers_of_others(kernel, targets, trust);
    for (Eigen::Index row = 0; row < targets.rows(); ++row) {
      const float own = std::exchange(answers(row, column_of(samples[row])), -INFINITY);
      Eigen::Index other = 0;
      const float doubt = answers.row(row).maxCoeff(&other) - own;
      suspects[row] = {samples[row], classes[samples[row]], present[other], doubt};
      trust[row] = std::max(0.02F, 1 / (1 + std::exp(10 * (doubt - 0.1F))));
    }
  }
  return suspects;
}

}  // namespace

Audit audit(const Task& task, const Progress& progress) {
  constexpr float kAllButSame = 0.97F;
  Examples all = task.train;
  require(!all.classes().empty(), "an audit needs one class for each sample");
  if (task.validation.dataset == all.dataset)
    std::ranges::copy(task.validation.indices, std::back_inserter(all.indices));
  std::ranges::sort(all.indices);
  std::shared_ptr<const Features> features = task.features;
  if (!features || !features->covers(all)) {
    require(features_fit(task.model.graph(), all.size()),
            "the samples' features are past the limit of 2^24 values. Audit a part at a time");
    run_with_threads(task.machine.threads, [&] {
      features =
          std::make_shared<const Features>(measure_features(task.model.graph(), all, task.machine, progress));
    });
  }
  const Dataset& dataset = *all.dataset;
  std::map<uint64_t, int> first_with_hash;
  std::vector<int> originals(dataset.size());
  for (const int sample : all.indices)
    originals[sample] = first_with_hash.try_emplace(dataset.hashes[sample], sample).first->second;

  Audit result;
  std::vector<std::pair<float, int>> outliers;
  std::vector<int> order = all.indices;
  Random(0).shuffle(order);
  const auto lots = static_cast<int>((order.size() - 1) / kMostInALot + 1);
  for (int lot = 0; lot < lots; ++lot) {
    if (progress) progress("Auditing", lot, lots);
    const Share share(std::ssize(order), lot, lots);
    std::vector<int> samples(order.begin() + share.begin, order.begin() + share.end);
    std::ranges::sort(samples);
    const Eigen::MatrixXf columns = feature_matrix(*features, samples);
    find_outliers(columns, dataset.form.pixels || dataset.sounds, samples, outliers);
    const Eigen::MatrixXf likeness = likenesses(columns);
    std::ranges::copy(judge_lot(likeness, samples, all.classes()), std::back_inserter(result.suspects));
    for (Eigen::Index one = 1; dataset.form.photos && one < likeness.cols(); ++one) {
      Eigen::Index other = 0;
      if (likeness.col(one).head(one).maxCoeff(&other) > kAllButSame)
        originals[samples[one]] = std::min(originals[samples[one]], originals[samples[other]]);
    }
  }
  std::ranges::sort(outliers, std::greater());
  for (const auto& [deviations, sample] : outliers) result.outliers.push_back(sample);
  std::ranges::sort(result.suspects, std::greater(), &Suspect::doubt);
  // A few samples past the doubted ones, since some wrong labels are near misses.
  const auto doubted = std::ranges::count_if(result.suspects, [](const Suspect& one) { return one.doubt > 0; });
  result.suspects.resize(std::min<size_t>(result.suspects.size(), doubted + doubted / 4));

  std::map<int, std::vector<int>> sets;
  for (const int sample : all.indices) sets[originals[sample] = originals[originals[sample]]].push_back(sample);
  for (auto& [first, set] : sets) {
    if (set.size() > 1) result.duplicates.push_back(std::move(set));
  }
  return result;
}

}  // namespace hone
