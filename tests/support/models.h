// Small models and data for tests.
#pragma once

#include "engine/backends/executor.h"
#include "engine/edit/builder.h"
#include "engine/model/model.h"
#include "engine/model/random.h"
#include "tests/support/testing.h"

namespace hone::testing {

/// A model with one input, built layer by layer. `last` is the latest tensor, and the output.
class Net : public Builder {
 public:
  explicit Net(const Shape& input, uint64_t seed = 1)
      : Net(std::make_unique<Model>(Model{.graphs = {{}}}), input, seed) {}

  int weights(const Shape& shape);
  Net& then(const std::string& type, std::vector<int> more_inputs = {}, const Options& options = {});
  Net& dense(int units, const char* activation = "NONE");
  Net& convolution(int channels, int size, const char* activation = "NONE");
  Net& reshape(const Shape& shape) { return then("RESHAPE", {integers(shape)}); }
  Net& mean() { return then("MEAN", {integers({1, 2})}, make_options("ReducerOptions")); }
  Net& softmax() { return then("SOFTMAX", {}, make_options("SoftmaxOptions", {{"beta", 1.0}})); }

  Model& model();
  Graph& graph() { return model().graph(); }
  Path save(const Path& path);

  int last = kNone;

 private:
  Net(std::unique_ptr<Model> model, const Shape& input, uint64_t seed);

  std::unique_ptr<Model> model_;
  Random random_;
};

/// With the standard loss for each of the plan's objectives.
Executor executor_for(const Plan& plan);

/// Writes an .npz of samples with `features` values. Class c's lie around 2 on feature c, and around 0 on the
/// others.
Path write_blobs(const Path& path, const std::vector<int>& counts, int features);

}  // namespace hone::testing
