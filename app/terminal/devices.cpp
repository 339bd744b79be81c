#include <nlohmann/json.hpp>

#include "app/terminal/console.h"
#include "engine/backends/memory.h"
#include "engine/backends/registry.h"
#include "engine/kernels/cpu.h"
#include "engine/kernels/threads.h"

namespace hone::terminal {

void devices(const Arguments& arguments) {
  std::vector<DeviceFacts> all{
      {.id = "cpu",
       .name = fmt::format("The processor: {} threads, {}", default_threads(), current_instruction_set()),
       .memory_bytes = static_cast<int64_t>(memory_limit())}};
  for (const Backend* backend : all_backends()) all.push_back(backend->facts());
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows{{"Device", "Name", "Memory", "GPU"}};
  for (const DeviceFacts& facts : all) {
    list.push_back(
        {{"id", facts.id}, {"name", facts.name}, {"memory_bytes", facts.memory_bytes}, {"gpu", facts.gpu}});
    rows.push_back({facts.id, facts.name, describe_bytes(facts.memory_bytes), facts.gpu ? "yes" : "no"});
  }
  if (arguments.json) return print_json({{"devices", list}});
  print_table(arguments, rows);
  if (all.size() == 1)
    print_line(arguments, "No OpenCL device was found. To train on a GPU, install its OpenCL driver.");
}

}  // namespace hone::terminal
