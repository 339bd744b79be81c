#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hone {

/// One field of an options table. A truth value is an integer, and a member of an enumeration is its name.
struct Option {
  using Value = std::variant<int64_t, double, std::string, std::vector<int64_t>>;
  std::string name;
  Value value;

  /// A NaN equals a NaN, so that every model equals itself.
  bool operator==(const Option& other) const;
};

/// An operator's options: every field of one table of tflite.fbs, under the schema's names.
/// A file may leave the table out. Runtimes then use zeros, and so do the getters.
struct Options {
  std::string table;  ///< As "Conv2DOptions". Empty when the operator has none.
  std::vector<Option> fields;

  int64_t integer(std::string_view name) const;
  bool flag(std::string_view name) const { return integer(name) != 0; }
  float real(std::string_view name) const;
  std::string text(std::string_view name) const;
  std::vector<int64_t> list(std::string_view name) const;

  /// Changes a field that the table has.
  void set(std::string_view name, Option::Value value);
  bool operator==(const Options&) const = default;
};

/// A table with its defaults, and then the given fields.
Options make_options(std::string_view table, const std::vector<Option>& fields = {});

std::string to_string(const Option::Value& value);

}  // namespace hone
