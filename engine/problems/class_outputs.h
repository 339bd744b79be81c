// Which output each class of the data gets, for the problems whose answers are classes.
#pragma once

#include "engine/problems/fitting.h"

namespace hone {

/// Sets the spec's names and class outputs, and keeps, extends or replaces the head. `names` are the data's
/// classes, and `outputs` is how many values the model has for one answer.
void fit_class_outputs(Fitting& fitting, const std::vector<std::string>& names, int outputs, OutputSpec& spec);

/// What a detector has in place of a classifier's head.
struct DetectedClasses {
  int count = 0;
  bool resizable = false;
  std::vector<std::string> labels;  ///< Empty if they are unknown.
  /// For each class of the data, how much the untouched model speaks for each of its own.
  std::function<std::vector<std::vector<double>>()> votes;
};

/// The same for a detector. Without `names`, it only names the model's classes.
void fit_detected_classes(Fitting& fitting, const std::vector<std::string>& names, const DetectedClasses& detected,
                          OutputSpec& spec);

/// The same where the data names no classes. Throws if the user gave another number of names than the model needs.
void name_class_outputs(Fitting& fitting, int outputs, OutputSpec& spec);

/// The output for a class of the data, or kNone. It also finds one that the data did not have when it was fitted.
int output_for_class(const OutputSpec& spec, const std::string& name, size_t classes);

/// How many values the model has for one answer, along the axis that the user gave or else the last.
int outputs_for_one_answer(const Fitting& fitting);

}  // namespace hone
