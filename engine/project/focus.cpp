#include "engine/project/focus.h"

#include <fmt/format.h>

#include <QString>
#include <QStringList>
#include <algorithm>

#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/project/fitting.h"

namespace hone {
namespace {

int chosen_graph(const Model& model, const Settings& settings) {
  if (!settings.has("signature")) return 0;
  std::vector<std::string> keys;
  for (const Signature& signature : model.signatures) {
    if (signature.key == settings.text("signature")) return signature.graph;
    keys.push_back(signature.key);
  }
  fail("the model has no signature \"{}\". Its signatures are: {}", settings.text("signature"),
       keys.empty() ? "none" : fmt::format("{}", fmt::join(keys, ", ")));
}

void swap_first(Model& model, int graph) {
  std::swap(model.graphs[0], model.graphs[graph]);
  for (Signature& signature : model.signatures)
    signature.graph = signature.graph == graph ? 0 : signature.graph == 0 ? graph : signature.graph;
}

void set_shape(Tensor& input, const std::string& text) {
  Shape shape;
  for (const QString& part : QString::fromStdString(text).split('x')) shape.push_back(part.toInt());
  if (shape.size() + 1 == input.shape.size()) shape.insert(shape.begin(), 1);
  const Shape& declared = input.signature.size() == input.shape.size() ? input.signature : input.shape;
  require(elements(shape) > 0 &&
              std::ranges::equal(shape, declared,
                                 [](int size, int allowed) { return size == allowed || allowed == -1; }),
          "--input-shape {} does not fit the input \"{}\", which is {}; only a dimension of -1 is open", text,
          input.name, to_string(declared));
  input.shape = shape;
}

}  // namespace

Model choose_graph(Model model, const Settings& settings) {
  swap_first(model, chosen_graph(model, settings));
  Graph& graph = model.graph();
  const std::vector<std::string> shapes = settings.list("input-shape");
  require(shapes.size() <= graph.inputs.size(), "--input-shape has {} shapes, but the model has {} inputs",
          shapes.size(), graph.inputs.size());
  for (size_t index = 0; index < shapes.size(); ++index)
    set_shape(graph.tensors[graph.inputs[index]], shapes[index]);
  return model;
}

void restore_graph(Model& model, const Model& file, const Settings& settings) {
  const int chosen = chosen_graph(file, settings);
  const Graph& stored = file.graphs[chosen];
  for (size_t index = 0; index < stored.inputs.size(); ++index)
    model.graph().tensors[model.graph().inputs[index]].shape = stored.tensors[stored.inputs[index]].shape;
  swap_first(model, chosen);
}

std::string attach_losses(Graph& graph, const Settings& settings) {
  std::vector<int> tensors;
  for (const std::string& name : settings.list("loss-at")) {
    bool numbered = false;
    int index = QString::fromStdString(name).toInt(&numbered);
    if (!numbered)
      index = static_cast<int>(std::ranges::find(graph.tensors, name, &Tensor::name) - graph.tensors.begin());
    require(index >= 0 && index < std::ssize(graph.tensors) && producers(graph)[index] != kNone,
            "--loss-at {} is no operator's output. `hone inspect --json` lists their names and indices", name);
    tensors.push_back(index);
  }
  if (tensors.empty()) tensors = loss_tensors(compile(graph, {}));
  std::vector<std::string> inner;
  for (const int tensor : tensors) {
    if (std::ranges::count(graph.outputs, tensor) == 0)
      inner.push_back(fmt::format("{} \"{}\"", tensor, graph.tensors[tensor].name));
  }
  graph.outputs = tensors;
  if (inner.empty()) return "";
  return fmt::format(
      "The loss attaches to tensor {}, and what follows stays as it is.{}", fmt::join(inner, " and "),
      settings.has("loss-at") ? ""
                              : " No gradient passes from the model's outputs; --loss-at chooses another tensor.");
}

Plan plan_without_data(const Model& model, const Settings& settings, int default_batch) {
  Graph graph = choose_graph(model, settings).graph();
  if (settings.has("loss-at")) attach_losses(graph, settings);
  return plan_training(graph, settings.has("train") ? settings.text("train") : "all",
                       settings.integer("batch").value_or(default_batch),
                       settings.integer("threads").value_or(default_threads()), loss_setting(settings));
}

}  // namespace hone
