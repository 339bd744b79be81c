#include "engine/format/circle_plus.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/setup/steps.h"

namespace hone {

void adopt_circle_plus(Draft& draft) {
  const std::optional<CirclePlus> stored = read_circle_plus(draft.original);
  if (!stored) return;
  std::vector<std::string> taken;
  const auto adopt = [&](const Setting& setting, const auto& value, bool stated) {
    if (!stated || draft.decisions.given().has(setting)) return;
    draft.decisions.assume(setting, fmt::to_string(value));
    taken.push_back(setting.with(fmt::to_string(value)));
  };
  const std::string layers = describe_selection(compile(draft.model.graph(), {}), stored->trainable);
  adopt(keys::optimizer, stored->adam ? "adam" : "sgd", true);
  adopt(keys::lr, stored->learning_rate, stored->learning_rate > 0);
  adopt(keys::loss, stored->cross_entropy ? "cce" : "mse", true);
  adopt(keys::reduction, "sum", stored->sum);
  adopt(keys::epochs, stored->epochs, stored->epochs > 0);
  adopt(keys::batch, stored->batch, stored->batch > 0);
  adopt(keys::train, layers, layers != "none");
  if (!taken.empty()) draft.decisions.note("From the model's Circle+ settings: {}.", fmt::join(taken, " "));
}

}  // namespace hone
