// Each picture has any number of objects, each with a class and a box.
#pragma once

#include "engine/problems/boxes/detector.h"
#include "engine/problems/problem.h"

namespace hone {

/// Throws if the graph is no detector's.
Detector require_detector(const Plan& plan, const std::optional<Anchors>& anchors = {});

std::shared_ptr<const Problem> make_box_problem(const OutputSpec& spec, const Plan& plan, int output);

/// As ProblemKind::replace_head and ProblemKind::adapt.
void replace_detector_classes(Model& model, const NewHead& head);
void adapt_detector(Model& model, const OutputSpec& spec, bool trains);

}  // namespace hone
