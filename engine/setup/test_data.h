// Samples that training never sees, and that only the written file is scored on.
#pragma once

#include "engine/setup/setup.h"

namespace hone {

/// Reads any test data that the settings name into the assembled setup. Throws if it does not fit.
void load_test_data(Setup& setup, const Progress& progress, const Setup* lender = nullptr);

/// The same for a stored run. Unless the user named it just now, test data that cannot be used gets only a warning.
void reload_test_data(Setup& setup, const Settings& given, const Progress& progress);

}  // namespace hone
