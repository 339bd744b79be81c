// Each pixel of a picture, or each position of a sequence, has one class.
#include <algorithm>

#include "engine/data/readers/reading.h"
#include "engine/problems/class_outputs.h"

namespace hone {
namespace {

/// In arrays as in mask files, it marks a pixel without a class, unless the model has so many classes.
constexpr float kUnlabelledLevel = 255;

class MaskScorer : public Scorer {
 public:
  explicit MaskScorer(size_t classes) { result_.classes.resize(classes); }

  float add(const Prediction& truth, const Prediction& predicted) override {
    const std::vector<int>& wanted = std::get<Mask>(truth).classes;
    const std::vector<int>& found = std::get<Mask>(predicted).classes;
    OutputResult own{.classes = std::vector<ClassResult>(result_.classes.size())};
    // Neighbours are mostly alike, so they are counted in runs.
    for (size_t first = 0, end = 1; first < wanted.size(); first = end++) {
      while (end < wanted.size() && wanted[end] == wanted[first] && found[end] == found[first]) ++end;
      if (wanted[first] != kNone) own.count(wanted[first], found[first], static_cast<int64_t>(end - first));
    }
    for (const auto& [pair, pixels] : own.confusion) result_.count(pair.first, pair.second, pixels);
    return static_cast<float>(mean_over(own.classes, &ClassResult::iou));
  }

  OutputResult finish() override {
    result_.score.metrics = {{"mean_iou", mean_over(result_.classes, &ClassResult::iou)},
                             {"mean_recall", mean_over(result_.classes, &ClassResult::recall)}};
    return std::move(result_);
  }

 private:
  OutputResult result_;
};

class MaskProblem : public Problem {
 public:
  MaskProblem(const OutputSpec& spec, const Plan& plan, int output)
      : Problem(spec, plan, output, Answers::OnePerPosition), shape_(plan.values[objective_.tensor].shape) {
    if (!spec.one_channel && !shape_.empty())
      (objective_.on_logits() ? shape_[objective_.class_axis] : shape_.back()) = 1;
    shape_ = squeezed(shape_);
  }

  /// The values become each pixel's output, or -1. Targets that are already one-hot stay as they are.
  Targets bind(const Dataset& dataset, const Edits& /*edits*/) const override {
    const Annotation& annotation = annotation_in(dataset);
    const Shape given = annotation.values->shape();
    if (layout_.classes > 1 && elements(given) == size()) return {annotation.values};
    require(elements(given) == layout_.positions(),
            "each target has shape {}, but the model has a class for each of {} pixels", to_string(given),
            to_string(shape_));
    const float of_level_255 = classes_.size() > kUnlabelledLevel ? kUnlabelledLevel
                               : means_class_1(annotation)        ? 1
                                                                  : -1;
    std::vector<float> outputs;
    for (int number = 0; number < std::max<int>(annotation.mask_classes, static_cast<int>(classes_.size()));
         ++number)
      outputs.push_back(static_cast<float>(output_for_class(spec_, std::to_string(number), classes_.size())));
    const auto to_outputs = [outputs, of_level_255](std::span<float> numbers) {
      for (float& number : numbers) {
        if (number == kUnlabelledLevel) number = of_level_255;
        if (number == -1) continue;
        const bool known =
            number >= 0 && number < static_cast<float>(outputs.size()) && number == std::floor(number);
        if (!known || outputs[static_cast<size_t>(number)] < 0)
          fail("a target holds {}, which is no class number that the model has an output for", number);
        number = outputs[static_cast<size_t>(number)];
      }
    };
    return {change_samples(annotation.values, to_outputs),
            {},
            squeezed(given).size() == 2 ? Targets::Place::Mask : Targets::Place::Unknown};
  }

  void encode(std::span<const float> annotation, std::span<float> target) const override {
    if (annotation.size() == target.size()) return Problem::encode(annotation, target);
    std::ranges::fill(target, 0.0F);
    for (int64_t position = 0; position < layout_.positions(); ++position) {
      if (annotation[position] >= 0)
        target[layout_.start(position) + static_cast<int64_t>(annotation[position]) * layout_.inner] = 1;
    }
  }

  Prediction decode(const float* values) const override { return mask_of(&StandardLoss::predicted_class, values); }
  Prediction decode_target(const float* target) const override {
    return mask_of(&StandardLoss::true_class, target);
  }

  std::unique_ptr<Scorer> scorer() const override { return std::make_unique<MaskScorer>(classes_.size()); }
  /// Accuracy would reward a model that sees only background.
  std::string headline() const override { return "mean_iou"; }
  std::vector<Cell> result_cells(const SampleResult& result) const override {
    return {std::isnan(result.merit) ? Cell{"mean_iou", ""} : Cell{"mean_iou", result.merit}};
  }

  std::vector<int64_t> count_classes(const Targets& targets, std::span<const int> samples) const override {
    std::vector<int64_t> counts(classes_.size());
    std::vector<float> target(size());
    for (const int sample : samples) {
      encode(targets.values->at(sample), target);
      for (const int output : mask_of(&StandardLoss::true_class, target.data()).classes) {
        if (output != kNone) ++counts[output];
      }
    }
    return counts;
  }

 private:
  Mask mask_of(int (StandardLoss::*class_at)(const float*, int64_t) const, const float* values) const {
    Mask mask{shape_, std::vector<int>(layout_.positions())};
    for (int64_t position = 0; position < layout_.positions(); ++position)
      mask.classes[position] = (unweighted_.*class_at)(values, position);
    return mask;
  }

  /// Whether an array of two classes holds 0 and 255 in place of 0 and 1. A reader of mask files has seen to that.
  bool means_class_1(const Annotation& annotation) const {
    if (annotation.mask_classes > 0 || classes_.size() != 2) return false;
    for (size_t sample = 0; sample < annotation.values->size(); ++sample) {
      if (std::ranges::count(annotation.values->at(sample), 1.0F) > 0) return false;
    }
    return true;
  }

  Shape shape_;
};

/// Whether the output is a picture with a single value for each pixel.
bool has_one_channel(const Fitting& fitting) {
  return squeezed(fitting.shape()).size() == 2 &&
         (fitting.shape().size() == 4 ||
          (fitting.annotation() && fitting.given().datasets.front()->form.shows_picture()));
}

bool holds_two_classes(std::span<const float> target) {
  return std::ranges::all_of(
      target, [](float level) { return level == 0 || level == 1 || level == -1 || level == kUnlabelledLevel; });
}

bool recognise_masks(const Fitting& fitting) {
  const Annotation* annotation = fitting.annotation();
  if (annotation && annotation->mask_classes > 0) return true;
  if (fitting.shape().empty() || fitting.size() == outputs_for_one_answer(fitting)) return false;
  const Loss loss = fitting.expected_loss();
  if (!annotation)
    return fitting.given().datasets.empty() && (loss == Loss::CrossEntropy || fitting.given().names.given);
  if (!fitting.targets_have_outputs_shape())
    return elements(annotation->values->shape()) * outputs_for_one_answer(fitting) == fitting.size();
  return loss == Loss::CrossEntropy || (has_one_channel(fitting) && fitting.every_target(holds_two_classes) &&
                                        (loss == Loss::BinaryCrossEntropy || fitting.gives_logits()));
}

void fit_masks(Fitting& fitting, OutputSpec& spec) {
  const Annotation* annotation = fitting.annotation();
  const int64_t pixels = annotation ? elements(annotation->values->shape()) : 0;
  const bool files = annotation && annotation->mask_classes > 0;
  const auto one_channel = [&] {
    return annotation ? fitting.size() == pixels && (files || fitting.expected_loss() != Loss::CrossEntropy)
                      : outputs_for_one_answer(fitting) == 1;
  };
  const int outputs = one_channel() ? 1 : outputs_for_one_answer(fitting);
  if (files) {
    int count = 0;
    for (const Dataset* dataset : fitting.given().datasets)
      count = std::max(count, dataset->annotation(spec.index)->mask_classes);
    require(outputs > 1 || count == 2, "the masks have {} classes, but the model has one value for each pixel",
            count);
    std::vector<std::string> numbers;
    for (int number = 0; number < count; ++number) numbers.push_back(std::to_string(number));
    fit_class_outputs(fitting, numbers, outputs, spec);
  } else {
    name_class_outputs(fitting, outputs, spec);
  }
  spec.one_channel = one_channel();
  fitting.choose_loss(spec, spec.one_channel ? Loss::BinaryCrossEntropy : Loss::CrossEntropy);
  require(!files || spec.one_channel || pixels * outputs_for_one_answer(fitting) == fitting.size(),
          "the model's output {} has no class for each pixel", to_string(fitting.shape()));
  // For mask files, the loss is the mean over the pixels and not their sum.
  if (files && spec.loss == Loss::CrossEntropy) spec.weight = 1 / static_cast<float>(pixels);
}

}  // namespace

ProblemKind masks_problem() { return {"masks", recognise_masks, fit_masks, make_problem_of<MaskProblem>}; }

}  // namespace hone
