// What a tuned classifier or detector has kept of the model that it came from.
#pragma once

#include "engine/setup/task.h"

namespace hone {

enum class Evidence {
  Field,      ///< The samples that score the run. The figures are recalls.
  Test,       ///< Likewise, of the test data,
  Old,        ///< and of the old samples that were not replayed.
  Agreement,  ///< Probes that the untouched model gives this class. `after` is the share that still get it.
};
constexpr std::string_view names_of(Evidence) { return "field|test|old|agreement"; }

struct ClassChange {
  std::string name;
  Evidence evidence = Evidence::Field;
  int64_t samples = 0;
  double before = NAN;  ///< Not a number for an agreement.
  double after = NAN;
};

struct Retention {
  /// The share of the probes on which the two models give the same class. The probes are unlabelled old samples
  /// that were not replayed, if there are any, and else distorted training samples. For a detector, each
  /// confident detection in them is a probe.
  double agreement = NAN;
  size_t probes = 0;
  std::vector<ClassChange> classes;     ///< In output order. A class has a row for each kind of labelled sample.
  std::vector<std::string> unmeasured;  ///< The classes that have no row.
};

/// Compares the models of two tasks that have the same data and classes. `before` and `after` are their evaluations
/// on the samples that score the run.
Retention measure_retention(const Task& untouched, const Task& tuned, const Evaluation& before,
                            const Evaluation& after, const Progress& progress);

/// Warns of a model that has lost much, of a class that it did not learn, and of old samples that it never knew.
void warn_of_retention(const Retention& retention, Remarks& remarks);

/// The agreement with its count and interval, and the classes that could not be measured.
std::vector<std::string> describe_retention(const Retention& retention);

}  // namespace hone
