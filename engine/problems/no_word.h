// A model that listens must be able to answer "no word", or it calls every noise a word.
#pragma once

#include "engine/problems/fitting.h"

namespace hone {

/// The classes that a new head gets beside the data's: one for silence and, if the model has one, one for unknown
/// words. They keep the model's spelling.
std::vector<std::string> classes_for_no_word(const std::vector<std::string>& data,
                                             const std::vector<std::string>& model);

/// Finds those of such outputs that the data has no samples for.
void choose_made_up_classes(Fitting& fitting, OutputSpec& spec);

}  // namespace hone
