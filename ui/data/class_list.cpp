#include "ui/data/class_list.h"

#include <QAction>
#include <QDropEvent>
#include <QHeaderView>
#include <QInputDialog>
#include <utility>

#include "engine/data/labels.h"
#include "engine/model/error.h"
#include "ui/data/box_painter.h"
#include "ui/data/class_edits.h"
#include "ui/data/sample_model.h"
#include "ui/data/sample_picture.h"
#include "ui/document/document.h"
#include "ui/map/marks.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

/// Beyond this many outputs, those without samples are not listed.
constexpr size_t kMostIdleOutputs = 32;

}  // namespace

ClassList::ClassList(Document& document)
    : document_(document),
      add_(make_action(this, tr("Add Files to Class…"), {}, {},
                       [this] {
                         const std::string name = data_name(*document_.task(), chosen_output());
                         add_files(name, choose_several_files(this, tr("Choose Files to Add")));
                       })),
      new_(make_action(this, tr("New Class from Files…"), {}, {},
                       [this] {
                         const QString name = QInputDialog::getText(this, tr("New Class"), tr("Name")).trimmed();
                         if (!name.isEmpty())
                           add_files(name.toStdString(), choose_several_files(this, tr("Choose Files to Add")));
                       })),
      rename_(make_action(this, tr("Rename Class…"), {}, {}, [this] { rename(); })),
      merge_(make_action(this, tr("Merge Class Into…"), {}, {}, [this] { merge(); })) {
  setAccessibleName(tr("Classes"));
  style_table(this);
  setSelectionMode(SingleSelection);
  setEditTriggers(DoubleClicked | EditKeyPressed);
  setAcceptDrops(true);
  addActions({add_, new_, rename_, merge_});
  enable_actions();
  setContextMenuPolicy(Qt::ActionsContextMenu);
  connect(this, &QTableWidget::itemSelectionChanged, this, &ClassList::enable_actions);
  connect(&document, &Document::task_changed, this, [this] {
    if (!document_.task()) enable_actions();
  });
  connect(this, &QTableWidget::itemChanged, this,
          [this](const QTableWidgetItem* cell) { move_class(output_in(cell->row()), cell->text()); });
}

void ClassList::list() {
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
  const QSignalBlocker blocker(this);
  fill_table(this, {tr("Out"), tr("Class"), tr("Train"), tr("Val.")}, rows);
  horizontalHeader()->setSectionResizeMode(1, QHeaderView::Stretch);
  for (int line = 0; line < rows.size(); ++line) {
    for (int place = 0; place < columnCount(); ++place) {
      QTableWidgetItem* cell = item(line, place);
      const bool movable = line > 0 && place == 0 && !mapped.empty();
      cell->setFlags(cell->flags().setFlag(Qt::ItemIsEditable, movable));
      if (line > 0 && place == 1)
        cell->setData(Qt::DecorationRole, has_boxes(task.train) ? QVariant(box_colour(output_in(line)))
                                          : marked_             ? QVariant(mark_picture(output_in(line)))
                                                                : QVariant());
      cell->setForeground(movable ? QBrush(theme().accent) : QBrush());
      if (movable) cell->setToolTip(tr("Double-click to give this class another output"));
    }
  }
  if (before != outputs_ || currentRow() < 0) selectRow(0);
  enable_actions();
}

void ClassList::set_marked(bool marked) {
  marked_ = marked;
  if (document_.task()) list();
}

void ClassList::enable_actions() {
  const Setup* task = document_.task().get();
  const bool chosen = task && chosen_output() != kNone;
  new_->setEnabled(task && takes_files(*task));
  add_->setEnabled(chosen && takes_files(*task));
  rename_->setEnabled(chosen && names_classes(*task));
  merge_->setEnabled(chosen && outputs_.size() > 1);
}

void ClassList::change(const QString& description,
                       const std::function<Settings(const Setup&, const Settings&)>& edit) {
  try {
    if (document_.task()) document_.change(edit(*document_.task(), document_.settings()), description);
  } catch (const std::exception& error) {
    Q_EMIT refused(qt(error.what()));
  }
}

void ClassList::move_class(int from, const QString& typed) {
  change(tr("Swap Outputs"), [&](const Setup& task, const Settings& settings) {
    bool whole = false;
    const int to = typed.trimmed().toInt(&whole);
    require(whole && to >= 0 && to < std::ssize(task.classes()), "The outputs go from 0 to {}.",
            task.classes().size() - 1);
    return to == from ? settings : with_outputs_swapped(task, settings, from, to);
  });
  // The table follows the task, and not what was typed.
  if (document_.task()) list();
}

void ClassList::add_files(const std::string& name, const std::vector<Path>& paths) {
  if (paths.empty()) return;
  change(tr("Add Samples"), [&](const Setup& task, const Settings&) {
    return with_samples_added(task, document_.project(), samples_among(task, paths, name));
  });
}

void ClassList::rename() {
  const std::shared_ptr<const Setup> task = document_.task();
  const int output = chosen_output();
  const QString old = qt(data_name(*task, output));
  const QString name =
      QInputDialog::getText(this, tr("Rename Class"), tr("Name"), QLineEdit::Normal, old).trimmed();
  if (name.isEmpty() || name == old) return;
  change(tr("Rename Class"), [&](const Setup&, const Settings& settings) {
    return with_class_renamed(*task, settings, output, name.toStdString());
  });
}

void ClassList::merge() {
  const std::shared_ptr<const Setup> task = document_.task();
  const int output = chosen_output();
  QStringList others;
  for (const int other : outputs_) {
    if (other != output) others << qt(data_name(*task, other));
  }
  bool agreed = false;
  const QString name =
      QInputDialog::getItem(this, tr("Merge Class"), tr("Its samples join"), others, 0, false, &agreed);
  if (!agreed) return;
  change(tr("Merge Classes"), [&](const Setup&, const Settings& settings) {
    return with_class_renamed(*task, settings, output, name.toStdString());
  });
}

void ClassList::dragEnterEvent(QDragEnterEvent* event) {
  event->setAccepted(new_->isEnabled() && !dragged_paths(*event->mimeData()).empty());
}

void ClassList::dragMoveEvent(QDragMoveEvent* event) {
  const int line = rowAt(event->position().toPoint().y());
  if (line > 0) selectRow(line);
  event->setDropAction(Qt::CopyAction);
  event->setAccepted(line > 0);
}

void ClassList::dropEvent(QDropEvent* event) {
  const int output = output_in(rowAt(event->position().toPoint().y()));
  if (output == kNone || !document_.task()) return;
  event->setDropAction(Qt::CopyAction);
  event->accept();
  add_files(data_name(*document_.task(), output), dragged_paths(*event->mimeData()));
}

}  // namespace hone::ui
