#include "engine/jobs/examine/explain.h"

#include <Eigen/Core>
#include <algorithm>
#include <map>
#include <numeric>

#include <utility>
#include "engine/jobs/pictures.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"

namespace hone {
namespace {

using Values32 = Eigen::Map<const Eigen::ArrayXf>;

/// The highest logit, against the others as their probabilities weigh them. Unlike a cross-entropy's, its gradient
/// does not vanish where the model is sure. A single logit counts for whichever answer it gives.
class Preference : public LossFunction {
 public:
  explicit Preference(int64_t size) : size_(size) {}

  int64_t scratch_size() const override { return 0; }
  SampleLoss operator()(const float* values, const float*, float* gradient, float, float*) const override {
    if (!gradient) return {};
    Eigen::Map<Eigen::ArrayXf> slopes(gradient, size_);
    slopes = Values32(values, size_);
    Eigen::Index top = 0;
    slopes.maxCoeff(&top);
    if (size_ > 1) {
      slopes[top] = -INFINITY;
      slopes = (slopes - slopes.maxCoeff()).exp();
      slopes /= -slopes.sum();
    }
    slopes[top] = size_ == 1 && values[0] < 0 ? -1 : 1;
    return {};
  }

 private:
  int64_t size_;
};

bool is_image(const Shape& shape) { return shape.size() == 4 && shape[0] == 1 && shape[1] > 1 && shape[2] > 1; }

std::vector<int> feature_maps(const Graph& graph, const Examples& examples) {
  constexpr size_t kSizes = 3;
  const Plan plan = compile(graph, {});
  const std::optional<PictureLayout> picture = examples.dataset->form.picture;
  if (!picture && !examples.dataset->sounds) return {};
  std::map<int, int> by_pixels;
  for (const int index : plan.forward) {
    const int tensor = graph.operations[index].outputs[0];
    const Shape& shape = plan.values[tensor].shape;
    if (plan.steps[index].category == Category::Convolution && is_image(shape))
      by_pixels[shape[1] * shape[2]] = kNone;
    if (is_image(shape) && plan.steps[index].category != Category::Shape && by_pixels.contains(shape[1] * shape[2]))
      by_pixels[shape[1] * shape[2]] = tensor;
  }
  std::vector<int> maps;
  for (const auto& [pixels, tensor] : by_pixels) {
    if (maps.size() < kSizes) maps.push_back(tensor);
  }
  return maps;
}

/// Sums the heat over a fifth of the picture around each pixel, so that wide evidence outweighs one hot cell.
void spread_heat(Explanation& explanation) {
  Eigen::Map<Eigen::ArrayXXf> heat(explanation.weights.data(), explanation.width, explanation.height);
  const auto along_rows = [](const Eigen::ArrayXXf& values) {
    const Eigen::Index reach = values.cols() / 10;
    Eigen::ArrayXXf sums(values.rows(), values.cols());
    for (Eigen::Index at = 0; at < values.cols(); ++at) {
      const Eigen::Index first = std::max<Eigen::Index>(0, at - reach);
      sums.col(at) = values.middleCols(first, std::min(values.cols(), at + reach + 1) - first).rowwise().sum();
    }
    return Eigen::ArrayXXf(sums.transpose());
  };
  heat = along_rows(along_rows(heat));
}

Executor explaining_executor(const Task& task, const Graph& graph, const std::vector<int>& maps) {
  require(can_explain(task), "Hone explains only a classifier of whole samples, with one output");
  PlanRequest request{.objective = task.problems.front()->objective(), .keep_all = true};
  // Gradients reach an activation only on their way to a weight.
  const int first = maps.empty() ? INT32_MAX : producers(graph)[maps.back()];
  request.trainable = weighted_operators(compile(graph, {}));
  const auto after = std::ranges::upper_bound(request.trainable, first);
  request.trainable =
      maps.empty() || after == request.trainable.begin() ? std::vector<int>() : std::vector{*(after - 1)};
  return Executor(compile(graph, request), {std::make_shared<Preference>(task.problems.front()->size())});
}

}  // namespace

bool can_explain(const Task& task) {
  return !task.stream && task.problems.size() == 1 && !task.classes().empty() && !task.layers() &&
         task.problems.front()->size() <= std::ssize(task.classes());
}

Explainer::Explainer(const Task& task, const Graph& graph, Examples examples)
    : examples_(std::move(examples)),
      maps_(feature_maps(graph, examples_)),
      executor_(explaining_executor(task, graph, maps_)),
      batch_(executor_.plan(), false) {
  constexpr int64_t kMostValues = 4096;
  examples_.targets.clear();
  examples_.problems.clear();
  batch_.size = 1;
  if (!maps_.empty()) return;
  require(batch_.input_floats <= kMostValues, "without feature maps, Hone explains inputs of at most {} values",
          kMostValues);
  const Examples some = examples_.some(256);
  means_.resize(batch_.input_floats);
  for (const int sample : some.indices) {
    examples_.read(sample, std::nullopt, batch_.input(0));
    for (size_t i = 0; i < means_.size(); ++i) means_[i] += batch_.input(0)[i] / static_cast<float>(some.size());
  }
}

Explanation Explainer::explain(int sample) {
  examples_.read(sample, std::nullopt, batch_.input(0));
  executor_.differentiate(batch_);
  const Port& logits = executor_.port(executor_.plan().request.objective->tensor);
  Explanation explanation{static_cast<int>(
      logits.size == 1 ? logits.values[0] > 0
                       : std::max_element(logits.values, logits.values + logits.size) - logits.values)};
  if (maps_.empty()) {
    share_out(explanation);
    return explanation;
  }
  const std::optional<PictureLayout> picture = examples_.dataset->form.picture;
  const Shape shape = examples_.dataset->inputs->shape();
  explanation.height = picture ? picture->height : shape.front();
  explanation.width = picture ? picture->width : static_cast<int>(elements(shape) / shape.front());
  explanation.weights.assign(size_t{1} * explanation.height * explanation.width, 1);
  for (const int tensor : maps_) add_heat(tensor, explanation);
  spread_heat(explanation);
  const auto [lowest, highest] = std::ranges::minmax(explanation.weights);
  for (float& weight : explanation.weights) weight = highest > lowest ? (weight - lowest) / (highest - lowest) : 0;
  return explanation;
}

void Explainer::add_heat(int tensor, Explanation& explanation) const {
  const Port& port = executor_.port(tensor);
  const Shape& shape = executor_.plan().values[tensor].shape;
  if (!port.gradient) return;
  const int rows = shape[1], columns = shape[2];
  const Eigen::Map<const Eigen::ArrayXXf> found_values(port.values, shape[3], rows * columns),
      slopes(port.gradient, shape[3], rows * columns);
  // What a channel shows everywhere says nothing of where.
  const Eigen::ArrayXXf values = found_values.colwise() - found_values.rowwise().mean();
  // The last map's cells see most of the picture, so they say little of where. The map before it leads, and the
  // others only weigh in.
  const bool leads = tensor == maps_[maps_.size() > 1];
  const bool last = tensor == maps_.front();
  Eigen::ArrayXf heat = last ? Eigen::ArrayXf((values * slopes).colwise().sum().max(0).transpose())
                             : Eigen::ArrayXf((values * slopes).max(0).colwise().sum().transpose());
  if (!(heat.maxCoeff() > 0)) return;
  heat /= heat.maxCoeff();
  const auto between = [](int at, int size, int cells) {
    const float place =
        std::clamp((static_cast<float>(at) + 0.5F) * static_cast<float>(cells) / static_cast<float>(size) - 0.5F,
                   0.0F, static_cast<float>(cells - 1));
    const int before = std::min(static_cast<int>(place), cells - 2);
    return std::pair(before, place - static_cast<float>(before));
  };
  for (int y = 0; y < explanation.height; ++y) {
    const auto [row, down] = between(y, explanation.height, rows);
    for (int x = 0; x < explanation.width; ++x) {
      const auto [column, across] = between(x, explanation.width, columns);
      const float* cell = &heat[row * columns + column];
      const float found =
          std::lerp(std::lerp(cell[0], cell[1], across), std::lerp(cell[columns], cell[columns + 1], across), down);
      explanation.weights[y * explanation.width + x] *= leads ? found : 2 + found;
    }
  }
}

void Explainer::share_out(Explanation& explanation) {
  const Port& logits = executor_.port(executor_.plan().request.objective->tensor);
  const auto margin = [&] {
    const Values32 values(logits.values, logits.size);
    return logits.size == 1 ? values[0] : values[explanation.answer] - values.mean();
  };
  const float whole = margin();
  for (size_t i = 0; i < means_.size(); ++i) {
    const float own = std::exchange(batch_.input(0)[i], means_[i]);
    executor_.forward(batch_);
    explanation.weights.push_back(std::abs(whole - margin()));
    batch_.input(0)[i] = own;
  }
  const float sum = std::reduce(explanation.weights.begin(), explanation.weights.end());
  for (float& weight : explanation.weights) weight = sum > 0 ? weight / sum : 0;
}

QImage heat_picture(const Examples& examples, int sample, const Explanation& explanation) {
  QImage picture(explanation.width, explanation.height, QImage::Format_RGB32);
  if (examples.dataset->form.shows_picture()) {
    picture = picture_of(examples, sample);
  } else {
    std::vector<float> values(elements(examples.dataset->inputs->shape()));
    examples.read(sample, std::nullopt, values);
    const auto [low, high] = std::ranges::minmax(values);
    for (size_t pixel = 0; pixel < explanation.weights.size(); ++pixel) {
      const int grey =
          high > low ? static_cast<int>(255 * (values[pixel * (values.size() / explanation.weights.size())] - low) /
                                        (high - low))
                     : 0;
      reinterpret_cast<QRgb*>(picture.bits())[pixel] = qRgb(grey, grey, grey);
    }
  }
  // What counts is bright and warm, and the rest is dimmed, which needs no eye for colours.
  auto* pixel = reinterpret_cast<QRgb*>(picture.bits());
  for (const float heat : explanation.weights) {
    const auto tinted = [&](int level, float tint) {
      return static_cast<int>(
          std::lerp(static_cast<float>(level) * (0.35F + 0.65F * std::sqrt(heat)), tint, 0.55F * heat));
    };
    *pixel = qRgb(tinted(qRed(*pixel), 255), tinted(qGreen(*pixel), 200), tinted(qBlue(*pixel), 0));
    ++pixel;
  }
  return picture;
}

std::vector<int> nearest_samples(const Features& training, const Examples& train, std::span<const float> features,
                                 int itself, size_t count) {
  const Eigen::Map<const Eigen::VectorXf> own(features.data(), std::ssize(features));
  std::vector<std::pair<float, int>> distances;
  for (const int sample : train.indices) {
    const Eigen::Map<const Eigen::VectorXf> other(training.of(sample).data(), training.width);
    const float distance = -own.dot(other) / other.norm();
    if (sample != itself && std::isfinite(distance)) distances.emplace_back(distance, sample);
  }
  count = std::min(count, distances.size());
  std::partial_sort(distances.begin(), distances.begin() + static_cast<ptrdiff_t>(count), distances.end());
  std::vector<int> nearest;
  for (const auto& [distance, sample] : std::span(distances).first(count)) nearest.push_back(sample);
  return nearest;
}

}  // namespace hone
