#include <fmt/core.h>

#include <QApplication>
#include <QCommandLineParser>
#include <csignal>

#include "app/studio/usage.h"
#include "engine/format/printable.h"
#include "ui/document/shown_plan.h"
#include "ui/graph/layout.h"
#include "ui/graph/paint.h"
#include "ui/storage/open_path.h"
#include "ui/storage/storage.h"
#include "ui/style/text.h"
#include "ui/window/main_window.h"

using namespace hone;
using namespace hone::ui;

namespace {

int complain(const QString& message, int status) {
  fmt::print(stderr, "hone-studio: {}\n", printable(message.toStdString()));
  return status;
}

void declare(const Usage& usage, QCommandLineParser& parser) {
  parser.setApplicationDescription(qt(usage.help));
  for (const Flag& flag : usage.flags) {
    QStringList names;
    for (const std::string& name : flag.names) names << qt(name.substr(name.find_first_not_of('-')));
    if (names.isEmpty()) {
      parser.addPositionalArgument(qt(flag.value), qt(flag.help), '[' + qt(flag.value) + ']');
    } else {
      parser.addOption({names, qt(flag.help), qt(flag.value)});
    }
  }
}

void save_graph(const Path& source, const Settings& overrides, const Path& picture) {
  const Opened opened = open_path(source, overrides);
  const Settings& settings = opened.project.settings;
  std::optional<Setup> task;
  if (settings.has(keys::data)) task = prepare(settings);
  save_diagram(lay_out(describe_plan(plan_to_show(opened.model, settings, task ? &*task : nullptr), {})), {},
               picture);
}

}  // namespace

int main(int count, char** words) {
  std::signal(SIGXFSZ, SIG_IGN);  // A file past the size limit is then an error with a message.
  QCommandLineParser parser;
  declare(studio_usage(), parser);
  // Parsed before there is an application, which must know whether it needs a display.
  if (!parser.parse(QStringList(words, words + count))) return complain(parser.errorText() + " See --help.", 2);
  const QStringList sources = parser.positionalArguments();
  const bool saving = parser.isSet("save-graph");
  const Path picture = to_path(parser.value("save-graph"));
  if (sources.size() + parser.isSet("sample") > 1) return complain("Name one model or project, or --sample.", 2);
  if (sources.isEmpty() && !parser.isSet("sample") && (saving || parser.isSet("data"))) {
    return complain("--data and --save-graph need a model or a project.", 2);
  }
  if (saving && extension_of(picture) != ".svg" && extension_of(picture) != ".png") {
    return complain("--save-graph writes a .svg or a .png file.", 2);
  }
  if (saving || parser.isSet("help") || parser.isSet("version")) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
  } else if ((qgetenv("DISPLAY") + qgetenv("WAYLAND_DISPLAY") + qgetenv("QT_QPA_PLATFORM")).isEmpty()) {
    return complain("There is no display. Use `hone` in a terminal, or --save-graph.", 1);
  }

  const QApplication application(count, words);
  QApplication::setApplicationVersion(HONE_VERSION);
  QApplication::setDesktopFileName("hone-studio");
  set_up_application();
  if (parser.isSet("help")) parser.showHelp();
  if (parser.isSet("version")) parser.showVersion();
  try {
    Settings overrides;
    if (parser.isSet("data"))
      overrides.set(keys::data,
                    std::filesystem::weakly_canonical(std::filesystem::absolute(to_path(parser.value("data")))));
    if (saving) {
      save_graph(sources.isEmpty() ? install_sample().model : to_path(sources.first()), overrides, picture);
      return 0;
    }
    MainWindow window;
    window.show();
    if (parser.isSet("sample")) {
      window.open_sample(overrides);
    } else {
      sources.isEmpty() ? window.reopen() : window.open(to_path(sources.first()), overrides);
    }
    return QApplication::exec();
  } catch (const std::exception& error) {
    return complain(qt(error.what()), 1);
  }
}
