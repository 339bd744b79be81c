#include "engine/jobs/examine/constants.h"

#include <algorithm>

#include "engine/data/readers/arrays/npy.h"
#include "engine/data/text.h"
#include "engine/export/output_checks.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"

namespace hone {

int find_tensor(const Graph& graph, const std::string& which) {
  const std::string_view wanted = trimmed(which);
  for (int tensor = 0; tensor < std::ssize(graph.tensors); ++tensor) {
    if (std::to_string(tensor) == wanted) return tensor;
  }
  const auto count = std::ranges::count(graph.tensors, wanted, &Tensor::name);
  require(count == 1, "the model has {} tensor called {}. Give its index, from 0 to {}",
          count == 0 ? "no" : "more than one", in_quotes(wanted), std::ssize(graph.tensors) - 1);
  return static_cast<int>(std::ranges::find(graph.tensors, wanted, &Tensor::name) - graph.tensors.begin());
}

void write_constant(const Plan& plan, int tensor, const Path& model, const Path& output) {
  require(extension_of(output) == ".npy", "the name {} must end in .npy", output.string());
  check_output({&model, 1}, output);
  const Value& value = plan.values[tensor];
  require(value.constant && (value.folded || value.source != kNone),
          "tensor {} is no constant, so the file has no numbers for it", tensor);
  write_file(output, encode_npy(value.shape, constant_values(plan, tensor)));
}

}  // namespace hone
