#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hone {

/// What is known of the names of one output's classes.
struct KnownNames {
  using List = std::vector<std::string>;

  std::optional<List> given;  ///< By the user. They may also be those of new classes.
  std::vector<List> stored;   ///< In the model's metadata, and then in the file beside it.

  /// The given names, or else a stored list of just so many. Empty if there is none.
  List for_outputs(int outputs) const;
  /// The same where each answer is one class. A single output chooses between two: it has two names, or one for the
  /// class that it detects, in which case the other's name is empty.
  List for_classes(int outputs) const;
};

}  // namespace hone
