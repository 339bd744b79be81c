#pragma once

#include "engine/backends/group.h"
#include "engine/runs/project.h"

namespace hone::terminal {

/// The command line. Each command reads its own part.
struct Arguments {
  Settings flags;  ///< As typed. It has no model where a project stands in its place.
  Path output;
  bool json = false;

  Path run;                        ///< The project that keeps the runs.
  std::optional<Project> project;  ///< The one whose folder, or whose run's, was given as the model.
  std::optional<Run> named_run;
  bool resume = false;
  bool previous = false;
  Group* group = nullptr;  ///< The ranks that were started together, if there are several.
  int trials = 0;
  double minutes = 0;
  int64_t most_bytes = 0;
  std::vector<std::string> bounds;
  Path samples;
  Path thresholds;
  Path other;  ///< The second model to compare, or a starter's weights.
  double seconds = 2;
  std::string instruction_set;
  bool batch_norm = false;
  bool integers = false;
  std::string kind;  ///< Of a new model, or the format of boxes, or a tensor.
  std::vector<int> input;
  int outputs = 0;
  int width = 0;
  bool regression = false;
};

/// Each throws Error if it fails.
void inspect(const Arguments& arguments);
void train(const Arguments& arguments);
void search_settings(const Arguments& arguments);
void probe(const Arguments& arguments);
void eval(const Arguments& arguments);
void predict(const Arguments& arguments);
void features(const Arguments& arguments);
void save_boxed_photos(const Arguments& arguments);
void gradients(const Arguments& arguments);
void export_file(const Arguments& arguments);
void audit_data(const Arguments& arguments);
void list_samples(const Arguments& arguments);
void map_data(const Arguments& arguments);
void save_tensor(const Arguments& arguments);
void explain(const Arguments& arguments);
void compare(const Arguments& arguments);
void report(const Arguments& arguments);
void bench(const Arguments& arguments);
void devices(const Arguments& arguments);
void make_new(const Arguments& arguments);

}  // namespace hone::terminal
