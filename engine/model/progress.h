#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <string_view>

namespace hone {

/// Told how far a long job is, by one thread at a time. It ends the job by throwing Cancelled. May be empty.
using Progress = std::function<void(std::string_view activity, size_t done, size_t total)>;

struct Cancelled : std::exception {};

}  // namespace hone
