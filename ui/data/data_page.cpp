#include "ui/data/data_page.h"

#include <QFileInfo>
#include <QInputDialog>
#include <QMenu>
#include <QPushButton>
#include <QShortcut>
#include <QTableWidget>
#include <QToolButton>
#include <algorithm>
#include <utility>

#include "engine/data/box_writer.h"
#include "engine/data/readers/reading.h"
#include "engine/data/sound/sounds.h"
#include "engine/jobs/examine/sample_lists.h"
#include "ui/data/box_editor.h"
#include "ui/data/class_list.h"
#include "ui/data/enlarged_sample.h"
#include "ui/data/sample_filter.h"
#include "ui/data/sample_picture.h"
#include "ui/data/sample_preview.h"
#include "ui/data/sample_view.h"
#include "ui/document/document.h"
#include "ui/map/map_view.h"
#include "ui/sound/record_dialog.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

/// Each stands for a class in the list, from 0 on.
constexpr size_t kDigits = 10;

/// Whether the input could be a waveform, or frames of features.
bool may_listen(const Graph& graph) {
  constexpr int64_t kFewestValues = 100;
  const Shape shape = graph.inputs.empty() ? Shape() : squeezed(graph.tensors[graph.inputs.front()].shape);
  return elements(shape) >= kFewestValues && (shape.size() == 1 || (shape.size() == 2 && shape[0] != shape[1]));
}

}  // namespace

DataPage::DataPage(Document& document, const Review& review)
    : document_(document),
      scores_(review),
      hint_(hint({})),
      warnings_(new Notice(tr("Data warnings"), true)),
      classes_(new ClassList(document)),
      filter_(new SampleFilter(scores_)),
      map_(new MapView(document, review, scores_)),
      count_(named(muted_label(), tr("Count"))),
      samples_(new SampleView(tr("Samples"))),
      preview_(new SamplePreview),
      record_(button(tr("Record…"), [this] { record(); })),
      record_first_(button(tr("Record Clips…"), [this] { record(); })),
      relabel_(button(tr("Relabel"), [this] { relabel(); })),
      edit_boxes_(button(tr("Edit Boxes…"), [this] { edit_boxes(); })),
      exclude_(button(tr("Exclude"), [this] { edit("", tr("Exclude")); })),
      restore_(button(tr("Restore"), [this] { edit({}, tr("Restore")); })),
      skipped_(plain_table(tr("Skipped files"))) {
  classes_->setFixedWidth(52 * kGrid);
  restore_->setToolTip(tr("Undo exclusion and relabelling of the selected samples"));
  count_->setMinimumWidth(1);
  for (QWidget* one : std::initializer_list<QWidget*>{record_, edit_boxes_, map_}) one->hide();
  QToolButton* more = icon_button("more", tr("Classes and saving"));
  add_menu(more);
  QToolButton* show_map = toggle(tr("Map"));
  QWidget* side = scrolling(preview_);
  side->setFixedWidth(34 * kGrid);
  addWidget(panel(column({{}, {hint_}, {row({{}, {record_first_}, {}})}, {}})));
  addWidget(panel(column({{row({{filter_},
                                {show_map},
                                {count_, 1},
                                {record_},
                                {relabel_},
                                {edit_boxes_},
                                {exclude_},
                                {restore_},
                                {more}},
                               1, 1)},
                          {filter_->limit_bar()},
                          {warnings_},
                          {row({{classes_}, {map_, 5}, {samples_, 3}, {skipped_, 3}, {side}}, 0, 0), 1}},
                         0, 0)));
  connect(show_map, &QToolButton::toggled, this, [this, side](bool on) {
    side->setVisible(!on);
    map_->setVisible(on);
    classes_->set_marked(on);
    list_samples();
  });
  connect(&document, &Document::task_changed, this, &DataPage::refresh);
  connect(&document, &Document::settings_changed, this, [this] {
    if (!document_.task()) refresh();
  });
  new EnlargedSample(*samples_);
  for (size_t line = 0; line < kDigits; ++line)
    new QShortcut(
        QString::number(line), samples_, this, [this, line] { relabel_as(line); }, Qt::WidgetWithChildrenShortcut);
  connect(filter_, &SampleFilter::changed, this, &DataPage::list_samples);
  connect(map_, &MapView::changed, this, &DataPage::list_samples);
  connect(classes_, &QTableWidget::itemSelectionChanged, this, &DataPage::list_samples);
  connect(classes_, &ClassList::refused, warnings_, &Notice::show_text);
  connect(&writer_, &Worker::failed, warnings_, &Notice::show_text);
  connect(samples_, &SampleView::activated, this, &DataPage::edit_boxes);
  connect(samples_, &SampleView::selection_changed, this, &DataPage::follow_selection);
}

void DataPage::add_menu(QToolButton* more) {
  more->setMenu(new QMenu(this));
  more->menu()->addActions(classes_->actions());
  more->menu()->addSeparator();
  save_list_ = more->menu()->addAction(tr("Save Mended List…"), this, &DataPage::save_list);
  save_boxes_ = more->menu()->addMenu(tr("Save Boxes"));
  for (const auto& [format, title] :
       {std::pair(BoxFormat::Voc, tr("As Pascal VOC…")), std::pair(BoxFormat::Coco, tr("As COCO JSON…")),
        std::pair(BoxFormat::Yolo, tr("As YOLO Text…"))})
    save_boxes_->addAction(title, this, [this, chosen = format] { save_boxes_as(chosen); });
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
  // The skipped files have a list of their own, so the other warnings come first.
  std::vector<std::string> warnings = task->remarks.warnings;
  std::stable_partition(warnings.begin(), warnings.end(),
                        [](const std::string& one) { return !one.starts_with("Skipped "); });
  warnings_->show_text(lines(warnings));
  record_->setVisible(task->train.dataset->has_clips());
  relabel_->setVisible(!has_boxes(task->train));
  edit_boxes_->setVisible(has_boxes(task->train));
  save_boxes_->menuAction()->setVisible(has_boxes(task->train));
  save_list_->setVisible(!task->train.classes().empty());
  classes_->list();
  listed_ = task;
  classes_->setVisible(!classes_->outputs().empty());
  list_samples();
}

void DataPage::list_samples() {
  const auto& task = document_.task();
  // Others may hear of a new task before this page has listed its classes.
  if (!task || task != listed_.lock() || !isVisible()) return;
  std::vector<SampleEntry> entries = filter_->entries(task, classes_->chosen_output());
  if (!map_->isHidden()) entries = map_->narrow(std::move(entries));
  QList<QStringList> skipped;
  for (const Skipped& file : task->train.dataset->skipped) {
    if (filter_->shows_skipped()) skipped.append({qt(file.name), qt(file.reason)});
  }
  fill_table(skipped_, {tr("Name"), tr("Reason")}, skipped);
  skipped_->setVisible(!skipped.isEmpty());
  samples_->setVisible(skipped.isEmpty());
  count_->setText(tr("%1 shown").arg(whole_text(std::ssize(entries) + skipped.size())));
  samples_->show_samples(task, std::move(entries), filter_->if_none());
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

void DataPage::save_list() {
  const Path file = choose_output(this, tr("Save Mended List"), "samples.csv", tr("Tables (*.csv)"));
  if (file.empty() || !document_.task()) return;
  writer_.run(
      [task = document_.task(), file](const Progress&) {
        write_sample_list(*task, mended_samples(*task), file);
        return tr("Wrote %1").arg(path_text(file));
      },
      [this](const QString& done) { warnings_->show_text(done); });
}

void DataPage::record() {
  Settings settings = document_.settings();
  const std::vector<Path> data = settings[keys::data].value_or(std::vector<Path>());
  const auto own = std::ranges::find_if(data, [](const Path& path) { return QFileInfo(path_text(path)).isDir(); });
  const Path folder = own != data.end() ? *own : choose_folder(this, tr("Choose a Folder for the Clips"));
  if (folder.empty()) return;
  const auto task = document_.task();
  const Sounds* sounds = task ? task->train.dataset->sounds.get() : nullptr;
  const int output = task ? classes_->chosen_output() : kNone;
  RecordDialog(folder, output != kNone ? qt(task->classes()[output]) : QString(),
               sounds ? sounds->hearing().seconds_in(sounds->hearing().window()) : 1, this)
      .exec();
  if (own != data.end()) return document_.refresh();
  settings.add(keys::data, folder.string());
  document_.change(settings, tr("Record Clips"));
}

void DataPage::relabel_as(size_t line) {
  if (document_.task() && relabel_->isEnabled() && line < classes_->outputs().size())
    edit(document_.task()->classes()[classes_->outputs()[line]], tr("Relabel"));
}

void DataPage::relabel() {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (size_t line = 0; line < classes_->outputs().size(); ++line) {
    const QString name = qt(document_.task()->classes()[classes_->outputs()[line]]).replace('&', "&&");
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
