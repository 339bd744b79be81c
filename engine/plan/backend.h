// The seam between a plan and hardware other than the processor. docs/architecture.md shows how to add a back end.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace hone {

class HostMemory;
class Residence;
struct Plan;

struct DeviceFacts {
  std::string id;  ///< As --device takes it.
  std::string name;
  std::string driver;
  bool gpu = false;  ///< Not so for a driver that runs on the processor.
  int64_t memory_bytes = 0;
  int64_t buffer_bytes = 0;  ///< The most in one piece.
};

/// One device, with memory of its own. The processor runs the steps that it cannot.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceFacts& facts() const = 0;
  /// Why it cannot run this step of the plan, forward or backward, as a clause. Empty if it can.
  virtual std::string obstacle(const Plan& plan, int operation) const = 0;
  /// Makes room for the plan on the device. The plan and the host's memory outlive the result.
  virtual std::unique_ptr<Residence> admit(const Plan& plan, const HostMemory& host) const = 0;
};

}  // namespace hone
