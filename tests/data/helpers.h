#pragma once

#include "engine/data/open.h"
#include "tests/support/testing.h"

namespace hone::testing {

using Floats = std::vector<float>;
using Names = std::vector<std::string>;

/// Every value of every sample.
Floats all_values(const std::shared_ptr<const Samples>& samples);
/// Each sample's class name.
Names classes_of(const Dataset& dataset);
/// One a line.
std::string joined(const Names& lines);
/// As "name: reason", one a line.
std::string skipped_of(const Dataset& dataset);

/// Opens 300 copies of a file with bytes changed, added or cut off, and reads all that opens. Returns how many were
/// refused. Anything worse than a refusal ends the test.
int count_refused_mutants(const DataRequest& request, const DataShapes& shapes);

}  // namespace hone::testing
