#pragma once

#include "tests/ui/driver.h"

namespace hone::testing {

/// Stripes across and stripes down, 15 of each. The first of those down lies among the others.
Path write_stripes(const Path& folder);
/// With the sample's model.
void open_stripes(Driver& studio, const Home& home);

}  // namespace hone::testing
