// What the readers of photos, tables and arrays have in common.
#pragma once

#include "engine/data/readers/reader.h"
#include "engine/model/error.h"
#include "engine/model/progress.h"

namespace hone {

/// Returns what `read` returns, and puts the file's name in front of its errors.
template <class Read>
auto naming_file(const Path& path, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

/// A model's input or output without its batch of 1.
Shape sample_shape(const Shape& declared);
/// Without the dimensions of 1.
Shape squeezed(Shape shape);

/// Calls `work` for every index on TBB, `step` of them between reports, which come from the calling thread.
void for_each_index(size_t count, size_t step, std::string_view activity, const Progress& progress,
                    const std::function<void(size_t)>& work);

/// The last dimension that is above 1, or 1.
int last_dimension(const Shape& shape);
/// Whether a picture is to be delivered as channels x height x width: as the user says, or as the input looks.
bool channels_come_first(Reading& reading);

/// A hash of each sample. Adds a note of how many of them are not finite.
std::vector<uint64_t> hash_samples(const Samples& samples, std::vector<std::string>& notes,
                                   const Progress& progress);

/// Gives labels that were typed with other letter case or spacing their commonest spelling, and notes it. Single
/// letters stay apart, as "a" and "A" are two classes of handwriting.
void unify_spellings(std::vector<std::string>& labels, std::vector<std::string>& notes);

}  // namespace hone
