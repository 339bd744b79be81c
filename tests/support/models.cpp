#include "tests/support/models.h"

#include "engine/data/readers/arrays/npy.h"
#include "engine/format/model_file.h"
#include "engine/format/zip.h"
#include "engine/problems/loss.h"

namespace hone::testing {

Net::Net(std::unique_ptr<Model> model, const Shape& input, uint64_t seed)
    : Builder(model->graph()), model_(std::move(model)), random_(seed) {
  last = Builder::input(input);
}

int Net::weights(const Shape& shape) {
  std::vector<float> values(elements(shape));
  const float deviation =
      shape.size() > 1 ? std::sqrt(static_cast<float>(shape[0]) / static_cast<float>(values.size())) : 0.1F;
  for (float& value : values) value = deviation * random_.normal();
  return constant(shape, std::move(values));
}

Net& Net::then(const std::string& type, std::vector<int> more_inputs, const Options& options) {
  more_inputs.insert(more_inputs.begin(), last);
  last = apply(type, more_inputs, options);
  return *this;
}

Net& Net::dense(int units, const char* activation) {
  return then("FULLY_CONNECTED", {weights({units, shape(last).back()}), weights({units})},
              make_options("FullyConnectedOptions", {{"fused_activation_function", activation}}));
}

Net& Net::convolution(int channels, int size, const char* activation) {
  return then(
      "CONV_2D", {weights({channels, size, size, shape(last).back()}), weights({channels})},
      make_options("Conv2DOptions", {{"stride_h", 1}, {"stride_w", 1}, {"fused_activation_function", activation}}));
}

Model& Net::model() {
  model_->graph().outputs = {last};
  return *model_;
}

Path Net::save(const Path& path) {
  write_file(path, serialize_model(model()));
  return path;
}

Executor executor_for(const Plan& plan) { return Executor(plan, standard_losses(plan)); }

Path write_blobs(const Path& path, const std::vector<int>& counts, int features) {
  Random random(7);
  std::vector<float> inputs;
  std::vector<uint8_t> classes;
  for (int index = 0; index < std::ssize(counts); ++index) {
    classes.insert(classes.end(), counts[index], index);
    for (int i = 0; i < counts[index] * features; ++i)
      inputs.push_back(0.4F * random.normal() + (i % features == index ? 2.0F : 0.0F));
  }
  const auto size = static_cast<int>(classes.size());
  write_file(path,
             write_zip({{"x.npy", encode_npy({size, features}, inputs)}, {"y.npy", encode_npy({size}, classes)}}));
  return path;
}

}  // namespace hone::testing
