#include "ui/graph/graph_page.h"

#include <QAction>
#include <QComboBox>
#include <QLineEdit>
#include <QToolButton>
#include <set>
#include <utility>

#include "ui/graph/graph_view.h"
#include "ui/graph/layout.h"
#include "ui/session/session.h"
#include "ui/storage/storage.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

bool matches(const Graph& graph, int index, const QString& wanted) {
  const Operation& operation = graph.operations[index];
  if (wanted.startsWith('#')) return wanted.mid(1) == QString::number(index);
  QStringList words{qt(operation.type), operator_title(operation)};
  for (const auto* tensors : {&operation.inputs, &operation.outputs}) {
    for (const int tensor : *tensors) {
      if (tensor == kNone || (tensors == &operation.inputs && !graph.tensors[tensor].constant())) continue;
      words << qt(graph.tensors[tensor].name);
    }
  }
  return !words.filter(wanted, Qt::CaseInsensitive).isEmpty();
}

QString flag_text(Diagnosis::Kind kind) {
  if (kind == Diagnosis::Kind::DeadLayers) return GraphPage::tr("dead");
  return kind == Diagnosis::Kind::VanishingGradients ? GraphPage::tr("vanishing") : GraphPage::tr("exploding");
}

}  // namespace

GraphPage::GraphPage(Session& session)
    : session_(session),
      view_(new GraphView),
      search_(named(new QLineEdit, tr("Find in graph"))),
      matches_(named(muted_label(), tr("Matches"))),
      overlay_(choice(tr("Colour by"), {tr("Colour by kind")})),
      subgraph_(choice(tr("Subgraph"), {})) {
  search_->setPlaceholderText(tr("Find type, name or #number"));
  search_->addAction(icon("search", &Theme::muted), QLineEdit::LeadingPosition);
  search_->setMaximumWidth(240);
  for (int measure = 0; measure < kMeasures; ++measure) overlay_->addItem(measure_title(Measure(measure)));
  subgraph_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  subgraph_->setMinimumContentsLength(10);
  remember(overlay_, "graph/overlay", &QComboBox::setCurrentIndex, &QComboBox::currentIndexChanged);
  add_actions();
  QBoxLayout* tools = row({{search_, 4}, {matches_}, {overlay_}, {subgraph_}, {}}, 1, 1);
  for (QAction* action : {gradients_, blocks_, fold_, loops_, horizontal_, fit_, save_})
    tools->addWidget(action_button(action));
  setLayout(column({{tools}, {view_, 1}}, 0, 0));
  setFocusProxy(view_);

  Document& document = session.document;
  connect(&document, &Document::opened, this, &GraphPage::list_subgraphs);
  connect(&document, &Document::plan_changed, this, [this] {
    const int planned = session_.document.graph_index();
    const bool same = std::exchange(main_graph_, planned) == planned;
    if (!same) subgraph_->setCurrentIndex(planned);
    const std::shared_ptr<const Plan>& plan = session_.document.plan();
    loops_->setEnabled(plan && std::ranges::any_of(plan->graph.operations,
                                                   [](const Operation& one) { return one.within != kNone; }));
    lay_out_again(same);
  });
  connect(&document, &Document::selection_changed, this, [this] {
    const Document& chosen = session_.document;
    if (!on_main_graph()) return;
    if (chosen.tensor() != kNone) return view_->select_tensor(chosen.tensor());
    view_->select(chosen.operation());
    open_block_of(chosen.operation());
  });
  connect(&session.review, &Review::findings_changed, this, &GraphPage::show_overlay);
  connect(overlay_, &QComboBox::currentIndexChanged, this, &GraphPage::show_overlay);
  connect(subgraph_, &QComboBox::activated, this, [this] {
    session_.document.select_operation(kNone);
    view_->select(kNone);
    lay_out_again(false);
  });
  connect(search_, &QLineEdit::textEdited, this, [this] { search(false); });
  connect(search_, &QLineEdit::returnPressed, view_, qOverload<>(&QWidget::setFocus));
  connect(view_, &GraphView::operator_chosen, this, [this](int operation) {
    if (on_main_graph()) session_.document.select_operation(operation);
    open_block_of(operation);
  });
  connect(view_, &GraphView::tensor_chosen, this, &GraphPage::choose_tensor);
  connect(view_, &GraphView::freeze_toggled, this, [this](const std::set<int>& operators) {
    if (on_main_graph()) session_.toggle_frozen(operators);
  });
  connect(view_, &GraphView::unfold_requested, fold_, &QAction::toggle);
  connect(&layout_, &Worker::failed, view_, &GraphView::show_message);
}

void GraphPage::add_actions() {
  const auto option = [this](const QString& name, const QString& text, const QKeySequence& keys, bool initial) {
    QAction* action = make_action(this, text, name, keys, [] {});
    action->setCheckable(true);
    action->setChecked(initial);
    remember(action, "graph/" + name, &QAction::setChecked, &QAction::toggled);
    connect(action, &QAction::toggled, this, [this] { lay_out_again(true); });
    return action;
  };
  gradients_ = option("gradient", tr("Show &Gradients"), tr("Ctrl+G"), true);
  fold_ = option("fold", tr("F&old Frozen Part"), tr("Ctrl+K"), false);
  blocks_ = option("blocks", tr("Fold &Blocks"), tr("Ctrl+B"), false);
  connect(blocks_, &QAction::toggled, this, [this](bool folded) {
    opened_.clear();
    lay_out_again(true, folded ? &GraphView::fit : nullptr);
  });
  file_shapes_ = option("shapes", tr("The File's Own &Shapes"), {}, false);
  file_shapes_->setIcon({});
  loops_ = option("loop", tr("Unfold &Loops"), tr("Ctrl+U"), false);
  horizontal_ = option("horizontal", tr("Left to &Right"), tr("Ctrl+L"), false);
  fit_ = make_action(this, tr("&Fit Graph"), "fit", tr("Ctrl+0"), [this] { fit(); });
  save_ = make_action(this, tr("Save &Graph as Picture…"), "picture", {}, [this] { save(); });
  view_actions_ = {gradients_,
                   file_shapes_,
                   blocks_,
                   fold_,
                   loops_,
                   horizontal_,
                   fit_,
                   make_action(this, tr("Zoom &In"), {}, QKeySequence::ZoomIn, [this] { view_->zoom_by(1.4); }),
                   make_action(this, tr("Zoom O&ut"), {}, QKeySequence::ZoomOut, [this] { view_->zoom_by(0.7); })};
  const auto freeze = [this](bool frozen) {
    if (on_main_graph()) session_.set_frozen(view_->highlights().selected, frozen);
  };
  edit_actions_ = {make_action(this, tr("&Freeze"), "frozen", {}, [=] { freeze(true); }),
                   make_action(this, tr("U&nfreeze"), "unfrozen", {}, [=] { freeze(false); }),
                   make_action(this, tr("Train from &Here"), {}, tr("Ctrl+H"),
                               [this] { session_.train_from(session_.document.operation()); }),
                   make_action(this, tr("F&ind"), "search", QKeySequence::Find,
                               [this] { search_->setFocus(Qt::ShortcutFocusReason); }),
                   make_action(this, tr("Find Ne&xt"), {}, tr("F3"), [this] { search(true); })};
  view_->addActions(edit_actions_.first(3) << blocks_ << fold_ << loops_ << file_shapes_ << fit_);
  view_->setContextMenuPolicy(Qt::ActionsContextMenu);
}

bool GraphPage::on_main_graph() const {
  return subgraph_->currentIndex() < 0 || subgraph_->currentIndex() == main_graph_;
}

void GraphPage::list_subgraphs() {
  subgraph_->clear();
  main_graph_ = 0;
  for (const Graph& graph : session_.document.model().graphs) {
    subgraph_->addItem(
        tr("%1: %2").arg(subgraph_->count()).arg(graph.name.empty() ? tr("subgraph") : qt(graph.name)));
  }
  subgraph_->setVisible(subgraph_->count() > 1);
  search_->clear();
  opened_.clear();
  view_->select(kNone);
}

void GraphPage::fit() {
  constexpr size_t kManyNodes = 24;
  const bool strip =
      view_->diagram() && view_->diagram()->nodes.size() > kManyNodes && view_->fitting_zoom() < kDetailZoom;
  if (!strip || (blocks_->isChecked() && opened_.empty())) return view_->fit();
  opened_.clear();
  blocks_->setChecked(true);
  lay_out_again(true, &GraphView::fit);
}

void GraphPage::open_block_of(int operation) {
  const std::shared_ptr<const Diagram>& diagram = view_->diagram();
  if (diagram && operation != kNone && operation < std::ssize(diagram->node_of)) {
    const Node& node = diagram->nodes[diagram->node_of[operation]];
    if (node.kind == Node::Kind::Block && opened_.insert(node.first).second)
      lay_out_again(true, &GraphView::show_selected);
  }
}

void GraphPage::choose_tensor(int tensor) {
  const std::shared_ptr<const Plan>& plan = session_.document.plan();
  if (!on_main_graph() || !plan || tensor >= std::ssize(plan->values)) return;
  const int producer = producers(plan->graph)[tensor];
  const std::vector<int> readers = consumers(plan->graph)[tensor];
  session_.document.select_operation(producer != kNone || readers.empty() ? producer : readers.front(), tensor);
}

void GraphPage::lay_out_again(bool keep_place, void (GraphView::*then)()) {
  std::shared_ptr<const Plan> plan = session_.document.plan();
  if (!plan || !view_->diagram() || !keep_place) view_->show_message(tr("Laying out the graph…"));
  if (!plan) return layout_.cancel();
  const DiagramOptions options{horizontal_->isChecked(),
                               fold_->isChecked(),
                               gradients_->isChecked(),
                               loops_->isChecked(),
                               file_shapes_->isChecked(),
                               blocks_->isChecked(),
                               opened_};
  std::optional<Graph> other;
  if (!on_main_graph()) other = session_.document.model().graphs[subgraph_->currentIndex()];
  layout_.run(
      [plan, options, other, earlier = view_->diagram()](const Progress& progress) {
        Diagram diagram = other ? describe_plan(compile(*other, {}), options) : describe_plan(*plan, options);
        for (Node& node : diagram.nodes) node.freezable &= !other;
        return lay_out(std::move(diagram), progress, earlier.get());
      },
      [this, then](Diagram diagram) {
        view_->show_diagram(std::make_shared<const Diagram>(std::move(diagram)), true);
        show_overlay();
        if (then) (view_->*then)();
      });
}

void GraphPage::show_overlay() {
  const auto& plan = session_.document.plan();
  if (!plan || !on_main_graph()) return view_->set_overlay({}, {});
  std::optional<Overlay> overlay;
  if (overlay_->currentIndex() > 0) {
    const auto measure = Measure(overlay_->currentIndex() - 1);
    overlay.emplace(measure, measure_operators(measure, *plan, session_.review.statistics(),
                                               session_.review.quantization_errors()));
    if (measure == Measure::QuantizationError && session_.review.exported())
      overlay->title = tr("Error of the export");
  }
  std::map<int, QString> flags;
  for (const Diagnosis& diagnosis : session_.review.diagnoses()) {
    for (const int operation : diagnosis.operators) flags[operation] = flag_text(diagnosis.kind);
  }
  view_->set_overlay(std::move(overlay), std::move(flags));
}

void GraphPage::search(bool next) {
  const Document& document = session_.document;
  const QString wanted = search_->text().trimmed();
  matches_->clear();
  if (!document.plan() || wanted.isEmpty()) return;
  const Graph& graph =
      on_main_graph() ? document.plan()->graph : document.model().graphs[subgraph_->currentIndex()];
  const std::vector<int> shown = representatives(graph);
  QList<int> found;
  for (int index = 0; index < std::ssize(graph.operations); ++index) {
    if (shown[index] == index && matches(graph, index, wanted)) found << index;
  }
  const qsizetype place = next && !found.isEmpty() ? (found.indexOf(found_) + 1) % found.size() : 0;
  found_ = found.value(place, kNone);
  matches_->setText(found.isEmpty() ? tr("none") : tr("%1 of %2").arg(place + 1).arg(found.size()));
  view_->select(found_);
  Q_EMIT view_->operator_chosen(found_);
}

void GraphPage::save() {
  if (!view_->diagram()) return;
  const Path file = choose_output(this, tr("Save Graph"), session_.document.settings().model.stem().concat(".svg"),
                                  tr("Pictures (*.svg *.png)"));
  try {
    if (!file.empty() && view_->diagram()) save_diagram(*view_->diagram(), view_->highlights(), file);
  } catch (const std::exception& error) {
    Q_EMIT failed(qt(error.what()));
  }
}

}  // namespace hone::ui
