#include "app/terminal/confidence.h"

#include <nlohmann/json.hpp>

#include "engine/data/csv_writer.h"
#include "engine/export/temperature.h"
#include "engine/problems/confidence.h"

namespace hone::terminal {
namespace {

constexpr double kUnsureBelow[]{0.5, 0.7, 0.9};

}  // namespace

Json confidence_json(const Problem& problem, const OutputResult& result) {
  Json object = Json::object();
  const size_t classes = problem.classes().size();
  for (const ClassCurve& curve : class_curves(result.samples, classes)) {
    object["average_precision"].push_back(curve.average_precision());
    object["roc_area"].push_back(curve.roc_area());
  }
  if (!takes_temperature(problem) || !has_confidence(result.samples)) return object;
  const auto answers = [](const Answered& some) {
    return Json{{"samples", some.count}, {"confidence", some.confidence}, {"accuracy", some.accuracy}};
  };
  const Reliability reliability = measure_reliability(result.samples, classes);
  object["calibration_error"] = reliability.error;
  object["temperature"] = fit_temperature(result.samples, classes);
  for (const Answered& bin : reliability.bins) object["reliability"].push_back(answers(bin));
  for (const double least : kUnsureBelow) {
    object["sure"].push_back(answers(answered_from(result.samples, static_cast<float>(least))));
    object["sure"].back()["from"] = least;
  }
  return object;
}

void print_confidence(const Arguments& arguments, const Problem& problem, const OutputResult& result) {
  if (!takes_temperature(problem) || !has_confidence(result.samples)) return;
  std::vector<std::vector<std::string>> rows{{"Unsure below", "Answered", "Their accuracy"}};
  for (const double least : kUnsureBelow) {
    const Answered sure = answered_from(result.samples, static_cast<float>(least));
    if (sure.count > 0)
      rows.push_back({fmt::to_string(least), std::to_string(sure.count), fmt::format("{:.3f}", sure.accuracy)});
  }
  if (rows.size() > 1) print_table(arguments, rows);
  const size_t classes = problem.classes().size();
  const double temperature = fit_temperature(result.samples, classes);
  const std::string remedy =
      temperature == 1 ? ""
                       : fmt::format(" An export with --temperature {:.3g} would leave {:.3f}.", temperature,
                                     measure_reliability(result.samples, classes, temperature).error);
  print_line(arguments, fmt::format("Confidence and accuracy are {:.3f} apart on average.{}",
                                    measure_reliability(result.samples, classes).error, remedy));
}

void write_thresholds(const Problem& problem, const OutputResult& result, const Path& output) {
  const std::vector<ClassCurve> curves = class_curves(result.samples, problem.classes().size());
  require(!curves.empty(), "--thresholds concerns only classes and labels. Leave it out");
  std::string text = "class,threshold,right,false,missed,precision,recall,false_accept_rate\n";
  for (size_t index = 0; index < curves.size(); ++index) {
    for (const AtThreshold& at : curves[index].points) {
      if (at.counts.predicted == 0) continue;
      text += fmt::format("{},{},{},{},{},{:.4f},{:.4f},{:.4f}\n", csv_cell(problem.classes()[index]), at.threshold,
                          at.counts.right, at.false_accepts(), at.counts.count - at.counts.right,
                          at.counts.precision(), at.counts.recall(), at.false_accept_rate());
    }
  }
  write_file(output, to_bytes(text));
}

}  // namespace hone::terminal
