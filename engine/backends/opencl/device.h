#pragma once

#include <CL/cl.h>

#include <map>
#include <mutex>

#include "engine/backends/opencl/backend.h"

namespace hone::opencl {

/// Owns one reference to an object of the driver's.
template <class Id>
using Handle = std::shared_ptr<std::remove_pointer_t<Id>>;

template <class Id>
Handle<Id> own(Id id, cl_int(CL_API_CALL* release)(Id)) {
  return id ? Handle<Id>(id, release) : nullptr;
}

/// The text of a file in kernels/, or of records.h. The build embeds them.
std::string_view embedded_source(std::string_view name);

std::vector<cl_device_id> usable_devices();

/// A device with its limits and its compiled programs. Safe to use from several threads.
class Device {
 public:
  Device(cl_device_id id, size_t number, const Overrides& overrides);

  /// Throws DeviceError unless the status is success. `activity` is as "copying".
  void check(cl_int status, std::string_view activity) const;
  cl_context context() const;
  /// A file of kernels/, compiled with these options, or taken from the cache.
  cl_program program(const std::string& file, const std::string& options) const;

  cl_device_id id;
  DeviceFacts facts;
  Overrides overrides;
  size_t most_work_items;  ///< In a work-group.
  cl_ulong local_bytes;

 private:
  Handle<cl_program> build(const std::string& source, const std::string& options) const;
  Handle<cl_program> load(const std::string& key, const std::string& options) const;
  void store(const std::string& key, cl_program program) const;

  mutable std::recursive_mutex mutex_;
  mutable Handle<cl_context> context_;
  mutable std::map<std::string, Handle<cl_program>> programs_;
};

}  // namespace hone::opencl
