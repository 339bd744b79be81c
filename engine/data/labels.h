// Class names: their files, and how two spellings of one are matched.
#pragma once

#include "engine/format/file.h"

namespace hone {

/// Class names, one a line, in output order. A blank line before the last name is a class without a name.
std::vector<std::string> parse_labels(const Bytes& text);
/// The same from a user's file. Throws if it has no names, or a blank line that leaves their numbers in doubt.
std::vector<std::string> read_labels(const Path& path);
/// The text of such a file.
Bytes labels_text(const std::vector<std::string>& names);

/// Where every line is a number and then a name, as in "0 dog" or "1: cat", and the numbers count the lines from 0
/// or from 1 in any order, gives the names in the order of their numbers. Any other list is returned as it is.
std::vector<std::string> without_numbers(std::vector<std::string> labels);

/// The index of a name, or -1. Letter case does not count, nor do spaces against underscores and hyphens
/// between words.
int find_label(const std::vector<std::string>& labels, const std::string& name);
/// The same for the classes of some data, two of which never get one label.
std::vector<int> find_labels(const std::vector<std::string>& labels, const std::vector<std::string>& names);

}  // namespace hone
