#pragma once

#include <string_view>
#include <tuple>

/// Lists the members of a struct that are stored with a run. Their names are the keys in spec.json, so a member
/// must keep its name. A member that a file lacks keeps its default, which must therefore mean what runs did before
/// that member existed.
#define HONE_FIELDS(...)                                        \
  static constexpr std::string_view kFieldNames = #__VA_ARGS__; \
  auto fields() { return std::tie(__VA_ARGS__); }               \
  auto fields() const { return std::tie(__VA_ARGS__); }
