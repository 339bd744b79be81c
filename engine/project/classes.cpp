// Which output each class of the data gets.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/data/text.h"
#include "engine/edit/head.h"
#include "engine/edit/new_model.h"
#include "engine/model/error.h"
#include "engine/problems/loss.h"
#include "engine/project/fitting.h"
#include "engine/project/range_evidence.h"

namespace hone {
namespace {

constexpr int kMostClasses = 100'000;

/// The outputs for names that are all class numbers, or nothing.
std::vector<int> as_numbers(const std::vector<std::string>& names) {
  std::vector<int> numbers;
  for (const std::string& name : names) {
    if (name.empty() || name.size() > 9 || name.find_first_not_of("0123456789") != std::string::npos) return {};
    numbers.push_back(std::stoi(name));
  }
  return numbers;
}

std::vector<int> from_class_map(const Settings& settings, const std::vector<std::string>& names) {
  std::vector<int> outputs(names.size(), kNone);
  for (const std::string& item : settings.list("class-map")) {
    const size_t sign = item.rfind('=');
    const int index = find_label(names, item.substr(0, sign));
    require(index != kNone, "--class-map names \"{}\", which is no class of the data", item.substr(0, sign));
    outputs[index] = static_cast<int>(std::min<double>(std::stod(item.substr(sign + 1)), kMostClasses));
  }
  return outputs;
}

/// Pairs classes with outputs so that the untouched model agrees with the data as far as it can.
std::vector<int> from_answers(const Task& task, const std::vector<std::string>& names, int count) {
  const Dataset& dataset = *task.train.dataset;
  const std::vector<int> stored = stored_classes(dataset);
  // Square, so that a class may stay without an output, or an output without a class.
  const size_t size = std::max<size_t>(names.size(), count);
  std::vector<std::vector<double>> votes(names.size(), std::vector<double>(size));
  for (size_t index = 0; index < dataset.class_names.size(); ++index) {
    Examples examples = task.train;
    std::erase_if(examples.indices, [&](int sample) { return stored[sample] != static_cast<int>(index); });
    const auto name = std::ranges::find(names, dataset.class_names[index]);
    if (examples.size() == 0 || name == names.end()) continue;
    examples = examples.some(24);
    for (const std::vector<float>& logits : sample_logits(task, examples)) {
      votes[name - names.begin()][(std::ranges::max_element(logits) - logits.begin()) % count] +=
          1 / static_cast<double>(examples.size());
    }
  }
  std::vector<int> outputs(size);
  std::iota(outputs.begin(), outputs.end(), 0);
  const auto vote = [&](size_t name, size_t holder) {
    return name < names.size() ? votes[name][outputs[holder]] : 0;
  };
  for (bool improved = true; std::exchange(improved, false);) {
    for (size_t one = 0; one < names.size(); ++one) {
      for (size_t other = 0; other < size; ++other) {
        if (vote(one, other) + vote(other, one) <= vote(one, one) + vote(other, other) + 1e-9) continue;
        std::swap(outputs[one], outputs[other]);
        improved = true;
      }
    }
  }
  outputs.resize(names.size());
  std::ranges::replace_if(
      outputs, [&](int output) { return output >= count; }, kNone);
  return outputs;
}

class ClassFitter {
 public:
  ClassFitter(Task& task, const std::vector<std::string>& names, const std::vector<std::string>& labels,
              bool may_edit)
      : task_(task),
        names_(names),
        labels_(labels),
        may_edit_(may_edit),
        head_(find_head(task.model.graph())),
        count_(std::max(2, class_layout(compile(task.model.graph(), {}), task.objective).classes)) {}

  std::vector<int> fit() {
    match();
    const std::string mode =
        may_edit_ ? task_.settings.has("classes") ? task_.settings.text("classes") : decide() : "keep";
    if (mode == "replace") {
      replace();
    } else {
      keep(mode == "extend");
    }
    for (size_t output = 0; output < task_.classes.size(); ++output) {
      if (task_.classes[output].empty()) task_.classes[output] = std::to_string(output);
    }
    task_.named_classes = !numbered_ || !labels_.empty();
    if (may_edit_) task_.chosen.set("classes", mode);
    return outputs_;
  }

 private:
  void match() {
    for (const std::string& name : names_) outputs_.push_back(find_label(labels_, name));
    const bool by_name = !task_.train.dataset->class_names.empty() && missing() == 0;
    numbered_ = !by_name && !as_numbers(names_).empty();
    if (numbered_) outputs_ = as_numbers(names_);
    if (task_.settings.has("class-map")) outputs_ = from_class_map(task_.settings, names_);
    unknown_ = labels_.empty() && !numbered_ && !task_.settings.has("class-map");
    require(highest() < kMostClasses, "class number {} is past the limit of {} classes. Number them from 0",
            highest(), kMostClasses);
  }

  int missing() const { return static_cast<int>(std::ranges::count(outputs_, kNone)); }
  int highest() const { return std::ranges::max(outputs_); }
  bool describes_model() const { return labels_.empty() || std::ssize(labels_) == count_; }

  std::string decide() const {
    const bool features = !head_ && task_.objective.tensor == task_.objective.output && !task_.settings.has("loss");
    if (features || (!describes_model() && missing() == 0 && highest() < std::ssize(labels_))) return "replace";
    if (unknown_) return std::ssize(names_) == count_ ? "keep" : "replace";
    // Numbers that go on from the model's last are new classes. A stray one is more likely a mistake.
    if (numbered_ && highest() >= count_ && highest() + 1 == std::ssize(names_) &&
        std::ranges::count(stored_classes(*task_.train.dataset), highest()) != 1)
      return "extend";
    if (missing() == 0) return "keep";
    return 2 * (std::ssize(names_) - missing()) >= count_ ? "extend" : "replace";
  }

  void keep(bool extend) {
    require(describes_model() || (extend && std::ssize(labels_) > count_),
            "--labels has {} names, but the model has {} outputs. Give a name for each", labels_.size(), count_);

    require(!unknown_ || extend || std::ssize(names_) <= count_,
            "the model has {} outputs, but the data has {} classes: {}. {}", count_, names_.size(), list_of(names_),
            may_edit_ ? "Use --classes extend or replace" : "Correct any that is misspelt");
    // With no more classes than the model has, extending means that all of them are new.
    if (unknown_ && (!extend || std::ssize(names_) > count_)) propose();
    task_.classes = labels_;
    task_.classes.resize(extend ? std::max({count_, highest() + 1, static_cast<int>(labels_.size())}) : count_);
    for (size_t index = 0; index < names_.size(); ++index) {
      if (outputs_[index] == kNone && extend) {
        outputs_[index] = static_cast<int>(task_.classes.size());
        task_.classes.emplace_back();
      }
      require(static_cast<size_t>(outputs_[index]) < task_.classes.size(),
              "the data has class \"{}\", which is none of the model's {} outputs. {}", names_[index], count_,
              may_edit_ ? "Use --classes extend or replace" : "Name the outputs with --labels");
      if (task_.classes[outputs_[index]].empty()) task_.classes[outputs_[index]] = names_[index];
    }
    const int added = static_cast<int>(task_.classes.size()) - count_;
    if (added > 0) {
      require(head_ && head_->classes > 1,
              "the model has no last layer with an output for each class to extend. Use --classes replace");
      resize_head(task_.model, *head_, count_ + added, count_);
      task_.new_outputs = true;
      task_.notes.push_back(fmt::format("Classes: extend. The model's {} keep their outputs, followed by {}.",
                                        count_, fmt::join(std::span(task_.classes).last(added), ", ")));
    } else if (may_edit_) {
      task_.notes.push_back(
          fmt::format("Classes: keep the model's {}{}.", count_, numbered_ || unknown_ ? "" : ", matched by name"));
    }
  }

  void propose() {
    if (untrained(task_.original)) {
      std::iota(outputs_.begin(), outputs_.end(), 0);
      return;
    }
    outputs_ = from_answers(task_, names_, count_);
    std::vector<std::string> pairs;
    for (size_t index = 0; index < names_.size(); ++index) {
      if (outputs_[index] != kNone) pairs.push_back(fmt::format("{}={}", names_[index], outputs_[index]));
    }
    task_.warnings.push_back(
        fmt::format("The model's class names are unknown, so its own answers decided their outputs: {}. "
                    "--labels or --class-map overrules that.",
                    fmt::join(pairs, ",")));
  }

  void replace() {
    // Labels that the user gives for the new classes set their order; those of the old ones do not.
    const bool listed = task_.settings.has("labels") && missing() == 0 && highest() < std::ssize(labels_) &&
                        (!describes_model() || labels_.size() == names_.size());
    if (!listed && !numbered_ && !task_.settings.has("class-map")) std::iota(outputs_.begin(), outputs_.end(), 0);
    require(missing() == 0, "--class-map leaves {} of the data's classes without an output", missing());
    require(listed || describes_model(), "--labels names neither the model's {} outputs nor all the data's classes",
            count_);
    if (!listed) labels_.clear();
    task_.classes = labels_;
    task_.classes.resize(std::max<size_t>(labels_.size(), highest() + 1));
    for (size_t index = 0; !listed && index < names_.size(); ++index)
      task_.classes[outputs_[index]] = names_[index];
    const auto classes = static_cast<int>(task_.classes.size());
    require(classes > 1, "the data has only the class \"{}\", and a classifier needs two or more", names_.front());
    const bool probabilities = task_.objective.tensor != task_.objective.output;
    const bool inner = !consumers(task_.model.graph())[task_.objective.output].empty();
    require(head_ || (!probabilities && !inner),
            "Hone cannot find the layer that makes this model's classes. Use --classes keep");
    if (head_) {
      resize_head(task_.model, *head_, head_->classes == 1 && classes == 2 && probabilities ? 1 : classes, 0);
    } else {
      add_head(task_.model, classes);
    }
    task_.new_outputs = true;
    constexpr size_t kMostShown = 12;
    task_.notes.push_back(
        fmt::format("Classes: replace. {} {}: {}{}",
                    head_ ? "A new head gives" : "The model gives features, so it gets a head for", classes,
                    fmt::join(std::span(task_.classes).first(std::min<size_t>(classes, kMostShown)), ", "),
                    task_.classes.size() > kMostShown ? " and more." : "."));
  }

  Task& task_;
  const std::vector<std::string>& names_;
  std::vector<std::string> labels_;
  bool may_edit_;
  std::optional<Head> head_;
  int count_;  ///< The model's classes.
  std::vector<int> outputs_;
  bool numbered_ = false;
  bool unknown_ = false;  ///< Whether nothing says which output a class has.
};

}  // namespace

std::vector<int> fit_classes(Task& task, const std::vector<std::string>& names,
                             const std::vector<std::string>& labels, bool may_edit) {
  return ClassFitter(task, names, labels, may_edit).fit();
}

}  // namespace hone
