#include "app/terminal/evaluation_json.h"

#include <cmath>
#include "app/terminal/confidence.h"

namespace hone::terminal {
namespace {

Json confusion_json(const OutputResult& result) {
  constexpr size_t kMostClasses = 4096;
  const size_t count = result.confusion.empty() || result.classes.size() > kMostClasses ? 0 : result.classes.size();
  std::vector<std::vector<int64_t>> rows(count, std::vector<int64_t>(count));
  for (const auto& [pair, times] : result.confusion) {
    if (count > 0) rows[pair.first][pair.second] = times;
  }
  return rows;
}

Json output_json(const Problem& problem, const OutputResult& result, size_t samples) {
  Json object{
      {"problem", problem.spec().problem}, {"loss", result.score.loss}, {"metrics", metrics_json(result.score)}};
  for (const char* name : {"mae", "r2"}) {
    if (object["metrics"].contains(name)) object[name] = result.score[name];
  }
  for (size_t label = 0; problem.layers() && label < result.classes.size(); ++label) {
    const ClassResult& one = result.classes[label];
    object["classes"].push_back(problem.classes()[label]);
    object["objects"].push_back(one.count);
    object["precision"].push_back(one.precision());
    object["recall"].push_back(one.recall());
    if (problem.headline() != "ap") continue;
    object["ap50"].push_back(one.ap50());
    object["ap"].push_back(one.ap());
  }
  for (const AtCutoff& at : result.cutoffs) {
    object["cutoffs"].push_back({{"cutoff", at.cutoff},
                                 {"recall", at.recall},
                                 {"false_accept_rate", at.false_accept_rate},
                                 {"false_accepts_per_hour", at.false_accepts_per_hour}});
    object["other_hours"] = result.other_hours;
  }
  object.update(confidence_json(problem, result));
  if (std::isnan(result.score.accuracy())) return object;
  object.update({{"accuracy", result.score.accuracy()},
                 {"accuracy_interval", accuracy_interval(result.score, samples)},
                 {"mean_iou", mean_over(result.classes, &ClassResult::iou)},
                 {"classes", problem.classes()},
                 {"confusion", confusion_json(result)}});
  for (const ClassResult& one : result.classes) {
    object["precision"].push_back(one.precision());
    object["recall"].push_back(one.recall());
  }
  return object;
}

}  // namespace

std::string output_name(const Task& task, size_t output) {
  const Graph& graph = task.model.graph();
  return graph.tensors[graph.outputs[output]].name;
}

Json evaluation_json(const Task& task, const Evaluation& evaluation) {
  Json outputs = Json::array();
  for (size_t index = 0; index < evaluation.outputs.size(); ++index)
    outputs.push_back(output_json(*task.problems[index], evaluation.outputs[index], evaluation.samples));
  Json result{{"samples", evaluation.samples}};
  result.update(outputs.front());
  result["loss"] = evaluation.score.loss;
  for (size_t index = 0; index < outputs.size(); ++index) {
    outputs[index]["name"] = output_name(task, index);
    if (index == 0) outputs[index].erase("confusion");
  }
  result["outputs"] = outputs;
  return result;
}

}  // namespace hone::terminal
