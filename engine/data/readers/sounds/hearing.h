#pragma once

#include "engine/data/readers/reader.h"
#include "engine/data/sound/sounds.h"

namespace hone {

/// Obeys the settings of the front end. What they leave open comes from the model's metadata, or else is guessed
/// from its input. Throws if the result does not fill that input.
Hearing choose_hearing(const DataRequest& request, Decisions& decisions);

/// The front end, and where the choice came from, in a sentence or two.
std::string describe_hearing(const DataRequest& request, const Hearing& hearing);

}  // namespace hone
