#include "ui/inspector/facts.h"

#include <QObject>
#include <algorithm>

#include "engine/format/contents.h"
#include "ui/graph/diagram.h"
#include "ui/graph/overlay.h"
#include "ui/style/text.h"

namespace hone::ui {

Facts model_facts(const Model& model, const Plan& plan) {
  Facts facts{{QObject::tr("Format"), model.format == FileFormat::Circle ? "Circle" : "TFLite"},
              {QObject::tr("File size"), bytes_text(static_cast<double>(model.source.size()))},
              {QObject::tr("Operators"), whole_text(std::ssize(plan.steps))},
              {QObject::tr("Weights"), whole_text(plan.weights)},
              {QObject::tr("Trained"), whole_text(plan.trainable_weights)},
              {QObject::tr("Forward MACs"), count_text(static_cast<double>(plan.macs))},
              {QObject::tr("Backward MACs"), count_text(static_cast<double>(plan.backward_macs))},
              {QObject::tr("Step memory"), bytes_text(static_cast<double>(plan.memory_bytes))}};
  for (const Objective* objective : objectives(plan.request))
    facts.append({QObject::tr("Loss"), loss_title(*objective)});
  return facts;
}

Facts operator_facts(const Plan& plan, int operation, std::span<const OperatorStatistics> statistics,
                     std::span<const float> rounding) {
  Facts facts;
  for (int index = 0; index < kMeasures; ++index) {
    const auto measure = Measure(index);
    const double value = measure_operators(measure, plan, statistics, rounding)[operation];
    if (!std::isnan(value)) facts.append({measure_title(measure), measure_text(measure, value)});
  }
  if (const std::string& reason = plan.steps[operation].off_device; !reason.empty())
    facts.append({QObject::tr("Because"), qt(reason)});
  for (const Option& option : plan.graph.operations[operation].options.fields) {
    facts.append({qt(option.name).remove("_function").replace('_', ' '), qt(to_string(option.value))});
  }
  return facts;
}

QString contents_text(const Model& model) {
  constexpr int kLongest = 300, kMostLines = 100;
  QStringList paragraphs;
  for (const auto& [title, text] : describe_contents(model))
    paragraphs << qt(title) + ": " + qt(text).left(kLongest);
  return paragraphs.mid(0, kMostLines).join("\n\n");
}

QString tensor_title(const Graph& graph, int tensor) {
  if (std::ranges::count(graph.inputs, tensor) > 0) return QObject::tr("Input");
  return std::ranges::count(graph.outputs, tensor) > 0 ? QObject::tr("Output")
                                                       : QObject::tr("Tensor %1").arg(tensor);
}

QString tensor_route(const Graph& graph, int tensor) {
  constexpr int kMostNamed = 4;
  const auto name = [&](int index) {
    return operator_title(graph.operations[index]) + " #" + QString::number(index);
  };
  const int producer = producers(graph)[tensor];
  const std::vector<std::vector<int>> users = consumers(graph);
  QStringList readers;
  for (const int index : users[tensor]) readers << name(index);
  if (readers.size() > kMostNamed) readers = readers.first(kMostNamed) << "…";
  return QObject::tr("From %1 to %2")
      .arg(producer == kNone ? QObject::tr("outside") : name(producer),
           readers.isEmpty() ? QObject::tr("outside") : readers.join(", "));
}

QString tensor_facts(const Plan& plan, int tensor) {
  const Value& value = plan.values[tensor];
  const Tensor& stored = plan.graph.tensors[value.constant && value.source != kNone ? value.source : tensor];
  QStringList facts{QObject::tr("Tensor %1").arg(tensor), qt(to_string(stored.type))};
  if (const Quantization& steps = stored.quantization; stored.quantized() && steps.scales.size() == 1) {
    facts << QObject::tr("scale %1, zero point %2").arg(number_text(steps.scales[0])).arg(steps.zero_points[0]);
  } else if (stored.quantized()) {
    const auto [low, high] = std::ranges::minmax(steps.scales);
    facts << QObject::tr("scales %1 to %2 along axis %3").arg(number_text(low), number_text(high)).arg(steps.axis);
  }
  if (value.gradient_terms > 1) facts << QObject::tr("%1 gradients summed").arg(value.gradient_terms);
  return facts.join(" · ");
}

QString state_text(const Step& step) {
  if (step.folded) return QObject::tr("constant");
  if (step.support == Support::None) return QObject::tr("cannot run");
  if (step.trainable) return QObject::tr("training");
  if (!step.weights.empty()) return QObject::tr("frozen");
  return step.backward ? QObject::tr("passes gradient") : QObject::tr("forward only");
}

}  // namespace hone::ui
