#include "ui/charts/diagnoses_view.h"

#include <QToolButton>

#include "ui/session/session.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

class Card : public QFrame {
 public:
  explicit Card(Document& document) {
    setProperty("notice", true);
    setLayout(column({{row({{title_, 1}, {show_}})}, {evidence_}, {remedy_}}, 2, 1));
    connect(show_, &QToolButton::clicked, this, [this, &document] { document.select_operation(operation_); });
  }

  void show_diagnosis(const Diagnosis& diagnosis) {
    title_->setText(qt(diagnosis.title));
    evidence_->setText(qt(diagnosis.evidence));
    remedy_->setText(qt(diagnosis.remedy));
    operation_ = diagnosis.operators.empty() ? kNone : diagnosis.operators.front();
    show_->setVisible(operation_ != kNone);
  }

 private:
  QLabel* title_ = wrapped(label({}, Type::Strong));
  QLabel* evidence_ = wrapped(label({}, Type::Small));
  QLabel* remedy_ = wrapped(muted_label());
  QToolButton* show_ = icon_button("search", DiagnosesView::tr("Show the layer"));
  int operation_ = kNone;
};

}  // namespace

DiagnosesView::DiagnosesView(Session& session) : session_(session), cards_(column({}, 1, 1)) {
  setAccessibleName(tr("Diagnoses"));
  setWidget(panel(column({{cards_}, {}}, 0, 0)));
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setFixedWidth(56 * kGrid);
  connect(&session.review, &Review::findings_changed, this, &DiagnosesView::refresh);
  hide();
}

void DiagnosesView::refresh() {
  const std::vector<Diagnosis>& diagnoses = session_.review.diagnoses();
  while (cards_->count() < std::ssize(diagnoses)) cards_->addWidget(new Card(session_.document));
  for (int index = 0; index < cards_->count(); ++index) {
    auto* card = static_cast<Card*>(cards_->itemAt(index)->widget());
    card->setVisible(index < std::ssize(diagnoses));
    if (index < std::ssize(diagnoses)) card->show_diagnosis(diagnoses[index]);
  }
  setVisible(!diagnoses.empty());
}

}  // namespace hone::ui
