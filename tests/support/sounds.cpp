#include "tests/support/sounds.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/data/sound/recording.h"
#include "engine/format/file.h"
#include "tests/support/models.h"

namespace hone::testing {
namespace {

class StreamingNet : public Net {
 public:
  StreamingNet() : Net({1, 4, 40}) {}

  /// Puts the last so many rows of earlier calls in front of the latest tensor.
  void buffer(int rows) {
    Shape state = shape(last);
    state[1] = rows;
    const std::string name = fmt::format("state {}", first_.operations.size());
    const int handle = add_handle(graph(), name);
    const int read = graph().add({.name = name, .shape = state});
    graph().operations.push_back({.type = "READ_VARIABLE", .inputs = {handle}, .outputs = {read}});
    last = apply("CONCATENATION", {read, last}, make_options("ConcatenationOptions", {{"axis", 1}}));
    const int tail =
        apply("STRIDED_SLICE", {last, integers({0, -rows, 0, 0}), integers({0, 0, 0, 0}), integers({1, 1, 1, 1})},
              make_options("StridedSliceOptions", {{"begin_mask", 13}, {"end_mask", 15}}));
    graph().operations.push_back({.type = "ASSIGN_VARIABLE", .inputs = {handle, tail}});
    const std::vector<int> start{
        add_handle(first_, name),
        first_.add(float_constant(name, state, std::vector<float>(elements(state), 0.25F)))};
    first_.operations.push_back({.type = "ASSIGN_VARIABLE", .inputs = start});
  }

  void filter(int rows, int stride, int channels) {
    then("CONV_2D", {weights({channels, rows, 1, shape(last).back()}), weights({channels})},
         make_options(
             "Conv2DOptions",
             {{"padding", "VALID"}, {"stride_h", stride}, {"stride_w", 1}, {"fused_activation_function", "RELU"}}));
  }

  Model finish() {
    Model made = model();
    made.graph().operations.insert(
        made.graph().operations.begin(),
        {.type = "CALL_ONCE", .options = make_options("CallOnceOptions", {{"init_subgraph_index", 1}})});
    made.graphs.push_back(first_);
    return made;
  }

 private:
  static int add_handle(Graph& graph, const std::string& name) {
    constexpr auto kResource = static_cast<DataType>(13);
    const int handle = graph.add({.name = name + " handle", .type = kResource});
    graph.operations.push_back({.type = "VAR_HANDLE",
                                .outputs = {handle},
                                .options = make_options("VarHandleOptions", {{"shared_name", name}})});
    return handle;
  }

  Graph first_{.name = "first"};
};

}  // namespace

std::vector<float> whistle(const std::string& word, int speaker, int take, int rate) {
  Random random = Random(speaker).fork(take).fork(content_hash(to_bytes(word).span()));
  const double pitch = (1100 + 60 * speaker) * random.uniform(0.95F, 1.05F);
  std::vector<float> samples(rate * 3 / 10);
  double phase = 0;
  for (size_t at = 0; at < samples.size(); ++at) {
    const double along = static_cast<double>(at) / static_cast<double>(samples.size());
    const double octaves = word == "up"       ? 2 * along - 1
                           : word == "down"   ? 1 - 2 * along
                           : word == "wobble" ? std::sin(16 * along)
                                              : 0;
    phase += 2 * std::numbers::pi * pitch * std::exp2(octaves) / rate;
    samples[at] = static_cast<float>(0.3 * std::sin(std::numbers::pi * along) * std::sin(phase));
  }
  return samples;
}

Path write_sound(const Path& file, const std::vector<float>& samples, int rate) {
  create_directories(file.parent_path());
  write_file(file, encode_wav(samples, rate));
  return file;
}

Path write_whistles(const Path& folder, const std::vector<std::string>& words, int speakers, int takes) {
  for (const std::string& word : words) {
    for (int index = 0; index < speakers * takes; ++index) {
      write_sound(folder / word / fmt::format("{}_voice{}_{}.wav", word, index / takes, index % takes),
                  whistle(word, index / takes, index % takes));
    }
  }
  return folder;
}

Model build_keyword_model(int frames, int features, int classes) {
  Net net({1, frames, features, 1});
  // The first of the MFCC is far larger than the others.
  std::vector<float> scales(features, 0.3F);
  scales.front() = 0.01F;
  net.reshape({1, frames, 1, features}).then("MUL", {net.constant({features}, scales)}, make_options("MulOptions"));
  net.convolution(16, 5, "RELU").then("REDUCE_MAX", {net.integers({1, 2})}, make_options("ReducerOptions"));
  net.dense(classes).softmax();
  return net.model();
}

Model build_streaming_model(int outputs) {
  StreamingNet net;
  net.then("MUL", {net.constant({}, {0.1F})}, make_options("MulOptions")).reshape({1, 4, 1, 40});
  net.buffer(3);
  net.filter(5, 2, 8);
  const int before = net.last;
  net.buffer(4);
  net.filter(5, 1, 8);
  net.then("ADD", {before}, make_options("AddOptions"));
  net.buffer(30);
  net.mean().dense(outputs);
  outputs == 1 ? net.then("LOGISTIC") : net.softmax();
  return net.finish();
}

}  // namespace hone::testing
