// The loss, and the data's targets in the model's terms.
#include <algorithm>
#include <array>
#include <map>

#include "engine/data/reading.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/problems/loss.h"
#include "engine/project/fitting.h"

namespace hone {
namespace {

constexpr std::array<std::string_view, 5> kLossNames{"mse", "cce", "bce", "mae", "huber"};

/// Class numbers, one for each position, spread over the classes.
class OneHot : public Samples {
 public:
  OneHot(std::shared_ptr<const Samples> numbers, const ClassLayout& layout)
      : numbers_(std::move(numbers)), layout_(layout) {}

  size_t size() const override { return numbers_->size(); }
  Shape shape() const override { return {static_cast<int>(layout_.size())}; }
  void read(size_t index, std::span<float> values) const override {
    thread_local std::vector<float> numbers;
    numbers.resize(layout_.positions());
    numbers_->read(index, numbers);
    if (layout_.classes == 1)
      return void(
          std::ranges::transform(numbers, values.begin(), [](float number) { return std::max(number, 0.0F); }));
    std::ranges::fill(values, 0.0F);
    for (int64_t position = 0; position < layout_.positions(); ++position) {
      const float number = numbers[position];
      if (number == -1 && layout_.positions() > 1) continue;
      require(number >= 0 && number < static_cast<float>(layout_.classes) && number == std::floor(number),
              "the target of sample {} holds {}, which is no class number below {}", index, number,
              layout_.classes);
      values[layout_.start(position) + static_cast<int64_t>(number) * layout_.inner] = 1;
    }
  }

 private:
  std::shared_ptr<const Samples> numbers_;
  ClassLayout layout_;
};

void set_objective(Task& task, bool classes) {
  const Settings& settings = task.settings;
  const Plan plan = compile(task.model.graph(), {});
  std::optional<Loss> loss = loss_setting(settings);
  if (!loss && classes && choose_objective(plan).loss == Loss::MeanSquared) {
    loss = elements(plan.values[plan.graph.outputs[0]].shape) > 1 ? Loss::CrossEntropy : Loss::BinaryCrossEntropy;
  }
  task.objective = choose_objective(plan, loss, settings.integer("class-axis").value_or(-1));
  task.objective.label_smoothing = static_cast<float>(settings.real("label-smoothing").value_or(0));
  task.objective.sum = settings.text("reduction") == "sum";
}

ClassLayout layout_of(const Task& task) { return class_layout(compile(task.model.graph(), {}), task.objective); }

/// The class name of each sample, after the user's edits. A class number is its own name.
std::vector<std::string> class_of_samples(const Task& task, const Examples& examples,
                                          const std::vector<std::string>& labels) {
  const Dataset& dataset = *examples.dataset;
  const std::vector<int> stored = stored_classes(dataset);
  if (stored.empty()) {
    fail(
        "the targets are not one whole class number for each sample, and their shape {} is not the model's output "
        "{}",
        to_string(dataset.targets->shape()), to_string(data_shapes(task.model, task.settings).output));
  }
  std::vector<std::string> names;
  for (size_t sample = 0; sample < stored.size(); ++sample) {
    const int number = stored[sample];
    require(number >= 0, "the class number of {} is {}, but they count from 0", dataset.name(sample), number);
    names.push_back(dataset.class_names.empty() ? std::to_string(number) : dataset.class_names[number]);
    const auto edit = task.settings.edits.find(
        task.settings.edits.empty() || &examples != &task.train ? "" : dataset.name(sample));
    if (edit == task.settings.edits.end() || edit->second.empty()) continue;
    // The window names a class as the model's labels do, also where the data numbers it.
    const int label = find_label(dataset.class_names.empty() ? labels : dataset.class_names, edit->second);
    names.back() = label == kNone                ? edit->second
                   : dataset.class_names.empty() ? std::to_string(label)
                                                 : dataset.class_names[label];
  }
  return names;
}

void fit_one_class_each(Task& task, const std::vector<Examples*>& sets, const std::vector<std::string>& labels,
                        bool may_edit) {
  std::vector<std::string> names = task.train.dataset->class_names;
  std::map<std::string, size_t> known;
  for (size_t index = 0; index < names.size(); ++index) known[names[index]] = index;
  std::vector<std::vector<std::string>> samples;
  for (const Examples* examples : sets) {
    for (const std::string& name : samples.emplace_back(class_of_samples(task, *examples, labels))) {
      if (known.contains(name)) continue;
      require(examples == &task.train || task.train.dataset->class_names.empty() ||
                  !examples->dataset->class_names.empty(),
              "the training data names its classes, and the validation data numbers them. Give both the same way");
      const int alike = examples == &task.train ? kNone : find_label(names, name);
      known[name] = alike == kNone ? names.size() : alike;
      if (alike == kNone) names.push_back(name);
    }
  }
  const std::vector<int> outputs = fit_classes(task, names, labels, may_edit);
  set_objective(task, true);
  task.objective.scores_classes = true;
  const ClassLayout layout = layout_of(task);
  if (layout.positions() != 1)
    fail("the data has one class for each sample, but the model's output is {}",
         to_string(data_shapes(task.model, task.settings).output));
  for (size_t set = 0; set < sets.size(); ++set) {
    std::vector<int>& classes = sets[set]->classes;
    for (const std::string& name : samples[set]) classes.push_back(outputs[known[name]]);
    sets[set]->targets = std::make_shared<OneHot>(samples_in_memory({}, {classes.begin(), classes.end()}), layout);
  }
}

void fit_values(Task& task, Examples& examples, const Shape& output) {
  const Shape shape = examples.dataset->targets->shape();
  const bool flat = squeezed(shape).size() <= 1;
  examples.targets = examples.dataset->targets;
  if (elements(shape) == elements(output) && (flat || squeezed(shape) == squeezed(output))) {
    const ClassLayout layout = layout_of(task);
    if (task.objective.loss != Loss::CrossEntropy || layout.positions() != 1) return;
    std::vector<float> target(layout.size());
    for (size_t sample = 0; sample < examples.dataset->size(); ++sample) {
      examples.targets->read(sample, target);
      require(!(std::ranges::min(target) < 0),
              "the target of {} has a value below 0, which no probability has. Use --loss mse, "
              "or a model without a final SOFTMAX",
              examples.dataset->name(sample));
      examples.classes.push_back(layout.choice(target.data(), 0, 0.5F));
    }
    return;
  }
  set_objective(task, true);
  require(elements(shape) == layout_of(task).positions(),
          "each target has shape {}, but the model's output is {}. Give values of that shape, or class numbers",
          to_string(shape), to_string(output));
  examples.targets = std::make_shared<OneHot>(examples.targets, layout_of(task));
}

void fit_masks(Task& task, const std::vector<Examples*>& sets, const std::vector<std::string>& labels,
               bool may_edit) {
  std::vector<std::string> numbers;
  for (int number = 0; number < task.train.dataset->mask_classes; ++number)
    numbers.push_back(std::to_string(number));
  set_objective(task, true);
  const int64_t pixels = elements(task.train.dataset->targets->shape());
  const bool one_channel = layout_of(task).size() == pixels;
  require(!one_channel || numbers.size() == 2,
          "the masks have {} classes, but the model has one value for each pixel", numbers.size());
  if (one_channel) {
    task.classes = numbers;
    // Without a LOGISTIC at its end, the output is taken as logits.
    task.objective = choose_objective(compile(task.model.graph(), {}),
                                      loss_setting(task.settings).value_or(Loss::BinaryCrossEntropy));
    task.objective.per_value = true;
  } else {
    fit_classes(task, numbers, labels, may_edit);
    set_objective(task, true);
    if (layout_of(task).positions() != pixels)
      fail("the model's output {} has no class for each pixel",
           to_string(data_shapes(task.model, task.settings).output));
    if (task.objective.loss == Loss::CrossEntropy) task.objective.weight = 1 / static_cast<float>(pixels);
  }
  task.objective.scores_classes = true;
  for (Examples* examples : sets)
    examples->targets = std::make_shared<OneHot>(examples->dataset->targets, layout_of(task));
}

void fit_other_outputs(Task& task, const std::vector<Examples*>& sets) {
  const Plan plan = compile(task.model.graph(), {});
  const size_t others = task.train.dataset->more_targets.size();
  const std::vector<float> weights = task.settings.reals("loss-weights");
  require(weights.empty() || weights.size() == others + 1,
          "--loss-weights has {} numbers, but {} outputs have targets", weights.size(), others + 1);
  if (!weights.empty()) task.objective.weight *= weights[0];
  for (size_t index = 0; index < others; ++index) {
    const int output = plan.graph.outputs[index + 1];
    const bool numbers = elements(task.train.dataset->more_targets[index]->shape()) != stored_floats(plan, output);
    Objective other =
        choose_objective(plan, numbers ? std::optional(Loss::CrossEntropy) : std::nullopt, -1, output);
    other.weight = weights.empty() ? 1 : weights[index + 1];
    add_objective(plan, task.objective, other);
    require(task.objective.others.size() == index + 1,
            "two outputs that have targets are the same values. Give targets for one");
    const ClassLayout layout = class_layout(plan, other);
    for (Examples* examples : sets) {
      const auto& given = examples->dataset->more_targets;
      require(index < given.size() && given[index] &&
                  elements(given[index]->shape()) == (numbers ? layout.positions() : layout.size()),
              "the targets for \"{}\" are neither class numbers nor of its shape {}",
              plan.graph.tensors[output].name, to_string(plan.values[output].shape));
      examples->targets = join_samples(
          {examples->targets, numbers ? std::make_shared<OneHot>(given[index], layout) : given[index]});
    }
    task.notes.push_back(fmt::format("Output \"{}\" adds loss {} with weight {:g}.",
                                     plan.graph.tensors[output].name, loss_name(other.loss), other.weight));
  }
}

}  // namespace

std::optional<Loss> loss_setting(const Settings& settings) {
  const auto* found = std::ranges::find(kLossNames, settings.text("loss"));
  return found == kLossNames.end() ? std::nullopt : std::optional(static_cast<Loss>(found - kLossNames.begin()));
}

std::string_view loss_name(Loss loss) { return kLossNames.at(static_cast<size_t>(loss)); }

void fit_targets(Task& task, const std::vector<std::string>& labels, bool may_edit) {
  std::vector<Examples*> sets{&task.train};
  if (task.validation_data) sets.push_back(&task.validation);
  const DataShapes shapes = data_shapes(task.model, task.settings);
  const Dataset& dataset = *task.train.dataset;
  set_objective(task, false);
  const bool autoencoder =
      !dataset.targets && elements(shapes.input) == elements(shapes.output) && elements(shapes.input) > 1;
  for (Examples* examples : sets) {
    examples->reconstructs = autoencoder;
    require(autoencoder || examples->dataset->targets,
            "the {} has no targets. Give them with --{}, or put the photos in a folder for each class",
            examples == &task.train ? "data" : "validation data",
            examples == &task.train ? "targets" : "val-targets");
  }

  const bool one_number = dataset.targets && elements(dataset.targets->shape()) == 1;
  const bool binary = task.objective.loss == Loss::BinaryCrossEntropy && !stored_classes(dataset).empty();
  if (autoencoder) {
    task.notes.emplace_back(
        "The data has no targets and the output is as large as the input, so the target is the input.");
  } else if (dataset.mask_classes > 0) {
    fit_masks(task, sets, labels, may_edit);
  } else if (!dataset.class_names.empty() || (one_number && (elements(shapes.output) > 1 || binary))) {
    set_objective(task, true);
    fit_one_class_each(task, sets, labels, may_edit);
  } else {
    for (Examples* examples : sets) fit_values(task, *examples, shapes.output);
  }
  if (task.classes.empty() && task.objective.loss == Loss::CrossEntropy) {
    const int classes = layout_of(task).classes;
    task.named_classes = std::ssize(labels) == classes;
    for (int output = 0; output < classes; ++output)
      task.classes.push_back(task.named_classes ? labels[output] : std::to_string(output));
  }
  fit_other_outputs(task, sets);
  task.chosen.set("loss", std::string(loss_name(task.objective.loss)));
}

}  // namespace hone
