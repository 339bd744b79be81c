// Every kernel, on every instruction set that the processor has, against plain loops and Eigen. This needs no Qt,
// so that tools/test-arm64 can build it for another processor.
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
    std::printf("%s", name.c_str());
    for (const Word word : {Word::BFloat16, Word::Bytes}) {
      for (const DotKernel& kernel : dot_kernels(word)) std::printf(", %s", std::string(kernel.name).c_str());
    }
    std::printf("\n");
    for (int round = 0; round < 60; ++round) {
      check_convolutions();
      check_integers();
      check_rows();
      check_update(round % 2 == 0);
    }
  }
  volatile float tiny = 1e-38F;
  const FlushDenormals flush;
  expect(tiny / 100 == 0, "denormals are flushed");
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 ? 0 : 1;
}
