#include "engine/format/pending_file.h"

#include <unistd.h>

#include <QFile>
#include <QSaveFile>

#include "engine/model/error.h"

namespace hone {

PendingFile::PendingFile(Path path, const Bytes& bytes)
    : path_(std::move(path)),
      file_(std::make_unique<QSaveFile>(QFile::decodeName(path_.c_str()))),
      opened_(file_->open(QFile::WriteOnly | QFile::Unbuffered)) {
  const auto size = static_cast<qint64>(bytes.size());
  // QSaveFile::commit() overlooks a failure to flush or to sync, and would put a cut file in place of the old one.
  if (!opened_ || file_->write(bytes.text().data(), size) != size || fsync(file_->handle()) != 0) refuse();
}

PendingFile::~PendingFile() = default;

void PendingFile::commit() {
  if (!file_->commit()) refuse();
}

void PendingFile::refuse() const {
  // Qt has no words for a write that was cut short.
  const std::string cause = opened_ ? std::generic_category().message(errno) : file_->errorString().toStdString();
  fail("cannot write {}: {}. Choose a folder that exists, may be written and has room", path_.string(), cause);
}

}  // namespace hone
