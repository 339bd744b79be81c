#include "ui/session/session.h"

#include <algorithm>
#include <set>
#include "engine/model/error.h"
#include "engine/plan/selection.h"

namespace hone::ui {

std::set<int> Session::trainable() const {
  if (training.steerable() && !training.trainable().empty())
    return {training.trainable().begin(), training.trainable().end()};
  const Plan& plan = *document.plan();
  std::vector<int> operators = plan.request.trainable;
  try {
    // The plan is made in the background, so after a quick second click the settings are ahead of it.
    const std::string which = document.settings().text(keys::train);
    if (!which.empty())
      operators = document.task() ? select_layers(*document.task(), plan, which) : select_operators(plan, which);
  } catch (const Error&) {
    // The setup panel shows what is wrong with the text, and the plan has what is on screen.
  }
  return {operators.begin(), operators.end()};
}

void Session::set_trainable(const std::set<int>& operators) {
  std::vector<int> weighted = weighted_operators(*document.plan());
  std::erase_if(weighted, [&](int operation) { return !operators.contains(operation); });
  if (training.steerable()) {
    training.set_trainable(weighted);
  } else {
    document.set(keys::train, document.task() ? describe_layers(*document.task(), *document.plan(), weighted)
                                              : describe_selection(*document.plan(), weighted));
  }
}

void Session::set_frozen(const std::set<int>& operators, bool frozen) {
  if (!document.plan()) return;
  const std::set<int> before = trainable();
  std::set<int> after = before;
  for (const int operation : weighted_operators(*document.plan())) {
    if (!operators.contains(operation)) continue;
    after.erase(operation);
    if (!frozen) after.insert(operation);
  }
  if (after != before) set_trainable(after);
}

void Session::toggle_frozen(const std::set<int>& operators) {
  if (!document.plan()) return;
  set_frozen(operators, std::ranges::any_of(trainable(), [&](int index) { return operators.contains(index); }));
}

void Session::train_from(int operation) {
  if (!document.plan() || operation == kNone) return;
  if (const int convolution = document.plan()->graph.operations[operation].after; convolution != kNone)
    operation = convolution;
  if (const int whole = document.plan()->graph.operations[operation].within; whole != kNone) operation = whole;
  const std::vector<int> weighted = weighted_operators(*document.plan());
  set_trainable({std::ranges::lower_bound(weighted, operation), weighted.end()});
}

}  // namespace hone::ui
