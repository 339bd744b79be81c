#include "tests/support/devices.h"

#include <dlfcn.h>

#include <QtGlobal>

/// Oclgrind remembers which bytes of a released buffer were written, and takes that for the next buffer in its
/// place. So under Oclgrind this stands in for the driver's function, and releases nothing.
extern "C" int clReleaseMemObject(void* buffer) {
  if (qEnvironmentVariableIsSet("OCLGRIND_UNINITIALIZED")) return 0;
  return reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, "clReleaseMemObject"))(buffer);
}

namespace hone::testing {

TestDevice::TestDevice(const opencl::Overrides& overrides) {
  const std::string wanted = qEnvironmentVariable("HONE_DEVICE", "opencl:0").toStdString();
  for (std::unique_ptr<Backend>& backend : opencl::list_backends(overrides)) {
    if (backend->facts().id == wanted) real_ = std::move(backend);
  }
  if (!real_) qFatal("There is no device %s. ./dev test installs PoCL.", wanted.c_str());
  claimed = real_->facts();
}

std::string TestDevice::obstacle(const Plan& plan, int operation) const {
  return period > 0 && operation > 0 && operation % period == 0 ? "it is left out"
                                                                : real_->obstacle(plan, operation);
}

std::unique_ptr<Residence> TestDevice::admit(const Plan& plan, const HostMemory& host) const {
  if (admitting) admitting(plan);
  std::unique_ptr<Residence> residence = real_->admit(plan, host);
  // A kernel that reads what nothing wrote then shows. Oclgrind finds such reads by itself, and would not after
  // this.
  if (!simulated()) residence->write(PlanArray::Arena, 0, std::vector<float>(plan.arena, NAN));
  return residence;
}

}  // namespace hone::testing
