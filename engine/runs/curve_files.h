#pragma once

#include <functional>

#include "engine/runs/project.h"

namespace hone {

/// Writes steps.csv, epochs.csv and marks.csv, which read_curves() reads: whole the first time, and from then on
/// only what was added.
class CurveFiles {
 public:
  void write(const Path& run, const Curves& curves);

 private:
  struct File {
    std::string header;
    size_t rows = 0;
    uint64_t bytes = 0;
  };
  static void update(const Path& path, File& file, const std::string& header, size_t rows,
                     const std::function<std::string(size_t)>& row);

  File steps_, epochs_, marks_;
};

}  // namespace hone
