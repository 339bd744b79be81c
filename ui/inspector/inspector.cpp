#include "ui/inspector/inspector.h"

#include <QCheckBox>
#include <QEvent>
#include <QHeaderView>
#include <QPushButton>
#include <QTableWidget>
#include <algorithm>
#include <utility>

#include "engine/jobs/review.h"
#include "engine/model/error.h"
#include "ui/graph/diagram.h"
#include "ui/inspector/facts.h"
#include "ui/inspector/histogram.h"
#include "ui/inspector/numbers_dialog.h"
#include "ui/inspector/tensor_picture.h"
#include "ui/session/session.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

/// Lets the panel scroll, and not the table within it.
void fit_height(QTableWidget* table) {
  const int header = table->horizontalHeader()->isHidden() ? 0 : table->horizontalHeader()->sizeHint().height();
  table->setFixedHeight(header + table->verticalHeader()->length());
  table->setVisible(table->rowCount() > 0);
}

std::vector<float> stored_values(const Plan& plan, int tensor) {
  const Value& value = plan.values[tensor];
  if (value.folded) return *value.folded;
  try {
    if (value.constant && value.source != kNone) return real_values(plan.graph.tensors[value.source]);
  } catch (const Error&) {
    // Text and sparse tensors have no histogram.
  }
  return {};
}

}  // namespace

Inspector::Inspector(Session& session)
    : session_(session),
      title_(named(wrapped(label({}, Type::Title)), tr("Operator"))),
      state_(wrapped(muted_label())),
      train_(named(new QCheckBox(tr("Train")), tr("Train this layer"))),
      reason_(new Notice(tr("Why it cannot run"))),
      tensors_(plain_table(tr("Tensors"))),
      tensor_facts_(wrapped(muted_label())),
      source_(wrapped(muted_label())),
      values_(new Histogram(tr("Values"), &Theme::accent)),
      gradient_(new Histogram(tr("Gradient"), &Theme::gradient)),
      values_picture_(new TensorPicture(tr("Picture of the values"))),
      gradient_picture_(new TensorPicture(tr("Picture of the gradient"))),
      numbers_(button(
          tr("Numbers…"),
          [this] {
            const Document& document = session_.document;
            NumbersDialog(document.plan(), listed_[tensors_->currentRow()], document.settings().model, this).exec();
          })),
      facts_(plain_table(tr("Properties"))),
      contents_(named(wrapped(label({}, Type::Small)), tr("In the file"))) {
  contents_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  for (QTableWidget* table : {tensors_, facts_}) {
    table->setFont(ui::font(Type::Small));
    table->verticalHeader()->setDefaultSectionSize(5 * kGrid);
    table->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    table->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  }
  facts_->horizontalHeader()->hide();
  tensor_part_ = panel(column({{tensors_},
                               {values_},
                               {values_picture_},
                               {gradient_},
                               {gradient_picture_},
                               {tensor_facts_},
                               {row({{numbers_}, {}})},
                               {source_}}));
  QBoxLayout* content = column({{column({{row({{title_, 1}, {train_}})}, {state_}}, 0, 0)},
                                {reason_},
                                {tensor_part_},
                                {facts_},
                                {contents_},
                                {}},
                               3);
  content->setContentsMargins(3 * kGrid, 0, 3 * kGrid, 3 * kGrid);
  setLayout(column({{scrolling(panel(content))}}));

  const auto refresh = [this] {
    describe();
    inspect();
  };
  connect(&session.document, &Document::plan_changed, this, refresh);
  connect(&session.document, &Document::selection_changed, this, refresh);
  connect(&session.review, &Review::result_changed, this, &Inspector::inspect);
  connect(&session.review, &Review::findings_changed, this, &Inspector::show_facts);
  connect(&session.training, &Training::inspected, this, &Inspector::show_numbers);
  connect(tensors_, &QTableWidget::itemSelectionChanged, this, &Inspector::choose_tensor);
  connect(train_, &QCheckBox::clicked, this,
          [this](bool on) { session_.set_frozen({session_.document.operation()}, !on); });
  connect(&worker_, &Worker::failed, source_, &QLabel::setText);
}

void Inspector::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange && layout()) describe();
}

void Inspector::describe() {
  const Document& document = session_.document;
  const Plan* plan = document.plan().get();
  const int index = plan ? document.operation() : kNone;
  const std::vector<int> before = std::exchange(listed_, {});
  tensor_part_->setVisible(index != kNone);
  train_->setVisible(index != kNone && !plan->steps[index].weights.empty() &&
                     plan->graph.operations[index].after == kNone && plan->graph.operations[index].within == kNone);
  show_facts();
  contents_->setVisible(index == kNone);
  if (index == kNone) {
    contents_->setText(document.is_open() ? contents_text(document.model()) : QString());
    title_->setText(tr("Model"));
    state_->setText(tr("Click an operator, an edge or a port to see its tensors."));
    return reason_->show_text({});
  }
  const Operation& operation = plan->graph.operations[index];
  const Step& step = plan->steps[index];
  title_->setText(operator_title(operation));
  state_->setText(tr("Operator %1 · %2").arg(index).arg(state_text(step)));
  if (document.tensor() != kNone) {
    title_->setText(tensor_title(plan->graph, document.tensor()));
    state_->setText(tensor_route(plan->graph, document.tensor()));
    train_->hide();
  }
  train_->setChecked(step.trainable);
  reason_->show_text(step.reason.empty() || step.folded ? QString() : qt(operation.type + ' ' + step.reason));

  QList<QStringList> rows;
  const auto list = [&](int tensor, const QString& role) {
    const TensorLabel shapes = label_tensor(*plan, tensor);
    rows.append({role, shapes.shape, shapes.gradient.isEmpty() ? tr("none") : shapes.gradient});
    listed_.push_back(tensor);
  };
  for (size_t slot = 0; slot < operation.inputs.size(); ++slot) {
    const int tensor = operation.inputs[slot];
    if (tensor != kNone) list(tensor, input_title(*plan, operation, slot));
  }
  for (const int tensor : operation.outputs) list(tensor, tr("output"));
  int chosen = tensors_->currentRow();
  if (before != listed_ || document.tensor() != kNone) {
    const int wanted = document.tensor() != kNone ? document.tensor()
                       : step.weights.empty()     ? kNone
                                                  : step.weights.front();
    chosen =
        static_cast<int>(std::min(std::ranges::find(listed_, wanted) - listed_.begin(), std::ssize(listed_) - 1));
  }
  const QSignalBlocker blocker(tensors_);
  fill_table(tensors_, {{}, tr("Shape"), tr("Gradient")}, rows);
  for (int line = 0; line < rows.size(); ++line) {
    const bool computed = plan->values[listed_[line]].gradient_shape.has_value();
    tensors_->item(line, 0)->setToolTip(plain_tip(qt(plan->graph.tensors[listed_[line]].name)));
    tensors_->item(line, 2)->setForeground(computed ? theme().gradient : theme().muted);
  }
  fit_height(tensors_);
  tensors_->selectRow(chosen);
  choose_tensor();
}

void Inspector::show_facts() {
  const Document& document = session_.document;
  Facts facts;
  if (const Plan* plan = document.plan().get()) {
    facts = document.operation() == kNone
                ? model_facts(document.model(), *plan)
                : operator_facts(*plan, document.operation(), session_.review.statistics(),
                                 session_.review.quantization_errors());
  }
  fill_table(facts_, {{}, {}}, facts);
  fit_height(facts_);
}

void Inspector::inspect() {
  const Document& document = session_.document;
  worker_.cancel();
  inspection_.reset();
  show_numbers();
  std::shared_ptr<const Task> task = document.task();
  if (!task || task->train.size() == 0 || session_.training.active() || document.operation() == kNone) return;
  std::shared_ptr<const Graph> graph(task, task->start ? &*task->start : &task->model.graph());
  if (const auto& result = session_.review.result(); result && result->task.classes() == task->classes() &&
                                                     result->graph.tensors.size() == graph->tensors.size()) {
    graph = {result, &result->graph};
  }
  const int sample = document.sample() == kNone ? task->train.indices.front() : document.sample();
  worker_.run([task, graph, sample, operation = document.operation()](
                  const Progress&) { return inspect_sample(*task, *graph, operation, sample); },
              [this](Inspection inspection) {
                inspection_ = std::move(inspection);
                show_numbers();
              });
}

void Inspector::choose_tensor() {
  const int line = tensors_->currentRow();
  if (line < 0 || line >= std::ssize(listed_)) return;
  const Plan& plan = *session_.document.plan();
  original_ = stored_values(plan, listed_[line]);
  numbers_->setVisible(!original_.empty());
  // Converters write names of a hundred letters without a space, and a label wraps only at one.
  tensor_facts_->setText(tensor_facts(plan, listed_[line]) + '\n' +
                         qt(plan.graph.tensors[listed_[line]].name).left(200).replace('/', "/\u200b"));
  show_numbers();
}

void Inspector::show_numbers() {
  const int line = tensors_->currentRow();
  if (line < 0 || line >= std::ssize(listed_)) return;
  const Document& document = session_.document;
  const auto& task = session_.training.task() ? session_.training.task() : document.task();
  const auto& inspection = session_.training.task() ? session_.training.snapshot().inspection : inspection_;
  const TensorView* view = nullptr;
  if (task && inspection && inspection->operation == document.operation()) {
    const auto found = std::ranges::find(inspection->tensors, listed_[line], &TensorView::tensor);
    if (found != inspection->tensors.end() && !found->values.empty()) view = &*found;
  }
  const Value& planned = document.plan()->values[listed_[line]];
  const std::span<const float> values = view ? view->values : original_;
  const auto gradient = view && planned.gradient_shape ? view->gradient : std::span<const float>();
  values_->show_values(values, view && view->values != original_ ? original_ : std::span<const float>());
  gradient_->show_values(gradient);
  values_picture_->show_image(tensor_image(planned.shape, values));
  gradient_picture_->show_image(tensor_image(planned.shape, gradient));
  if (!task) {
    source_->setText(tr("Choose data to see activations and gradients."));
  } else if (view && (!planned.constant || !session_.training.task())) {
    source_->setText(tr("For %1. Pick another under Data.").arg(qt(task->train.dataset->name(inspection->sample))));
  } else {
    source_->setText(view ? tr("The gradient is that of the latest batch.") : QString());
  }
}

}  // namespace hone::ui
