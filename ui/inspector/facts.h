// What the inspector says in words.
#pragma once

#include <QStringList>
#include <span>

#include "engine/model/model.h"
#include "engine/plan/plan.h"
#include "engine/train/snapshot.h"

namespace hone::ui {

/// Pairs of a title and a value.
using Facts = QList<QStringList>;

Facts model_facts(const Model& model, const Plan& plan);
Facts operator_facts(const Plan& plan, int operation, std::span<const OperatorStatistics> statistics,
                     std::span<const float> rounding);
/// The file's signatures, metadata and files inside, a paragraph each.
QString contents_text(const Model& model);
/// As "Input", "Output" or "Tensor 12".
QString tensor_title(const Graph& graph, int tensor);
/// Which operator writes it, and which read it.
QString tensor_route(const Graph& graph, int tensor);
/// Its type and quantization.
QString tensor_facts(const Plan& plan, int tensor);
/// As "training", "frozen" or "forward only".
QString state_text(const Step& step);

}  // namespace hone::ui
