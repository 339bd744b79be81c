// Running a graph over examples, without training it.
#pragma once

#include "engine/model/progress.h"
#include "engine/plan/plan.h"
#include "engine/train/examples.h"
#include "engine/train/metrics.h"

namespace hone {

Evaluation evaluate(const Graph& graph, const Objective& objective, const Examples& examples, int threads,
                    const Progress& progress = {}, Arithmetic arithmetic = Arithmetic::Float);

/// The values of `tensors` for each example, back to back.
std::vector<float> predict(const Graph& graph, const std::vector<int>& tensors, const Examples& examples,
                           int threads, const Progress& progress = {}, Arithmetic arithmetic = Arithmetic::Float);

/// The batch for passes without gradients: enough to keep every thread busy, within a bounded memory.
int inference_batch(const Graph& graph, size_t samples, int threads);

/// Wilson's 95% interval for a share of so many trials.
std::pair<double, double> confidence_interval(double share, double trials);

}  // namespace hone
