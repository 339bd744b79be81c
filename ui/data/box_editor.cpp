#include "ui/data/box_editor.h"

#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>

#include "engine/data/labels.h"
#include "engine/data/readers/photos/photo.h"
#include "ui/data/box_canvas.h"
#include "ui/document/document.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

BoxEditor::BoxEditor(Document& document, std::vector<int> samples, int first, QWidget* parent)
    : QDialog(parent),
      document_(document),
      dataset_(document.task()->train.dataset),
      boxed_(edited_boxes(*dataset_, document.settings().edits)),
      samples_(std::move(samples)),
      canvas_(new BoxCanvas),
      name_(named(muted_label(), tr("Photo"))),
      class_(choice(tr("Class of the box"), {})),
      delete_(button(tr("Delete Box"), [this] { canvas_->remove_selected(); })),
      previous_(button(tr("Previous"), [this] { show_photo(place_ - 1); })),
      next_(button(tr("Next"), [this] { show_photo(place_ + 1); })) {
  setWindowTitle(tr("Edit Boxes"));
  if (boxed_.names.empty()) boxed_.label_of(document.task()->classes().front());
  for (const std::string& name : boxed_.names) class_->addItem(qt(name));
  class_->setEditable(true);
  class_->setInsertPolicy(QComboBox::NoInsert);
  class_->setMinimumWidth(40 * kGrid);
  class_->setToolTip(tr("Of the selected box and of new ones. Type a name to add a class."));
  name_->setMinimumWidth(1);
  previous_->setShortcut(Qt::Key_PageUp);
  next_->setShortcut(Qt::Key_PageDown);
  QPushButton* empty = button(tr("No Objects"), [this] {
    canvas_->remove_all();
    keep_changes(true);
  });
  empty->setToolTip(tr("Remove all boxes, and train on the photo as one without objects"));
  QPushButton* close = button(tr("Done"), [this] { accept(); });
  for (QPushButton* one : {delete_, empty, previous_, next_, close}) one->setAutoDefault(false);
  const QString help =
      tr("Drag to draw a box. Click one to select it, then drag it or its edges. Space selects the next.");
  setLayout(column({{row({{muted_label(tr("Class"), Type::Body)}, {class_}, {delete_}, {empty}, {name_, 1}})},
                    {canvas_, 1},
                    {row({{wrapped(muted_label(help)), 1}, {previous_}, {next_}, {close}})}},
                   3));
  size_dialog(this, 220, 165);

  connect(class_, &QComboBox::activated, this, &BoxEditor::choose_class);
  connect(class_->lineEdit(), &QLineEdit::editingFinished, this, &BoxEditor::choose_class);
  connect(canvas_, &BoxCanvas::selection_changed, this, [this] {
    delete_->setEnabled(canvas_->selected() != nullptr);
    if (!canvas_->selected()) return;
    class_->setCurrentIndex(canvas_->selected()->label);
    choose_class();
  });
  connect(&worker_, &Worker::failed, name_, &QLabel::setText);
  choose_class();
  show_photo(first);
  canvas_->setFocus();
}

void BoxEditor::done(int result) {
  keep_changes(false);
  QDialog::done(result);
}

void BoxEditor::show_photo(int place) {
  keep_changes(false);
  place_ = place;
  loaded_ = false;
  canvas_->show_photo({}, {});
  previous_->setEnabled(place > 0);
  next_->setEnabled(place + 1 < std::ssize(samples_));
  const int sample = samples_[place];
  name_->setText(tr("%1 of %2: %3").arg(place + 1).arg(samples_.size()).arg(qt(dataset_->name(sample))));
  worker_.run([path = dataset_->photos[sample].path](const Progress&) { return read_picture(path); },
              [this, sample](QImage photo) {
                canvas_->show_photo(std::move(photo), boxed_.photos[sample].value_or(Boxes()).list);
                loaded_ = true;
              });
}

void BoxEditor::choose_class() {
  const QString typed = class_->currentText().simplified();
  int label = typed.isEmpty() ? std::max(0, class_->currentIndex()) : find_label(boxed_.names, typed.toStdString());
  if (label == kNone) {
    label = boxed_.label_of(typed.toStdString());
    class_->addItem(typed);
  }
  class_->setCurrentIndex(label);
  QStringList names;
  for (const std::string& name : boxed_.names) names << qt(name);
  canvas_->set_label(label, names);
}

void BoxEditor::keep_changes(bool even_if_none) {
  const int sample = samples_[place_];
  std::optional<Boxes>& stored = boxed_.photos[sample];
  if (!loaded_ || (canvas_->boxes() == stored.value_or(Boxes()).list && (stored || !even_if_none))) return;
  stored = {canvas_->boxes()};
  Settings settings = document_.settings();
  settings.edits[dataset_->name(sample)] = boxes_as_edit(canvas_->boxes(), boxed_.names);
  document_.change(settings, tr("Edit Boxes"));
}

}  // namespace hone::ui
