// MediaPipe's .task bundles: ZIP archives of models, their settings, and further bundles.
#pragma once

#include "engine/format/file.h"
#include "engine/model/model.h"

namespace hone {

/// By its extension.
bool is_bundle(const Path& path);

/// The paths of an archive's models, the largest first.
std::vector<std::string> bundled_models(const Bytes& archive);
/// `wanted`, or the largest model if that is empty. Throws, and lists the models, if there is no such one.
std::string choose_member(const Bytes& archive, const std::string& wanted);

Bytes read_member(const Bundle& bundle);
/// The archive with this file in the member's place.
Bytes replace_member(const Bundle& bundle, const Bytes& model);

}  // namespace hone
