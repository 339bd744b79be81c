#include "engine/setup/choose_compute.h"

#include <algorithm>
#include "engine/kernels/narrow/dots.h"
#include "engine/model/error.h"
#include "engine/settings/keys.h"

namespace hone {

bool wants_bfloat16(Compute compute, const Plan& plan, const Backend* backend) {
  require(compute != Compute::BFloat16 || !backend, "a device computes in float32. Leave out {}, or give {}",
          keys::compute, keys::device.with("cpu"));
  if (compute != Compute::Auto || backend) return compute == Compute::BFloat16;
  // docs/performance.md has the measurements. Only a matrix unit gains, and only where a weight is used many times.
  constexpr int64_t kLeastMacs = 10'000'000;
  constexpr int64_t kLeastUses = 16;
  return plan.macs >= std::max(kLeastMacs, kLeastUses * plan.weights) && dot_kernels(Word::BFloat16).front().tiles;
}

}  // namespace hone
