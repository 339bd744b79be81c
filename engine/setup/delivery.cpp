#include "engine/setup/delivery.h"

#include "engine/model/error.h"
#include "engine/plan/selection.h"

namespace hone {

bool is_integer(Precision precision) { return precision == Precision::Int8 || precision == Precision::Int16x8; }

void choose_delivery(Task& task, Precision precision, Decisions& decisions) {
  Delivery& delivery = task.spec.delivery;
  // A run's integer ports go with its precision.
  if (precision == Precision::Float32 || precision == Precision::Float16) delivery.ports.reset();
  if (const std::optional<PortType> ports = decisions.obey(keys::ports)) delivery.ports = ports;
  if (const std::optional<Runtime> runtime = decisions.obey(keys::runtime)) delivery.runtime = runtime;
  if (const std::optional<std::string> text = decisions.obey(keys::temperature)) {
    delivery.temperature.reset();
    if (text != "auto") parse(keys::temperature, {&*text, 1}, delivery.temperature.emplace());
  }
  const std::optional<std::string> layers = decisions.obey(keys::float_layers);
  if (!layers) return;
  require(is_integer(precision) || layers == "none", "{} has no meaning without {} or {}", keys::float_layers,
          keys::precision.with("int8"), keys::precision.with("int16x8"));
  delivery.finds_float_layers = layers == "auto";
  delivery.float_layers.clear();
  if (delivery.finds_float_layers) return;
  const Plan plan = compile(task.model.graph(), {});
  if (!std::isdigit(static_cast<unsigned char>(layers->front()))) {
    delivery.float_layers = select_layers(task, plan, *layers);
    return;
  }
  delivery.float_layers = listed_operators(plan, *layers, keys::float_layers);
}

}  // namespace hone
