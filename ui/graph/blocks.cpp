#include "ui/graph/blocks.h"

#include <QObject>
#include <QStringList>
#include <algorithm>
#include <map>
#include <numeric>

#include <set>
#include <span>
#include "ui/style/text.h"

namespace hone::ui {
namespace {

bool is_layer(const Step& step) {
  return step.category == Category::Convolution || step.category == Category::Dense;
}

/// The places of an operator's output: all its values but for the channels.
int64_t places_of(const Plan& plan, int index) {
  const std::vector<int>& outputs = plan.graph.operations[index].outputs;
  const Shape shape = outputs.empty() ? Shape() : plan.values[outputs.front()].shape;
  return shape.empty() ? 1 : elements(shape) / std::max(1, shape.back());
}

/// For each place in the order, the values that pass from before it to it or later.
std::vector<int64_t> passing_values(const Plan& plan, const std::vector<int>& operators) {
  std::map<int, std::pair<size_t, size_t>> lives;
  for (size_t place = 0; place < operators.size(); ++place) {
    const Operation& operation = plan.graph.operations[operators[place]];
    for (const int tensor : operation.inputs) {
      if (tensor != kNone && !plan.values[tensor].constant) lives[tensor].second = place + 1;
    }
    for (const int tensor : operation.outputs) lives[tensor] = {place + 1, place + 1};
  }
  std::vector<int64_t> changes(operators.size() + 1);
  for (const auto& [tensor, life] : lives) {
    changes[life.first] += elements(plan.values[tensor].shape);
    changes[life.second] -= elements(plan.values[tensor].shape);
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return changes;
}

/// The place in the order at which each stage starts, and the end.
std::vector<size_t> stage_starts(const Plan& plan, const std::vector<int>& operators) {
  constexpr size_t kLookBack = 6, kShortStage = 8;
  const std::vector<int64_t> passing = passing_values(plan, operators);
  std::vector<size_t> starts{0};
  int64_t size = 0;
  size_t last_layer = 0;
  int layers = 0;
  std::set<int64_t> earlier_sizes;
  size_t size_since = 0;
  for (size_t place = 0; place < operators.size(); ++place) {
    const int64_t own = places_of(plan, operators[place]);
    // Layers on one place, as in squeeze and excitation, belong to the stage around them.
    if (!is_layer(plan.steps[operators[place]]) || own == 1) continue;
    // A detector's heads go back and forth among the sizes, and make one stage together.
    const bool hopping = earlier_sizes.contains(size) && place - size_since < kShortStage;
    if (own != size) {
      earlier_sizes.insert(size);
      size_since = place;
    }
    if (layers > 1 && own != size && !hopping) {
      size_t start = place;
      while (start > last_layer + 1 && plan.steps[operators[start - 1]].category == Category::Shape) --start;
      // A block that first widens its input begins at the narrow place.
      for (size_t before = start - 1; before > starts.back() && before + kLookBack >= place; --before) {
        if (3 * passing[before] <= passing[start]) start = before;
      }
      starts.push_back(start);
      layers = 0;
    }
    size = own;
    last_layer = place;
    ++layers;
  }
  size_t head = last_layer;
  while (head < operators.size() && places_of(plan, operators[head]) > 1) ++head;
  if (layers > 0 && head < operators.size()) starts.push_back(head);
  starts.push_back(operators.size());
  return starts;
}

/// The length of the shortest part that the list repeats, or 0.
qsizetype period_of(const QStringList& kinds) {
  for (qsizetype period = 1; 2 * period <= kinds.size(); ++period) {
    if (kinds.size() % period == 0 && std::equal(kinds.begin() + period, kinds.end(), kinds.begin())) return period;
  }
  return 0;
}

Block name_block(const Plan& plan, std::vector<int> operators) {
  constexpr qsizetype kMostNamed = 3;
  QStringList all, layers;
  std::map<QString, int> counts;
  for (const int index : operators) {
    if (plan.graph.operations[index].after != kNone) continue;
    all << operator_title(plan.graph.operations[index]).left(20);
    ++counts[all.last()];
    if (is_layer(plan.steps[index])) layers << all.last();
  }
  Block block{std::move(operators), QObject::tr("%1 operators").arg(all.size())};
  const QStringList& kinds = period_of(all) > 0 ? all : layers;
  if (const qsizetype period = period_of(kinds); period > 0) {
    block.title =
        QString("%1 × %2")
            .arg(kinds.size() / period)
            .arg(period <= kMostNamed
                     ? kinds.first(period).join(", ")
                     : (&kinds == &all ? QObject::tr("%1 operators") : QObject::tr("%1 layers")).arg(period));
  } else if (2 * layers.size() > all.size() && layers.size() <= kMostNamed) {
    block.title = layers.join(", ");
  }
  for (const auto& [kind, count] : counts) block.summary += QString("%1 × %2\n").arg(count).arg(kind);
  return block;
}

}  // namespace

std::vector<Block> find_blocks(const Plan& plan, const std::vector<int>& operators) {
  constexpr size_t kFewestInAll = 16, kFewestInOne = 3;
  if (operators.size() < kFewestInAll) return {};
  const std::vector<size_t> starts = stage_starts(plan, operators);
  std::vector<Block> blocks;
  for (size_t stage = 1; stage < starts.size(); ++stage) {
    const std::span own = std::span(operators).subspan(starts[stage - 1], starts[stage] - starts[stage - 1]);
    if (own.size() >= kFewestInOne) blocks.push_back(name_block(plan, {own.begin(), own.end()}));
  }
  return blocks;
}

}  // namespace hone::ui
