#pragma once

#include "engine/data/readers/reader.h"
#include "tests/support/testing.h"

namespace hone::testing {

using Floats = std::vector<float>;
using Names = std::vector<std::string>;

/// Where data lies, and how to read it.
struct Source {
  Path path;
  std::string targets;
  Flags flags;
  size_t cache_bytes = size_t{1} << 29;
};

/// Those of a model with one input and one output.
struct Ports {
  Shape input;
  DataType input_type = DataType::Float32;
  Shape output{1, 1};
  DataType output_type = DataType::Float32;
};

Dataset open_data(const Source& source, const Ports& ports, const Progress& progress = {});

/// Those of the first output. Null if there are none.
std::shared_ptr<const Samples> targets_of(const Dataset& dataset);

/// Every value of every sample.
Floats all_values(const std::shared_ptr<const Samples>& samples);
/// Each sample's class name.
Names classes_of(const Dataset& dataset);
/// As "name: reason", one a line.
std::string skipped_of(const Dataset& dataset);

/// Opens 300 copies of a file with bytes changed, added or cut off, and reads all that opens. Returns how many were
/// refused. Anything worse than a refusal ends the test.
int count_refused_mutants(const Source& source, const Ports& ports);

}  // namespace hone::testing
