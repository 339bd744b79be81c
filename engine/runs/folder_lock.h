#pragma once

#include "engine/format/file.h"

namespace hone {

/// Holds the folder of a project or a run against other programs and threads, through its file "lock". The system
/// lets go when a program dies, so no lock outlives a crash or travels with a copy.
class FolderLock {
 public:
  /// The two do not exclude each other.
  enum class Purpose {
    Training,  ///< Throws if another holds it.
    Editing,   ///< Of the folder's JSON file. Waits its turn.
  };

  /// Throws if the folder cannot be written.
  FolderLock(const Path& folder, Purpose purpose);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int file_;
};

/// Whether a living program is training in this folder.
bool in_use(const Path& run);

}  // namespace hone
