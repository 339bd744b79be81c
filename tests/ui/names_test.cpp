// Names from files stay text in the window, in Graphviz's input and in SVG.
#include <QAbstractItemView>
#include <QLabel>
#include <QTextDocumentFragment>
#include <QXmlStreamReader>

#include "tests/support/models.h"
#include "tests/ui/driver.h"
#include "ui/graph/dot.h"
#include "ui/graph/layout.h"
#include "ui/graph/paint.h"
#include "ui/style/text.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

const std::string kMarkup = "<u>a&amp;";

QStringList tips_of(const QAbstractItemModel& model) {
  QStringList tips;
  for (int column = 0; column < model.columnCount(); ++column)
    tips << model.headerData(column, Qt::Horizontal, Qt::ToolTipRole).toString();
  for (int row = 0; row < model.rowCount(); ++row) {
    tips << model.headerData(row, Qt::Vertical, Qt::ToolTipRole).toString();
    for (int column = 0; column < model.columnCount(); ++column)
      tips << model.index(row, column).data(Qt::ToolTipRole).toString();
  }
  return tips;
}

}  // namespace

class NamesTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void labels_and_tool_tips_show_markup_as_it_is() {
    const Home home;
    Net net({1, 2});
    for (Tensor& tensor : net.dense(2).softmax().graph().tensors) tensor.name = kMarkup;
    std::string table = kMarkup + "1," + kMarkup + "2,y\n";
    for (int row = 0; row < 20; ++row)
      table += std::to_string(row) + ",1," + kMarkup + (row < 10 ? "low\n" : "high\n");
    Driver studio;
    studio.drop(net.save(home / (kMarkup + ".tflite")));
    studio.settle();
    studio.document.set(keys::targets, "y");
    studio.document.set(keys::epochs, "1");
    studio.drop(home.write(kMarkup + ".csv", table));
    studio.settle();
    studio.train();
    studio.click_operator(0);

    QStringList tips;
    int labels = 0;
    for (const char* tab : {"Graph", "Operators", "Data", "Results"}) {
      studio.tab(tab);
      for (const QWidget* widget : studio.window.findChildren<QWidget*>()) {
        tips << widget->toolTip();
        const auto* view = qobject_cast<const QAbstractItemView*>(widget);
        if (view && view->model() && !view->inherits("QHeaderView")) tips << tips_of(*view->model());
        const auto* label = qobject_cast<const QLabel*>(widget);
        if (!label || !label->text().contains(qt(kMarkup))) continue;
        QCOMPARE(label->textFormat(), Qt::PlainText);
        ++labels;
      }
    }
    tips = tips.filter("a&amp;");
    QVERIFY(labels > 0 && tips.size() > 3);
    for (const QString& tip : tips)
      QVERIFY2(QTextDocumentFragment::fromHtml(tip).toPlainText().contains(qt(kMarkup)), qPrintable(tip));
  }

  void graphviz_sees_no_name_and_svg_holds_each_as_text() {
    const Home home;
    const std::string name = "zz\"];}\x01</text><a>&\xef\xbf\xbf";
    Net net({1, 2});
    Graph& graph = net.dense(2).then("RELU").graph();
    for (Tensor& tensor : graph.tensors) tensor.name = name;
    graph.operations.back().type = name;
    graph.operations.back().custom = true;
    const Diagram diagram = lay_out(describe_plan(compile(graph, {}), {}), {});
    QVERIFY(dot_source(diagram).contains("->") && !dot_source(diagram).contains("zz"));

    save_diagram(diagram, {}, home / "graph.svg");
    QXmlStreamReader svg(qt(read_file(home / "graph.svg").text()));
    QStringList texts;
    while (!svg.atEnd()) {
      if (svg.readNext() == QXmlStreamReader::StartElement && svg.name() == u"text") texts << svg.readElementText();
    }
    QVERIFY2(!svg.hasError(), qPrintable(svg.errorString()));
    QCOMPARE(texts.count("zz\"];}</text><a>&"), 3);
  }
};

QTEST_MAIN(NamesTest)
#include "names_test.moc"
