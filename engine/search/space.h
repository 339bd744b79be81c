// What a search may vary, and the settings of each trial.
#pragma once

#include "engine/search/search_state.h"
#include "engine/setup/setup.h"

namespace hone {

/// Reads "NAME=LOW..HIGH" or "NAME=ONE|OTHER", for any setting of the model or the training, or the augmentation.
Dimension parse_bound(std::string_view text);

/// The dimensions around the default recipe, which `base` has. A setting that it was given is fixed, and `bounds`
/// replace or join the others. Under a limit on the size, the precision is among them.
std::vector<Dimension> choose_space(const Setup& base, const std::vector<std::string>& bounds, bool limits_size);

/// Fills in the search's sizes, and drops the precisions that the model cannot have or that are too large. Throws
/// if none is left.
void measure_sizes(const Setup& base, const Path& output, SearchState& search);

/// Those of the trial with this index. The first has none, and if its file is too large, the second has only
/// another precision.
Settings draw_trial(const SearchState& search, int index);

}  // namespace hone
