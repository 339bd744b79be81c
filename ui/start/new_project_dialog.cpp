#include "ui/start/new_project_dialog.h"

#include <QComboBox>
#include <QProgressBar>
#include <QPushButton>
#include <set>

#include "engine/data/readers/folder.h"
#include "engine/data/readers/photos/photo.h"
#include "engine/data/text.h"
#include "engine/export/export.h"
#include "engine/model/error.h"
#include "engine/starters/starters.h"
#include "ui/storage/storage.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

std::string describe_photos(const Path& folder) {
  std::vector<Listed> files = list_folder(folder);
  take_split(files);
  std::erase_if(files, [](const Listed& file) { return file.label.empty() || !is_photo(file.path); });
  std::set<std::string> classes;
  for (const Listed& file : files) classes.insert(file.label);
  require(classes.size() > 1,
          "Hone has pretrained models only for photos, in a folder for each of two classes or more. "
          "For other data, open a .tflite or .circle model first, or make one with `hone new`.");
  return fmt::format("{} in {} classes. The job is to tell which class a photo shows.",
                     count_of(files.size(), "photo"), classes.size());
}

}  // namespace

NewProjectDialog::NewProjectDialog(const Path& data, QWidget* parent)
    : QDialog(parent),
      starters_(choice(tr("Model"), {})),
      origin_(named(wrapped(muted_label()), tr("Origin"))),
      problem_(new Notice(tr("New project problem"))),
      create_(button(tr("Create"), [this] { make({}); })) {
  setWindowTitle(tr("New Project"));
  resize(130 * kGrid, 64 * kGrid);
  for (const Starter& starter : all_starters())
    starters_->addItem(
        tr("%1: %2, %3")
            .arg(qt(starter.title), bytes_text(static_cast<double>(starter.weights.bytes)), qt(starter.merit)));
  QLabel* found = named(wrapped(label(tr("Looking at the folder…"))), tr("What the folder holds"));
  QPushButton* offline = button(tr("Use a Weights File…"), [this] {
    const Path weights = choose_file(this, tr("Choose the Model's Weights"), tr("Weights (*.safetensors)"));
    if (!weights.empty()) make(weights);
  });
  QProgressBar* bar = progress_bar(worker_);
  create_->setProperty("primary", true);
  create_->setDefault(true);
  const QList<QWidget*> offer{starters_, origin_, offline, create_};
  for (QWidget* part : offer) part->setEnabled(false);
  setLayout(column({{wrapped(label(path_text(data.filename()), Type::Title))},
                    {found},
                    {starters_},
                    {origin_},
                    {problem_},
                    {bar},
                    {},
                    {row({{offline}, {}, {button(tr("Cancel"), [this] { reject(); })}, {create_}})}},
                   4));
  connect(starters_, &QComboBox::currentIndexChanged, this, &NewProjectDialog::describe_starter);
  connect(&worker_, &Worker::failed, this, [this, found](const QString& message) {
    found->setVisible(starters_->isEnabled());
    create_->setEnabled(starters_->isEnabled());
    problem_->show_text(message);
  });
  worker_.run([data](const Progress&) { return describe_photos(data); },
              [this, found, offer](const std::string& text) {
                found->setText(qt(text));
                for (QWidget* part : offer) part->setEnabled(true);
                create_->setFocus();
                describe_starter();
              });
}

void NewProjectDialog::describe_starter() {
  const Starter& starter = all_starters()[starters_->currentIndex()];
  origin_->setText(
      qt(describe_origin(starter)) + ' ' +
      (is_cached(starter.weights) ? tr("They are on this computer already.") : tr("Create downloads them.")));
}

void NewProjectDialog::make(const Path& weights) {
  const Starter& starter = all_starters()[starters_->currentIndex()];
  problem_->show_text({});
  create_->setEnabled(false);
  worker_.run(
      [&starter, weights](const Progress& progress) {
        Model made = make_starter(starter, kStarterSide, kStarterSide, weights, progress);
        Path file = new_model_file(starter.name);
        write_model(std::move(made), file);
        return file;
      },
      [this](const Path& file) {
        model_ = file;
        accept();
      });
}

}  // namespace hone::ui
