#include "ui/start/new_project_dialog.h"

#include <QComboBox>
#include <QProgressBar>
#include <QPushButton>
#include <QSpinBox>

#include "engine/export/export.h"
#include "engine/starters/starters.h"
#include "ui/start/column_picker.h"
#include "ui/storage/storage.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

NewProjectDialog::NewProjectDialog(const Path& data, QWidget* parent)
    : QDialog(parent),
      job_(named(wrapped(label(tr("Looking at the data…"))), tr("What the data is"))),
      columns_(new ColumnPicker),
      window_(named(new QSpinBox, tr("Rows in a sample"))),
      table_part_(panel(column(
          {{columns_, 1},
           {row(
               {{label(window_->accessibleName())},
                {window_},
                {wrapped(muted_label(tr("More than one, for readings that follow each other in time."))), 1}})}}))),
      starters_(choice(tr("Model"), {})),
      origin_(named(wrapped(muted_label({}, Type::Body)), tr("Origin"))),
      problem_(new Notice(tr("New project problem"))),
      offline_(button(tr("Use a Weights File…"),
                      [this] {
                        const Path weights =
                            choose_file(this, tr("Choose the Model's Weights"), tr("Weights (*.safetensors)"));
                        if (!weights.empty()) make(weights);
                      })),
      create_(button(tr("Create"), [this] { make({}); })) {
  setWindowTitle(tr("New Project"));
  size_dialog(this, 130, 64);
  for (const Starter& starter : all_starters())
    starters_->addItem(
        tr("%1: %2, %3")
            .arg(qt(starter.title), bytes_text(static_cast<double>(starter.weights.bytes)), qt(starter.merit)));
  window_->setRange(1, 100'000);
  create_->setProperty("primary", true);
  create_->setDefault(true);
  for (QWidget* part : std::initializer_list<QWidget*>{table_part_, starters_, offline_}) part->hide();
  setLayout(column({{wrapped(label(path_text(data.filename()), Type::Title))},
                    {job_},
                    {table_part_, 100},
                    {starters_},
                    {origin_},
                    {problem_},
                    {progress_bar(maker_)},
                    {},
                    {row({{offline_}, {}, {button(tr("Cancel"), [this] { reject(); })}, {create_}})}},
                   4));
  connect(starters_, &QComboBox::currentIndexChanged, this, &NewProjectDialog::describe_starter);
  connect(columns_, &ColumnPicker::changed, this, &NewProjectDialog::follow_columns);
  connect(window_, &QSpinBox::valueChanged, this, &NewProjectDialog::follow_columns);
  connect(&proposer_, &Worker::failed, this, [this](const QString& message) {
    job_->clear();
    problem_->show_text(message);
  });
  connect(&maker_, &Worker::failed, this, [this](const QString& message) {
    create_->setEnabled(true);
    problem_->show_text(message);
  });
  Settings settings;
  settings.set(keys::data, data);
  propose(settings);
}

void NewProjectDialog::propose(const Settings& settings) {
  create_->setEnabled(false);
  problem_->show_text({});
  proposer_.run([settings](const Progress&) { return propose_model(settings); },
                [this](Proposal proposal) {
                  proposal_ = std::move(proposal);
                  show_proposal();
                });
}

void NewProjectDialog::show_proposal() {
  const bool first = columns_->rowCount() == 0;
  const bool photos = !proposal_.blueprint && proposal_.columns.empty();
  job_->setText(qt(proposal_.job));
  origin_->setText(qt(proposal_.model));
  for (QWidget* part : std::initializer_list<QWidget*>{starters_, offline_}) part->setVisible(photos);
  if (photos) describe_starter();
  problem_->show_text(qt(proposal_.obstacle));
  create_->setEnabled(proposal_.obstacle.empty());
  if (first) create_->setFocus();
  if (!first || proposal_.columns.empty()) return;
  columns_->show_columns(proposal_.columns);
  table_part_->show();
  const QPoint middle = geometry().center();
  size_dialog(this, 230, 124);
  move(pos() + middle - geometry().center());
}

void NewProjectDialog::follow_columns() {
  using enum ProposedColumn::Role;
  Settings settings = proposal_.settings;
  settings.set(keys::features, columns_->names(Feature));
  settings.set(keys::targets, columns_->names(Target));
  settings.set(keys::group, columns_->names(Group));
  settings.set(keys::window, window_->value() > 1 ? std::to_string(window_->value()) : "");
  // Left open, they would be guessed again.
  if (settings.has(keys::features) && (settings.has(keys::targets) || !proposal_.settings.has(keys::targets)))
    return propose(settings);
  proposer_.cancel();
  create_->setEnabled(false);
  problem_->show_text(tr("Choose a target, and at least one feature."));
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
  maker_.run(
      [&starter, weights, blueprint = proposal_.blueprint,
       data = Path(proposal_.settings.text(keys::data))](const Progress& progress) {
        Model made = blueprint ? new_model(*blueprint)
                               : make_starter(starter, kStarterSide, kStarterSide, weights, progress);
        const Path named = data.stem() == "train" ? data.parent_path() : data;
        Path file = new_model_file(blueprint ? named.stem().string() : std::string(starter.name));
        write_model(std::move(made), file);
        return file;
      },
      [this](const Path& file) {
        proposal_.settings.model = file;
        accept();
      });
}

}  // namespace hone::ui
