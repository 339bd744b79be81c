#include "engine/ops/registry.h"

#include <algorithm>

namespace hone {

// One line for each file of operators, which defines NAME_operators().
#define HONE_FAMILY(name)                            \
  do {                                               \
    extern Operators name##_operators();             \
    const auto more = name##_operators();            \
    all.insert(all.end(), more.begin(), more.end()); \
  } while (false)

static Operators gather_operators() {
  Operators all;
  HONE_FAMILY(audio);
  HONE_FAMILY(batch_norm);
  HONE_FAMILY(binary);
  HONE_FAMILY(combine);
  HONE_FAMILY(control);
  HONE_FAMILY(convert);
  HONE_FAMILY(convolution);
  HONE_FAMILY(convolution_3d);
  HONE_FAMILY(depthwise);
  HONE_FAMILY(detection);
  HONE_FAMILY(hard_swish);
  HONE_FAMILY(join);
  HONE_FAMILY(lookup);
  HONE_FAMILY(lstm);
  HONE_FAMILY(matmul);
  HONE_FAMILY(normalize);
  HONE_FAMILY(pad);
  HONE_FAMILY(pairwise);
  HONE_FAMILY(pool);
  HONE_FAMILY(rank);
  HONE_FAMILY(rearrange);
  HONE_FAMILY(recurrent);
  HONE_FAMILY(reduce);
  HONE_FAMILY(relu);
  HONE_FAMILY(reshape);
  HONE_FAMILY(resize);
  HONE_FAMILY(sequence);
  HONE_FAMILY(slice);
  HONE_FAMILY(softmax);
  HONE_FAMILY(spectrum);
  HONE_FAMILY(transpose_conv);
  HONE_FAMILY(unary);
  std::ranges::sort(all, {}, &Operator::type);
  return all;
}

const Operators& all_operators() {
  static const Operators all = gather_operators();
  return all;
}

const Operator* find_operator(std::string_view type) {
  const auto found = std::ranges::lower_bound(all_operators(), type, {}, &Operator::type);
  return found == all_operators().end() || found->type != type ? nullptr : &*found;
}

}  // namespace hone
