#include <algorithm>

#include "engine/format/model_file.h"
#include "engine/format/repack.h"
#include "engine/model/error.h"

namespace hone {
namespace {

bool says_the_same(const Model& one, const Model& other) {
  return one.format == other.format && one.description == other.description && one.graphs == other.graphs &&
         one.signatures == other.signatures && one.metadata == other.metadata &&
         one.attachments == other.attachments;
}

/// The source, with each constant's new values over its old ones wherever they take the same room.
Bytes patch(const Model& model, const Model& before) {
  std::vector<uint8_t> bytes(before.source.span().begin(), before.source.span().end());
  for (size_t graph = 0; graph < std::min(model.graphs.size(), before.graphs.size()); ++graph) {
    const std::vector<Tensor>& now = model.graphs[graph].tensors;
    const std::vector<Tensor>& then = before.graphs[graph].tensors;
    for (size_t i = 0; i < std::min(now.size(), then.size()); ++i) {
      const bool in_source =
          !then[i].sparse && then[i].packing != Packing::Nibbles && then[i].packing != Packing::Shuffled;
      if (!in_source || now[i].data.size() != then[i].data.size() || now[i].data == then[i].data) continue;
      std::ranges::copy(now[i].data.span(), bytes.begin() + (then[i].data.data() - before.source.data()));
    }
  }
  return Bytes(std::move(bytes));
}

}  // namespace

Bytes serialize_model(const Model& model) {
  if (model.source.empty()) return repack(model, {.format = model.format});
  const Model before = parse_model(model.source);
  // Reading the patched file back finds all that a patch cannot say, such as one of two tensors that share a buffer
  // having changed.
  Bytes patched = patch(model, before);
  if (says_the_same(parse_model(patched), model)) return patched;
  Bytes packed = repack(model, before);
  try {
    parse_model(packed);
  } catch (const Error& error) {
    // Such as the scale of weights that are not finite.
    fail("the model cannot be stored this way, since it could not be opened again: {}", error.what());
  }
  return packed;
}

}  // namespace hone
