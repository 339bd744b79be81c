#include <QAbstractButton>
#include <QProcess>
#include <QXmlStreamReader>

#include "engine/format/model_file.h"
#include "engine/plan/selection.h"
#include "tests/ui/driver.h"
#include "ui/document/shown_plan.h"
#include "ui/graph/layout.h"
#include "ui/style/text.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

Diagram chain_diagram(std::string_view which, const DiagramOptions& options = {}) {
  return describe_plan(plan_training(residual_chain(2).graph(), which, 8, 1), options);
}

/// Says where a cell meets another cell, or an edge that is not its own. Labels lie within cells.
QString overlap_in(const Diagram& diagram) {
  for (size_t index = 0; index < diagram.nodes.size(); ++index) {
    const ui::Node& node = diagram.nodes[index];
    const QString name = node.title + node.detail;
    if (!node.cell.adjusted(-0.1, -0.1, 0.1, 0.1).contains(node.card)) return name + " leaves its cell";
    for (size_t other = 0; other < index; ++other) {
      if (node.cell.intersects(diagram.nodes[other].cell)) return name + " meets another node";
    }
    const QRectF inside = node.card.adjusted(2, 2, -2, -2);
    for (const Edge& edge : diagram.edges) {
      if (edge.path.isEmpty()) return "an edge has no route";
      if (!edge.path.controlPointRect().intersects(inside)) continue;
      for (const QPolygonF& points : edge.path.toSubpathPolygons()) {
        if (std::ranges::any_of(points, [&](QPointF point) { return inside.contains(point); })) {
          return "an edge crosses " + name;
        }
      }
    }
  }
  return {};
}

/// Without a display. Returns the exit status.
int run_studio(const QStringList& arguments) {
  QProcess process;
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
  process.setProcessEnvironment(environment);
  process.start(QCoreApplication::applicationDirPath() + "/../bin/hone-studio", arguments);
  return process.waitForFinished(120'000) && process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1;
}

void open_chain(Driver& studio, const Home& home, int blocks) {
  write_file(home / "chain.tflite", serialize_model(residual_chain(blocks)));
  studio.drop(home / "chain.tflite");
  studio.settle();
}

}  // namespace

class GraphTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void a_loop_is_one_node_that_unfolds_to_one_step() {
    const Home home;
    Driver studio;
    studio.drop(absolute(Path("tests/peers/converted/lstm.tflite")));
    studio.settle();
    const auto titled = [&](const QString& title) {
      const auto& diagram = studio.graph().diagram();
      return diagram ? std::ranges::count(diagram->nodes, title, &ui::Node::title) : 0;
    };
    QVERIFY(eventually([&] { return titled("While") == 1; }));
    QCOMPARE(titled("FullyConnected"), 1);
    QStringList gradients;
    for (const TensorLabel& weights : studio.node(1).weights) gradients << weights.gradient;
    QVERIFY(gradients.contains(shape_text({32, 8})) && gradients.contains(shape_text({32, 5})));
    studio.menu("Unfold Loops");
    QVERIFY(eventually([&] { return titled("FullyConnected") == 3; }));
    QCOMPARE(overlap_in(*studio.graph().diagram()), "");
  }

  void the_backward_view_shows_sums_broadcasts_the_loss_and_the_stop() {
    const Diagram diagram = chain_diagram("1-7");
    const auto node = [&](int operation) { return diagram.nodes[diagram.node_of[operation]]; };
    QCOMPARE(node(0).outputs[0].gradient, "");
    QCOMPARE(node(1).outputs[0].gradient, "8x1");
    QCOMPARE(node(1).weights[0].gradient, "1x4");
    QCOMPARE(node(3).outputs[0].terms, 2);
    QCOMPARE(node(2).notes, QStringList{"input 1 is broadcast: grad summed over axes 1"});
    QCOMPARE(std::ranges::count(diagram.nodes, true, &ui::Node::stops), 1);
    QVERIFY(node(1).stops);
    QCOMPARE(diagram.nodes.back().detail, "mean squared error");
    QVERIFY(diagram.edges.back().gradient);
    QCOMPARE(std::ranges::count(diagram.edges, true, &Edge::gradient), 9);
  }

  void the_frozen_front_folds_into_one_node() {
    const Diagram diagram = chain_diagram("4", {.fold_frozen = true});
    const ui::Node& front = diagram.nodes[diagram.node_of[0]];
    QCOMPARE(front.title, "4 frozen operators");
    QCOMPARE(front.outputs.size(), 1U);
    QCOMPARE(diagram.node_of[3], diagram.node_of[0]);
    QCOMPARE(diagram.nodes[diagram.node_of[5]].kind, ui::Node::Kind::Operator);
    QCOMPARE(overlap_in(lay_out(diagram)), "");
  }

  void every_real_model_is_laid_out_without_overlap() {
    HONE_NEEDS_SHARED();
    for (const Path& path : std::filesystem::directory_iterator(shared("models"))) {
      if (extension_of(path) != ".tflite" && extension_of(path) != ".circle") continue;
      const Plan plan = plan_to_show(read_model(path), {}, nullptr);
      for (const bool horizontal : {false, true}) {
        const Diagram diagram = lay_out(describe_plan(plan, {.horizontal = horizontal}));
        QCOMPARE(std::set(diagram.node_of.begin(), diagram.node_of.end()).size(),
                 std::ranges::count(plan.graph.operations, kNone, &Operation::within));
        const QString overlap = overlap_in(diagram);
        QVERIFY2(overlap.isEmpty(), qPrintable(path_text(path) + ": " + overlap));
      }
    }
  }

  void sections_of_a_long_graph_join_without_overlap() {
    const Plan plan = plan_training(residual_chain(80).graph(), "all", 8, 1);
    for (const bool horizontal : {false, true}) {
      const Diagram diagram = lay_out(describe_plan(plan, {.horizontal = horizontal}));
      QCOMPARE(overlap_in(diagram), "");
      for (const Edge& edge : diagram.edges) {
        QVERIFY(diagram.nodes[edge.from].cell.adjusted(-4, -4, 4, 4).contains(edge.path.elementAt(0)));
        QVERIFY(diagram.nodes[edge.to].cell.adjusted(-8, -8, 8, 8).contains(edge.path.currentPosition()));
      }
    }
  }

  void a_long_layout_can_be_cancelled() {
    const Diagram diagram = describe_plan(plan_training(residual_chain(500).graph(), "all", 8, 1), {});
    QVERIFY_THROWS_EXCEPTION(Cancelled,
                             lay_out(diagram, [](std::string_view, size_t, size_t) { throw Cancelled(); }));
  }

  void keys_walk_the_edges_and_freeze() {
    const Home home;
    Driver studio;
    open_chain(studio, home, 3);
    studio.click_operator(0);
    const QRectF place = studio.node(1).card;
    QTest::keyClick(&studio.graph(), Qt::Key_Down);
    QCOMPARE(studio.document.operation(), 1);
    QTest::keyClick(&studio.graph(), Qt::Key_Space);
    studio.settle();
    QVERIFY(studio.node(0).trainable && !studio.node(1).trainable);
    QCOMPARE(studio.node(1).card, place);
    QTest::keyClick(&studio.graph(), Qt::Key_Up);
    QCOMPARE(studio.text("Operator"), "FullyConnected");
    studio.type("Find in graph", "mul");
    QCOMPARE(studio.document.operation(), 2);
    QTest::keyClick(&studio.find<QWidget>("Find in graph"), Qt::Key_Return);
    QVERIFY(studio.graph().hasFocus());
    QCOMPARE(studio.document.operation(), 2);
    studio.menu("Find Next");
    QCOMPARE(studio.document.operation(), 6);
    QVERIFY(studio.text("Matches").startsWith("2 of "));
  }

  void the_mouse_fits_selects_pans_and_folds() {
    const Home home;
    Driver studio;
    open_chain(studio, home, 3);
    GraphView& view = studio.graph();
    const auto on_screen = [&](int operation) {
      return view.to_screen(studio.node(operation).card.center()).toPoint();
    };
    const auto drag = [&](QPoint from, QPoint to, Qt::KeyboardModifiers keys) {
      QTest::mousePress(&view, Qt::LeftButton, keys, from);
      QMouseEvent move(QEvent::MouseMove, to, view.mapToGlobal(to), Qt::NoButton, Qt::LeftButton, keys);
      QCoreApplication::sendEvent(&view, &move);
      QTest::mouseRelease(&view, Qt::LeftButton, keys, to);
    };
    const QPoint before = on_screen(0);
    drag({20, 200}, {20, 150}, {});
    QCOMPARE(on_screen(0), before - QPoint(0, 50));
    QVERIFY(!view.rect().contains(on_screen(11)));
    QTest::mouseClick(&view, Qt::LeftButton, {}, view.rect().bottomRight() - QPoint(20, 14));
    QVERIFY(view.rect().contains(on_screen(11)));

    studio.click("Fit Graph");
    QVERIFY(eventually([&] { return !view.gliding(); }));
    QVERIFY(view.rect().contains(on_screen(0)) && view.rect().contains(on_screen(11)));
    drag({1, 1}, {view.width() - 1, on_screen(3).y()}, Qt::ShiftModifier);
    QCOMPARE(view.highlights().selected, (std::set{0, 1, 2, 3}));
    studio.menu("Freeze");
    studio.click("Fold Frozen Part");
    studio.click("Left to Right");
    studio.settle();
    QCOMPARE(studio.node(0).title, "4 frozen operators");
    QVERIFY(studio.node(4).card.right() < studio.node(5).card.left());
  }

  void a_long_graph_fits_as_blocks_and_its_edges_and_numbers_can_be_read() {
    const Home home;
    Driver studio;
    open_chain(studio, home, 12);
    QVERIFY(!studio.shows("Smoothing"));
    GraphView& view = studio.graph();
    const auto click_at = [&](const std::function<QPointF()>& place) {
      studio.settle();
      QVERIFY(eventually([&] { return !view.gliding(); }));
      QTest::mouseClick(&view, Qt::LeftButton, {}, view.to_screen(place()).toPoint());
      studio.settle();
    };
    studio.click("Fit Graph");
    studio.settle();
    QCOMPARE(studio.node(20).title, "12 × 4 operators");
    click_at([&] { return view.diagram()->nodes.front().card.center(); });
    QCOMPARE(studio.text("Operator"), "Input");
    click_at([&] { return route_of(*view.diagram(), view.diagram()->edges[1]).pointAtPercent(0.3); });
    QCOMPARE(studio.document.tensor(), studio.document.model().graph().outputs[0]);
    click_at([&] { return studio.node(0).card.center(); });
    QCOMPARE(studio.node(20).operation, 20);

    QCOMPARE(studio.node(0).outputs[0].shape, "32x4");
    studio.menu("The File's Own Shapes");
    studio.settle();
    QCOMPARE(studio.node(0).outputs[0].shape, "1x4");

    QStringList rows;
    studio.in_dialog([&] {
      rows = studio.rows("Numbers");
      studio.pick_file(home / "filter.npy");
      studio.click("Save as .npy…");
      studio.click("Close");
    });
    studio.click("Numbers…");
    const Graph& graph = studio.document.model().graph();
    const Tensor& filter = graph.tensors[graph.operations[0].inputs[1]];
    HONE_NEAR(rows.value(1).section('|', 2, 2).toDouble(), real_values(filter)[6], 1e-6);
    QVERIFY(read_file(home / "filter.npy").text().ends_with(filter.data.text()));
  }

  void overlays_colour_by_the_plan() {
    const Home home;
    Driver studio;
    open_chain(studio, home, 1);
    studio.choose("Colour by", "MACs");
    const Overlay overlay = *studio.graph().highlights().overlay;
    QCOMPARE(overlay.values[0], 32);  // Forward and the weights' gradient; the input needs none.
    QCOMPARE(overlay.values[1], 12);
    QCOMPARE(overlay.share(overlay.values[0]), 1);
    QVERIFY(node_colour(studio.node(0), studio.graph().highlights()) !=
            node_colour(studio.node(1), studio.graph().highlights()));
  }

  void other_subgraphs_are_shown() {
    const Home home;
    Model model = residual_chain(1);
    model.graphs.push_back(residual_chain(2).graph());
    model.graphs[1].name = "body";
    write_file(home / "two.tflite", serialize_model(model));
    Driver studio;
    studio.drop(home / "two.tflite");
    studio.settle();
    studio.choose("Subgraph", "1: body");
    studio.settle();
    QCOMPARE(studio.graph().diagram()->node_of.size(), 8U);
  }

  void the_program_saves_pictures_without_a_display() {
    const Home home;
    write_file(home / "chain.tflite", serialize_model(residual_chain(2)));
    const QString model = path_text(home / "chain.tflite");
    QCOMPARE(run_studio({model, "--save-graph", path_text(home / "graph.svg")}), 0);
    QXmlStreamReader svg(qt(read_file(home / "graph.svg").text()));
    QStringList texts;
    while (!svg.atEnd()) {
      if (svg.readNext() == QXmlStreamReader::StartElement && svg.name() == u"text") texts << svg.readElementText();
    }
    QVERIFY(!svg.hasError());
    QCOMPARE(texts.count("FullyConnected"), 4);
    QCOMPARE(texts.count("grad 32x4"), 6);
    QVERIFY(texts.contains("<b>in</b> & \"out\""));
    QCOMPARE(run_studio({model, "--save-graph", path_text(home / "graph.PNG")}), 0);
    QVERIFY(QImage(path_text(home / "graph.PNG")).height() > 1000);

    QCOMPARE(run_studio({model, "--save-graph", "graph.gif"}), 2);
    QCOMPARE(run_studio({"--save-graph", "graph.svg"}), 2);
    QCOMPARE(run_studio({model, "--unknown"}), 2);
    QCOMPARE(run_studio({model + "x", "--save-graph", "graph.svg"}), 1);
    QCOMPARE(run_studio({model, "--save-graph", path_text(home / "no" / "graph.svg")}), 1);
    QCOMPARE(run_studio({model}), 1);
  }
};

QTEST_MAIN(GraphTest)
#include "graph_test.moc"
