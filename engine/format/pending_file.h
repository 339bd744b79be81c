#pragma once

#include <memory>

#include "engine/format/file.h"

class QSaveFile;

namespace hone {

/// A file's new contents, on the disk but not yet in its place. Files that belong together are all made pending
/// before any is committed, so that a full disk changes none of them.
class PendingFile {
 public:
  /// Each throws, and leaves the old file.
  PendingFile(Path path, const Bytes& bytes);
  void commit();
  ~PendingFile();

 private:
  [[noreturn]] void refuse() const;

  Path path_;
  std::unique_ptr<QSaveFile> file_;
  bool opened_;
};

}  // namespace hone
