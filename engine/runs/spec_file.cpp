#include "engine/runs/spec_file.h"

#include <QString>
#include <algorithm>

#include "engine/data/limits.h"
#include "engine/data/text.h"
#include "engine/format/file.h"
#include "engine/runs/stored_json.h"

namespace hone {
namespace {

template <class T>
concept Record = requires {
  T::kFieldNames;
};
template <class T>
concept Optional = requires(T value) {
  value.has_value();
};
template <class T>
concept Pair = requires(T value) {
  value.second;
};
template <class T>
concept Map = requires {
  typename T::mapped_type;
};

/// Calls `visit(name, member)` for each member that HONE_FIELDS lists.
template <Record T, class Visit>
void each_field(T& record, const Visit& visit) {
  std::string_view names = T::kFieldNames;
  const auto next_name = [&] {
    const std::string_view name = names.substr(0, names.find(','));
    names.remove_prefix(std::min(names.size(), name.size() + 1));
    return std::string(trimmed(name));
  };
  std::apply([&](auto&... members) { (visit(next_name(), members), ...); }, record.fields());
}

template <class T>
Json encode(const T& value) {
  if constexpr (Record<T>) {
    Json object = Json::object();
    each_field(value, [&](const std::string& name, const auto& member) { object[name] = encode(member); });
    return object;
  } else if constexpr (Choice<T>) {
    return name_of(value);
  } else if constexpr (std::same_as<T, Settings>) {
    return store_values(value);
  } else if constexpr (std::same_as<T, std::string>) {
    // JSON's text is UTF-8, and a file's name need not be.
    const bool text = QString::fromStdString(value).toStdString() == value;
    return text ? Json(value) : Json(std::vector<uint8_t>(value.begin(), value.end()));
  } else if constexpr (Optional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (Pair<T>) {
    return Json::array({encode(value.first), encode(value.second)});
  } else if constexpr (std::ranges::range<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else {
    return value;
  }
}

template <class T>
T decode(const Json& stored) {
  T value{};
  if constexpr (Record<T>) {
    require(stored.is_object(), "it has {} in place of an object", stored.type_name());
    each_field(value, [&]<class Member>(const std::string& name, Member& member) {
      if (stored.contains(name)) member = decode<Member>(stored[name]);
    });
  } else if constexpr (Choice<T>) {
    const std::vector<std::string> names = split_names(names_of(value));
    const auto found = std::ranges::find(names, stored.get<std::string>());
    require(found != names.end(), "{} is none of {}", stored.dump(), names_of(value));
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::same_as<T, Settings>) {
    value = load_values(stored);
    value.check();
  } else if constexpr (std::same_as<T, std::string>) {
    if (stored.is_string()) return stored;
    for (const uint8_t byte : stored.get<std::vector<uint8_t>>()) value += static_cast<char>(byte);
  } else if constexpr (Optional<T>) {
    if (!stored.is_null()) value = decode<typename T::value_type>(stored);
  } else if constexpr (Map<T>) {
    for (const Json& pair : stored)
      value[decode<typename T::key_type>(pair.at(0))] = decode<typename T::mapped_type>(pair.at(1));
  } else if constexpr (std::ranges::range<T>) {
    require(stored.is_array(), "it has {} in place of a list", stored.type_name());
    for (const Json& item : stored) value.push_back(decode<typename T::value_type>(item));
  } else if constexpr (std::floating_point<T>) {
    value = stored.is_null() ? NAN : stored.get<T>();
  } else {
    require(!stored.is_number_float(), "{} is not a whole number", stored.dump());
    stored.get_to(value);
  }
  return value;
}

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
  stored.update(encode(spec));
  write_file(run / "spec.json", to_bytes(stored.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"));
}

StoredSpec read_spec(const Path& run) {
  return read_stored(run / "spec.json", [](const Json& stored) {
    // That other kind of JSON sorts the keys, so their order does not count.
    StoredSpec result{decode<RunSpec>(stored), content_hash(to_bytes(nlohmann::json(stored).dump()).span())};
    check_spec(result.spec);
    return result;
  });
}

}  // namespace hone
