// Classes that the user has renamed or merged, without touching the files.
#pragma once

#include "engine/data/dataset.h"

namespace hone {

/// The name that a class has after renames such as "kitten=cat". They apply in turn.
std::string renamed(const std::string& name, std::span<const std::string> renames);

/// Applies the settings' renames to the first output's classes or boxes, if those have names, and records that it
/// has obeyed them. Warns of one that concerns no class.
void apply_renames(Dataset& dataset, const Settings& settings);

}  // namespace hone
