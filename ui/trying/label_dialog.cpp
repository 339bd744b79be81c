#include "ui/trying/label_dialog.h"

#include <QProgressBar>
#include <QPushButton>
#include <set>

#include "engine/jobs/review.h"
#include "ui/data/class_edits.h"
#include "ui/data/enlarged_sample.h"
#include "ui/data/sample_view.h"
#include "ui/document/document.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

LabelDialog::LabelDialog(Document& document, const std::shared_ptr<const Task>& model, const Path& path,
                         QWidget* parent)
    : QDialog(parent),
      document_(document),
      problem_(new Notice(tr("Labelling problem"))),
      samples_(new SampleView(tr("Labelled samples"))) {
  setWindowTitle(tr("Labels for %1").arg(path_text(path.filename())));
  size_dialog(this, 190, 140);
  QPushButton* list = button(tr("Save List…"), [this] { save(); });
  QPushButton* add = button(tr("Add All to the Data"), [this] { add_to_data(); });
  for (QPushButton* one : {list, add}) one->setEnabled(false);
  add->setVisible(document.task() && takes_files(*document.task()));
  new EnlargedSample(*samples_);
  setLayout(column(
      {{wrapped(muted_label(
           tr("These labels are the model's, the least sure first. Select those that are right to add only them."),
           Type::Body))},
       {problem_},
       {progress_bar(worker_)},
       {samples_, 1},
       {row({{list}, {add}, {}, {button(tr("Close"), [this] { reject(); })}})}},
      4));
  connect(&worker_, &Worker::failed, problem_, &Notice::show_text);
  connect(samples_, &SampleView::selection_changed, this, [this, add] {
    const size_t count = samples_->selected().size();
    add->setText(count > 0 ? tr("Add %1 to the Data").arg(count) : tr("Add All to the Data"));
  });
  worker_.run(
      [model, path](const Progress& progress) {
        return label_samples(*model, read_unlabelled(*model, path, progress), progress);
      },
      [this, list, add](Labelled labelled) {
        labelled_ = std::make_shared<const Labelled>(std::move(labelled));
        std::vector<SampleEntry> entries;
        for (const int sample : labelled_->task.train.indices)
          entries.push_back({Part::Training, sample,
                             tr("%1 sure").arg(percent_text(labelled_->samples[entries.size()].confidence))});
        samples_->show_samples({labelled_, &labelled_->task}, std::move(entries), {});
        for (QPushButton* one : {list, add}) one->setEnabled(true);
        if (const std::vector<Skipped>& skipped = labelled_->task.train.dataset->skipped; !skipped.empty())
          problem_->show_text(
              tr("Skipped %1, such as %2: %3")
                  .arg(whole_text(std::ssize(skipped)), qt(skipped[0].name), qt(skipped[0].reason)));
      });
}

void LabelDialog::save() {
  const Path file = choose_output(this, tr("Save List"), "model-labelled.csv", tr("Tables (*.csv)"));
  try {
    if (!file.empty()) write_sample_list(labelled_->task, labelled_->samples, file);
  } catch (const std::exception& error) {
    problem_->show_text(qt(error.what()));
  }
}

void LabelDialog::add_to_data() {
  if (!document_.task()) return;
  std::set<int> selected;
  for (const SampleEntry& entry : samples_->selected()) selected.insert(entry.index);
  const Task& task = labelled_->task;
  std::vector<ListedSample> chosen;
  for (size_t place = 0; place < labelled_->samples.size(); ++place) {
    const int sample = task.train.indices[place];
    if (!selected.empty() && !selected.contains(sample)) continue;
    chosen.push_back(labelled_->samples[place]);
    // The data may have a name of its own for that output.
    for (const auto& [name, output] : task.spec.outputs.front().class_outputs) {
      if (output == task.train.classes()[sample]) chosen.back().label = name;
    }
  }
  try {
    document_.change(with_samples_added(*document_.task(), document_.project(), std::move(chosen)),
                     tr("Add Samples"));
    accept();
  } catch (const std::exception& error) {
    problem_->show_text(qt(error.what()));
  }
}

}  // namespace hone::ui
