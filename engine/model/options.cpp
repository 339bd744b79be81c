#include "engine/model/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/model/error.h"
#include "engine/model/schema.h"

namespace hone {
namespace {

template <class T>
T field_or_zero(const Options& options, std::string_view name) {
  const auto field = std::ranges::find(options.fields, name, &Option::name);
  const T* value = field == options.fields.end() ? nullptr : std::get_if<T>(&field->value);
  return value ? *value : T{};
}

}  // namespace

bool Option::operator==(const Option& other) const {
  const auto nan = [](const Value& one) {
    return std::holds_alternative<double>(one) && std::isnan(std::get<double>(one));
  };
  return name == other.name && (value == other.value || (nan(value) && nan(other.value)));
}

int64_t Options::integer(std::string_view name) const { return field_or_zero<int64_t>(*this, name); }

float Options::real(std::string_view name) const { return static_cast<float>(field_or_zero<double>(*this, name)); }

std::string Options::text(std::string_view name) const { return field_or_zero<std::string>(*this, name); }

std::vector<int64_t> Options::list(std::string_view name) const {
  return field_or_zero<std::vector<int64_t>>(*this, name);
}

void Options::set(std::string_view name, Option::Value value) {
  const auto field = std::ranges::find(fields, name, &Option::name);
  require(field != fields.end() && field->value.index() == value.index(), "{} has no such field {}", table, name);
  field->value = std::move(value);
}

Options make_options(std::string_view table, const std::vector<Option>& fields) {
  Options options = decode_options(table, nullptr);
  for (const Option& field : fields) options.set(field.name, field.value);
  return options;
}

std::string to_string(const Option::Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{:g}", *real);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  return fmt::format("[{}]", fmt::join(std::get<std::vector<int64_t>>(value), ", "));
}

}  // namespace hone
