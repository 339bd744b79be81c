#include "ui/data/data_page.h"

#include <QComboBox>
#include <QFileInfo>
#include <QHeaderView>
#include <QMenu>
#include <QPushButton>
#include <QTableWidget>
#include <algorithm>
#include <utility>

#include <QInputDialog>
#include <QShortcut>
#include "engine/data/box_writer.h"
#include "engine/data/labels.h"
#include "engine/data/readers/reading.h"
#include "engine/data/sound/sounds.h"
#include "engine/model/error.h"
#include "engine/setup/load_data.h"
#include "ui/data/box_editor.h"
#include "ui/data/box_painter.h"
#include "ui/data/class_map.h"
#include "ui/data/enlarged_sample.h"
#include "ui/data/sample_picture.h"
#include "ui/data/sample_preview.h"
#include "ui/data/sample_view.h"
#include "ui/document/document.h"
#include "ui/sound/record_dialog.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

enum Shown { All, OnlyTraining, OnlyValidation, Excluded, Unreadable, Suspects, Duplicates };

/// Each stands for a class in the list, from 0 on.
constexpr size_t kDigits = 10;

/// Beyond this many outputs, those without samples are not listed.
constexpr size_t kMostIdleOutputs = 32;

/// Whether the input could be a waveform, or frames of features.
bool may_listen(const Graph& graph) {
  constexpr int64_t kFewestValues = 100;
  const Shape shape = graph.inputs.empty() ? Shape() : squeezed(graph.tensors[graph.inputs.front()].shape);
  return elements(shape) >= kFewestValues && (shape.size() == 1 || (shape.size() == 2 && shape[0] != shape[1]));
}

bool shows_class(const Examples& examples, int sample, int output) {
  if (!has_boxes(examples)) return examples.classes()[sample] == output;
  return examples.problems.front()->count_classes(examples.targets.front(), {&sample, 1})[output] > 0;
}

}  // namespace

DataPage::DataPage(Document& document)
    : document_(document),
      hint_(hint({})),
      warnings_(new Notice(tr("Data warnings"), true)),
      classes_(plain_table(tr("Classes"))),
      part_(choice(tr("Show"), {tr("All"), tr("Training"), tr("Validation"), tr("Excluded"), tr("Skipped"),
                                tr("Suspects"), tr("Duplicates")})),
      count_(muted_label()),
      samples_(new SampleView(tr("Samples"))),
      preview_(new SamplePreview),
      record_(button(tr("Record…"), [this] { record(); })),
      record_first_(button(tr("Record Clips…"), [this] { record(); })),
      relabel_(button(tr("Relabel"), [this] { relabel(); })),
      edit_boxes_(button(tr("Edit Boxes…"), [this] { edit_boxes(); })),
      save_boxes_(button(tr("Save Boxes"), [] {})),
      exclude_(button(tr("Exclude"), [this] { edit("", tr("Exclude")); })),
      restore_(button(tr("Restore"), [this] { edit({}, tr("Restore")); })),
      skipped_(plain_table(tr("Skipped files"))) {
  classes_->setFixedWidth(52 * kGrid);
  classes_->horizontalHeader()->setStretchLastSection(false);
  classes_->setEditTriggers(QTableWidget::DoubleClicked | QTableWidget::EditKeyPressed);
  restore_->setToolTip(tr("Undo exclusion and relabelling of the selected samples"));
  for (QPushButton* one : {record_, edit_boxes_, save_boxes_}) one->hide();
  save_boxes_->setMenu(new QMenu(this));
  for (const auto& [format, title] :
       {std::pair(BoxFormat::Voc, tr("As Pascal VOC…")), std::pair(BoxFormat::Coco, tr("As COCO JSON…")),
        std::pair(BoxFormat::Yolo, tr("As YOLO Text…"))})
    save_boxes_->menu()->addAction(title, this, [this, chosen = format] { save_boxes_as(chosen); });
  QWidget* side = scrolling(preview_);
  side->setFixedWidth(34 * kGrid);
  addWidget(panel(column({{}, {hint_}, {row({{}, {record_first_}, {}})}, {}})));
  addWidget(panel(column(
      {{row({{part_}, {count_}, {}, {record_}, {relabel_}, {edit_boxes_}, {save_boxes_}, {exclude_}, {restore_}}, 1,
            1)},
       {warnings_},
       {row({{classes_}, {samples_, 1}, {skipped_, 1}, {side}}, 0, 0), 1}},
      0, 0)));
  connect(&document, &Document::task_changed, this, &DataPage::refresh);
  connect(&document, &Document::settings_changed, this, [this] {
    if (!document_.task()) refresh();
  });
  new EnlargedSample(*samples_);
  for (size_t line = 0; line < kDigits; ++line)
    new QShortcut(
        QString::number(line), samples_, this, [this, line] { relabel_as(line); }, Qt::WidgetWithChildrenShortcut);
  connect(&audit_, &AuditList::changed, this, &DataPage::list_samples);
  connect(part_, &QComboBox::currentIndexChanged, this, [this](int shown) {
    if (shown < Suspects) audit_.forget();
    list_samples();
  });
  connect(classes_, &QTableWidget::itemSelectionChanged, this, &DataPage::list_samples);
  connect(classes_, &QTableWidget::itemChanged, this,
          [this](const QTableWidgetItem* item) { move_class(outputs_[item->row() - 1], item->text()); });
  connect(&writer_, &Worker::failed, warnings_, &Notice::show_text);
  connect(samples_, &SampleView::activated, this, &DataPage::edit_boxes);
  connect(samples_, &SampleView::selection_changed, this, &DataPage::follow_selection);
}

void DataPage::refresh() {
  const auto& task = document_.task();
  if (task && !isVisible()) return;
  setCurrentIndex(task ? 1 : 0);
  if (!task) {
    samples_->show_samples(nullptr, {}, {});
    record_first_->setVisible(!document_.preparing() && document_.is_open() &&
                              may_listen(document_.model().graph()));
    hint_->setText(document_.preparing() ? tr("Reading the data…")
                   : !document_.task_problem().isEmpty()
                       ? document_.task_problem()
                       : tr("Drop a folder of photos or sounds here, with a folder for each "
                            "class in it, or with files of boxes.\nA table (.csv) or arrays (.npz) work too."));
    return;
  }
  warnings_->show_text(lines(task->remarks.warnings));
  part_->setItemText(Unreadable, tr("Skipped (%1)").arg(task->train.dataset->skipped.size()));
  record_->setVisible(task->train.dataset->has_clips());
  relabel_->setVisible(!has_boxes(task->train));
  for (QPushButton* one : {edit_boxes_, save_boxes_}) one->setVisible(has_boxes(task->train));
  list_classes();
  list_samples();
}

void DataPage::list_classes() {
  const Setup& task = *document_.task();
  const std::vector<std::string> classes = task.classes();
  std::vector<std::array<int64_t, 2>> counts(
      task.train.classes().empty() && !has_boxes(task.train) ? 0 : classes.size());
  for (const Part part : {Part::Training, Part::Validation}) {
    const Examples& examples = examples_of(task, part);
    if (counts.empty() || examples.size() == 0) continue;
    const std::vector<int64_t> own =
        task.problems.front()->count_classes(examples.targets.front(), examples.indices);
    for (size_t output = 0; output < own.size(); ++output) counts[output][static_cast<size_t>(part)] = own[output];
  }
  QList<QStringList> rows{
      {{}, tr("All classes"), whole_text(std::ssize(task.train)), whole_text(std::ssize(task.validation))}};
  const std::map<std::string, int> mapped = class_outputs(task);
  std::vector<QString> titles;
  for (const std::string& name : classes) titles.push_back(qt(name));
  for (const auto& [name, output] : mapped) {
    if (find_label({classes[output]}, name) == kNone) titles[output] += " ← " + qt(name);
  }
  const std::vector<int> before = std::exchange(outputs_, {});
  for (int output = 0; output < std::ssize(counts); ++output) {
    const auto [training, validation] = counts[output];
    if (training + validation == 0 && counts.size() > kMostIdleOutputs) continue;
    rows.append({QString::number(output), titles[output], whole_text(training), whole_text(validation)});
    outputs_.push_back(output);
  }
  const QSignalBlocker blocker(classes_);
  fill_table(classes_, {tr("Out"), tr("Class"), tr("Train"), tr("Val.")}, rows);
  classes_->horizontalHeader()->setSectionResizeMode(1, QHeaderView::Stretch);
  for (int line = 0; line < rows.size(); ++line) {
    for (int place = 0; place < classes_->columnCount(); ++place) {
      QTableWidgetItem* cell = classes_->item(line, place);
      const bool movable = line > 0 && place == 0 && !mapped.empty();
      cell->setFlags(cell->flags().setFlag(Qt::ItemIsEditable, movable));
      if (line > 0 && place == 1 && has_boxes(task.train))
        cell->setData(Qt::DecorationRole, box_colour(outputs_[line - 1]));
      cell->setForeground(movable ? QBrush(theme().accent) : QBrush());
      if (movable) cell->setToolTip(tr("Double-click to give this class another output"));
    }
  }
  if (before != outputs_ || classes_->currentRow() < 0) classes_->selectRow(0);
  classes_->setVisible(!counts.empty());
}

void DataPage::move_class(int from, const QString& typed) {
  if (!document_.task()) return;
  const Setup& task = *document_.task();
  try {
    bool whole = false;
    const int to = typed.trimmed().toInt(&whole);
    require(whole && to >= 0 && to < std::ssize(task.classes()), "The outputs go from 0 to {}.",
            task.classes().size() - 1);
    Settings settings = document_.settings();
    settings.set(keys::class_map, with_outputs_swapped(class_outputs(task), from, to));
    // With a map alone, a head that is to be replaced would be kept.
    settings.set(keys::classes, task.chosen.text(keys::classes));
    if (to != from) document_.change(settings, tr("Swap Outputs"));
  } catch (const Error& error) {
    warnings_->show_text(qt(error.what()));
  }
  // The table follows the task, and not what was typed.
  list_classes();
}

void DataPage::list_samples() {
  const auto& task = document_.task();
  if (!task) return;
  const int shown = part_->currentIndex();
  const int output = classes_->currentRow() > 0 ? outputs_[classes_->currentRow() - 1] : kNone;
  const Dataset& dataset = *task->train.dataset;
  std::vector<SampleEntry> entries;
  for (const Part part : {Part::Training, Part::Validation}) {
    if (shown != All && shown != (part == Part::Training ? OnlyTraining : OnlyValidation)) continue;
    const Examples& examples = examples_of(*task, part);
    for (const int index : examples.indices) {
      if (output == kNone || shows_class(examples, index, output)) entries.push_back({part, index});
    }
  }
  for (const int index : task->train.targets.front().unlabelled) {
    if (shown == All && output == kNone && !is_excluded(task->settings.edits, dataset, index))
      entries.push_back({Part::Excluded, index, tr("not labelled")});
  }
  if (task->validation.dataset == task->train.dataset) std::ranges::sort(entries, {}, &SampleEntry::index);
  for (int index = 0; shown == Excluded && index < std::ssize(dataset); ++index) {
    const auto change = task->settings.edits.find(dataset.name(index));
    if (change != task->settings.edits.end() && change->second.empty()) entries.push_back({Part::Excluded, index});
  }
  if (shown >= Suspects) {
    audit_.want(task);
    entries = shown == Suspects ? audit_.suspects(*task) : audit_.duplicates(*task);
    std::erase_if(entries, [&](const SampleEntry& entry) {
      return output != kNone && !shows_class(task->train, entry.index, output);
    });
  }
  QList<QStringList> skipped;
  for (const Skipped& file : dataset.skipped) {
    if (shown == Unreadable) skipped.append({qt(file.name), qt(file.reason)});
  }
  fill_table(skipped_, {tr("Name"), tr("Reason")}, skipped);
  skipped_->setVisible(!skipped.isEmpty());
  samples_->setVisible(skipped.isEmpty());
  count_->setText(tr("%1 shown").arg(whole_text(std::ssize(entries) + skipped.size())));
  samples_->show_samples(task, std::move(entries), shown >= Suspects ? audit_.state() : tr("There are none."));
}

void DataPage::follow_selection() {
  const auto& task = document_.task();
  if (!task) return;
  const std::vector<SampleEntry> selected = samples_->selected();
  // Edits go by name, and names are those of the training data.
  const bool editable = !selected.empty() && std::ranges::all_of(selected, [&](const SampleEntry& entry) {
    return examples_of(*task, entry.part).dataset == task->train.dataset;
  });
  relabel_->setEnabled(editable && !task->train.classes().empty());
  exclude_->setEnabled(editable && selected.front().part != Part::Excluded);
  restore_->setEnabled(editable && !task->settings.edits.empty());
  const auto& entries = selected.empty() ? samples_->samples().entries() : selected;
  if (!entries.empty()) preview_->show_sample(task, entries.front());
  if (editable && selected.front().part != Part::Excluded) document_.select_sample(selected.front().index);
}

void DataPage::edit(const std::optional<std::string>& name, const QString& description) {
  if (!document_.task()) return;
  Settings settings = document_.settings();
  for (const SampleEntry& entry : samples_->selected()) {
    const std::string sample = document_.task()->train.dataset->name(entry.index);
    settings.edits.erase(sample);
    if (name) settings.edits[sample] = *name;
  }
  document_.change(settings, description);
}

void DataPage::edit_boxes() {
  const auto& task = document_.task();
  if (!task || !has_boxes(task->train)) return;
  const std::vector<SampleEntry> selected = samples_->selected();
  std::vector<int> photos;
  int first = 0;
  for (const SampleEntry& entry : samples_->samples().entries()) {
    if (examples_of(*task, entry.part).dataset != task->train.dataset) continue;
    if (!selected.empty() && entry == selected.front()) first = static_cast<int>(photos.size());
    photos.push_back(entry.index);
  }
  if (!photos.empty()) BoxEditor(document_, std::move(photos), first, this).exec();
}

void DataPage::save_boxes_as(BoxFormat format) {
  const Path folder = choose_folder(this, tr("Choose an Empty Folder for the Photos and Their Boxes"));
  if (folder.empty() || !document_.task()) return;
  const auto save = [dataset = document_.task()->train.dataset, edits = document_.settings().edits, format,
                     folder](const Progress&) { return save_boxes(*dataset, edits, format, folder); };
  writer_.run(save, [this](const std::string& done) { warnings_->show_text(qt(done)); });
}

void DataPage::record() {
  Settings settings = document_.settings();
  const std::vector<Path> data = settings[keys::data].value_or(std::vector<Path>());
  const auto own = std::ranges::find_if(data, [](const Path& path) { return QFileInfo(path_text(path)).isDir(); });
  const Path folder = own != data.end() ? *own : choose_folder(this, tr("Choose a Folder for the Clips"));
  if (folder.empty()) return;
  const auto task = document_.task();
  const Sounds* sounds = task ? task->train.dataset->sounds.get() : nullptr;
  const int line = task ? classes_->currentRow() : 0;
  RecordDialog(folder, line > 0 ? qt(task->classes()[outputs_[line - 1]]) : QString(),
               sounds ? sounds->hearing().seconds_in(sounds->hearing().window()) : 1, this)
      .exec();
  if (own != data.end()) return document_.refresh();
  settings.add(keys::data, folder.string());
  document_.change(settings, tr("Record Clips"));
}

void DataPage::relabel_as(size_t line) {
  if (document_.task() && relabel_->isEnabled() && line < outputs_.size())
    edit(document_.task()->classes()[outputs_[line]], tr("Relabel"));
}

void DataPage::relabel() {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (size_t line = 0; line < outputs_.size(); ++line) {
    const QString name = qt(document_.task()->classes()[outputs_[line]]).replace('&', "&&");
    menu->addAction(line < kDigits ? name + '\t' + QString::number(line) : name, this,
                    [this, line] { relabel_as(line); });
  }
  menu->addSeparator();
  menu->addAction(tr("New Class…"), this, [this] {
    const QString name = QInputDialog::getText(this, tr("New Class"), tr("Name")).trimmed();
    if (!name.isEmpty()) edit(name.toStdString(), tr("Relabel"));
  });
  menu->popup(relabel_->mapToGlobal(relabel_->rect().bottomLeft()));
}

}  // namespace hone::ui
