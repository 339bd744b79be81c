#pragma once

#include <cstdint>

namespace hone {

/// Calls `call(context, part)` for each part below `parts`, on the threads of the current TBB arena, with denormals
/// flushed.
void run_parts(int parts, void (*call)(const void* context, int part), const void* context);

/// Calls `work(part)` for each part below `parts`, in parallel if there are several. Allocates nothing.
template <class Work>
void in_parts(int parts, const Work& work) {
  if (parts == 1) return work(0);
  run_parts(
      parts, [](const void* context, int part) { (*static_cast<const Work*>(context))(part); }, &work);
}

/// The things from `begin` up to `end`.
struct Share {
  int64_t begin;
  int64_t end;

  Share(int64_t begin, int64_t end) : begin(begin), end(end) {}
  /// One of `parts` nearly equal shares of `count` things, cut at multiples of `unit`.
  Share(int64_t count, int part, int parts, int64_t unit = 1)
      : begin(cut(count, part, parts, unit)), end(cut(count, part + 1, parts, unit)) {}
  int64_t size() const { return end - begin; }

 private:
  static int64_t cut(int64_t count, int part, int parts, int64_t unit) {
    return part == parts ? count : (count + unit - 1) / unit * part / parts * unit;
  }
};

/// So many floats stay in a core's second-level cache while several passes go over them.
inline constexpr int64_t kBandFloats = 32 << 10;

/// A layer's input and output stay there if they have so many floats together.
inline constexpr int64_t kCacheFloats = 96 << 10;

/// Into how many parts `threads` threads should cut a job of so many operations. Small jobs are not worth a join.
inline int parts_for(int threads, int64_t operations) { return operations < 200'000 ? 1 : threads; }

}  // namespace hone
