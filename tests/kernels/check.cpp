// Every kernel, on every instruction set that the processor has, against plain loops and Eigen. This needs no Qt,
// so that tools/test-arm64 can build it for another processor.
#include "engine/kernels/channels.h"
#include "engine/kernels/matrices.h"
#include "engine/kernels/narrow/dots.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/update.h"
#include "tests/kernels/checking.h"

namespace {

using namespace hone;
using namespace hone::checking;

void check_rows() {
  const int rows = pick(1, 30);
  const int columns = pick(1, 40);
  const int count = rows * columns;
  const Buffer values = noise(count), gradient = noise(count), sums = noise(columns), result(count);
  const Exact masked = (exact(values) > 0 && exact(values) < 0.5).select(exact(gradient), 0);
  const Exact wanted_sums = exact(sums) + masked.reshaped(columns, rows).rowwise().sum();
  mask_and_sum_rows(gradient.data(), values.data(), rows, columns, {0, 0.5F}, sums.data());
  expect_near(gradient, masked, "mask");
  expect_near(sums, wanted_sums, "row sums");
  add_values(values.data(), gradient.data(), result.data(), count, {0, 1});
  expect_near(result, (exact(values) + masked).max(0).min(1), "sum");
  transpose(values.data(), columns, rows, columns, result.data(), rows);
  expect_near(result, exact(values).reshaped(columns, rows).transpose().reshaped(), "transpose");
  const Exact powers = (9 * exact(values)).exp();
  expect(std::abs(softmax(values.data(), 9, result.data(), count) - std::log(powers.sum())) < 1e-5,
         "log of the sum");
  expect_near(result, powers / powers.sum(), "softmax");
  expect(std::abs(sum_of_squares(values.data(), count) - exact(values).square().sum()) < 1e-6 * count,
         "sum of squares");
  values.data()[0] = NAN;
  clamp(values.data(), result.data(), count, {0, 6});
  expect(std::isnan(result.data()[0]) && std::isnan(softmax(values.data(), 1, result.data(), count)),
         "NaN is kept");
}

void check_channels() {
  const int channels = pick(1, 100), period = period_for(channels);
  const Periodic walk{int64_t{channels} * pick(1, 300), period};
  const Buffer values = noise(walk.count), gradient = noise(walk.count), one = noise(period), other = noise(period);
  const auto spread = [&](const Buffer& row) -> Exact {
    const Exact repeated = exact(row).replicate(walk.count / period + 1, 1);
    return repeated.head(walk.count);
  };
  const auto gather = [&](const Exact& terms) {
    Exact sums = Exact::Zero(period);
    for (int64_t i = 0; i < walk.count; ++i) sums[i % period] += terms[i];
    return sums;
  };
  const Exact distance = exact(values) - spread(one);
  const Buffer sums(period), squares(period), gradient_sums(period), products(period), result(walk.count);
  sum_moments(walk, values.data(), one.data(), sums.data(), squares.data());
  expect_near(sums, gather(distance), "sums");
  expect_near(squares, gather(distance.square()), "squares");
  sum_products(walk, values.data(), one.data(), gradient.data(), gradient_sums.data(), products.data());
  expect_near(gradient_sums, gather(exact(gradient)), "sums of the gradient");
  expect_near(products, gather(exact(gradient) * distance), "products");
  const Exact scaled = (exact(values) * spread(one) + spread(other)).max(0).min(0.5);
  map_channels(walk, values.data(), {one.data(), other.data(), {0, 0.5F}}, result.data());
  expect_near(result, scaled, "scaling");
  mix_channels(walk, values.data(), one.data(), gradient.data(), other.data(), one.data(), true, result.data());
  expect_near(result, scaled + (exact(values) + 1) * spread(one) + exact(gradient) * spread(other), "mixing");
}

void check_dot_products() {
  const int rows = pick(1, 20), columns = pick(1, 40), depth = pick(1, 1200);
  const Buffer left = noise(int64_t{rows} * depth), right = noise(int64_t{columns} * depth);
  const Eigen::MatrixXd wanted =
      exact(right).reshaped(depth, columns).matrix().transpose() * exact(left).reshaped(depth, rows).matrix();
  expect_near(dot_products({left.data(), rows, depth}, {right.data(), columns, depth}), wanted.reshaped(),
              "dot products");
}

void check_update(bool adam) {
  constexpr int kSize = 3 * kLine;
  const Buffer weights = noise(kSize), first = noise(kSize), second(kSize), one = noise(kSize),
               other = noise(kSize);
  const Exact gradient = 0.5 * (exact(one) + exact(other)) + 0.1 * exact(weights);
  const Exact moment = 0.75 * exact(first) + (adam ? 0.25 : 1) * gradient;
  const Exact wanted =
      0.9 * exact(weights) - 0.01 * (adam ? Exact(moment / ((0.5 * gradient.square()).sqrt() + 1e-3)) : moment);
  const std::array<const float*, 2> lanes{one.data(), other.data()};
  apply_update({adam, 0.01F, 0.75F, 0.5F, 1e-3F, 0.1F, 0.9F, 0.5F},
               {weights.data(), first.data(), second.data(), lanes}, 0, kSize);
  expect_near(weights, wanted, "update");
}

}  // namespace

int main() {
  for (const std::string& name : instruction_sets()) {
    expect(use_instruction_set(name) && current_instruction_set() == name, "forcing");
    // Each has the same cases, whatever others the processor has.
    generator.seed();
    std::printf("%s", name.c_str());
    for (const Word word : {Word::BFloat16, Word::Bytes}) {
      for (const DotKernel& kernel : dot_kernels(word)) std::printf(", %s", std::string(kernel.name).c_str());
    }
    std::printf("\n");
    for (int round = 0; round < 60; ++round) {
      check_convolutions();
      check_integers();
      check_rows();
      check_channels();
      check_dot_products();
      check_update(round % 2 == 0);
    }
  }
  volatile float tiny = 1e-38F;
  const FlushDenormals flush;
  expect(tiny / 100 == 0, "denormals are flushed");
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 ? 0 : 1;
}
