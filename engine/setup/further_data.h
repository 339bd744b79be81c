// Samples that training never sees, and that only the written file is scored on.
#pragma once

#include "engine/setup/setup.h"

namespace hone {

/// Reads any test data that the settings name into the assembled setup. Throws if it does not fit.
void load_test_data(Setup& setup, const Progress& progress, const Setup* lender = nullptr);

/// The same for a stored run. Unless the user named it just now, test data that cannot be used gets only a warning.
void reload_test_data(Setup& setup, const Settings& given, const Progress& progress);

/// Reads the samples to replay, if the settings name any. A spec that has such data already must find it unchanged.
void load_old_data(Setup& setup, const Progress& progress, const Setup* lender = nullptr);

/// The same for a run that is only scored. Old data that is gone or changed is then only a warning, unless `given`
/// names it.
void reload_old_data(Setup& setup, const Settings& given, const Progress& progress);

}  // namespace hone
