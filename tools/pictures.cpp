// Trains the built-in sample in the real window, and photographs it for the manual. tools/remake-pictures runs it.
#include <fmt/core.h>

#include <QApplication>

#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "tests/ui/driver.h"
#include "ui/map/map_canvas.h"
#include "ui/style/text.h"

using namespace hone;
using namespace hone::testing;

int main(int count, char** words) try {
  const QApplication application(count, words);
  require(count == 2, "usage: studio-pictures FOLDER");
  const Home home;
  Driver studio({1440, 900});
  const auto photograph = [&](const char* name) {
    QTest::qWait(500);
    const QString file = QString("%1/%2.png").arg(words[1], name);
    require(studio.window.grab().save(file), "Cannot write {}", file.toStdString());
  };
  const auto await_epoch = [&](size_t epoch) {
    require(eventually([&] { return studio.training.curves().epochs.size() > epoch; }), "The run did not advance");
  };
  studio.open_sample();
  studio.tab("Data");
  studio.click("Map");
  require(eventually([&] { return !studio.find<ui::MapCanvas>("Map of the samples").dots().empty(); }),
          "There is no map");
  photograph("studio-data");

  studio.tab("Graph");
  studio.choose("Layers", "head");
  studio.type("Epochs", "8");
  studio.train();
  const std::vector<int> layers = weighted_operators(*studio.document.plan());
  studio.click_operator(layers[2]);
  studio.menu("Train from Here");
  studio.settle();
  studio.click_operator(layers[4]);
  studio.type("Find in graph", "");
  studio.click("Train");
  await_epoch(6);
  photograph("studio");

  require(eventually([&] { return !studio.training.active() && studio.review.result(); }), "The run did not end");
  studio.tab("Results");
  photograph("studio-results");

  studio.tab("Graph");
  studio.menu("Dark");
  studio.choose("Colour by", "Gradient norm");
  studio.train_and_pause();
  studio.click_cell("Tensors", 3, 0);
  photograph("studio-paused");
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
