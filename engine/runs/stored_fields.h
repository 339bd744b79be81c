// JSON for whatever lists its members with HONE_FIELDS.
#pragma once

#include <QString>
#include <algorithm>

#include "engine/data/text.h"
#include "engine/runs/stored_json.h"

namespace hone::fields {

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

}  // namespace hone::fields
