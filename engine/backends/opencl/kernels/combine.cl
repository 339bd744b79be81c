// Everything that goes value by value: arithmetic, activations, moves, sums, and the gradients of all these.
// The host picks a formula of formulas.cl with -DTERM. With -DQUADS, each result is four values in a row.

// The operands. A formula loads only those that it names, so the others need not hold values.
#define E LOAD(errors + at.y)
#define A LOAD(left + at.z)
#define B LOAD(right + at.w)

#ifdef QUADS
typedef float4 Result;
#define LOAD(from) load_quad(from, 4)
#define STORE(value, to, how) finish_quad(value, to, 4, how)
#else
typedef float Result;
#define LOAD(from) (*(from))
#define STORE finish_one
#endif

// The offsets of a result, or with `summed` those of a term. The loop is unrolled because an index that varies
// would make a GPU copy the whole box for each item.
int4 locate(const struct Box* box, bool summed, int index) {
  const int count = summed ? box->summed : box->kept;
  int4 at = 0;
#pragma unroll
  for (int axis = 0; axis < kMostAxes; ++axis) {
    if (axis >= count) continue;
    const struct BoxAxis along = box->axes[summed ? kMostAxes - 1 - axis : axis];
    const int rest = axis + 1 < count ? index / along.size : 0;
    at += (index - rest * along.size) * (int4)(along.target, along.errors, along.left, along.right);
    index = rest;
  }
  return at;
}

KERNEL combine(OUT(target), IN(errors), IN(left), IN(right), struct Box box, struct Finish how, float parameter) {
  const int item = ITEM;
  if (item >= box.results * box.parts) return;
  const int part = box.parts > 1 ? item / box.results : 0;
  const int4 start =
      (int4)(target_at, errors_at, left_at, right_at) + locate(&box, false, item - part * box.results);
  Result sum = 0;
  for (int term = part; term < box.terms; term += box.parts) {
    const int4 at = start + locate(&box, true, term);
    sum += TERM;
  }
  STORE(sum, target + (box.parts > 1 ? target_at + item : start.x), how);
}
