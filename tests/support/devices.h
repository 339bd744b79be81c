#pragma once

#include <functional>

#include "engine/backends/opencl/backend.h"
#include "engine/backends/residence.h"

namespace hone::testing {

/// The first OpenCL device, or the one that HONE_DEVICE names, with some of its properties changed. It is fatal if
/// there is none.
class TestDevice : public Backend {
 public:
  explicit TestDevice(const opencl::Overrides& overrides = {});

  const DeviceFacts& facts() const override { return claimed; }
  std::string obstacle(const Plan& plan, int operation) const override;
  std::unique_ptr<Residence> admit(const Plan& plan, const HostMemory& host) const override;

  /// Oclgrind is a thousand times slower than a device, and gets less to do.
  bool simulated() const { return claimed.name.starts_with("Oclgrind"); }

  DeviceFacts claimed;
  /// It lacks the operators whose index is a multiple of this, but for the first. 0 for none.
  int period = 0;
  /// Called before each plan is admitted, and may throw.
  std::function<void(const Plan&)> admitting;

 private:
  std::shared_ptr<const Backend> real_;
};

}  // namespace hone::testing
