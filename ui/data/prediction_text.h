#pragma once

#include <QString>

#include "engine/problems/problem.h"

namespace hone::ui {

/// A target or an answer in a few words: a class, labels, or a few values. Empty where it has no short form.
QString prediction_text(const Problem& problem, const Prediction& prediction);

/// An answer at more length: the likeliest classes or labels with their probabilities, or a mask's largest classes.
QString answer_text(const Problem& problem, const Prediction& prediction);

/// The share of a mask's pixels that each class has.
std::map<int, double> class_shares(const Mask& mask);

}  // namespace hone::ui
