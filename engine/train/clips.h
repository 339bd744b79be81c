// Running a model over whole clips: window by window or, for a streaming one, call by call.
#pragma once

#include "engine/problems/course.h"
#include "engine/train/feed.h"

namespace hone {

/// Gets each of the examples in turn, by its index in the dataset.
using CourseVisitor = std::function<void(int sample, const Course&)>;

/// Whether the examples' answers come from each_course(), and not from one pass each.
bool has_courses(const Examples& examples);

/// Whether the model then runs call by call.
bool runs_by_call(const Examples& examples);

/// The plan for one call of the streaming model whose window is `graph`. Its inputs and outputs are those of the
/// request, and then the variables.
Plan plan_call(const Streaming& stream, const Graph& graph, PlanRequest request);

/// Computes the plan's outputs. `windows` feeds Examples::by_window() of the examples.
///
/// A streaming model runs as it ships, and needs no such feed. It hears each clip from its first state, in at least
/// a second, with a second of zeros before and half of one after. Samples that are single calls follow each other
/// without a new start.
void each_course(const Plan& plan, const Examples& examples, const Feed& windows, const CourseVisitor& visit);

}  // namespace hone
