#include "ui/data/enlarged_sample.h"

#include <QShortcut>

#include "engine/model/error.h"
#include "ui/data/sample_picture.h"
#include "ui/data/sample_view.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

EnlargedSample::EnlargedSample(SampleView& view) : QLabel(&view), view_(view) {
  setAccessibleName(tr("Enlarged sample"));
  setTextFormat(Qt::PlainText);
  setAlignment(Qt::AlignCenter);
  setAutoFillBackground(true);
  hide();
  const auto toggle = [this] {
    setVisible(isHidden());
    follow();
  };
  new QShortcut(Qt::Key_Space, &view, this, toggle, Qt::WidgetWithChildrenShortcut);
  new QShortcut(
      Qt::Key_Escape, &view, this, [this] { hide(); }, Qt::WidgetWithChildrenShortcut);
  connect(&view, &SampleView::selection_changed, this, &EnlargedSample::follow);
}

void EnlargedSample::follow() {
  const std::vector<SampleEntry> selected = view_.selected();
  if (isHidden() || selected.empty()) return hide();
  setGeometry(view_.rect());
  raise();
  try {
    const SampleEntry& entry = selected.front();
    show_image(this, sample_image(examples_of(view_.samples().task(), entry.part), entry.index),
               std::min(width(), height()));
  } catch (const Error& error) {
    setText(qt(error.what()));
  }
}

}  // namespace hone::ui
