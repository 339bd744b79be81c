#include "ui/document/document.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "engine/jobs/diagnosis.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "ui/document/shown_plan.h"
#include "ui/storage/open_path.h"
#include "ui/storage/storage.h"
#include "ui/style/text.h"

namespace hone::ui {
class Document::Edit : public QUndoCommand {
 public:
  Edit(Document& document, Settings after, const QString& description)
      : QUndoCommand(description), document_(document), before_(document.settings()), after_(std::move(after)) {}
  void undo() override { document_.apply(before_); }
  void redo() override { document_.apply(after_); }

 private:
  Document& document_;
  Settings before_;
  Settings after_;
};

Document::Document() {
  connect(&reader_, &Worker::failed, this, &Document::failed);
  connect(&planner_, &Worker::failed, this, &Document::failed);
  connect(&preparation_, &Preparation::progressed, this, &Document::progressed);
  connect(&preparation_, &Preparation::cost_changed, this, &Document::cost_changed);
  connect(&preparation_, &Preparation::task_changed, this, [this](bool other_data) {
    if (other_data) sample_ = kNone;
    replan();
    Q_EMIT task_changed();
  });
}

void Document::open(const Path& path, const Settings& overrides) {
  reader_.run([=](const Progress&) { return open_path(path, overrides); },
              [this, overridden = !overrides.given().empty()](Opened read) {
                Q_EMIT closing();
                model_ = std::make_shared<const Model>(std::move(read.model));
                project_ = std::move(read.project);
                untrainable_.clear();
                saved_ = is_project(project_.folder);
                history_.clear();
                preparation_.forget();
                running_ = nullptr;
                plan_ = nullptr;

                operation_ = tensor_ = sample_ = kNone;
                add_recent_file(is_default_project(project_.folder) ? settings().model : project_.folder);
                Q_EMIT plan_changed();
                Q_EMIT opened();
                Q_EMIT runs_changed();
                malloc_trim(0);  // Or the window would stay as large as the largest model that it has shown.
                // Only looking at a project writes nothing: it may be read-only, or another program's.
                overridden ? apply(settings()) : follow_settings();
              });
}

void Document::change(const Settings& settings, const QString& description) {
  if (settings != project_.settings) history_.push(new Edit(*this, settings, description));
}

void Document::set(const Setting& setting, const std::string& value) {
  Settings changed = settings();
  changed.set(setting, value);
  if (&setting == &keys::data && changed != settings()) {
    shelve_edits(project_.folder, settings());
    unshelve_edits(project_.folder, changed);
    // A map names the classes of the earlier data.
    if (settings().has(keys::data) && settings().has(keys::class_map)) {
      changed.set(keys::class_map, "");
      changed.set(keys::classes, "");
    }
  }
  // The two rates exclude each other, so the later counts.
  if (!value.empty() && (&setting == &keys::lr || &setting == &keys::peak_lr))
    changed.set(&setting == &keys::lr ? keys::peak_lr : keys::lr, "");
  change(changed, qt(setting.title));
}

void Document::apply(const Settings& settings) {
  project_.settings = settings;
  try {
    if (saved_) save();
  } catch (const std::exception& error) {
    Q_EMIT failed(qt(error.what()));
  }
  follow_settings();
}

void Document::follow_settings() {
  preparation_.prepare(settings());
  replan();
  Q_EMIT settings_changed();
}

void Document::save() {
  saved_ = false;
  save_project(project_.folder, settings());
  saved_ = true;
}

void Document::save_as(const Path& folder) {
  copy_project(project_, folder);
  const QSettings view = view_state(project_.folder);
  QSettings copy = view_state(folder);
  for (const QString& key : view.allKeys()) copy.setValue(key, view.value(key));
  open(folder);
}

void Document::reload_runs() {
  try {
    if (is_project(project_.folder)) project_.runs = open_project(project_.folder).runs;
  } catch (const std::exception& error) {
    Q_EMIT failed(qt(error.what()));
  }
  Q_EMIT runs_changed();
}

void Document::reload_run(const Path& folder) {
  for (Run& run : project_.runs) {
    if (run.folder == folder) run = read_run(folder, run.number);
  }
  Q_EMIT runs_changed();
}

void Document::refresh() {
  if (is_open()) preparation_.refresh();
}

void Document::follow_run(std::shared_ptr<const Setup> run, std::vector<int> trainable) {
  if (run == running_ && trainable == running_trainable_) return;
  running_ = std::move(run);
  running_trainable_ = std::move(trainable);
  if (running_) preparation_.take_if_newer(running_);
  replan();
}

void Document::replan() {
  const auto trainable = running_ ? std::optional(running_trainable_) : std::nullopt;
  planner_.run(
      [model = model_, settings = settings(), task = running_ ? running_ : task(), trainable](const Progress&) {
        Plan plan;
        std::string obstacle;
        try {
          plan = plan_to_show(*model, settings, task.get(), trainable);
          if (!task) obstacle = why_untrainable(plan.graph);
        } catch (const Error& error) {
          obstacle = error.what();
          plan = compile(model->graph(), {});
        }
        std::vector<float> rounding = quantization_errors(plan);
        return std::tuple(std::make_shared<const Plan>(std::move(plan)), std::move(rounding), qt(obstacle));
      },
      [this](auto planned) {
        std::tie(plan_, rounding_, untrainable_) = std::move(planned);
        if (operation_ >= std::ssize(plan_->steps)) operation_ = kNone;
        if (operation_ == kNone || tensor_ >= std::ssize(plan_->values)) tensor_ = kNone;
        Q_EMIT plan_changed();
      });
}

int Document::graph_index() const {
  Decisions decisions(settings().only([](const Setting& setting) { return &setting == &keys::signature; }));
  const std::string key = choose_focus(*model_, decisions).signature;
  const auto signature = std::ranges::find(model_->signatures, key, &Signature::key);
  return !key.empty() && signature != model_->signatures.end() ? signature->graph : 0;
}

void Document::select_operation(int operation, int tensor) {
  if (plan_ && operation >= std::ssize(plan_->steps)) operation = kNone;
  if (operation == operation_ && tensor == tensor_) return;
  operation_ = operation;
  tensor_ = operation == kNone ? kNone : tensor;
  Q_EMIT selection_changed();
}

void Document::select_sample(int sample) {
  if (std::exchange(sample_, sample) != sample) Q_EMIT selection_changed();
}

}  // namespace hone::ui
