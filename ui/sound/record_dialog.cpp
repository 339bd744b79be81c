#include "ui/sound/record_dialog.h"

#include <QComboBox>
#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>

#include "engine/jobs/listen.h"
#include "engine/model/error.h"
#include "ui/data/sample_picture.h"
#include "ui/sound/spectrogram.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

/// For the user to start speaking.
constexpr double kSpareSeconds = 1;
constexpr int kTakeSide = 36 * kGrid;

}  // namespace

RecordDialog::RecordDialog(Path folder, const QString& first_class, double seconds, QWidget* parent)
    : QDialog(parent),
      folder_(std::move(folder)),
      seconds_(seconds),
      class_(
          choice(tr("Class of the clip"), QDir(path_text(folder_)).entryList(QDir::Dirs | QDir::NoDotAndDotDot))),
      speaker_(named(new QLineEdit(tr("me")), tr("Speaker"))),
      record_(button(tr("Record"), [this] { record(); })),
      discard_(button(tr("Discard Clip"), [this] { discard(); })),
      progress_(progress_bar()),
      picture_(named(label(), tr("Last clip"))),
      status_(named(wrapped(muted_label(tr("Press Record, and then make the sound once."), Type::Body)),
                    tr("Recording"))) {
  setWindowTitle(tr("Record Clips"));
  class_->setEditable(true);
  class_->setToolTip(tr("Type a name to add a class"));
  if (class_->findText(first_class, Qt::MatchFixedString) >= 0)
    class_->setCurrentIndex(class_->findText(first_class, Qt::MatchFixedString));
  speaker_->setToolTip(tr("One speaker's clips stay on one side of the split"));
  record_->setDefault(true);
  discard_->setEnabled(false);
  picture_->setFixedSize(kTakeSide, kTakeSide);
  setLayout(column({{row({{muted_label(tr("Class"), Type::Body)},
                          {class_, 1},
                          {muted_label(tr("Speaker"), Type::Body)},
                          {speaker_, 1}})},
                    {row({{picture_}, {column({{status_}, {progress_}, {}}), 1}}), 1},
                    {row({{discard_}, {}, {record_}, {button(tr("Done"), [this] { accept(); })}})}},
                   4));
  setMinimumWidth(120 * kGrid);
  connect(&microphone_, &Microphone::heard, this, &RecordDialog::follow_microphone);
}

void RecordDialog::record() {
  const QString problem = microphone_.start(seconds_ + kSpareSeconds);
  status_->setText(problem.isEmpty() ? tr("Recording…") : problem);
  record_->setEnabled(!problem.isEmpty());
}

void RecordDialog::follow_microphone() {
  show_progress(progress_, !microphone_.full(), std::ssize(microphone_.samples()),
                static_cast<qint64>((seconds_ + kSpareSeconds) * microphone_.rate()));
  if (!microphone_.full()) return;
  microphone_.stop();
  record_->setEnabled(true);
  record_->setFocus();
  save(microphone_.samples(), microphone_.rate());
}

void RecordDialog::save(std::span<const float> samples, int rate) {
  try {
    last_ = save_clip(folder_, class_->currentText().toStdString(), speaker_->text().toStdString(), samples, rate,
                      seconds_);
    show_image(picture_, spectrogram(samples, rate), kTakeSide);
    status_->setText(tr("Saved %1.").arg(path_text(last_.lexically_relative(folder_))));
    discard_->setEnabled(true);
  } catch (const Error& error) {
    status_->setText(tr("Nothing was saved: %1.").arg(qt(error.what())));
  }
}

void RecordDialog::discard() {
  status_->setText(QFile::remove(path_text(last_)) ? tr("The clip is discarded.")
                                                   : tr("The clip cannot be removed."));
  picture_->clear();
  discard_->setEnabled(false);
}

}  // namespace hone::ui
