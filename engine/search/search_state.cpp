#include "engine/search/search_state.h"

#include "engine/format/file.h"
#include "engine/runs/stored_fields.h"

namespace hone {
namespace {

void check_search(const SearchState& search) {
  const auto is_sound = [&](const FoldResult& result) {
    return result.fold >= 0 && result.fold < search.folds && result.merits.size() == FoldResult::kPiles &&
           result.counts.size() == FoldResult::kPiles;
  };
  require(search.folds >= 1 && search.folds <= keys::folds.high && search.winner >= kNone &&
              search.winner < std::ssize(search.trials),
          "its folds or its winner are impossible");
  for (const Trial& trial : search.trials) {
    require(trial.run > 0 && trial.granted >= 1 && trial.granted <= search.folds &&
                std::ranges::all_of(trial.results, is_sound) &&
                (trial.state != TrialState::Finished || std::ssize(trial.results) == search.folds),
            "one of its trials is impossible");
  }
  for (const Dimension& dimension : search.space) setting_named(dimension.setting);
}

}  // namespace

int64_t SearchState::bytes_of(const Trial& trial) const {
  const auto found = bytes.find(trial.settings.text(keys::precision));
  return found == bytes.end() ? 0 : found->second;
}

std::string SearchState::value_of(const Trial& trial, const Dimension& dimension) {
  const Setting& setting = setting_named(dimension.setting);
  return trial.settings.has(setting) ? trial.settings.text(setting) : dimension.usual;
}

Path search_file(const Path& project) { return project / "search.json"; }

std::optional<SearchState> read_search(const Path& project) {
  if (std::error_code ignored; !exists(search_file(project), ignored)) return std::nullopt;
  return read_stored(search_file(project), [](const Json& stored) {
    auto search = fields::decode<SearchState>(stored);
    check_search(search);
    return search;
  });
}

void write_search(const Path& project, const SearchState& search) {
  Json stored{{"version", kFormatVersion}};
  stored.update(fields::encode(search));
  write_file(search_file(project), to_bytes(stored.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"));
}

}  // namespace hone
