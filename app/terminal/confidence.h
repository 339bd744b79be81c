// What `hone eval` says of thresholds and of a classifier's confidence.
#pragma once

#include "app/terminal/console.h"

namespace hone::terminal {

/// The keys to add to an output's object. There may be none.
Json confidence_json(const Problem& problem, const OutputResult& result);
void print_confidence(const Arguments& arguments, const Problem& problem, const OutputResult& result);
/// A .csv file with each class's counts at each threshold that changes them.
void write_thresholds(const Problem& problem, const OutputResult& result, const Path& output);

}  // namespace hone::terminal
