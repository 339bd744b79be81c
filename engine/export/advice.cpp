#include "engine/export/advice.h"

#include <algorithm>

#include "engine/setup/quantization.h"

namespace hone {
namespace {

std::vector<std::string> remedies_for(const Task& task, const Graph& written, Precision precision,
                                      const std::string& extension) {
  const Delivery& delivery = task.spec.delivery;
  const bool onert = delivery.runtime ? delivery.runtime == Runtime::Onert : extension == ".circle";
  const bool micro = delivery.runtime ? delivery.runtime == Runtime::Micro : extension == ".cc";
  const auto computes_in = [&](DataType type) {
    return std::ranges::any_of(written.tensors, [&](const Tensor& tensor) {
      return tensor.quantized() && !tensor.constant() && tensor.type == type;
    });
  };
  const bool bytes = computes_in(DataType::Int8) || computes_in(DataType::UInt8);
  std::vector<std::string> remedies;
  if (bytes && precision == Precision::Int8 && delivery.ports.value_or(PortType::Float32) != PortType::Float32)
    remedies.push_back(keys::ports.with("float32"));
  if (bytes && !delivery.finds_float_layers)
    remedies.push_back((precision == Precision::Int8 ? "" : keys::precision.with("int8") + " with ") +
                       keys::float_layers.with("auto"));
  if (bytes && precision != Precision::Int16x8 && !onert) remedies.push_back(keys::precision.with("int16x8"));
  const bool halves = std::ranges::any_of(written.tensors, &Tensor::quantized) && !onert && !micro;
  if (precision != Precision::Float32) remedies.push_back(keys::precision.with(halves ? "float16" : "float32"));
  return remedies;
}

}  // namespace

void warn_of_loss_in_export(const Task& task, const Model& written, Precision precision, ExportReport& report) {
  const std::string metric = report.headline == "loss" ? "accuracy" : report.headline;
  // Among few samples, one or two that lie on a border are no finding.
  const double allowed = std::max(0.05, 2.5 / static_cast<double>(report.samples));
  if (!(report.written[metric] < report.tuned[metric] - allowed)) return;
  const std::vector<std::string> remedies =
      remedies_for(task, written.graph(), precision, extension_of(report.files.front()));
  const bool clipped =
      written.graph().tensors[written.graph().inputs.front()].quantized() && !describe_clipping(task).empty();
  report.remarks.warn("The written file is much worse than the tuned model.{}",
                      clipped ? " Its input clips the data."
                      : remedies.empty()
                          ? ""
                          : fmt::format(" Its precision does not suffice for some of its values. Use {}.",
                                        fmt::join(remedies, ", or ")));
}

}  // namespace hone
