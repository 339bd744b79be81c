#pragma once

#include "engine/jobs/proposal.h"

namespace hone {

/// Goes by `file`, which is the first of so many tables in so many class folders. Fills in all of the proposal but
/// the words on its model.
void propose_for_tables(const Path& file, size_t tables, size_t folders, Proposal& proposal);

}  // namespace hone
