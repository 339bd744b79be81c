#include "engine/setup/focus.h"

#include <fmt/format.h>

#include <QString>
#include <QStringList>
#include <algorithm>

#include "engine/backends/registry.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"

namespace hone {
namespace {

int chosen_graph(const Model& model, const Focus& focus) {
  if (focus.signature.empty()) return 0;
  std::vector<std::string> names;
  for (const Signature& signature : model.signatures) {
    if (signature.key == focus.signature) return signature.graph;
    names.push_back(signature.key);
  }
  fail("the model has no signature \"{}\". Its signatures are: {}", focus.signature,
       names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
}

void swap_first(Model& model, int graph) {
  std::swap(model.graphs[0], model.graphs[graph]);
  for (Signature& signature : model.signatures)
    signature.graph = signature.graph == graph ? 0 : signature.graph == 0 ? graph : signature.graph;
}

void set_shape(Tensor& input, Shape shape) {
  const std::string text = to_string(shape);
  if (shape.size() + 1 == input.shape.size()) shape.insert(shape.begin(), 1);
  const Shape& declared = input.signature.size() == input.shape.size() ? input.signature : input.shape;
  require(elements(shape) > 0 &&
              std::ranges::equal(shape, declared,
                                 [](int size, int allowed) { return size == allowed || allowed == -1; }),
          "{} does not fit the input \"{}\", which is {}; only a dimension of -1 is open",
          keys::input_shape.with(text), input.name, to_string(declared));
  input.shape = shape;
}

}  // namespace

Focus choose_focus(const Model& file, Decisions& decisions) {
  Focus focus{decisions.obey(keys::signature).value_or(""),
              decisions.obey(keys::input_shape).value_or(std::vector<Shape>()),
              {},
              true};
  const auto fed = std::ranges::find_if(file.signatures, [](const Signature& one) { return !one.inputs.empty(); });
  if (focus.signature.empty() && file.graph().inputs.empty() && fed != file.signatures.end()) {
    focus.signature = fed->key;
    decisions.note("Using the signature \"{}\", since the first graph has no input. {} chooses another.", fed->key,
                   keys::signature);
  }
  return focus;
}

Model choose_graph(Model model, const Focus& focus) {
  swap_first(model, chosen_graph(model, focus));
  Graph& graph = model.graph();
  const std::vector<Shape>& shapes = focus.input_shapes;
  require(shapes.size() <= graph.inputs.size(), "{} has {} shapes, but the model has {} inputs", keys::input_shape,
          shapes.size(), graph.inputs.size());
  for (size_t index = 0; index < shapes.size(); ++index)
    set_shape(graph.tensors[graph.inputs[index]], shapes[index]);
  return model;
}

std::shared_ptr<const Streaming> take_window(Model& model) {
  std::shared_ptr<const Streaming> stream = find_streaming(model);
  if (stream) model.graph() = stream->window;
  return stream;
}

void restore_graph(Model& model, const Model& file, const Focus& focus) {
  const int chosen = chosen_graph(file, focus);
  const Graph& stored = file.graphs[chosen];
  for (size_t index = 0; index < stored.inputs.size(); ++index)
    model.graph().tensors[model.graph().inputs[index]].shape = stored.tensors[stored.inputs[index]].shape;
  swap_first(model, chosen);
}

std::vector<int> choose_loss_tensors(const Graph& graph, Decisions& decisions) {
  std::vector<int> tensors;
  for (const std::string& name : decisions.obey(keys::loss_at).value_or(keys::Words())) {
    bool numbered = false;
    int index = QString::fromStdString(name).toInt(&numbered);
    if (!numbered)
      index = static_cast<int>(std::ranges::find(graph.tensors, name, &Tensor::name) - graph.tensors.begin());
    require(index >= 0 && index < std::ssize(graph.tensors) && producers(graph)[index] != kNone,
            "{} is no operator's output. Inspect the model for their names and indices", keys::loss_at.with(name));
    tensors.push_back(index);
  }
  return tensors.empty() ? loss_tensors(compile(graph, {})) : tensors;
}

void note_loss_tensors(const Graph& graph, const std::vector<int>& tensors, Decisions& decisions) {
  std::vector<std::string> inner;
  for (const int tensor : tensors) {
    if (std::ranges::count(graph.outputs, tensor) == 0)
      inner.push_back(fmt::format("{} \"{}\"", tensor, graph.tensors[tensor].name));
  }
  if (inner.empty()) return;
  decisions.note(
      "The loss attaches to tensor {}, and what follows stays as it is.{}", fmt::join(inner, " and "),
      decisions.given().has(keys::loss_at)
          ? ""
          : fmt::format(" No gradient passes from the model's outputs; {} chooses another tensor.", keys::loss_at));
}

Plan plan_without_data(const Model& model, const Settings& settings, int default_batch) {
  Decisions decisions(settings);
  Model chosen = choose_graph(model, choose_focus(model, decisions));
  chosen.graph() = unrolled_graph(chosen);
  take_window(chosen);
  Graph& graph = chosen.graph();
  if (settings.has(keys::loss_at)) graph.outputs = choose_loss_tensors(graph, decisions);
  return plan_training(graph, settings[keys::train].value_or("all"), settings[keys::batch].value_or(default_batch),
                       settings[keys::threads].value_or(default_threads()), settings[keys::loss],
                       find_backend(settings[keys::device].value_or("auto")));
}

}  // namespace hone
