#include "ui/results/scored_choice.h"

#include "ui/style/dialogs.h"
#include "ui/style/text.h"

namespace hone::ui {
namespace {

enum ScoredItem { OwnSamples, TestData, OtherFolder, OtherFile };

}  // namespace

ScoredChoice::ScoredChoice(const Document& document, const Review& review) : document_(document), review_(review) {
  setAccessibleName(tr("Scored on"));
  setToolTip(accessibleName());
  addItems({tr("Its own data"), tr("Test data"), tr("A folder…"), tr("A file…")});
  connect(this, &QComboBox::activated, this, &ScoredChoice::choose);
  connect(&review, &Review::result_changed, this, &ScoredChoice::show_own);
  connect(&worker_, &Worker::failed, this, [this](const QString& message) {
    show_own();
    Q_EMIT said(message);
  });
}

QString ScoredChoice::samples_text() const {
  return other_.isEmpty()
             ? qt(describe_basis(result_->basis, result_->after.samples))
             : tr("%1 samples of %2").arg(whole_text(static_cast<int64_t>(result_->after.samples)), other_);
}

void ScoredChoice::show_own() {
  worker_.cancel();
  setCurrentIndex(OwnSamples);
  other_.clear();
  result_ = review_.result();
  Q_EMIT result_changed();
}

void ScoredChoice::choose(int item) {
  const std::shared_ptr<const RunResult> own = review_.result();
  if (item == OwnSamples || !own) return show_own();
  const bool stored = item == TestData && own->task.settings.has(keys::test);
  const std::span<const std::string> named = (stored ? own->task.settings : document_.settings()).texts(keys::test);
  std::vector<std::string> paths(named.begin(), named.end());
  if (item != TestData || paths.empty()) {
    const Dataset& dataset = *own->task.train.dataset;
    const bool folder = item == OtherFolder || (item == TestData && (dataset.form.photos || dataset.sounds));
    paths = {folder ? choose_folder(this, tr("Choose a Folder to Score"))
                    : choose_file(this, tr("Choose a File to Score"))};
    if (paths.front().empty() || own != review_.result()) return show_own();
  }
  const QString name = path_text(Path(paths.front()).filename());
  // The run's own test data may have its targets apart.
  if (stored) paths.clear();
  Q_EMIT said(tr("Scoring %1…").arg(name));
  worker_.run([own, paths](const Progress& progress) { return result_on_test_data(*own, paths, progress); },
              [this, name](std::shared_ptr<const RunResult> result) {
                result_ = std::move(result);
                other_ = name;
                Q_EMIT result_changed();
              });
}

}  // namespace hone::ui
