// All that the commands print goes through here, so that no name from a file can command the terminal.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "app/terminal/commands.h"
#include "engine/model/error.h"
#include "engine/project/export.h"

namespace hone::terminal {

using Json = nlohmann::ordered_json;

struct WrongUsage : Error {
  using Error::Error;
};

/// Throws WrongUsage unless there is --data.
void require_data(const Arguments& arguments);

/// A line on standard output or, where that is kept for JSON, on standard error.
void print_line(const Arguments& arguments, std::string_view text);
void print_error(std::string_view text);
void print_json(const Json& object);
/// Rows in aligned columns.
void print_table(const Arguments& arguments, const std::vector<std::vector<std::string>>& rows);
/// What was decided for the task, and its warnings.
void print_notes(const Arguments& arguments, const Task& task);
void print_export(const Arguments& arguments, const ExportReport& report);

/// Redraws the progress bar, on a terminal only. The next line that is printed removes it.
void draw_bar(double share, std::string_view text);
/// Draws a bar with the time remaining.
Progress progress_bar();

std::string describe_duration(double seconds);
std::string describe_bytes(int64_t bytes);
std::string describe_score(const Score& score);
Json score_json(const Score& score);
Json export_json(const ExportReport& report);

}  // namespace hone::terminal
