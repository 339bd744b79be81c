#include <algorithm>

#include "engine/model/error.h"
#include "engine/problems/fitting.h"

namespace hone {

// One line for each kind, whose file defines NAME_problem(). The more particular ones come first.
#define HONE_PROBLEM(name)             \
  extern ProblemKind name##_problem(); \
  kinds.push_back(name##_problem())

static std::vector<ProblemKind> gather_problems() {
  std::vector<ProblemKind> kinds;
  HONE_PROBLEM(boxes);
  HONE_PROBLEM(masks);
  HONE_PROBLEM(trigger);
  HONE_PROBLEM(classes);
  HONE_PROBLEM(labels);
  HONE_PROBLEM(values);
  return kinds;
}

static const std::vector<ProblemKind>& all_problems() {
  static const std::vector<ProblemKind> kinds = gather_problems();
  return kinds;
}

const ProblemKind& problem_kind(std::string_view name) {
  const auto found = std::ranges::find(all_problems(), name, &ProblemKind::name);
  require(found != all_problems().end(), "there is no problem \"{}\"", name);
  return *found;
}

OutputSpec fit_problem(Fitting& fitting) {
  // The last kind recognises anything.
  const ProblemKind& kind =
      *std::ranges::find_if(all_problems(), [&](const ProblemKind& one) { return one.recognises(fitting); });
  OutputSpec spec{.problem = std::string(kind.name), .index = fitting.given().index};
  kind.fit(fitting, spec);
  return spec;
}

Problems make_problems(const std::vector<OutputSpec>& specs, const Graph& graph) {
  const Plan plan = compile(graph, {});
  Problems problems;
  for (const OutputSpec& spec : specs)
    problems.push_back(problem_kind(spec.problem).make(spec, plan, graph.outputs.at(problems.size())));
  return problems;
}

}  // namespace hone
