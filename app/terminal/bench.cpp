#include "engine/jobs/bench.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/terminal/console.h"

#include "app/terminal/projects.h"
#include "engine/backends/program.h"
#include "engine/kernels/cpu.h"
#include "engine/plan/backend.h"

namespace hone::terminal {

void bench(const Arguments& arguments) {
  const Settings settings = settings_for(arguments, commands::bench);
  require(arguments.instruction_set.empty() || use_instruction_set(arguments.instruction_set),
          "--isa takes {} on this processor", fmt::join(instruction_sets(), ", "));
  const Plan plan = plan_benchmark(settings, arguments.integers     ? Timed::Integers
                                             : arguments.batch_norm ? Timed::NormalizedStep
                                                                    : Timed::Step);
  const int batch = plan.request.batch;
  const Benchmark result = benchmark(plan, arguments.seconds, 3);
  Json operators = Json::array();
  std::vector<std::vector<std::string>> rows{{"#", "Operator", "Output", "Forward ms", "Backward ms", "GFLOP/s"}};
  for (const OperatorStatistics& times : result.operators) {
    const Operation& operation = plan.graph.operations[times.operation];
    const Step& step = plan.steps[times.operation];
    const float total = times.forward_ms + times.backward_ms;
    operators.push_back({{"index", times.operation},
                         {"type", operation.type},
                         {"ms", total},
                         {"forward_ms", times.forward_ms},
                         {"backward_ms", times.backward_ms}});
    rows.push_back(
        {std::to_string(times.operation), operation.type, to_string(plan.shape(operation.outputs[0])),
         fmt::format("{:.3f}", times.forward_ms), fmt::format("{:.3f}", times.backward_ms),
         step.macs
             ? fmt::format("{:.1f}", 2e-6 * static_cast<double>(batch * (step.macs + step.backward_macs)) / total)
             : ""});
  }
  const double rate = 1000 * batch / result.step_ms;
  const Backend* backend = plan.request.backend;
  const std::string compute = name_of(plan.request.bfloat16 ? Compute::BFloat16 : Compute::Float32);
  if (arguments.json) {
    return print_json({{"step_ms", result.step_ms},
                       {"update_ms", result.update_ms},
                       {"samples_per_second", rate},
                       {"peak_rss_bytes", result.peak_rss_bytes},
                       {"batch", batch},
                       {"macs", batch * (plan.macs + plan.backward_macs)},
                       {"threads", plan.request.threads},
                       {"isa", current_instruction_set()},
                       {"compute", compute},
                       {"device", backend ? backend->facts().id : "cpu"},
                       {"device_share", backend ? device_share(plan) : 1},
                       {"device_copies", result.copies},
                       {"operators", operators}});
  }
  print_table(arguments, rows);
  print_line(arguments,
             backend
                 ? fmt::format("{:.1f}% of the multiply-adds ran on {}, with {} copies to or from the processor.",
                               100 * device_share(plan), backend->facts().name, result.copies)
                 : "An operator's times are summed over threads, and its GFLOP/s are those of one thread.");
  print_line(
      arguments,
      fmt::format("Step {:.3f} ms (median of {}), of which update {:.3f}: {:.0f} samples/s at batch {} in "
                  "shards of {}, {} threads, {}, {}, {}.",
                  result.step_ms, result.steps, result.update_ms, rate, batch, plan.shard, plan.request.threads,
                  current_instruction_set(), compute, describe_bytes(result.peak_rss_bytes)));
}

}  // namespace hone::terminal
