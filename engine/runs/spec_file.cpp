#include "engine/runs/spec_file.h"

#include <algorithm>

#include "engine/data/limits.h"
#include "engine/format/file.h"
#include "engine/runs/stored_fields.h"

namespace hone {
namespace {

bool is_sound(const Normalization& normalization) {
  return normalization.scale.size() == normalization.offset.size() && normalization.run > 0;
}

/// What later code relies on, and cannot check against the model or the data.
void check_spec(const RunSpec& spec) {
  constexpr int kMost = 1'000'000;
  const std::optional<Standardization>& standardization = spec.input.standardization;
  require(
      is_sound(spec.input.normalization) && (!spec.input.pixels || !spec.input.normalization.scale.empty()) &&
          (!standardization || (is_sound(standardization->features) && !standardization->features.scale.empty() &&
                                is_sound(standardization->targets.value_or(Normalization())))),
      "its scales and offsets do not match");
  require(!spec.outputs.empty(), "it has no outputs");
  require(spec.trains() && spec.recipe.batch > 0 && spec.recipe.batch <= kMost &&
              std::ranges::all_of(spec.recipe.stages,
                                  [](const Stage& stage) { return stage.epochs >= 0 && stage.epochs <= kMost; }),
          "its recipe has no stages, or an impossible batch or number of epochs");
  require(spec.recipe.clutter >= 0 && spec.recipe.clutter <= 4 * kMaxSamples,
          "its number of made-up pictures is impossible");
  const auto is_turn = [](int turn) { return turn >= 0; };
  const auto is_sound_stage = [&](const Stage& stage) {
    return stage.norm_group >= 0 && stage.views <= 64 && (stage.preserve <= 0 || spec.recipe.tracks_agreement) &&
           (stage.method != Method::Solve || (!spec.split.turns.empty() && stage.norm_group == 0)) &&
           (stage.norm_group == 0 || (stage.method == Method::Steps && !stage.rounded));
  };
  require(
      spec.recipe.folds >= 0 && spec.recipe.folds <= 60 && (spec.recipe.folds == 0 || !spec.split.turns.empty()) &&
          std::ranges::all_of(spec.split.turns, is_turn) && std::ranges::all_of(spec.recipe.stages, is_sound_stage),
      "its folds or its stages are impossible");
  require(std::ranges::is_sorted(spec.split.set_aside) && std::ranges::is_sorted(spec.split.left_out),
          "its split is out of order");
}

}  // namespace

bool has_spec(const Path& run) {
  std::error_code ignored;
  return exists(run / "spec.json", ignored);
}

void write_spec(const Path& run, const RunSpec& spec) {
  Json stored{{"version", kFormatVersion}};
  stored.update(fields::encode(spec));
  write_file(run / "spec.json", to_bytes(stored.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"));
}

uint64_t hash_of_spec(const RunSpec& spec) {
  return content_hash(to_bytes(fields::encode(spec).dump(-1, ' ', false, Json::error_handler_t::replace)).span());
}

StoredSpec read_spec(const Path& run) {
  return read_stored(run / "spec.json", [](const Json& stored) {
    // That other kind of JSON sorts the keys, so their order does not count.
    StoredSpec result{fields::decode<RunSpec>(stored),
                      content_hash(to_bytes(nlohmann::json(stored).dump()).span())};
    check_spec(result.spec);
    return result;
  });
}

}  // namespace hone
