#include "app/terminal/console.h"

#include <unistd.h>

#include <QString>
#include <chrono>
#include <nlohmann/json.hpp>

#include "engine/format/printable.h"

namespace hone::terminal {
namespace {

bool bar_shown = false;

QString shown(std::string_view text) { return QString::fromStdString(printable(text)); }

void write_line(FILE* stream, std::string_view text) {
  if (std::exchange(bar_shown, false)) std::fputs("\r\033[K", stderr);
  std::fprintf(stream, "%s\n", printable(text).c_str());
  std::fflush(stream);
}

}  // namespace

void require_data(const Arguments& arguments) {
  if (!arguments.settings.has("data")) throw WrongUsage("--data is required");
}

void print_line(const Arguments& arguments, std::string_view text) {
  write_line(arguments.json ? stderr : stdout, text);
}

void print_error(std::string_view text) { write_line(stderr, fmt::format("hone: {}", text)); }

void print_json(const Json& object) {
  write_line(stdout, object.dump(-1, ' ', true, Json::error_handler_t::replace));
}

void print_table(const Arguments& arguments, const std::vector<std::vector<std::string>>& rows) {
  std::vector<qsizetype> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], shown(row[column]).size());
  }
  for (const auto& row : rows) {
    QString line;
    for (size_t column = 0; column < row.size(); ++column)
      line += shown(row[column]).leftJustified(widths[column] + 2);
    while (line.endsWith(' ')) line.chop(1);
    print_line(arguments, line.toStdString());
  }
}

void print_notes(const Arguments& arguments, const Task& task) {
  for (const std::string& note : task.notes) print_line(arguments, note);
  for (const std::string& warning : task.warnings) print_line(arguments, "Warning: " + warning);
}

void print_export(const Arguments& arguments, const ExportReport& report) {
  for (const Path& file : report.files) print_line(arguments, "Wrote " + file.string());
  for (const std::string& difference : report.differences) print_line(arguments, "  " + difference);
  if (report.differences.empty()) print_line(arguments, "  Nothing differs from the original.");
  for (const std::string& note : report.notes) print_line(arguments, note);
  std::vector<LayerError> worst = report.layers;
  std::ranges::sort(worst, std::greater(), &LayerError::error);
  for (const LayerError& layer : std::span(worst).first(std::min<size_t>(3, worst.size()))) {
    print_line(arguments, fmt::format("  Error of {} #{} against the float model: {:.2g}%", layer.type,
                                      layer.operation, 100 * layer.error));
  }
  if (std::isnan(report.tuned.loss)) return;
  print_table(arguments, {{"Original", std::isnan(report.original.loss) ? "has other classes"
                                                                        : describe_score(report.original)},
                          {"Tuned", describe_score(report.tuned)},
                          {"Written", describe_score(report.written)}});
}

void draw_bar(double share, std::string_view text) {
  if (!isatty(STDERR_FILENO)) return;
  constexpr int kWidth = 20;
  const auto filled = static_cast<size_t>(std::clamp(share, 0.0, 1.0) * kWidth);
  fmt::print(stderr, "\r[{:<{}}] {:.56}\033[K", std::string(filled, '='), kWidth, text);
  bar_shown = true;
}

Progress progress_bar() {
  using Clock = std::chrono::steady_clock;
  return [name = std::string(), start = Clock::now(), drawn = Clock::now()](std::string_view activity, size_t done,
                                                                            size_t total) mutable {
    const auto now = Clock::now();
    if (std::exchange(name, activity) != activity) start = now;
    if (now - drawn < std::chrono::milliseconds(100) || done == 0) return;
    drawn = now;
    const double share = static_cast<double>(done) / static_cast<double>(total);
    const double left = std::chrono::duration<double>(now - start).count() * (1 / share - 1);
    draw_bar(share, fmt::format("{} {}/{}, {} left", activity, done, total, describe_duration(left)));
  };
}

std::string describe_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string describe_bytes(int64_t bytes) {
  return bytes < (1 << 20) ? fmt::format("{} KiB", (bytes + 1023) >> 10)
                           : fmt::format("{:.1f} MiB", static_cast<double>(bytes) / (1 << 20));
}

std::string describe_score(const Score& score) {
  return fmt::format("loss {:.4g}", score.loss) +
         (std::isnan(score.accuracy) ? "" : fmt::format(", accuracy {:.3f}", score.accuracy));
}

Json score_json(const Score& score) {
  return std::isnan(score.loss) ? Json() : Json{{"loss", score.loss}, {"accuracy", score.accuracy}};
}

Json export_json(const ExportReport& report) {
  Json layers = Json::array();
  for (const LayerError& layer : report.layers)
    layers.push_back({{"index", layer.operation}, {"type", layer.type}, {"error", layer.error}});
  return {{"layer_errors", layers},
          {"files", std::vector<std::string>(report.files.begin(), report.files.end())},
          {"differences", report.differences},
          {"original", score_json(report.original)},
          {"tuned", score_json(report.tuned)},
          {"written", score_json(report.written)}};
}

}  // namespace hone::terminal
