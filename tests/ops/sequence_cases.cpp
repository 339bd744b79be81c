// Operators of volumes and sequences, and what unrolling leaves of control flow.
#include <fmt/format.h>

#include "engine/ops/control.h"
#include "tests/ops/cases.h"

namespace hone::testing {
namespace {

int convolve_volume(Sketch& s, bool transposed) {
  std::vector<Option> fields{{"padding", s.one_of({"SAME", "VALID"})}, s.fused()};
  for (const char axis : {'d', 'h', 'w'}) {
    fields.push_back({fmt::format("stride_{}", axis), s.pick(1, 2)});
    fields.push_back({fmt::format("dilation_{}_factor", axis), transposed ? 1 : s.pick(1, 2)});
  }
  const Options options = make_options("Conv3DOptions", fields);
  const Shape wide{s.pick(1, 2), s.pick(5, 6), s.pick(5, 6), s.pick(5, 7), s.pick(1, 3)};
  const Shape filter{s.pick(1, 3), s.pick(1, 3), s.pick(1, 3), wide[4], s.pick(1, 4)};
  const int narrow = s.apply(
      "CONV_3D", {s.activation(wide), s.weights(filter), s.coin() ? s.weights({filter[4]}) : kNone}, options);
  if (!transposed) return narrow;
  return s.apply("CONV_3D_TRANSPOSE",
                 {s.integers(wide), s.weights(filter), narrow, s.coin() ? s.weights({wide[4]}) : kNone}, options);
}

int running_sum(Sketch& s) {
  return s.apply("CUMSUM", {s.activation(s.any_shape(2, 4)), s.integers({}, {s.one_of({0, 1, -1})})},
                 make_options("CumsumOptions", {{"exclusive", s.pick(0, 1)}, {"reverse", s.pick(0, 1)}}));
}

int update_slice(Sketch& s) {
  return s.apply("DYNAMIC_UPDATE_SLICE", {s.activation({4, 5, 3}), s.activation({s.pick(1, 4), 2, s.pick(1, 3)}),
                                          s.integers({s.pick(-1, 4), s.pick(0, 4), s.pick(0, 1)})});
}

/// An operator without a gradient, whose result is added to an activation.
Case added(const std::string& type, const std::function<int(Sketch&)>& build) {
  return {type, [=](Sketch& s) {
            const int term = s.apply("CAST", {build(s)});
            return s.apply("ADD", {s.activation(s.shape(term)), term}, make_options("AddOptions"));
          }};
}

int spread_data(Sketch& s) { return s.apply("MUL", {s.data(), s.constant({}, {3})}, make_options("MulOptions")); }

Case stepwise_case(const std::string& type) {
  return added(type, [=](Sketch& s) { return s.apply(type, {spread_data(s)}); });
}

Case truth_case(const std::string& type) {
  return added(type, [=](Sketch& s) {
    const int truths = s.apply("LESS", {s.data(), s.constant({3, 1}, {-0.9F, 0, 0.9F})}, {}, {DataType::Bool});
    return s.apply(type, {truths, s.integers({s.pick(0, 1)})}, make_options("ReducerOptions"), {DataType::Bool});
  });
}

int one_hot(Sketch& s) {
  const int indices = s.apply("CAST", {spread_data(s)}, {}, {DataType::Int32});
  return s.apply("ONE_HOT", {indices, s.integers({}, {3}), s.constant({}, {2}), s.constant({}, {-1})},
                 make_options("OneHotOptions", {{"axis", s.one_of({-1, 0, 1})}}));
}

Case unrolled_case(std::string_view type) {
  return {std::string(type),
          [=](Sketch& s) {
            const Shape shape = s.any_shape();
            const int operand = type == control::kVariable ? s.weights(shape) : s.activation(shape);
            const int result = s.apply(std::string(type), {operand}, {std::string(control::kOptions)});
            return s.apply("MUL", {s.activation(shape), result}, make_options("MulOptions"));
          },
          false};
}

}  // namespace

Cases sequence_cases() {
  return {{"CONV_3D", [](Sketch& s) { return convolve_volume(s, false); }},
          {"CONV_3D_TRANSPOSE", [](Sketch& s) { return convolve_volume(s, true); }},
          {"CUMSUM", running_sum},
          {"DYNAMIC_UPDATE_SLICE", update_slice},
          {"REVERSE_V2",
           [](Sketch& s) {
             return s.apply("REVERSE_V2", {s.activation(s.any_shape(2, 4)), s.integers({s.one_of({0, 1, -1})})});
           }},
          {"FLOOR_MOD",
           [](Sketch& s) {
             return s.apply("FLOOR_MOD", {s.activation({3}), s.constant({2, 1}, {7, -9})});
           }},
          added("ONE_HOT", one_hot),
          added("RANGE",
                [](Sketch& s) {
                  return s.apply(
                      "RANGE",
                      {s.integers({}, {1}), s.integers({}, {s.pick(4, 9)}), s.integers({}, {s.pick(1, 3)})}, {},
                      {DataType::Int32});
                }),
          added("ZEROS_LIKE", [](Sketch& s) { return s.apply("ZEROS_LIKE", {s.data()}); }),
          stepwise_case("CEIL"),
          stepwise_case("ROUND"),
          stepwise_case("SIGN"),
          truth_case("REDUCE_ALL"),
          truth_case("REDUCE_ANY"),
          unrolled_case("IF"),
          unrolled_case("STABLEHLO_COMPOSITE"),
          unrolled_case("WHILE"),
          unrolled_case(control::kFirstState),
          unrolled_case(control::kVariable)};
}

}  // namespace hone::testing
