#include "ui/data/sample_view.h"

#include <QListView>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QTableView>

#include <QApplication>
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

constexpr int kCaptionHeight = 14;

class Thumbnail : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override {
    return {kThumbnailSide + 2 * kGrid, kThumbnailSide + 2 * kCaptionHeight + 3 * kGrid};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& at) const override {
    if (option.state & QStyle::State_Selected) painter->fillRect(option.rect, option.palette.highlight());
    const QRect frame(option.rect.topLeft() + QPoint(kGrid, kGrid), QSize(kThumbnailSide, kThumbnailSide));
    painter->fillRect(frame, theme().panel);
    if (const auto image = at.data(SampleModel::kThumbnailRole).value<QImage>(); !image.isNull()) {
      QRect place({}, image.size().scaled(frame.size(), Qt::KeepAspectRatio));
      place.moveCenter(frame.center());
      painter->drawImage(place, image);
    }
    QRect line(frame.left(), frame.bottom() + kGrid, kThumbnailSide + kGrid, kCaptionHeight);
    for (const int part : {SampleModel::Target, SampleModel::Detail}) {
      painter->setFont(font(part == SampleModel::Target ? Type::Heading : Type::Small));
      painter->setPen(part == SampleModel::Target ? theme().text : theme().muted);
      QString text = at.siblingAtColumn(part).data().toString();
      // A target such as a mask has no short form.
      if (text.isEmpty()) text = at.siblingAtColumn(SampleModel::Name).data().toString().section('/', -1);
      painter->drawText(line, Qt::AlignVCenter,
                        painter->fontMetrics().elidedText(text, Qt::ElideRight, line.width()));
      line.translate(0, kCaptionHeight);
    }
  }
};

}  // namespace

SampleView::SampleView(const QString& name)
    : grid_(named(new QListView, name)), table_(named(new QTableView, name)), empty_(hint({})) {
  setAccessibleName(name);
  grid_->setModel(&model_);
  grid_->setItemDelegate(new Thumbnail(grid_));
  grid_->setFlow(QListView::LeftToRight);
  grid_->setWrapping(true);
  grid_->setResizeMode(QListView::Adjust);
  grid_->setUniformItemSizes(true);
  grid_->setVerticalScrollMode(QListView::ScrollPerPixel);
  grid_->verticalScrollBar()->setSingleStep(6 * kGrid);
  grid_->setSelectionMode(QListView::ExtendedSelection);
  table_->setModel(&model_);
  table_->setSelectionModel(grid_->selectionModel());
  style_table(table_);
  for (QWidget* page : std::initializer_list<QWidget*>{empty_, grid_, table_}) addWidget(page);
  connect(&model_, &SampleModel::thumbnails_ready, grid_->viewport(), qOverload<>(&QWidget::update));
  connect(grid_, &QListView::doubleClicked, this, &SampleView::activated);
  connect(grid_->selectionModel(), &QItemSelectionModel::selectionChanged, this, &SampleView::selection_changed);
}

void SampleView::show_samples(std::shared_ptr<const Task> task, std::vector<SampleEntry> entries,
                              const QString& if_none) {
  // After an edit, the keyboard carries on where it was.
  const bool same_data = task && model_.rowCount() > 0 && task->train.dataset == model_.task().train.dataset;
  const int line = same_data && isAncestorOf(QApplication::focusWidget()) ? grid_->currentIndex().row() : -1;
  model_.show_samples(std::move(task), std::move(entries));
  if (line >= 0 && !grid_->currentIndex().isValid())
    (model_.tabular() ? static_cast<QAbstractItemView*>(table_) : grid_)
        ->setCurrentIndex(model_.index(std::min(line, model_.rowCount() - 1), 0));
  empty_->setText(if_none);
  setCurrentIndex(model_.rowCount() == 0 ? 0 : model_.tabular() ? 2 : 1);
  if (model_.tabular()) fit_columns(table_);
  Q_EMIT selection_changed();
}

std::vector<SampleEntry> SampleView::selected() const {
  std::vector<SampleEntry> entries;
  for (const QItemSelectionRange& range : grid_->selectionModel()->selection()) {
    for (int line = range.top(); line <= range.bottom(); ++line) entries.push_back(model_.entries()[line]);
  }
  return entries;
}

}  // namespace hone::ui
