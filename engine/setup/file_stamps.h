#pragma once

#include "engine/settings/settings.h"

namespace hone {

/// The settings that can name a file or a folder which a job reads.
inline constexpr const Setting* kFileSettings[]{
    &keys::data,      &keys::targets,      &keys::val,    &keys::val_targets, &keys::test,    &keys::test_targets,
    &keys::keep_data, &keys::keep_targets, &keys::labels, &keys::start_from,  &keys::anchors, &keys::background};

/// By setting: a hash of the names, sizes and times of the files that it names.
using FileStamps = std::map<std::string_view, uint64_t>;

/// Covers those settings, but not the photos that a list names. Reads no contents.
FileStamps stamp_files(const Settings& settings);

}  // namespace hone
