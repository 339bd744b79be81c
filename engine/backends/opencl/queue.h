#pragma once

#include <array>
#include <span>

#include "engine/backends/opencl/device.h"
#include "engine/backends/opencl/records.h"
#include "engine/kernels/bounds.h"

namespace hone::opencl {

/// Values on the device, from some place in a buffer on. A kernel gets it as two arguments: see common.cl.
struct View {
  Handle<cl_mem> buffer;
  int at = 0;

  explicit operator bool() const { return buffer != nullptr; }
  View operator+(int64_t floats) const { return buffer ? View{buffer, at + static_cast<int>(floats)} : View(); }
};

/// Stores a result as it is, or adds it.
constexpr Finish plainly(bool adds = false, float scale = 1) {
  return {scale, adds, -Bounds::kInfinity, Bounds::kInfinity, 0};
}

constexpr int divide_up(int64_t count, int64_t unit) { return static_cast<int>((count + unit - 1) / unit); }

/// A kernel in a file of kernels/.
struct KernelName {
  std::string file;
  std::string function;
  std::string options;
  bool operator<(const KernelName& other) const {
    return std::tie(file, function, options) < std::tie(other.file, other.function, other.options);
  }
};

/// Work-items along three axes. Those along the first are rounded up to whole work-groups.
struct Range {
  int64_t items;
  int rows = 1;
  int layers = 1;
  int group = kGroupSize;
};

/// Gives a device work, which it does in order. For one thread at a time.
class Queue {
 public:
  explicit Queue(const Device& device);
  Queue(const Queue&) = delete;
  /// Waits, since the device may still be writing to the host's memory.
  ~Queue() { clFinish(id()); }

  const Device& device() const { return device_; }
  cl_command_queue id() const { return queue_.get(); }

  View allocate(int64_t floats) const;
  View zeros(int64_t floats);
  template <class T>
  View upload(std::span<const T> values) {
    static_assert(sizeof(T) == sizeof(float));
    const View view = allocate(std::ssize(values));
    write(view, values.data(), values.size());
    return view;
  }

  /// Working memory, which lasts until the next call for the same use.
  enum class Use { Parts, Operand, Gradient };
  View scratch(Use use, int64_t floats);

  /// Both return when the host's memory is free again.
  void write(const View& to, const void* values, size_t floats);
  void read(const View& from, std::span<float> values);
  void wait();

  /// A kernel's registers may allow fewer work-items in a group than the device does.
  bool allows(const KernelName& name, int group);
  template <class... Arguments>
  void launch(const KernelName& name, const Range& range, const Arguments&... arguments) {
    if (range.items == 0 || range.rows == 0 || range.layers == 0) return;
    cl_kernel kernel = find(name);
    cl_uint slot = 0;
    (set(kernel, slot, arguments), ...);
    enqueue(kernel, range);
  }

 private:
  cl_kernel find(const KernelName& name);
  void enqueue(cl_kernel kernel, const Range& range);
  void set(cl_kernel kernel, cl_uint& slot, const View& view);
  template <class T>
  void set(cl_kernel kernel, cl_uint& slot, const T& value) {
    static_assert(alignof(T) == sizeof(float), "kernels take only ints, floats and records of those");
    device_.check(clSetKernelArg(kernel, slot++, sizeof value, &value), "starting a kernel");
  }

  const Device& device_;
  Handle<cl_command_queue> queue_;
  std::map<KernelName, Handle<cl_kernel>> kernels_;
  std::array<std::pair<View, int64_t>, 3> scratch_;  ///< By use, with its size.
};

}  // namespace hone::opencl
