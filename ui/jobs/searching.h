#pragma once

#include "engine/jobs/search/search.h"
#include "ui/jobs/project_watch.h"

namespace hone::ui {

/// The project's last search as it stands on the disk, whoever runs it, and the means to run one.
class Searching : public QObject {
  Q_OBJECT

 public:
  Searching(Document& document, ProjectWatch& watch);
  ~Searching() override { stop_and_wait(); }

  /// The job needs only its budget and bounds. The settings are the document's.
  void start(Search job);
  void stop();
  /// The same, and returns once the trial under way has its checkpoint.
  void stop_and_wait();

  /// Whether this window runs it.
  bool active() const { return runner_ != nullptr; }
  /// Whether it, or another program, does.
  bool under_way() const { return active() || stored_.in_use; }
  const std::optional<SearchState>& state() const { return stored_.search; }
  /// Of the trials, by the number of the run. Only their epochs.
  const std::map<int, Curves>& curves() const { return stored_.curves; }

 Q_SIGNALS:
  void changed();
  void progressed(const QString& activity, qint64 done, qint64 total);
  void failed(const QString& message);

 private:
  struct Stored {
    std::optional<SearchState> search;
    std::map<int, Curves> curves;
    bool in_use = false;
  };

  void read();
  void ended();

  Document& document_;
  Stored stored_;
  std::shared_ptr<Controls> controls_;
  std::unique_ptr<Worker> runner_;
  Worker reader_;
};

}  // namespace hone::ui
