// All that the commands print goes through here, so that no name from a file can command the terminal,
// and each setting that the engine mentions becomes its flag.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "app/terminal/commands.h"
#include "engine/export/export.h"
#include "engine/model/error.h"

namespace hone::terminal {

using Json = nlohmann::ordered_json;

struct WrongUsage : Error {
  using Error::Error;
};

/// A line on standard output or, where that is kept for JSON, on standard error.
void print_line(const Arguments& arguments, std::string_view text);
void print_error(std::string_view text);
void print_json(const Json& object);
/// Rows in aligned columns.
void print_table(const Arguments& arguments, const std::vector<std::vector<std::string>>& rows);
void print_remarks(const Arguments& arguments, const Remarks& remarks);
void print_export(const Arguments& arguments, const ExportReport& report);

/// Redraws the progress bar, on a terminal only. The next line that is printed removes it.
void draw_bar(double share, std::string_view text);
/// Draws a bar with the time remaining.
Progress progress_bar();

std::string describe_duration(double seconds);
std::string describe_bytes(int64_t bytes);

/// The 95% interval, as if each sample were one trial.
std::pair<double, double> accuracy_interval(const Score& score, size_t samples);

Json metrics_json(const Score& score);
Json score_json(const Score& score);
Json export_json(const ExportReport& report);

}  // namespace hone::terminal
