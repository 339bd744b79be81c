// What is left of control flow in an unrolled graph: see edit/unroll.h. No file has these forms.
#pragma once

#include <string_view>

namespace hone::control {

/// The options of a WHILE, IF or composite that was unrolled. With "steps", its inputs are the results, and it
/// hands them over. With "obstacle", it could not be unrolled.
inline constexpr std::string_view kOptions = "UnrolledOptions";
/// Passes on a loop's first state. A layer that read a constant one would be computed once, and not be trained.
inline constexpr std::string_view kFirstState = "FIRST_STATE";
/// In place of the READ_VARIABLE of a variable that only holds weights.
inline constexpr std::string_view kVariable = "VARIABLE";

}  // namespace hone::control
