#include "app/terminal/console.h"

#include <unistd.h>

#include <QString>
#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <utility>

#include "app/terminal/evaluation_json.h"
#include "engine/data/text.h"
#include "engine/format/printable.h"
#include "engine/model/error.h"
#include "engine/settings/message.h"

namespace hone::terminal {
namespace {

bool bar_shown = false;

QString shown(std::string_view text) { return QString::fromStdString(printable(text)); }

void write_line(FILE* stream, std::string_view text) {
  if (std::exchange(bar_shown, false)) std::fputs("\r\033[K", stderr);
  std::fprintf(stream, "%s\n", printable(with_flags(text)).c_str());
  std::fflush(stream);
}

Json naming_flags(Json value) {
  if (value.is_string()) return with_flags(value.get<std::string>());
  if (!value.is_structured()) return value;
  for (Json& item : value) item = naming_flags(std::move(item));
  return value;
}

void print_retention(const Arguments& arguments, const Retention& retention) {
  constexpr size_t kMostRows = 40;
  std::vector<std::vector<std::string>> rows{{"Class", "Samples", "Before", "After"}};
  for (const ClassChange& one : std::span(retention.classes).first(std::min(kMostRows, retention.classes.size()))) {
    const bool probed = one.evidence == Evidence::Agreement;
    rows.push_back({one.name, fmt::format("{} {}", one.samples, probed ? "probes" : name_of(one.evidence)),
                    probed ? "" : fmt::format("{:.3f}", one.before),
                    fmt::format("{:.3f}{}", one.after, probed ? " agree" : "")});
  }
  print_table(arguments, rows);
  if (retention.classes.size() > kMostRows) print_line(arguments, "--json lists the other classes.");
  for (const std::string& line : describe_retention(retention)) print_line(arguments, line);
}

Json retention_json(const Retention& retention) {
  Json classes = Json::array();
  for (const ClassChange& one : retention.classes) {
    classes.push_back({{"class", one.name},
                       {"evidence", name_of(one.evidence)},
                       {"samples", one.samples},
                       {"before", one.before},
                       {"after", one.after}});
  }
  return {{"agreement", retention.agreement},
          {"probes", retention.probes},
          {"classes", classes},
          {"unmeasured", retention.unmeasured}};
}

}  // namespace

void print_line(const Arguments& arguments, std::string_view text) {
  if (launched_rank() == 0) write_line(arguments.json ? stderr : stdout, text);
}

void print_error(std::string_view text) { write_line(stderr, fmt::format("hone: {}", text)); }

void print_json(const Json& object) {
  write_line(stdout, naming_flags(object).dump(-1, ' ', true, Json::error_handler_t::replace));
  require(std::ferror(stdout) == 0, "cannot write the JSON to the standard output: {}",
          std::generic_category().message(errno));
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

void print_remarks(const Arguments& arguments, const Remarks& remarks) {
  for (const std::string& line : remarks.lines()) print_line(arguments, line);
}

void print_export(const Arguments& arguments, const ExportReport& report) {
  for (const Path& file : report.files) print_line(arguments, "Wrote " + file.string());
  for (const std::string& difference : report.differences) print_line(arguments, "  " + difference);
  if (report.differences.empty()) print_line(arguments, "  Nothing differs from the original.");
  print_remarks(arguments, report.remarks);
  std::vector<LayerError> worst = report.layers;
  std::ranges::sort(worst, std::greater(), &LayerError::error);
  for (const LayerError& layer : std::span(worst).first(std::min<size_t>(3, worst.size()))) {
    print_line(arguments, fmt::format("  Error of {} #{} against the float model: {:.2g}%", layer.type,
                                      layer.operation, 100 * layer.error));
  }
  if (std::isnan(report.tuned.loss)) return;
  print_line(arguments, fmt::format("On {}:", report.basis ? describe_basis(*report.basis, report.samples)
                                                           : count_of(report.samples, "sample")));
  const auto describe = [&](const Score& score) { return describe_score(score, report.headline, report.samples); };
  const std::vector<std::vector<std::string>> rows{
      {"Original", report.original.measured() ? describe(report.original) : "has other classes"},
      {"Tuned", describe(report.tuned)},
      {"Written", describe(report.written)}};
  print_table(arguments, rows);
  if (!report.caveat.empty()) print_line(arguments, "Warning: " + report.caveat);
  if (report.retention) print_retention(arguments, *report.retention);
}

void draw_bar(double share, std::string_view text) {
  if (!isatty(STDERR_FILENO) || launched_rank() > 0) return;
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

std::pair<double, double> accuracy_interval(const Score& score, size_t samples) {
  return confidence_interval(score.accuracy(), static_cast<double>(samples));
}

Json metrics_json(const Score& score) {
  Json metrics = Json::object();
  for (const Metric& metric : score.metrics) metrics[metric.name] = metric.value;
  return metrics;
}

Json score_json(const Score& score) {
  return score.measured()
             ? Json{{"loss", score.loss}, {"accuracy", score.accuracy()}, {"metrics", metrics_json(score)}}
             : Json();
}

Json export_json(const ExportReport& report) {
  Json layers = Json::array();
  for (const LayerError& layer : report.layers)
    layers.push_back({{"index", layer.operation}, {"type", layer.type}, {"error", layer.error}});
  Json written = score_json(report.written);
  if (report.written.measured()) written["samples"] = report.samples;
  if (!std::isnan(report.written.accuracy()))
    written["accuracy_interval"] = accuracy_interval(report.written, report.samples);
  if (report.written.measured() && report.basis) written["scored_on"] = name_of(*report.basis);
  std::vector<std::string> warnings = report.remarks.warnings;
  if (!report.caveat.empty() && std::ranges::count(warnings, report.caveat) == 0) warnings.push_back(report.caveat);
  return {{"notes", report.remarks.notes},
          {"warnings", warnings},
          {"kept", report.retention ? retention_json(*report.retention) : Json()},
          {"layer_errors", layers},
          {"files", std::vector<std::string>(report.files.begin(), report.files.end())},
          {"differences", report.differences},
          {"original", score_json(report.original)},
          {"tuned", score_json(report.tuned)},
          {"written", written},
          {"test", report.test ? evaluation_json(report.test->task, report.test->evaluation) : Json()}};
}

}  // namespace hone::terminal
