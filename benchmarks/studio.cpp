// Measures the real window. docs/studio.md has the commands and the figures.
#include <fmt/core.h>
#include <malloc.h>

#include <QAbstractItemView>
#include <QApplication>
#include <QElapsedTimer>
#include <QFile>
#include <QProcess>
#include <QScrollBar>
#include <QTimer>
#include <algorithm>

#include "engine/format/model_file.h"
#include "engine/model/error.h"
#include "tests/ui/driver.h"
#include "ui/charts/curve_lines.h"
#include "ui/data/sample_view.h"
#include "ui/storage/storage.h"
#include "ui/style/text.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

double milliseconds(const std::function<void()>& work) {
  QElapsedTimer clock;
  clock.start();
  work();
  return static_cast<double>(clock.nsecsElapsed()) / 1e6;
}

std::string spread(std::vector<double> times) {
  std::ranges::sort(times);
  return fmt::format("median {:.1f} ms, 99th percentile {:.1f} ms, longest {:.1f} ms", times[times.size() / 2],
                     times[times.size() * 99 / 100], times.back());
}

/// Runs the event loop until `done`, and returns how late a timer of 20 ms fired each time.
std::vector<double> delays_until(const std::function<bool()>& done) {
  constexpr int kInterval = 20;
  std::vector<double> delays;
  QEventLoop loop;
  QElapsedTimer clock;
  QTimer timer;
  timer.setTimerType(Qt::PreciseTimer);
  QObject::connect(&timer, &QTimer::timeout, [&] {
    delays.push_back(std::max(0.0, static_cast<double>(clock.nsecsElapsed()) / 1e6 - kInterval));
    clock.start();
    if (done()) loop.quit();
  });
  clock.start();
  timer.start(kInterval);
  loop.exec();
  return delays;
}

/// The time to answer and repaint after each of many turns of the wheel.
std::vector<double> wheel_frames(QWidget& widget, const std::function<int(int)>& turn,
                                 Qt::KeyboardModifiers keys = {}) {
  std::vector<double> frames;
  for (int frame = 0; frame < 200; ++frame) {
    QWheelEvent wheel(widget.rect().center(), {}, {}, {0, turn(frame)}, {}, keys, Qt::NoScrollPhase, false);
    frames.push_back(milliseconds([&] {
      QCoreApplication::sendEvent(&widget, &wheel);
      QCoreApplication::processEvents();
    }));
  }
  return frames;
}

int in_and_out(int frame) { return frame % 80 < 40 ? 120 : -120; }

double resident_megabytes() {
  QFile status("/proc/self/status");
  status.open(QFile::ReadOnly);
  return QString(status.readAll()).section("VmRSS:", 1).section("kB", 0, 0).toDouble() / 1024;
}

/// What is resident, and what of the heap is in use: only the second tells a leak from pages kept for later.
void print_memory(const std::string& moment) {
  const struct mallinfo2 heap = mallinfo2();
  fmt::print("{}: {:.1f} MB resident, {:.1f} MB allocated\n", moment, resident_megabytes(),
             static_cast<double>(heap.uordblks + heap.hblkhd) / (1 << 20));
  std::fflush(stdout);
}

std::vector<Path> models_in(const Path& folder) {
  std::vector<Path> files(std::filesystem::directory_iterator(folder), {});
  std::erase_if(
      files, [](const Path& file) { return extension_of(file) != ".tflite" && extension_of(file) != ".circle"; });
  require(!files.empty(), "{} has no models", folder.string());
  std::ranges::sort(files);
  return files;
}

void draw(Driver& studio, const Path& file) {
  studio.window.open(file);
  studio.settle();
  studio.window.repaint();
  require(studio.document.settings().model.filename() == file.filename(), "{} did not open", file.string());
}

void draw_models(const Path& folder) {
  Driver studio;
  for (const Path& file : models_in(folder))
    fmt::print("{:6.0f} ms  {}\n", milliseconds([&] { draw(studio, file); }), file.filename().string());
}

/// Memory is compared with the same model open each time.
void memory_over_models(const Path& folder) {
  Driver studio;
  const std::vector<Path> files = models_in(folder);
  for (size_t opened = 0; opened <= 100; ++opened) {
    if (opened % 20 == 0) {
      draw(studio, install_sample().model);
      print_memory(fmt::format("After {} models", opened));
    }
    draw(studio, files[opened % files.size()]);
  }
}

/// Sets up a run of all layers with an overlay, the inspector and the charts live.
void prepare_watched_run(Driver& studio, const QString& model, const QString& data, const QString& epochs) {
  draw(studio, to_path(model));
  studio.drop(std::filesystem::absolute(to_path(data)));
  studio.choose("Layers", "all");
  studio.type("Epochs", epochs);
  studio.settle();
  studio.choose("Colour by", "Gradient norm");
  studio.click_operator(studio.document.plan()->request.trainable.at(1));
  require(eventually([&] { return studio.document.cost().has_value(); }), "No estimate came");
}

void memory_over_a_run(const QString& model, const QString& data, int minutes) {
  Driver studio({1440, 900});
  prepare_watched_run(studio, model, data, "100000");
  studio.document.set(keys::threads, "1");
  studio.click("Train");
  for (int minute = 1; minute <= minutes; ++minute) {
    const QDeadlineTimer deadline(60'000);
    delays_until([&] { return deadline.hasExpired(); });
    require(studio.training.active(), "The run ended");
    const Snapshot& now = studio.training.snapshot();
    print_memory(fmt::format("Minute {}, epoch {}, step {}", minute, now.epoch, now.step));
  }
}

void large_graph(const Home& home) {
  write_file(home / "large.tflite", serialize_model(residual_chain(500)));
  Driver studio;
  std::vector<double> delays;
  const double time = milliseconds([&] {
    studio.window.open(home / "large.tflite");
    delays = delays_until([&] { return studio.graph().diagram() != nullptr; });
    studio.window.repaint();
  });
  fmt::print("2,000 operators drawn in {:.0f} ms\n  event-loop delay meanwhile: {}\n", time, spread(delays));
  fmt::print("  panning: {}\n", spread(wheel_frames(studio.graph(), [](int) { return -120; })));
  fmt::print("  zooming: {}\n",
             spread(wheel_frames(
                 studio.graph(), [](int frame) { return -in_and_out(frame); }, Qt::ControlModifier)));
}

void long_chart() {
  Curves curves;
  Random random(1);
  for (int step = 1; step <= 1'000'000; ++step) {
    curves.steps.push_back(
        {.step = step, .loss = std::exp(0.2F * random.normal() - static_cast<float>(step) / 4e5F)});
  }
  Chart chart("Loss");
  chart.resize(800, 300);
  chart.show();
  require(QTest::qWaitForWindowExposed(&chart), "The chart did not open");
  chart.show_lines({0, 1e6}, [&](Range range, int columns) {
    return curve_lines(curves, {.name = "Run", .colour = Qt::blue, .smoothing = 0.9}, range, columns);
  });
  fmt::print("Zooming a chart of a million steps: {}\n", spread(wheel_frames(*chart.viewport(), in_and_out)));
}

void many_thumbnails(const Home& home) {
  for (int index = 0; index < 50'000; ++index) {
    const Path folder = home / "photos" / std::to_string(index % 2);
    std::filesystem::create_directories(folder);
    QImage image(32, 32, QImage::Format_RGB32);
    image.fill(qRgb(index % 256, index / 256, 0));
    image.save(path_text(folder / fmt::format("{}.bmp", index)));
  }
  Driver studio({1600, 1000});
  studio.window.open(install_sample().model);
  studio.settle();
  studio.drop(home / "photos");
  studio.settle();
  studio.tab("Data");
  auto& grid = studio.find<QAbstractItemView>("Samples");
  const SampleModel& samples = studio.find<SampleView>("Samples").samples();
  QScrollBar& bar = *grid.verticalScrollBar();
  std::vector<double> frames;
  fmt::print("Scrolling through {} thumbnails, each page loaded; resident MB: {:.0f}", samples.rowCount(),
             resident_megabytes());
  for (int fifth = 1; fifth <= 5; ++fifth) {
    while (bar.value() < bar.maximum() * fifth / 5) {
      bar.triggerAction(QScrollBar::SliderPageStepAdd);
      frames.push_back(milliseconds([&] { grid.viewport()->repaint(); }));
      while (samples.loading()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    fmt::print(", {:.0f}", resident_megabytes());
  }
  fmt::print("\n  painting a page: {}\n", spread(frames));
}

/// Alternates with `hone train`, on the same settings.
void training(const Home& home, const QString& model, const QString& data, const QString& epochs) {
  Driver studio({1440, 900});
  prepare_watched_run(studio, model, data, epochs);
  const auto speed = [&](const Path& run) {
    const EpochPoint last = read_curves(run).epochs.back();
    return static_cast<double>(studio.document.task()->train.size()) * last.epoch / last.seconds;
  };
  for (int round = 0; round < 3; ++round) {
    const Path project = home / fmt::format("terminal{}", round);
    QProcess terminal;
    terminal.start(QCoreApplication::applicationDirPath() + "/hone",
                   {"train", model, "--data", data, "--train", "all", "--epochs", epochs, "--run",
                    path_text(project), "-o", path_text(project) + ".tflite"});
    require(terminal.waitForFinished(-1) && terminal.exitCode() == 0, "hone train failed");
    studio.click("Train");
    const std::vector<double> delays = delays_until([&] { return !studio.training.active(); });
    require(eventually([&] { return studio.review.result() != nullptr; }), "No result came");
    const double alone = speed(open_project(project).runs.back().folder);
    const double shown = speed(studio.review.current()->folder);
    fmt::print("hone train {:.0f} samples/s, studio {:.0f} ({:.0f}%); event-loop delay: {}\n", alone, shown,
               100 * shown / alone, spread(delays));
  }
  studio.click("Train");
  delays_until([&] { return studio.training.curves().steps.size() > 8; });
  const StepPoint seen = studio.training.curves().steps.back();
  const double time = milliseconds([&] {
    studio.click("Stop");
    delays_until([&] { return !studio.training.active(); });
  });
  fmt::print("Stop took {:.0f} ms with its checkpoint; a step takes {:.0f} ms\n", time,
             1000 * seen.seconds / static_cast<double>(seen.step));
}

}  // namespace

int main(int count, char** words) try {
  const QApplication application(count, words);
  const QStringList arguments = QApplication::arguments();
  const QString what = arguments.value(1);
  const Home home;
  if (what == "models" && arguments.size() == 3) {
    draw_models(to_path(arguments[2]));
  } else if (what == "train" && arguments.size() == 5) {
    training(home, arguments[2], arguments[3], arguments[4]);
  } else if (what == "memory" && arguments.size() == 3) {
    memory_over_models(to_path(arguments[2]));
  } else if (what == "memory" && arguments.size() == 5) {
    memory_over_a_run(arguments[2], arguments[3], arguments[4].toInt());
  } else if (what == "large") {
    large_graph(home);
    long_chart();
    many_thumbnails(home);
  } else {
    fmt::print(stderr,
               "usage: studio-benchmark models FOLDER | train MODEL DATA EPOCHS | large\n"
               "                        | memory FOLDER | memory MODEL DATA MINUTES\n");
    return 2;
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "studio-benchmark: {}\n", error.what());
  return 1;
}
