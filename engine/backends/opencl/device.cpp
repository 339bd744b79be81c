#include "engine/backends/opencl/device.h"

#include <algorithm>

#include "engine/backends/device_cache.h"
#include "engine/backends/memory.h"
#include "engine/backends/opencl/records.h"
#include "engine/backends/residence.h"
#include "engine/settings/keys.h"

namespace hone::opencl {
namespace {

template <class T>
T device_value(cl_device_id id, cl_device_info which) {
  T value{};
  clGetDeviceInfo(id, which, sizeof value, &value, nullptr);
  return value;
}

/// From a function that takes a size, a place and where to put the whole size, as OpenCL's queries do.
template <class Query>
std::string queried_text(Query query) {
  size_t size = 0;
  query(0, nullptr, &size);
  std::string text(size, '\0');
  query(size, text.data(), nullptr);
  return text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
}

std::string device_text(cl_device_id id, cl_device_info which) {
  return queried_text(
      [&](size_t size, void* text, size_t* whole) { clGetDeviceInfo(id, which, size, text, whole); });
}

size_t work_items_of(cl_device_id id) {
  std::vector<size_t> sizes(std::max(1U, device_value<cl_uint>(id, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)));
  clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof(size_t), sizes.data(), nullptr);
  return std::min(sizes[0], device_value<size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE));
}

bool is_usable(cl_device_id id) {
  constexpr cl_ulong kLeastLocalBytes = 16 << 10;
  // The text starts with "OpenCL C", a space and the version.
  return device_value<cl_bool>(id, CL_DEVICE_AVAILABLE) &&
         device_value<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) &&
         device_text(id, CL_DEVICE_OPENCL_C_VERSION) >= "OpenCL C 1.2" && work_items_of(id) >= kGroupSize &&
         device_value<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE) >= kLeastLocalBytes;
}

}  // namespace

std::vector<cl_device_id> usable_devices() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  clGetPlatformIDs(count, platforms.data(), nullptr);
  std::vector<cl_device_id> usable;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> devices(count);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    std::ranges::copy_if(devices, std::back_inserter(usable), is_usable);
  }
  return usable;
}

Device::Device(cl_device_id id, size_t number, const Overrides& overrides)
    : id(id),
      overrides(overrides),
      most_work_items(work_items_of(id)),
      local_bytes(device_value<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE)) {
  // Kernels count floats in ints, and the host sets aside addresses for a copy of the arena.
  const cl_ulong addressable = std::min<cl_ulong>(cl_ulong{sizeof(float)} << 30, memory_limit() / 2);
  facts = {.id = fmt::format("opencl:{}", number),
           .name = device_text(id, CL_DEVICE_NAME),
           .driver = device_text(id, CL_DEVICE_VERSION) + ", " + device_text(id, CL_DRIVER_VERSION),
           .gpu = (device_value<cl_device_type>(id, CL_DEVICE_TYPE) & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) ==
                  CL_DEVICE_TYPE_GPU,
           .memory_bytes = static_cast<int64_t>(device_value<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE)),
           .buffer_bytes = static_cast<int64_t>(
               std::min(addressable, device_value<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)))};
}

void Device::check(cl_int status, std::string_view activity) const {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_INVALID_BUFFER_SIZE)
    throw DeviceError(fmt::format("{} ran out of memory, of which a lower {} needs less", facts.name, keys::batch));
  throw DeviceError(fmt::format("{} failed while {} (OpenCL error {})", facts.name, activity, status));
}

cl_context Device::context() const {
  const std::scoped_lock lock(mutex_);
  cl_int status = CL_SUCCESS;
  if (!context_) context_ = own(clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status), clReleaseContext);
  check(status, "starting");
  return context_.get();
}

cl_program Device::program(const std::string& file, const std::string& options) const {
  const std::scoped_lock lock(mutex_);
  Handle<cl_program>& program = programs_[file + options];
  if (program) return program.get();
  // Rounding to a file's steps divides, and should agree with the processor.
  const bool exact = (device_value<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) &
                      CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  const std::string all_options = fmt::format("-cl-std=CL1.2 -w -cl-denorms-are-zero {} {}",
                                              exact ? "-cl-fp32-correctly-rounded-divide-sqrt" : "", options);
  const std::string source = fmt::format("{}{}{}{}", embedded_source("records.h"), embedded_source("common.cl"),
                                         embedded_source("formulas.cl"), embedded_source(file));
  program = load(all_options + source, all_options);
  if (program) return program.get();
  program = build(source, all_options);
  // A driver for the processor, such as PoCL, compiles every kernel once more to give a binary, and has its own
  // cache.
  if (overrides.caches_programs.value_or(facts.gpu)) store(all_options + source, program.get());
  return program.get();
}

Handle<cl_program> Device::build(const std::string& source, const std::string& options) const {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  Handle<cl_program> program =
      own(clCreateProgramWithSource(context(), 1, &text, nullptr, &status), clReleaseProgram);
  check(status, "compiling");
  status = clBuildProgram(program.get(), 1, &id, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    const std::string log = queried_text([&](size_t size, void* place, size_t* whole) {
      clGetProgramBuildInfo(program.get(), id, CL_PROGRAM_BUILD_LOG, size, place, whole);
    });
    throw DeviceError(fmt::format("the driver of {} cannot compile Hone's kernels: {}", facts.name,
                                  log.substr(0, log.find('\n'))));
  }
  check(status, "compiling");
  return program;
}

Handle<cl_program> Device::load(const std::string& key, const std::string& options) const {
  const std::optional<Bytes> binary = recall(facts, key);
  if (!binary) return nullptr;
  const size_t size = binary->size();
  const unsigned char* bytes = binary->data();
  Handle<cl_program> program =
      own(clCreateProgramWithBinary(context(), 1, &id, &size, &bytes, nullptr, nullptr), clReleaseProgram);
  const bool built =
      program && clBuildProgram(program.get(), 1, &id, options.c_str(), nullptr, nullptr) == CL_SUCCESS;
  return built ? program : nullptr;
}

void Device::store(const std::string& key, cl_program program) const {
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::vector<uint8_t> binary(size);
  uint8_t* place = binary.data();
  if (size > 0 && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr) == CL_SUCCESS)
    remember(facts, key, Bytes(std::move(binary)));
}

}  // namespace hone::opencl
