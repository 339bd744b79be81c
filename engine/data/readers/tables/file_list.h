// A table that lists files. Paths count from the table's folder. The labels are in the column that the targets
// name, or else in the only other column or the one called "label" or "class". Photos may have several columns of
// numbers instead.
#pragma once

#include "engine/data/readers/reader.h"

namespace hone {

using FileKind = bool (*)(const Path&);

/// Whether the path is a table with a column of such files.
bool lists_files(const Reading& reading, FileKind kind);

/// Rows that lack a path or a label are added to the dataset's skipped. With `speakers`, the files get their groups
/// from the column that the user names, or one that is called "speaker" or the like.
std::vector<Listed> read_file_list(Reading& reading, FileKind kind, Dataset& dataset, bool speakers = false);

}  // namespace hone
