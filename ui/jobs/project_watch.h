#pragma once

#include <QTimer>

#include "ui/jobs/training.h"

namespace hone::ui {

/// Notices when a search, another program or a cluster trains in the open project. It asks every second, since a
/// network file system sends no word of changes.
class ProjectWatch : public QObject {
  Q_OBJECT

 public:
  ProjectWatch(Document& document, Training& training);

 Q_SIGNALS:
  /// The document's runs have just been read again.
  void changed();

 private:
  void look();

  Document& document_;
  Training& training_;
  QTimer timer_;
  bool was_written_ = false;
};

}  // namespace hone::ui
