// Prints the float32 GFLOP/s that two threads reach with nothing but multiply-adds in registers.
#include <chrono>
#include <cstdio>
#include <future>

namespace {

#if defined(__AVX512F__)
constexpr int kBytes = 64;
#elif defined(__AVX__)
constexpr int kBytes = 32;
#else
constexpr int kBytes = 16;
#endif
using Vector = float __attribute__((vector_size(kBytes)));
constexpr int kSums = 12;
constexpr int kRounds = 20'000'000;

float spin(float factor) {
  Vector sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = Vector{} + static_cast<float>(i);
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  float total = 0;
  for (const Vector& sum : sums) total += sum[0] + sum[kBytes / sizeof(float) - 1];
  return total;
}

}  // namespace

int main(int count, char**) {
  const auto start = std::chrono::steady_clock::now();
  std::future<float> other = std::async(std::launch::async, spin, 0.5F / static_cast<float>(count));
  const float total = spin(0.25F / static_cast<float>(count)) + other.get();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  constexpr double kOperations = 2.0 * 2 * kSums * kRounds * kBytes / sizeof(float);
  std::printf("%.1f\n", kOperations / seconds.count() / 1e9);
  return total > 0 ? 0 : 1;
}
