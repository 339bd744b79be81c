// A mirrored flower is the same flower, but a mirrored left arrow is a right one. Only the data can tell.
#include <Eigen/Core>
#include <algorithm>

#include "engine/data/split.h"
#include "engine/data/transforms/warp.h"
#include "engine/model/error.h"
#include "engine/setup/steps.h"
#include "engine/train/columns.h"

namespace hone {
namespace {

/// A column for each sample, before normalization.
using Columns = Eigen::MatrixXf;

/// Up to so many training samples of each class that has enough to judge by.
std::vector<int> samples_to_judge(const Examples& train, size_t each, size_t most) {
  constexpr size_t kFewest = 4;
  std::map<int, std::vector<int>> members;
  for (const int sample : train.indices) members[train.classes()[sample]].push_back(sample);
  each = std::clamp<size_t>(most / members.size(), 6, each);
  std::vector<int> samples;
  for (const auto& [output, own] : members) {
    if (own.size() < kFewest || samples.size() >= most) continue;
    std::ranges::copy(some_of(own, each), std::back_inserter(samples));
  }
  return samples;
}

Columns read_columns(const Examples& examples, const std::vector<int>& samples) {
  Columns columns(elements(examples.dataset->inputs->shape()), samples.size());
  for (Eigen::Index column = 0; column < columns.cols(); ++column)
    examples.read_plain(samples[column], std::nullopt,
                        {columns.col(column).data(), static_cast<size_t>(columns.rows())});
  return columns;
}

/// A transform may leave a sample as it is, as a flip does half of the time. It then gets another try.
Columns transformed(const Columns& plain, const Augmentation& augmentation) {
  constexpr int kTries = 12;
  Columns changed = plain;
  for (Eigen::Index sample = 0; sample < plain.cols(); ++sample) {
    for (int attempt = 0; attempt < kTries && changed.col(sample) == plain.col(sample); ++attempt)
      augmentation.apply({{changed.col(sample).data(), static_cast<size_t>(plain.rows())}},
                         Random(sample).fork(attempt));
  }
  return changed;
}

/// What the untouched model's last layer receives or, without one, what the model gives. For a detector, it is the
/// mean over the picture.
Columns features_of(const Task& task, const Columns& samples) {
  const Graph& graph = task.original.graph();
  Examples examples = all_samples(std::make_shared<const Dataset>(Dataset{
      samples_in_memory(task.train.dataset->inputs->shape(), {samples.data(), samples.data() + samples.size()})}));
  examples.normalization = task.train.normalization;
  const int tensor = task.layers() ? task.layers()->features : feature_tensor(graph);
  const std::vector<float> values = predict(graph, {tensor}, examples, task.machine);
  const Eigen::Map<const Columns> features(values.data(), std::ssize(values) / samples.cols(), samples.cols());
  if (!task.layers()) return features;
  Columns means(compile(graph, {}).values[tensor].shape.back(), samples.cols());
  for (Eigen::Index sample = 0; sample < samples.cols(); ++sample)
    means.col(sample) = features.col(sample).reshaped(means.rows(), Eigen::AutoSize).rowwise().mean();
  return means;
}

/// By a sample's class, and then by the class of the nearest other plain sample: how often that occurs.
std::map<std::pair<int, int>, int> count_neighbours(const Columns& samples, const Columns& plain,
                                                    const std::vector<int>& classes) {
  // Each column has the squared distances, less a constant.
  Columns distances = (-2 * column_products(plain, samples)).colwise() + plain.colwise().squaredNorm().transpose();
  distances.diagonal().setConstant(INFINITY);
  std::map<std::pair<int, int>, int> counts;
  for (Eigen::Index sample = 0; sample < samples.cols(); ++sample) {
    Eigen::Index nearest = 0;
    distances.col(sample).minCoeff(&nearest);
    ++counts[{classes[sample], classes[nearest]}];
  }
  return counts;
}

/// A class whose samples mostly resemble each other, and the class that most of them resemble once they are
/// changed.
std::optional<std::pair<int, int>> find_turned_class(const Columns& plain, const Columns& changed,
                                                     const std::vector<int>& classes) {
  std::map<std::pair<int, int>, int> before = count_neighbours(plain, plain, classes);
  for (const auto& [pair, count] : count_neighbours(changed, plain, classes)) {
    const auto members = std::ranges::count(classes, pair.first);
    if (pair.first == pair.second || 3 * before[{pair.first, pair.first}] < 2 * members || count <= before[pair])
      continue;
    // Among many classes, a few samples will change their neighbour by chance.
    const auto trials = static_cast<double>(members);
    if (confidence_interval((count - before[pair]) / trials, trials).first > 0.45) return pair;
  }
  return std::nullopt;
}

}  // namespace

bool pictures_have_no_up(const Task& task) {
  constexpr size_t kFewest = 64;
  constexpr float kMostInCommon = 0.02F;
  const std::vector<int> samples = some_of(task.train.indices, 2 * kFewest);
  const std::optional<PictureLayout>& layout = task.train.dataset->form.picture;
  if (!layout || samples.size() < kFewest) return false;
  const Columns plain = read_columns(task.train, samples);
  Columns turned = plain;
  const Warp half_turn{
      {static_cast<float>(layout->width - 1), static_cast<float>(layout->height - 1)}, {-1, 0}, {0, -1}};
  for (auto column : turned.colwise())
    warp_picture(half_turn, *layout, {column.data(), static_cast<size_t>(column.size())});
  // Where there is an up, turning moves all samples' features in a common direction. By chance, one part in n is
  // common.
  const Columns moves = features_of(task, turned) - features_of(task, plain);
  const float common = moves.rowwise().mean().squaredNorm() / moves.colwise().squaredNorm().mean();
  return common - 1 / static_cast<float>(samples.size()) < kMostInCommon;
}

void drop_harmful_augmentation(Draft& draft, std::vector<std::string>& names) {
  const Examples& train = draft.train;
  if (names.empty() || train.classes().empty() || train.dataset->sounds) return;
  const bool costly = compile(draft.original.graph(), {}).macs > 50'000'000;
  const std::vector<int> samples = samples_to_judge(train, 24, costly ? 72 : 144);
  if (samples.empty()) return;
  const Columns plain = read_columns(train, samples);
  std::vector<int> classes;
  for (const int sample : samples) classes.push_back(train.classes()[sample]);
  const Columns plain_features = features_of(draft, plain);

  std::erase_if(names, [&](const std::string& name) {
    const Columns changed = transformed(plain, Augmentation({name}, *train.dataset));
    // A model that was trained with a transform is blind to it, and pixels are blind to where a thing lies.
    std::optional<std::pair<int, int>> turned = find_turned_class(plain, changed, classes);
    if (!turned) turned = find_turned_class(plain_features, features_of(draft, changed), classes);
    if (turned) {
      draft.decisions.note("Augmentation leaves out {}, which makes \"{}\" look like \"{}\". {} overrules that.",
                           name, draft.classes()[turned->first], draft.classes()[turned->second], keys::augment);
    }
    return turned.has_value();
  });
}

}  // namespace hone
