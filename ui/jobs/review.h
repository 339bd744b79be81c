#pragma once

#include <set>

#include "engine/export/retention.h"
#include "engine/jobs/diagnosis.h"
#include "engine/runs/open_run.h"
#include "ui/jobs/project_watch.h"

namespace hone {
struct LayerError;
}

namespace hone::ui {

/// A stored run, with the scores of its file and of the model that it started from: see RunReview.
struct RunResult {
  Run run;
  OpenedRun task;
  Graph graph;
  Task written;
  Evaluation before;
  Evaluation after;
  Basis basis = Basis::Training;
  std::optional<Retention> retention;

  /// False if the run's data is gone. It can still be exported.
  bool scored() const { return !after.outputs.empty(); }
  bool on_validation() const { return basis == Basis::Validation; }
};

/// Which runs are looked at: the current one for results and export, and any number for the charts.
class Review : public QObject {
  Q_OBJECT

 public:
  Review(Document& document, Training& training, ProjectWatch& watch);

  const Run* find(int number) const;
  bool is_live(const Run& run) const { return run.folder == training_.folder(); }
  /// Null when there is none.
  const Run* current() const { return find(current_); }
  void set_current(int number);
  const std::set<int>& compared() const { return compared_; }
  void set_compared(int number, bool compared);
  /// Null until they have been read.
  const Curves* curves(int number) const;

  /// Of the current run. Null while it is training or being scored, or after problem().
  const std::shared_ptr<const RunResult>& result() const { return result_; }
  const QString& problem() const { return problem_; }
  /// The run's headline: what result() says if it is that run's, and else what the run has stored.
  Score score_of(const Run& run) const;
  /// Of the run under way, or else of the current one if it was trained since the project was opened.
  std::span<const OperatorStatistics> statistics() const;
  const std::vector<Diagnosis>& diagnoses() const { return diagnoses_; }

  /// Keeps what the latest export of a run measured.
  void note_export(int number, std::span<const LayerError> layers);
  /// Whether the current run has such figures.
  bool exported() const { return export_errors_.contains(current_); }
  /// By operator: those figures, or else what rounding the weights alone would do.
  std::span<const float> quantization_errors() const;

 Q_SIGNALS:
  void choice_changed();
  void curves_changed();
  void result_changed();
  void findings_changed();  ///< The statistics, the diagnoses or the quantization errors.
  void progressed(const QString& activity, qint64 done, qint64 total);

 private:
  void restore();
  void choice_made();
  void follow_others();
  /// Also reads those of `stale` again.
  void read_missing_curves(const std::set<int>& stale = {});
  void score();
  void judge();
  int number_of(const Path& folder) const;

  Document& document_;
  Training& training_;
  int current_ = 0;
  std::set<int> compared_;
  std::set<int> elsewhere_;  ///< The runs that something other than the window's queue was training when last seen.
  std::map<int, Curves> curves_;
  std::map<int, std::vector<OperatorStatistics>> statistics_;
  std::map<int, std::vector<float>> export_errors_;
  std::shared_ptr<const RunResult> result_;
  QString problem_;
  std::vector<Diagnosis> diagnoses_;
  Worker reader_;
  Worker scorer_;
};

/// The same run on test data: see review_on_test_data(). Blocks, and may be called on any thread.
std::shared_ptr<const RunResult> result_on_test_data(const RunResult& result, std::span<const std::string> paths,
                                                     const Progress& progress);

/// As "Run 3", or the name that the user gave it.
QString run_title(const Run& run);

}  // namespace hone::ui
