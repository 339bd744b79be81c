#pragma once

#include "engine/model/model.h"

namespace hone {

/// What a file holds beside its graphs, for people: a title and a text for its description, each signature, each
/// entry of its metadata, what that says of the input, and each file inside.
std::vector<std::pair<std::string, std::string>> describe_contents(const Model& model);

}  // namespace hone
