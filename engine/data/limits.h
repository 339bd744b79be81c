// Data past one of these is refused, or a photo skipped, before it is unpacked.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hone {

inline constexpr int kMaxSamples = 50'000'000;
/// What a compressed .npz or a gzipped IDX file may unpack to. Uncompressed arrays are mapped, and have no limit.
inline constexpr uint64_t kMaxUnpackedBytes = uint64_t{2} << 30;
inline constexpr uint32_t kMaxNpyHeaderBytes = 1 << 16;
inline constexpr int64_t kMaxPhotoPixels = 128'000'000;
inline constexpr uint64_t kMaxPhotoBytes = uint64_t{512} << 20;
inline constexpr int kMinSoundRate = 1000;
inline constexpr int kMaxSoundRate = 384'000;
inline constexpr int64_t kMaxSoundSeconds = int64_t{48} * 3600;

inline constexpr int kMaxFolderDepth = 32;
/// Links can lead to one folder by more paths than there is time to follow.
inline constexpr int kMaxPathsToFolder = 64;
inline constexpr uint64_t kMaxTableBytes = uint64_t{256} << 20;
inline constexpr size_t kMaxTableColumns = 200'000;
inline constexpr int64_t kMaxTableLines = 10'000'000;
/// Rows times columns, with the cells that short rows leave out.
inline constexpr uint64_t kMaxTableCells = kMaxTableBytes;
inline constexpr uint64_t kMaxAnnotationBytes = uint64_t{512} << 20;
inline constexpr uint64_t kMaxLabelsBytes = uint64_t{16} << 20;

}  // namespace hone
