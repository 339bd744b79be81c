#include "engine/plan/backend.h"
#include "engine/plan/passes.h"

namespace hone {

void assign_devices(Plan& plan) {
  if (!plan.request.backend) return;
  bool used = false;
  for (const int index : plan.forward) {
    Step& step = plan.steps[index];
    if (step.view) continue;
    step.off_device = plan.request.backend->obstacle(plan, index);
    step.on_device = step.off_device.empty();
    used = used || step.on_device;
  }
  if (!used) plan.request.backend = nullptr;
}

}  // namespace hone
