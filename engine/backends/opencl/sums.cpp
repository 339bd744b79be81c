#include "engine/backends/opencl/sums.h"

#include <algorithm>
#include <utility>

namespace hone::opencl {
namespace {

bool continues(const BoxAxis& inner, const BoxAxis& outer) {
  return std::ranges::all_of(
      std::array{&BoxAxis::target, &BoxAxis::errors, &BoxAxis::left, &BoxAxis::right},
      [&](int BoxAxis::*stride) { return outer.*stride == int64_t{inner.*stride} * inner.size; });
}

/// Lists the kept or the summed axes, and joins those that it can.
void list_axes(const std::vector<BoxAxis>& axes, bool summed, Box& box) {
  int& count = summed ? box.summed : box.kept;
  const auto listed = [&](int place) -> BoxAxis& { return box.axes[summed ? kMostAxes - 1 - place : place]; };
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (axis->size == 1 || (axis->target == 0) != summed) continue;
    (summed ? box.terms : box.results) *= axis->size;
    if (count > 0 && continues(listed(count - 1), *axis)) {
      listed(count - 1).size *= axis->size;
    } else {
      listed(count++) = *axis;
    }
  }
}

bool has_dense_target(const Box& box) {
  int64_t stride = 1;
  for (const BoxAxis& axis : std::span(box.axes).first(box.kept)) {
    if (axis.target != stride) return false;
    stride *= axis.size;
  }
  return true;
}

/// Copies and residual sums move the most memory, and do so faster in quads. Returns whether they can.
bool join_into_quads(const Combination& combination, Box& box) {
  const std::string& formula = combination.formula;
  BoxAxis& inner = box.axes[0];
  const bool plain = formula == "COPY" || formula == "FILL" || formula.starts_with("ADD");
  const bool contiguous = inner.target == 1 && (!combination.errors || inner.errors == 1) &&
                          (!combination.left || inner.left == 1) && (!combination.right || inner.right == 1);
  if (!plain || box.kept == 0 || box.summed > 0 || !contiguous || inner.size % 4 != 0) return false;
  inner = {inner.size / 4, 4, 4, 4, 4};
  box.results /= 4;
  return true;
}

}  // namespace

int span_for(int64_t terms, int64_t items, int least) {
  constexpr int64_t kBusyItems = 1 << 15;
  return std::max(least, divide_up(terms, divide_up(kBusyItems, std::max<int64_t>(1, items))));
}

void combine(Queue& queue, const Combination& combination) {
  Box box{.results = 1, .terms = 1, .parts = 1};
  for (const bool summed : {false, true}) list_axes(combination.axes, summed, box);
  if (has_dense_target(box)) box.parts = std::max(1, divide_up(box.terms, span_for(box.terms, box.results, 64)));
  const std::string options =
      (join_into_quads(combination, box) ? "-DQUADS -DTERM=" : "-DTERM=") + combination.formula;
  const int items = box.results * box.parts;
  const View target = box.parts > 1 ? queue.scratch(Queue::Use::Parts, items) : combination.target;
  queue.launch({"combine.cl", "combine", options}, {items}, target, combination.errors, combination.left,
               combination.right, box, box.parts > 1 ? plainly() : combination.how, combination.parameter);
  if (box.parts > 1) add_parts(queue, target, box.parts, box.results, combination.target, combination.how);
}

void add_parts(Queue& queue, const View& parts, int count, int columns, const View& target, const Finish& how,
               int sets) {
  const int lanes = count > 1024 ? kGroupSize : count > 64 ? 8 : 1;
  queue.launch({"sums.cl", "add_parts"}, {int64_t{columns} * lanes, sets}, parts, target, count, columns, lanes,
               how);
}

void mask_rows(Queue& queue, const View& errors, const View& values, Bounds bounds, int rows, int columns,
               const View& sums, bool adds) {
  if (bounds.open() && !sums) return;
  if (!sums) columns *= std::exchange(rows, 1);
  const int quads = divide_up(columns, 4);
  const int span = span_for(rows, quads, 32);
  const int count = divide_up(rows, span);
  const View parts = sums ? queue.scratch(Queue::Use::Parts, int64_t{count} * columns) : View();
  queue.launch({"sums.cl", "mask_rows"}, {int64_t{count} * quads}, errors, bounds.open() ? View() : values, parts,
               rows, columns, span, bounds.low, bounds.high);
  if (sums) add_parts(queue, parts, count, columns, sums, plainly(adds));
}

}  // namespace hone::opencl
