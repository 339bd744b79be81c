#include "ui/jobs/review.h"

#include <QSettings>
#include <algorithm>
#include <utility>

#include "engine/jobs/convert.h"
#include "engine/jobs/review.h"
#include "engine/model/error.h"
#include "engine/setup/load_data.h"
#include "ui/storage/storage.h"
#include "ui/style/text.h"

namespace hone::ui {

static std::shared_ptr<const RunResult> as_result(const Run& run, RunReview review) {
  return std::make_shared<const RunResult>(
      RunResult{run, std::move(review.run), std::move(review.weights), std::move(review.written),
                std::move(review.before), std::move(review.after), review.basis, std::move(review.retention)});
}

Review::Review(Document& document, Training& training, ProjectWatch& watch)
    : document_(document), training_(training) {
  connect(&watch, &ProjectWatch::changed, this, &Review::follow_others);
  connect(&document, &Document::opened, this, &Review::restore);
  const auto score_if_due = [this] {
    if (!result_ && !scorer_.busy()) score();
  };
  connect(&document, &Document::task_changed, this, [this, score_if_due] {
    if (!result_ || result_->task.data != FoundData::Missing) return score_if_due();
    // The user may just have shown where the data is now.
    document_.reload_runs();
    score();
  });
  // Scoring would only slow a queued run, which is about to become the current one.
  connect(&training, &Training::state_changed, this, [this, score_if_due] {
    if (!training_.active()) score_if_due();
  });
  connect(&document, &Document::runs_changed, this, [this] {
    const auto gone = [this](const auto& entry) { return !find(entry.first); };
    std::erase_if(curves_, gone);
    std::erase_if(statistics_, gone);
    std::erase_if(export_errors_, gone);
    if (std::erase_if(compared_, [this](int number) { return !find(number); }) > 0) choice_made();
    const auto& runs = document_.project().runs;
    if (!current()) set_current(runs.empty() ? 0 : runs.back().number);
  });
  connect(&training, &Training::started, this, [this] {
    current_ = number_of(training_.folder());
    compared_.insert(current_);
    export_errors_.erase(current_);
    choice_made();
    score();
  });
  connect(&training, &Training::advanced, this, [this] {
    judge();
    Q_EMIT curves_changed();
  });
  connect(&training, &Training::finished, this, [this](const Path& folder) {
    curves_[number_of(folder)] = training_.curves();
    statistics_[number_of(folder)] = training_.snapshot().statistics;
    Q_EMIT curves_changed();
  });
  connect(&scorer_, &Worker::progressed, this, &Review::progressed);
  connect(&scorer_, &Worker::failed, this, [this](const QString& message) {
    problem_ = message;
    Q_EMIT result_changed();
  });
}

const Run* Review::find(int number) const {
  const auto& runs = document_.project().runs;
  const auto run = std::ranges::find(runs, number, &Run::number);
  return run == runs.end() ? nullptr : &*run;
}

int Review::number_of(const Path& folder) const {
  const auto& runs = document_.project().runs;
  const auto run = std::ranges::find(runs, folder, &Run::folder);
  return run == runs.end() ? 0 : run->number;
}

void Review::restore() {
  const auto& runs = document_.project().runs;
  const int latest = runs.empty() ? 0 : runs.back().number;
  const QSettings stored = view_state(document_.project().folder);
  current_ = stored.value("current", latest).toInt();
  compared_.clear();
  for (const QString& number : stored.value("compared", latest).toString().split(' ')) {
    if (find(number.toInt())) compared_.insert(number.toInt());
  }
  curves_.clear();
  statistics_.clear();
  export_errors_.clear();
  scorer_.cancel();
  result_ = nullptr;
  problem_.clear();
  choice_made();
  judge();
  Q_EMIT result_changed();
}

void Review::set_current(int number) {
  if (std::exchange(current_, number) == number) return;
  choice_made();
  score();
}

void Review::set_compared(int number, bool compared) {
  if (compared ? compared_.insert(number).second : compared_.erase(number) > 0) choice_made();
}

void Review::choice_made() {
  if (document_.saved() && current()) {
    QStringList numbers;
    for (const int number : compared_) numbers << QString::number(number);
    QSettings stored = view_state(document_.project().folder);
    stored.setValue("current", current_);
    stored.setValue("compared", numbers.join(' '));
  }
  read_missing_curves();
  Q_EMIT choice_changed();
  Q_EMIT curves_changed();
}

const Curves* Review::curves(int number) const {
  if (const Run* run = find(number); run && is_live(*run)) return &training_.curves();
  const auto found = curves_.find(number);
  return found == curves_.end() ? nullptr : &found->second;
}

void Review::follow_others() {
  std::set<int> stale = std::exchange(elsewhere_, {});
  for (const Run& run : document_.project().runs) {
    if (run.state == Run::State::Running) elsewhere_.insert(run.number);
  }
  if (stale.contains(current_) && !elsewhere_.contains(current_)) score();
  stale.insert(elsewhere_.begin(), elsewhere_.end());
  std::erase_if(curves_, [&](const auto& entry) {
    return stale.contains(entry.first) && entry.first != current_ && !compared_.contains(entry.first);
  });
  read_missing_curves(stale);
}

void Review::read_missing_curves(const std::set<int>& stale) {
  std::vector<Run> missing;
  for (const Run& run : document_.project().runs) {
    if ((run.number == current_ || compared_.contains(run.number)) &&
        (!curves(run.number) || stale.contains(run.number)))
      missing.push_back(run);
  }
  reader_.run(
      [missing](const Progress&) {
        std::map<int, Curves> read;
        for (const Run& run : missing) {
          try {
            read[run.number] = read_curves(run.folder);
          } catch (const Error&) {
            // One damaged run must not hide the others. Its results say what is wrong with it.
          }
        }
        return read;
      },
      [this](std::map<int, Curves> read) {
        read.merge(curves_);
        curves_ = std::move(read);
        judge();
        Q_EMIT curves_changed();
      });
}

void Review::score() {
  scorer_.cancel();
  result_ = nullptr;
  problem_.clear();
  if (const Run* run = current(); run && !is_live(*run) && !document_.preparing()) {
    scorer_.run(
        [run = *run, lender = document_.task()](const Progress& progress) {
          RunReview review = review_run(run, progress, lender.get());
          if (review.run.data != FoundData::Same) review.run.remarks.warn("{}", describe_found_data(review.run));
          if (const std::string caveat = describe_few_groups(review.run.spec); !caveat.empty())
            review.run.remarks.warn("{}", caveat);
          return as_result(run, std::move(review));
        },
        [this](std::shared_ptr<const RunResult> result) {
          result_ = std::move(result);
          document_.reload_run(result_->run.folder);
          judge();
          Q_EMIT result_changed();
        });
  }
  judge();
  Q_EMIT result_changed();
}

Score Review::score_of(const Run& run) const {
  const bool fresh = result_ && result_->run.folder == run.folder && result_->task.data == FoundData::Same &&
                     result_->scored() && !is_live(run);
  return fresh ? result_->after.score : run.score;
}

std::span<const OperatorStatistics> Review::statistics() const {
  if (training_.task()) return training_.snapshot().statistics;
  const auto found = statistics_.find(current_);
  return found == statistics_.end() ? std::span<const OperatorStatistics>() : found->second;
}

void Review::note_export(int number, std::span<const LayerError> layers) {
  export_errors_.erase(number);
  for (const LayerError& layer : layers) {
    std::vector<float>& errors = export_errors_[number];
    errors.resize(std::max<size_t>(errors.size(), layer.operation + 1), NAN);
    errors[layer.operation] = layer.error;
  }
  Q_EMIT findings_changed();
}

std::span<const float> Review::quantization_errors() const {
  return exported() ? export_errors_.at(current_) : document_.rounding();
}

void Review::judge() {
  diagnoses_.clear();
  if (training_.task()) {
    diagnoses_ = diagnose(*training_.task(), training_.curves(), statistics());
  } else if (result_ && curves(current_)) {
    diagnoses_ = diagnose(result_->task, *curves(current_), statistics());
  }
  Q_EMIT findings_changed();
}

std::shared_ptr<const RunResult> result_on_test_data(const RunResult& result, std::span<const std::string> paths,
                                                     const Progress& progress) {
  return as_result(result.run, review_on_test_data({result.task, result.graph, result.written}, paths, progress));
}

QString run_title(const Run& run) { return run.name.empty() ? Review::tr("Run %1").arg(run.number) : qt(run.name); }

}  // namespace hone::ui
