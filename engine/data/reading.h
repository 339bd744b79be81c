// What the readers of photos, tables and arrays have in common.
#pragma once

#include "engine/data/dataset.h"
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

uint64_t hash_of(std::span<const float> values);
/// Fills in the hashes from the inputs, and notes how many of them are not finite.
void hash_inputs(Dataset& dataset, const Progress& progress);

/// Gives labels that were typed with other letter case or spacing their commonest spelling, and notes it. Single
/// letters stay apart, as "a" and "A" are two classes of handwriting.
void unify_spellings(std::vector<std::string>& labels, std::vector<std::string>& notes);
/// Fills in the class names and the targets from each sample's class.
void assign_classes(Dataset& dataset, const std::vector<std::string>& labels);

}  // namespace hone
