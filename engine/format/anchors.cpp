#include "engine/format/anchors.h"

#include "anchors_generated.h"

namespace hone {
namespace {

const anchors_schema::DetectorOptions* verified_options(const std::vector<uint8_t>& data) {
  flatbuffers::Verifier verifier(data.data(), data.size());
  if (!anchors_schema::VerifyDetectorOptionsBuffer(verifier)) return nullptr;
  const auto* options = anchors_schema::GetDetectorOptions(data.data());
  const bool whole = options->decoding() && options->anchors() && options->anchors()->fixed() &&
                     options->anchors()->fixed()->anchors();
  return whole ? options : nullptr;
}

}  // namespace

std::optional<Anchors> parse_anchor_metadata(const std::vector<uint8_t>& data) {
  const auto* options = verified_options(data);
  if (!options) return std::nullopt;
  const anchors_schema::Decoding& decoding = *options->decoding();
  Anchors anchors{
      .scales = {decoding.x_scale(), decoding.y_scale(), decoding.width_scale(), decoding.height_scale()},
      .exponential = decoding.exponential()};
  for (const anchors_schema::Anchor* anchor : *options->anchors()->fixed()->anchors())
    anchors.values.insert(anchors.values.end(), {anchor->x(), anchor->y(), anchor->width(), anchor->height()});
  return anchors;
}

void set_anchor_metadata_classes(std::vector<uint8_t>& data, int classes) {
  if (verified_options(data))
    anchors_schema::GetMutableDetectorOptions(data.data())->mutable_decoding()->mutate_classes(classes);
}

}  // namespace hone
