#include "engine/backends/opencl/backend.h"

#include "engine/backends/opencl/residence.h"
#include "engine/backends/opencl/steps.h"

namespace hone::opencl {
namespace {

class OpenClBackend : public Backend {
 public:
  OpenClBackend(cl_device_id id, size_t number, const Overrides& overrides) : device_(id, number, overrides) {}

  const DeviceFacts& facts() const override { return device_.facts; }
  std::string obstacle(const Plan& plan, int operation) const override { return step_obstacle(plan, operation); }
  std::unique_ptr<Residence> admit(const Plan& plan, const HostMemory& host) const override {
    return make_residence(device_, plan, host);
  }

 private:
  Device device_;
};

}  // namespace

std::vector<std::unique_ptr<Backend>> list_backends(const Overrides& overrides) {
  std::vector<std::unique_ptr<Backend>> backends;
  for (cl_device_id id : usable_devices())
    backends.push_back(std::make_unique<OpenClBackend>(id, backends.size(), overrides));
  return backends;
}

}  // namespace hone::opencl
