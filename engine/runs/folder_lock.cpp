#include "engine/runs/folder_lock.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "engine/model/error.h"

namespace hone {
namespace {

/// Each purpose has a byte of its own. Locks of an open file, unlike flock(), can be asked about without taking
/// them.
struct flock byte_for(FolderLock::Purpose purpose) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(purpose), .l_len = 1};
}

}  // namespace

FolderLock::FolderLock(const Path& folder, Purpose purpose)
    : file_(open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
  struct flock range = byte_for(purpose);
  const int command = purpose == Purpose::Training ? F_OFD_SETLK : F_OFD_SETLKW;
  if (file_ >= 0 && TEMP_FAILURE_RETRY(fcntl(file_, command, &range)) == 0) return;
  const int cause = errno;
  if (file_ >= 0) close(file_);
  require(cause != EAGAIN, "another program is training in {}. Stop it first", folder.string());
  fail("cannot write in {}: {}. Choose a folder that may be written and has room", folder.string(),
       std::strerror(cause));
}

FolderLock::~FolderLock() { close(file_); }

bool in_use(const Path& run) {
  const int file = open((run / "lock").c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return false;
  struct flock range = byte_for(FolderLock::Purpose::Training);
  const bool held = fcntl(file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
  close(file);
  return held;
}

}  // namespace hone
