#include "engine/export/output_checks.h"

#include <unistd.h>

#include <algorithm>

#include "engine/export/firmware.h"
#include "engine/model/error.h"

namespace hone {

bool is_input(std::span<const Path> inputs, const Path& path) {
  return std::ranges::any_of(inputs, [&](const Path& input) { return same_file(path, input); });
}

void check_output(std::span<const Path> inputs, const Path& output) {
  require(!is_input(inputs, output), "{} is one of the inputs, which Hone never overwrites. Choose another name",
          output.string());
  const Path folder = absolute(output).parent_path();
  std::error_code ignored;
  require(is_directory(folder, ignored) && access(folder.c_str(), W_OK) == 0 && !is_directory(output, ignored),
          "cannot write {}. Choose a file in a folder that exists and may be written", output.string());
}

void check_model_output(std::span<const Path> inputs, const Path& output) {
  const std::string extension = extension_of(output);
  require(extension == ".tflite" || extension == ".circle" || extension == ".cc" || extension == ".task",
          "the name {} must end in .tflite, .circle or .cc, or .task for a bundle, which picks its format",
          output.string());
  check_output(inputs, output);
  if (extension != ".cc") return;
  const Path header = Path(output).replace_extension(".h");
  check_output(inputs, header);
  check_header(header);
}

}  // namespace hone
