#include "engine/problems/class_outputs.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/data/labels.h"
#include "engine/data/split.h"
#include "engine/data/text.h"
#include "engine/edit/head.h"
#include "engine/edit/new_model.h"
#include "engine/model/error.h"
#include "engine/problems/no_word.h"

namespace hone {
namespace {

using Names = std::vector<std::string>;

/// The class number that a name is, or kNone.
int as_class_number(const std::string& name) {
  const bool digits =
      !name.empty() && name.size() <= 9 && name.find_first_not_of("0123456789") == std::string::npos;
  return digits ? std::stoi(name) : kNone;
}

std::vector<int> from_class_map(const ClassMap& map, const Names& names) {
  std::vector<int> outputs(names.size(), kNone);
  for (const auto& [name, output] : map) {
    const int index = find_label(names, name);
    require(index != kNone, "{} names \"{}\", which is no class of the data", keys::class_map, name);
    require(outputs[index] == kNone, "{} names \"{}\" twice", keys::class_map, name);
    outputs[index] = output;
  }
  return outputs;
}

/// For each of the data's classes, the share of its samples that the untouched model gives to each output.
std::vector<std::vector<double>> count_votes(const Fitting& fitting, size_t classes, int count) {
  const std::vector<int> stored = stored_classes(*fitting.annotation());
  std::vector<std::vector<int>> members(fitting.annotation()->class_names.size());
  for (int sample = 0; !members.empty() && sample < std::ssize(stored); ++sample)
    members[stored[sample]].push_back(sample);

  // At least as many columns as classes, so that a class can be left without an output.
  std::vector<std::vector<double>> votes(classes, std::vector<double>(std::max<size_t>(classes, count)));
  const Objective objective = fitting.natural();
  for (size_t index = 0; index < members.size(); ++index) {
    const std::vector<int> samples = some_of(members[index], 24);
    const std::vector<float> logits = fitting.given().run(objective.tensor, samples);
    const ClassLayout layout{std::ssize(samples), static_cast<int>(logits.size() / samples.size())};
    for (int64_t sample = 0; sample < layout.positions(); ++sample)
      votes[index][layout.choice(logits.data(), sample, 0) % count] += 1 / static_cast<double>(samples.size());
  }
  return votes;
}

/// Pairs classes with outputs so that the untouched model agrees with the data as far as it can.
std::vector<int> from_answers(const std::vector<std::vector<double>>& votes, int count) {
  const size_t classes = votes.size();
  std::vector<int> outputs(votes.front().size());
  std::iota(outputs.begin(), outputs.end(), 0);
  const auto vote = [&](size_t name, size_t holder) { return name < classes ? votes[name][outputs[holder]] : 0; };
  for (bool improved = true; std::exchange(improved, false);) {
    for (size_t one = 0; one < classes; ++one) {
      for (size_t other = 0; other < outputs.size(); ++other) {
        if (vote(one, other) + vote(other, one) <= vote(one, one) + vote(other, other) + 1e-9) continue;
        std::swap(outputs[one], outputs[other]);
        improved = true;
      }
    }
  }
  outputs.resize(classes);
  std::ranges::replace_if(
      outputs, [&](int output) { return output >= count; }, kNone);
  return outputs;
}

void fill_blank_names(Names& names) {
  if (names.size() == 2 && names[0].empty() && !names[1].empty()) names[0] = "not " + names[1];
  for (size_t output = 0; output < names.size(); ++output) {
    if (names[output].empty()) names[output] = std::to_string(output);
  }
}

[[noreturn]] void refuse_names(size_t names, int outputs) {
  fail("{} has {}, but the model has {}. Give a name for each", keys::labels, count_of(names, "name"),
       count_of(outputs, "output"));
}

class ClassFitter {
 public:
  ClassFitter(Fitting& fitting, const Names& names, int outputs, OutputSpec& spec,
              const DetectedClasses* detected = nullptr)
      : fitting_(fitting),
        decisions_(fitting.decisions),
        spec_(spec),
        names_(names),
        detected_(detected),
        labels_(detected ? detected->labels : fitting.given().names.for_classes(outputs)),
        map_(decisions_.obey(keys::class_map)),
        may_edit_(fitting.given().may_edit),
        head_(!may_edit_ ? std::nullopt
              : detected ? std::optional(Head{.classes = outputs})
                         : find_head(fitting.model().graph())),
        model_outputs_(outputs),
        count_(std::max(fewest(), outputs)) {}

  void fit() {
    if (fitting_.given().earlier) {
      follow(*fitting_.given().earlier);
    } else {
      match();
      const OldClasses mode = may_edit_ ? decisions_.obey(keys::classes, decide()) : OldClasses::Keep;
      mode == OldClasses::Replace ? replace() : keep(mode == OldClasses::Extend);
      if (numbered_ && labels_.empty() && !(mode == OldClasses::Replace && fitting_.given().sounds))
        spec_.names.clear();
      fill_blank_names(spec_.names);
    }
    for (size_t index = 0; index < names_.size(); ++index) spec_.class_outputs[names_[index]] = outputs_[index];
  }

 private:
  /// A single output of a classifier chooses between two classes.
  int fewest() const { return detected_ ? 1 : 2; }
  bool extendable() const { return head_ && (detected_ ? detected_->resizable : head_->classes > 1); }

  /// The weights of an earlier run mean what they meant there.
  void follow(const OutputSpec& earlier) {
    const std::optional<NewHead>& head = earlier.new_head;
    const OldClasses mode = !head ? OldClasses::Keep : head->kept > 0 ? OldClasses::Extend : OldClasses::Replace;
    const OldClasses wanted = decisions_.obey(keys::classes, mode);
    require(wanted == mode || (wanted == OldClasses::Extend && !head), "the run to start from had {}",
            keys::classes.with(name_of(mode)));
    if (head) fitting_.replace_head(spec_, *head);
    const size_t count = head ? std::max(fewest(), head->outputs) : count_;
    spec_.names = earlier.names.empty() && labels_.size() == count ? labels_ : earlier.names;
    fill_blank_names(spec_.names);
    if (map_) outputs_ = from_class_map(*map_, names_);
    for (size_t index = 0; index < names_.size(); ++index) {
      if (!map_) outputs_.push_back(output_for_class(earlier, names_[index], count));
      require(static_cast<size_t>(outputs_[index]) < count,
              "the run to start from had other classes, and no output for \"{}\". Export it, and train the written "
              "file",
              names_[index]);
    }
  }

  void match() {
    require(std::ssize(names_) <= kMostClasses,
            "the data has {} classes, past the limit of {}. Check that its targets are classes", names_.size(),
            kMostClasses);
    outputs_ = find_labels(labels_, names_);
    // Where only the class that a single output detects has a name, one other class is its opposite.
    if (labels_.size() == 2 && labels_[0].empty() && missing() == 1 && as_class_number(names_[0]) == kNone)
      std::ranges::replace(outputs_, kNone, 0);
    const bool by_name = (detected_ || !fitting_.annotation()->class_names.empty()) && missing() == 0;
    numbered_ = !by_name && std::ranges::count(names_, kNone, as_class_number) == 0;
    if (numbered_) std::ranges::transform(names_, outputs_.begin(), as_class_number);
    if (map_) outputs_ = from_class_map(*map_, names_);
    unknown_ = labels_.empty() && !numbered_ && !map_;
    require(highest() < kMostClasses, "class number {} is past the limit of {} classes. Number them from 0",
            highest(), kMostClasses);
  }

  int missing() const { return static_cast<int>(std::ranges::count(outputs_, kNone)); }
  int highest() const { return std::ranges::max(outputs_); }
  bool describes_model() const { return labels_.empty() || std::ssize(labels_) == count_; }

  /// Hone may find no single last layer in a classifier, as where two heads are joined. It still is one if its
  /// outputs have names, are as many as the classes, or come straight from layers that the data's numbers fit.
  bool gives_features() const {
    if (head_ || fitting_.natural().on_logits() || decisions_.given().has(keys::loss)) return false;
    if (!labels_.empty() && describes_model()) return false;
    if (std::ssize(names_) == count_) return false;
    return !(missing() == 0 && highest() < count_ && ends_in_linear_layer(fitting_.plan(), fitting_.output()));
  }

  OldClasses decide() const {
    using enum OldClasses;
    if (gives_features() || (!describes_model() && missing() == 0 && highest() < std::ssize(labels_)))
      return Replace;
    if (unknown_) return std::ssize(names_) == count_ ? Keep : Replace;
    // Spoken digits, in folders 0 to 9, are no outputs of a model whose classes have other names.
    if (numbered_ && fitting_.given().sounds && !labels_.empty() && !map_) return Replace;
    // Numbers that go on from the model's last are new classes. A stray one is more likely a mistake.
    if (numbered_ && highest() >= count_ && highest() + 1 == std::ssize(names_) &&
        (detected_ || std::ranges::count(stored_classes(*fitting_.annotation()), highest()) != 1))
      return Extend;
    // One class by itself can make no classifier, so it is one more for the model.
    const bool one_more = names_.size() == 1 && (numbered_ ? highest() == count_ : missing() == 1);
    if (one_more && extendable()) return Extend;
    if (missing() == 0) return Keep;
    return extendable() && 2 * (std::ssize(names_) - missing()) >= count_ ? Extend : Replace;
  }

  void keep(bool extend) {
    if (!describes_model() && !(extend && std::ssize(labels_) > count_))
      refuse_names(labels_.size(), model_outputs_);
    const std::string edit =
        fmt::format("Use {} or {}", keys::classes.with("extend"), keys::classes.with("replace"));
    require(!unknown_ || extend || std::ssize(names_) <= count_,
            "the model has {} outputs, but the data has {} classes: {}. {}", count_, names_.size(), list_of(names_),
            may_edit_ ? edit : "Correct any that is misspelt");
    // With no more classes than the model has, extending means that all of them are new.
    if (unknown_ && (!extend || std::ssize(names_) > count_)) propose();

    Names& classes = spec_.names = labels_;
    classes.resize(extend ? std::max({count_, highest() + 1, static_cast<int>(labels_.size())}) : count_);
    for (size_t index = 0; index < names_.size(); ++index) {
      if (outputs_[index] == kNone && extend) {
        outputs_[index] = static_cast<int>(classes.size());
        classes.emplace_back();
      }
      if (static_cast<size_t>(outputs_[index]) >= classes.size()) {
        fail("the data has class \"{}\", which is none of the model's {} outputs. {}", names_[index], count_,
             may_edit_ ? edit : fmt::format("Name the outputs with {}", keys::labels));
      }
      if (classes[outputs_[index]].empty() && (!numbered_ || labels_.empty()))
        classes[outputs_[index]] = names_[index];
    }

    const int added = static_cast<int>(classes.size()) - count_;
    if (added > 0) {
      require(extendable(), "the model has no last layer with an output for each class to extend. Use {}",
              keys::classes.with("replace"));
      fitting_.replace_head(spec_, {.outputs = count_ + added, .kept = count_});
      fill_blank_names(classes);
      decisions_.note("Classes: extend. The model's {} keep their outputs, followed by {}.", count_,
                      fmt::join(std::span(classes).last(added), ", "));
    } else if (may_edit_) {
      decisions_.note("Classes: keep the model's {}{}.", count_, numbered_ || unknown_ ? "" : ", matched by name");
    }
  }

  void propose() {
    if (untrained(fitting_.model()) || count_ * names_.size() == 1)
      return std::iota(outputs_.begin(), outputs_.end(), 0);
    outputs_ = from_answers(detected_ ? detected_->votes() : count_votes(fitting_, names_.size(), count_), count_);
    Names pairs;
    for (size_t index = 0; index < names_.size(); ++index) {
      if (outputs_[index] != kNone) pairs.push_back(fmt::format("{}={}", names_[index], outputs_[index]));
    }
    decisions_.warn(
        "The model's class names are unknown, so its own answers decided their outputs: {}. {} or {} overrules "
        "that.",
        fmt::join(pairs, ","), keys::labels, keys::class_map);
  }

  void warn_of_dropped_classes(const Names& added) {
    if (decisions_.given().has(keys::classes) || !describes_model()) return;
    Names dropped;
    Names present = names_;
    present.insert(present.end(), added.begin(), added.end());
    const std::vector<int> found = find_labels(present, labels_);
    for (size_t index = 0; index < labels_.size(); ++index) {
      if (!labels_[index].empty() && found[index] == kNone) dropped.push_back(labels_[index]);
    }
    if (dropped.empty()) return;
    decisions_.warn("The tuned model no longer knows {} of its {} classes: {}. {} keeps their outputs.",
                    dropped.size(), labels_.size(), list_of(dropped), keys::classes.with("extend"));
  }

  void replace() {
    // Labels that the user gives for the new classes set their order; those of the old ones do not.
    const bool listed = fitting_.given().names.given && missing() == 0 && highest() < std::ssize(labels_) &&
                        (!describes_model() || labels_.size() == names_.size());
    if (!listed && !numbered_ && !map_) std::iota(outputs_.begin(), outputs_.end(), 0);
    require(missing() == 0, "{} leaves {} of the data's classes without an output", keys::class_map, missing());
    require(listed || describes_model(), "{} has {}, and names neither the model's {} nor all the data's classes",
            keys::labels, count_of(labels_.size(), "name"), count_of(model_outputs_, "output"));
    const bool listens = fitting_.given().sounds && !listed && !map_;
    const Names no_word = listens ? classes_for_no_word(names_, labels_) : Names();
    warn_of_dropped_classes(no_word);
    if (!listed) labels_.clear();
    Names& classes = spec_.names = labels_;
    classes.resize(std::max<size_t>(labels_.size(), highest() + 1));
    for (size_t index = 0; index < names_.size(); ++index) {
      if (classes[outputs_[index]].empty()) classes[outputs_[index]] = names_[index];
    }
    classes.insert(classes.end(), no_word.begin(), no_word.end());
    const auto count = static_cast<int>(classes.size());
    if (detected_ && !detected_->resizable) {
      require(count == count_, "this detector's last layers cannot be given other classes than its {}", count_);
      return decisions_.note("Classes: replace. The model's outputs now mean {}.", list_of(classes));
    }
    require(count >= fewest(), "the data has only the class \"{}\", and a classifier needs two or more",
            names_.front());

    const bool probabilities = fitting_.natural().on_logits();
    const bool inner = !consumers(fitting_.model().graph())[fitting_.output()].empty();
    require(head_ || (!probabilities && !inner),
            "Hone cannot find the layer that makes this model's classes. Use {}", keys::classes.with("keep"));
    const bool stays_single = !detected_ && head_ && head_->classes == 1 && count == 2 && probabilities;
    fitting_.replace_head(spec_, {.outputs = stays_single ? 1 : count, .added = !head_});
    constexpr size_t kMostShown = 12;
    decisions_.note("Classes: replace. {} {}: {}{}",
                    head_ ? "A new head gives" : "The model gives features, so it gets a head for", count,
                    fmt::join(std::span(classes).first(std::min<size_t>(count, kMostShown)), ", "),
                    classes.size() > kMostShown ? " and more." : ".");
  }

  Fitting& fitting_;
  Decisions& decisions_;
  OutputSpec& spec_;
  const Names& names_;
  const DetectedClasses* detected_;
  Names labels_;  ///< The model's names, or those that the user gives for the new classes.
  std::optional<ClassMap> map_;
  bool may_edit_;
  std::optional<Head> head_;
  int model_outputs_;
  int count_;                 ///< The model's classes, which are two for a single output.
  std::vector<int> outputs_;  ///< For each of `names_`.
  bool numbered_ = false;     ///< Whether the data's classes are numbers, which are outputs.
  bool unknown_ = false;      ///< Whether nothing says which output a class has.
};

}  // namespace

void fit_class_outputs(Fitting& fitting, const Names& names, int outputs, OutputSpec& spec) {
  if (fitting.given().names.given) fitting.decisions.mark_obeyed(keys::labels);
  ClassFitter(fitting, names, outputs, spec).fit();
}

void fit_detected_classes(Fitting& fitting, const Names& names, const DetectedClasses& detected, OutputSpec& spec) {
  if (fitting.given().names.given) fitting.decisions.mark_obeyed(keys::labels);
  if (!names.empty()) return ClassFitter(fitting, names, detected.count, spec, &detected).fit();
  spec.names = detected.labels;
  if (!spec.names.empty() && std::ssize(spec.names) != detected.count)
    refuse_names(spec.names.size(), detected.count);
}

void name_class_outputs(Fitting& fitting, int outputs, OutputSpec& spec) {
  if (fitting.given().names.given) fitting.decisions.mark_obeyed(keys::labels);
  spec.names = fitting.given().names.for_classes(outputs);
  if (!spec.names.empty() && std::ssize(spec.names) != std::max(2, outputs))
    refuse_names(spec.names.size(), outputs);
  fill_blank_names(spec.names);
}

int output_for_class(const OutputSpec& spec, const std::string& name, size_t classes) {
  if (const auto found = spec.class_outputs.find(name); found != spec.class_outputs.end()) return found->second;
  const int number = as_class_number(name);
  if (number == kNone) return find_label(spec.names, name);
  return static_cast<size_t>(number) < classes ? number : kNone;
}

int outputs_for_one_answer(const Fitting& fitting) {
  const Shape shape = batched(fitting.shape(), 1);
  const int axis = fitting.decisions.given()[keys::class_axis].value_or(-1);
  const auto rank = static_cast<int>(shape.size());
  require(axis == -1 || (axis > -rank && axis < rank && axis != 0),
          "{} is no axis of the output {} other than the batch's", keys::class_axis.with(std::to_string(axis)),
          to_string(shape));
  return shape[resolve_axis(axis, rank)];
}

}  // namespace hone
