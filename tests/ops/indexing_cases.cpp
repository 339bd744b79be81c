// Operators that choose values by index, rank or condition, and those that pass no gradient.
#include <flatbuffers/flexbuffers.h>

#include <map>

#include "engine/ops/detection.h"
#include "tests/ops/cases.h"
#include "tests/support/detectors.h"

namespace hone::testing {
namespace {

int indices_below(Sketch& s, const Shape& shape, int size) {
  std::vector<int> values(elements(shape));
  for (int& value : values) value = s.pick(0, size - 1);
  return s.integers(shape, values);
}

int gather(Sketch& s) {
  const int batch = s.pick(0, 1);
  return s.apply("GATHER", {s.activation({3, 4, 4}), indices_below(s, {3, s.pick(1, 5)}, 3)},
                 make_options("GatherOptions", {{"axis", s.one_of({batch, 1, -1})}, {"batch_dims", batch}}));
}

int gather_nd(Sketch& s) {
  return s.apply("GATHER_ND", {s.activation({3, 4, 3}), indices_below(s, {2, 3, s.pick(1, 3)}, 3)});
}

/// Indices from 0 to 5 that depend on the input, and on no weight that is trained.
int data_indices(Sketch& s) {
  const int table = s.apply("CONCATENATION", {s.data(), s.apply("NEG", {s.data()})},
                            make_options("ConcatenationOptions", {{"axis", 1}}));
  const int rows = s.apply("RESHAPE", {s.apply("TILE", {table, s.integers({1, 3})}), s.integers({4, 6})});
  return s.apply("ARG_MAX", {rows, s.integers({1})}, make_options("ArgMaxOptions", {{"output_type", "INT32"}}),
                 {DataType::Int32});
}

int embedding(Sketch& s) { return s.apply("EMBEDDING_LOOKUP", {data_indices(s), s.weights({6, s.pick(1, 5)})}); }

int hashtable(Sketch& s) {
  return s.apply("HASHTABLE_LOOKUP", {data_indices(s), s.integers({0, 2, 3, 5}), s.weights({4, 3})}, {},
                 {DataType::Float32, DataType::UInt8});
}

int top_k(Sketch& s) {
  return s.apply("TOPK_V2", {s.activation({2, 7}), s.integers({}, {s.pick(1, 4)})}, {},
                 {DataType::Float32, DataType::Int32});
}

int compare(Sketch& s, const std::string& type, int gain = 2) {
  const int coarse =
      s.apply("FLOOR",
              {s.apply("MUL", {s.data(), s.constant({}, {static_cast<float>(gain)})}, make_options("MulOptions"))});
  return s.apply(type, {coarse, s.constant({3, 1}, {-1, 0, 1})}, {}, {DataType::Bool});
}

Case selection(const std::string& type) {
  return {type, [=](Sketch& s) {
            const bool broadcasts = type == "SELECT_V2";
            int condition = compare(s, "LESS");
            Shape shape{3, 4};
            if (!broadcasts && s.coin()) {
              condition = s.apply("RESHAPE", {condition, s.integers({12})}, {}, {DataType::Bool});
              shape = {12, 2};
            }
            return s.apply(type, {condition, s.activation(broadcasts ? Shape{2, 1, 4} : shape),
                                  s.activation(broadcasts ? Shape{3, 1} : shape)});
          }};
}

/// An operator without a gradient, whose result scales an activation.
Case frozen(const std::string& type, const std::function<int(Sketch&)>& build) {
  return {type, [=](Sketch& s) {
            const int factor = s.apply("CAST", {build(s)});
            return s.apply("MUL", {s.activation(s.shape(factor)), factor}, make_options("MulOptions"));
          }};
}

/// All four outputs in a row. There are always enough detections, since LiteRT leaves further rows unwritten.
int detections(Sketch& s) {
  constexpr int kRows = 40;
  const auto from_data = [&](int columns) {
    const int scaled =
        s.apply("MUL", {s.data(), s.weights({kRows * columns / 4, 4}, -3, 3)}, make_options("MulOptions"));
    return s.apply("RESHAPE", {scaled, s.integers({1, kRows, columns})});
  };
  const int classes = s.pick(2, 4);
  const std::vector<int> inputs{from_data(s.pick(4, 5)), s.apply("LOGISTIC", {from_data(classes + s.pick(0, 1))}),
                                s.weights({kRows, 4}, 0.2F, 0.8F)};
  const bool by_class = s.coin();
  const Suppression rule{0.1F, 0.4F, s.pick(2, 4), by_class, s.pick(2, 3), by_class ? 1 : s.pick(1, 2)};
  std::vector<int> parts = add_post_processing(s.graph(), inputs, classes, rule);
  for (int& part : parts) part = s.apply("RESHAPE", {part, s.integers({1, -1})});
  return s.apply("CONCATENATION", parts, make_options("ConcatenationOptions", {{"axis", 1}}));
}

Case comparison(const std::string& type) {
  return frozen(type, [=](Sketch& s) { return compare(s, type); });
}

Case logic(const std::string& type) {
  return frozen(type, [=](Sketch& s) {
    std::vector<int> inputs{compare(s, "LESS")};
    if (type != "LOGICAL_NOT") inputs.push_back(compare(s, "EQUAL", -3));
    return s.apply(type, inputs, {}, {DataType::Bool});
  });
}

Case extreme(const std::string& type, const std::string& table) {
  return frozen(type, [=](Sketch& s) {
    const int square = s.apply("RESHAPE", {s.data(), s.integers({1, 2, 2})});
    return s.apply(type, {square, s.integers({s.one_of({1, -1})})}, make_options(table, {{"output_type", "INT32"}}),
                   {DataType::Int32});
  });
}

int spectrum(Sketch& s) {
  const int image = s.apply("RESHAPE", {s.apply("TILE", {s.data(), s.integers({1, 15})}), s.integers({2, 3, 10})});
  return s.apply("COMPLEX_ABS", {s.apply("RFFT2D", {image, s.integers({s.one_of({1, 2, 4}), s.one_of({8, 16})})},
                                         {}, {DataType::Complex64})});
}

Bytes custom_options(const std::map<std::string, int>& values) {
  flexbuffers::Builder builder;
  builder.Map([&] {
    for (const auto& [key, value] : values) builder.Int(key.c_str(), value);
  });
  builder.Finish();
  return Bytes(builder.GetBuffer());
}

int audio_spectrogram(Sketch& s, bool squared) {
  const int channels = s.pick(1, 2);
  const int scaled = s.apply("MUL", {s.data(), s.weights({50 * channels, 4})}, make_options("MulOptions"));
  const int sound = s.apply("RESHAPE", {scaled, s.integers({200, channels})});
  const int frame = s.one_of({50, 64});
  const int hop = s.pick(10, 30);
  return s.apply_unchecked(
      "AudioSpectrogram", {sound}, {channels, (200 - frame) / hop + 1, 33},
      custom_options({{"window_size", frame}, {"stride", hop}, {"magnitude_squared", squared}}));
}

int audio_mfcc(Sketch& s) {
  const int powers = audio_spectrogram(s, true);
  Shape shape = s.shape(powers);
  shape.back() = s.pick(2, 6);
  return s.apply_unchecked("Mfcc", {powers, s.integers({s.one_of({8000, 16000})})}, shape,
                           custom_options({{"lower_frequency_limit", s.one_of({20, 200})},
                                           {"upper_frequency_limit", 3900},
                                           {"filterbank_channel_count", 6},
                                           {"dct_coefficient_count", shape.back()}}));
}

}  // namespace

Cases indexing_cases() {
  return {{"GATHER", gather},
          {"GATHER_ND", gather_nd},
          {"EMBEDDING_LOOKUP", embedding},
          {"HASHTABLE_LOOKUP", hashtable},
          {"TOPK_V2", top_k},
          selection("SELECT"),
          selection("SELECT_V2"),
          comparison("EQUAL"),
          comparison("NOT_EQUAL"),
          comparison("LESS"),
          comparison("LESS_EQUAL"),
          comparison("GREATER"),
          comparison("GREATER_EQUAL"),
          logic("LOGICAL_AND"),
          logic("LOGICAL_OR"),
          logic("LOGICAL_NOT"),
          extreme("ARG_MAX", "ArgMaxOptions"),
          extreme("ARG_MIN", "ArgMinOptions"),
          frozen(std::string(kDetectionOperator), detections),
          frozen("AudioSpectrogram", [](Sketch& s) { return audio_spectrogram(s, s.coin()); }),
          frozen("Mfcc", audio_mfcc),
          frozen("RFFT2D", spectrum),
          frozen("COMPLEX_ABS", spectrum),
          frozen("FLOOR", [](Sketch& s) { return s.apply("FLOOR", {s.data()}); }),
          frozen("FLOOR_DIV",
                 [](Sketch& s) {
                   return s.apply("FLOOR_DIV", {s.data(), s.constant({2, 1}, {0.3F, -0.2F})});
                 }),
          frozen("CAST", [](Sketch& s) {
            return s.apply("CAST", {s.apply("EXP", {s.data()})}, {}, {s.one_of({DataType::Int32, DataType::Bool})});
          })};
}

}  // namespace hone::testing
