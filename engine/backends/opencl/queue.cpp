#include "engine/backends/opencl/queue.h"

#include <algorithm>

#include "engine/kernels/buffer.h"

namespace hone::opencl {

Queue::Queue(const Device& device) : device_(device) {
  cl_int status = CL_SUCCESS;
  queue_ = own(clCreateCommandQueue(device.context(), device.id, 0, &status), clReleaseCommandQueue);
  device.check(status, "starting");
}

View Queue::allocate(int64_t floats) const {
  const int64_t bytes = std::max<int64_t>(1, floats) * int64_t{sizeof(float)};
  cl_int status = bytes <= device_.facts.buffer_bytes ? CL_SUCCESS : CL_INVALID_BUFFER_SIZE;
  View view;
  if (status == CL_SUCCESS)
    view.buffer =
        own(clCreateBuffer(device_.context(), CL_MEM_READ_WRITE, bytes, nullptr, &status), clReleaseMemObject);
  device_.check(status, "taking memory");
  return view;
}

View Queue::zeros(int64_t floats) { return upload<float>(std::vector<float>(floats)); }

View Queue::scratch(Use use, int64_t floats) {
  auto& [view, size] = scratch_[static_cast<size_t>(use)];
  // The driver keeps a released buffer for the work that still needs it.
  if (!view || floats > size) view = allocate(size = floats);
  return view;
}

void Queue::write(const View& to, const void* values, size_t floats) {
  if (floats == 0) return;
  device_.check(clEnqueueWriteBuffer(id(), to.buffer.get(), CL_TRUE, to.at * sizeof(float), floats * sizeof(float),
                                     values, 0, nullptr, nullptr),
                "copying");
}

void Queue::read(const View& from, std::span<float> values) {
  if (values.empty()) return;
  device_.check(clEnqueueReadBuffer(id(), from.buffer.get(), CL_TRUE, from.at * sizeof(float), values.size_bytes(),
                                    values.data(), 0, nullptr, nullptr),
                "computing");
}

void Queue::wait() { device_.check(clFinish(id()), "computing"); }

cl_kernel Queue::find(const KernelName& name) {
  Handle<cl_kernel>& kernel = kernels_[name];
  cl_int status = CL_SUCCESS;
  if (!kernel)
    kernel = own(clCreateKernel(device_.program(name.file, name.options), name.function.c_str(), &status),
                 clReleaseKernel);
  device_.check(status, "compiling");
  return kernel.get();
}

bool Queue::allows(const KernelName& name, int group) {
  size_t most = 0;
  device_.check(
      clGetKernelWorkGroupInfo(find(name), device_.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, nullptr),
      "compiling");
  return static_cast<size_t>(group) <= most;
}

void Queue::set(cl_kernel kernel, cl_uint& slot, const View& view) {
  cl_mem buffer = view.buffer.get();
  device_.check(clSetKernelArg(kernel, slot++, sizeof(cl_mem), &buffer), "starting a kernel");
  set(kernel, slot, view ? view.at : -1);
}

void Queue::enqueue(cl_kernel kernel, const Range& range) {
  const size_t all[]{static_cast<size_t>(round_up(range.items, range.group)), static_cast<size_t>(range.rows),
                     static_cast<size_t>(range.layers)};
  const size_t group[]{static_cast<size_t>(range.group), 1, 1};
  device_.check(clEnqueueNDRangeKernel(id(), kernel, 3, nullptr, all, group, 0, nullptr, nullptr), "computing");
}

}  // namespace hone::opencl
