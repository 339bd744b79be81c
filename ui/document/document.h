#pragma once

#include <QUndoStack>

#include "engine/runs/project.h"
#include "ui/document/preparation.h"
#include "ui/threads/worker.h"

namespace hone::ui {

/// The open model, its settings, and what follows from them: the task and the plan, both made in the background.
class Document : public QObject {
  Q_OBJECT

 public:
  Document();

  /// A failure leaves the open model as it is.
  void open(const Path& path, const Settings& overrides = {});
  bool is_open() const { return model_ != nullptr; }
  const Model& model() const { return *model_; }
  const Project& project() const { return project_; }
  const Settings& settings() const { return project_.settings; }

  /// Each is one step to undo. set() throws Error for a value that is not allowed.
  void change(const Settings& settings, const QString& description);
  void set(const Setting& setting, const std::string& value);
  QUndoStack& history() { return history_; }

  /// Once the project's folder exists, every change is saved at once. save() and save_as() throw.
  bool unsaved() const { return !saved_ && !history_.isClean(); }
  bool saved() const { return saved_; }
  void save();
  void save_as(const Path& folder);
  void reload_runs();
  void reload_run(const Path& folder);
  /// Reads the data again if its files have changed, or if it did not fit.
  void refresh();

  /// Null without data, or if the data does not fit. While preparing(), it is that of earlier settings.
  const std::shared_ptr<const Setup>& task() const { return preparation_.task(); }
  bool preparing() const { return preparation_.busy(); }
  bool busy() const { return reader_.busy() || preparation_.busy() || planner_.busy(); }
  const QString& task_problem() const { return preparation_.problem(); }
  /// Why no weight can be trained. Empty if one can.
  const QString& untrainable() const { return untrainable_; }
  const std::optional<Estimate>& cost() const { return preparation_.cost(); }
  /// Timing beside a run would slow it, and be wrong.
  void hold_estimates(bool held) { preparation_.hold_estimates(held); }

  /// Null until the model has been planned.
  const std::shared_ptr<const Plan>& plan() const { return plan_; }
  /// Which of the model's graphs that is the plan of.
  int graph_index() const;
  const std::vector<float>& rounding() const { return rounding_; }
  /// Makes the plan that of a run under way or, with null, that of the settings again.
  void follow_run(std::shared_ptr<const Setup> run, std::vector<int> trainable);

  /// What the views agree to look at.
  int operation() const { return operation_; }
  int sample() const { return sample_; }
  /// One of that operator's, if it was picked by its edge or its port.
  int tensor() const { return tensor_; }
  void select_operation(int operation, int tensor = kNone);
  void select_sample(int sample);

 Q_SIGNALS:
  void closing();  ///< Another model is about to take this one's place.
  void opened();
  void settings_changed();
  void task_changed();
  void cost_changed();
  void plan_changed();
  void runs_changed();
  void selection_changed();
  void progressed(const QString& activity, qint64 done, qint64 total);
  void failed(const QString& message);

 private:
  class Edit;
  void apply(const Settings& settings);
  void follow_settings();
  void replan();

  std::shared_ptr<const Model> model_;
  Project project_;
  bool saved_ = false;
  QUndoStack history_;
  QString untrainable_;
  Preparation preparation_;

  std::shared_ptr<const Plan> plan_;
  std::vector<float> rounding_;
  std::shared_ptr<const Setup> running_;
  std::vector<int> running_trainable_;
  int operation_ = kNone;
  int tensor_ = kNone;
  int sample_ = kNone;
  Worker reader_;
  Worker planner_;
};

}  // namespace hone::ui
