#pragma once

#include "app/usage.h"

namespace hone {

inline Usage studio_usage() {
  return {"hone-studio",
          "Show a .tflite or .circle model with its gradients, and fine-tune it",
          {{{}, "MODEL", "A model or a project's folder. Without it, the last project"},
           {{"--data"}, "PATH", "A folder of class folders, a table or arrays"},
           {{"--save-graph"}, "FILE", "Write the graph as .svg or .png, and exit. Needs no display"},
           {{"--sample"}, "", "Open the built-in sample"},
           {{"-h", "--help"}, "", "Show this help"},
           {{"--version"}, "", "Show the version"}}};
}

}  // namespace hone
