#include "ui/session/document.h"

#include <malloc.h>

#include <QRegularExpression>

#include "engine/format/model_file.h"
#include "engine/format/package.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/project/diagnosis.h"
#include "engine/project/focus.h"
#include "ui/session/storage.h"
#include "ui/style/text.h"

namespace hone::ui {
namespace {

/// The engine names a setting by its flag.
QString with_field_names(QString message) {
  for (const Setting& setting : all_settings())
    message.replace(QRegularExpression("(?<=^| )--" + qt(setting.name) + "(?![\\w=-])"),
                    "“" + qt(setting.title) + "”");
  return message;
}

}  // namespace

Opened open_path(const Path& path, const Settings& overrides) {
  Path place = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  if (extension_of(place) == ".json" && is_project(place.parent_path())) place = place.parent_path();
  Opened result;
  if (std::filesystem::is_directory(place) && !is_package(place)) {
    require(is_project(place), "{} is a folder without a project. Open a .tflite or .circle model first.",
            place.string());
    result.project = open_project(place);
    require_model(result.project);
    result.model = read_model(result.project.settings.model);
  } else {
    result.model = read_model(place);
    result.project.folder = default_project(place);
    if (is_project(result.project.folder)) result.project = open_project(result.project.folder);
    result.project.settings.model = place;
  }
  for (const auto& [name, value] : overrides.values()) result.project.settings.set(name, value);
  return result;
}

Plan plan_to_show(const Model& model, const Settings& settings, const Task* task,
                  const std::optional<std::vector<int>>& trainable) {
  if (!task) return plan_without_data(model, settings, Recipe().batch);
  const Graph& graph = task->model.graph();
  PlanRequest request{.batch = task->recipe.batch, .threads = task->recipe.threads, .objective = task->objective};
  if (trainable) {
    request.trainable = *trainable;
  } else if (settings.has("train")) {
    request.trainable = select_operators(compile(graph, {}), settings.text("train"));
  } else if (!task->recipe.stages.empty()) {
    request.trainable = task->recipe.stages.back().trainable;
  }
  return compile(graph, request);
}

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
  connect(&checker_, &Worker::failed, this, &Document::prepare);
  connect(&preparer_, &Worker::progressed, this, &Document::progressed);
  connect(&preparer_, &Worker::failed, this,
          [this](const QString& message) { adopt(nullptr, with_field_names(message)); });
}

void Document::open(const Path& path, const Settings& overrides) {
  reader_.run([=](const Progress&) { return open_path(path, overrides); },
              [this, overridden = !overrides.values().empty()](Opened read) {
                Q_EMIT closing();
                model_ = std::make_shared<const Model>(std::move(read.model));
                project_ = std::move(read.project);
                untrainable_.clear();
                saved_ = is_project(project_.folder);
                history_.clear();
                task_ = lender_ = running_ = nullptr;
                plan_ = nullptr;
                task_problem_.clear();
                operation_ = sample_ = kNone;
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

void Document::set(std::string_view name, const std::string& value) {
  Settings changed = settings();
  changed.set(name, value);
  if (name == "data" && changed != settings()) {
    changed.edits.clear();
    // A map names the classes of the earlier data.
    if (settings().has("data") && settings().has("class-map")) {
      for (const char* stale : {"class-map", "classes"}) changed.set(stale, "");
    }
  }
  change(changed, qt(setting_named(name).title));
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
  prepare();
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
  if (!is_open() || !settings().has("data") || preparing()) return;
  checker_.run([task = task_](const Progress&) { return task && task->is_current(); },
               [this](bool current) {
                 if (!current) prepare();
               });
}

void Document::prepare() {
  checker_.cancel();
  estimator_.cancel();
  cost_.reset();
  if (!settings().has("data")) {
    preparer_.cancel();
    return adopt(nullptr, {});
  }
  preparer_.run([settings = settings(), lender = lender_](
                    const Progress& progress) { return prepare_task(settings, progress, lender.get()); },
                [this](Task task) { adopt(std::make_shared<const Task>(std::move(task)), {}); });
  Q_EMIT cost_changed();
}

void Document::adopt(std::shared_ptr<const Task> task, const QString& problem) {
  if (!task || !task_ || task->train.dataset != task_->train.dataset) sample_ = kNone;
  task_ = std::move(task);
  task_problem_ = problem;
  if (task_) lender_ = task_;
  estimate_cost();
  replan();
  Q_EMIT task_changed();
  Q_EMIT cost_changed();
}

void Document::hold_estimates(bool held) {
  if (std::exchange(estimates_held_, held) != held) estimate_cost();
}

void Document::estimate_cost() {
  if (!task_ || cost_ || estimates_held_ || preparing()) return;
  estimator_.run([task = task_](const Progress&) { return estimate(*task); },
                 [this](Estimate cost) {
                   cost_ = cost;
                   Q_EMIT cost_changed();
                 });
}

void Document::follow_run(std::shared_ptr<const Task> task, std::vector<int> trainable) {
  if (task == running_ && trainable == running_trainable_) return;
  running_ = std::move(task);
  running_trainable_ = std::move(trainable);
  // The run found that the files had changed.
  if (running_ && running_->settings == settings() && task_ && task_->stamps != running_->stamps && !preparing()) {
    cost_.reset();
    return adopt(running_, {});
  }
  replan();
}

void Document::replan() {
  const auto trainable = running_ ? std::optional(running_trainable_) : std::nullopt;
  planner_.run(
      [model = model_, settings = settings(), task = running_ ? running_ : task_, trainable](const Progress&) {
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
        Q_EMIT plan_changed();
      });
}

int Document::graph_index() const {
  const auto signature = std::ranges::find(model_->signatures, settings().text("signature"), &Signature::key);
  return settings().has("signature") && signature != model_->signatures.end() ? signature->graph : 0;
}

void Document::select_operation(int operation) {
  if (std::exchange(operation_, operation) != operation) Q_EMIT selection_changed();
}

void Document::select_sample(int sample) {
  if (std::exchange(sample_, sample) != sample) Q_EMIT selection_changed();
}

}  // namespace hone::ui
