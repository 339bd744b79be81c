// A detector's last layers: one or two convolutions for each of its grids.
#pragma once

#include "engine/plan/plan.h"

namespace hone {

/// All that lies between some convolutions and a tensor that gathers their values.
struct Gathering {
  std::vector<int> heads;  ///< In the order in which their values are joined.
  std::vector<int> tail;   ///< The operators after them, which only move and decode. Ascending.
};

/// It has no heads if the tensor has another source than convolutions.
Gathering trace_heads(const Plan& plan, int tensor);

/// The tensors that the graph makes and does not read.
std::vector<int> graph_ends(const Graph& graph);

/// Where heads keep their classes: in each anchor's group of channels, after `leading` others.
struct ClassChannels {
  std::vector<int> heads;
  int leading = 0;
  int classes = 0;
};

/// How a class that is new to a head begins: with this bias, and with weights of zero or those of the group's first
/// channel, to whose bias it then adds.
struct BlankClass {
  float bias = 0;
  bool like_first = false;
};

/// Gives the heads `classes` classes, of which the first `kept` keep their weights, and changes every shape,
/// constant and option after them to match. What changes becomes float32. Throws if an operator there cannot be
/// changed so.
void resize_classes(Graph& graph, const ClassChannels& old, int classes, int kept, const BlankClass& blank);

/// Changes how many detections the graph's post-processing reports, if it has any.
void set_max_detections(Graph& graph, int most);

}  // namespace hone
