#include "engine/jobs/search/search.h"

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>

#include "app/terminal/console.h"
#include "app/terminal/projects.h"
#include "app/terminal/signals.h"
#include "engine/jobs/ranks.h"
#include "engine/runs/stored_json.h"
#include "engine/search/standings.h"

namespace hone::terminal {
namespace {

std::string describe_space(const SearchState& search) {
  std::vector<std::string> parts;
  for (const Dimension& dimension : search.space) {
    std::vector<std::string> values;
    for (const std::string& choice : dimension.choices) {
      const std::string& value = choice.empty() ? dimension.usual : choice;
      if (std::ranges::count(values, value) == 0) values.push_back(value);
    }
    parts.push_back(values.empty()
                        ? fmt::format("{}={:.2g}..{:.2g}", dimension.setting, dimension.low, dimension.high)
                        : fmt::format("{}={}", dimension.setting, fmt::join(values, "|")));
  }
  return parts.empty() ? "Every setting that a search varies is given, so there is one trial."
                       : fmt::format("Trial 1 is that recipe. The others vary {}.", fmt::join(parts, ", "));
}

std::string describe_trial(const SearchState& search, int index) {
  const Trial& trial = search.trials[index];
  std::string line = fmt::format("Trial {}", index + 1);
  for (const Setting* setting : trial.settings.given()) line += " " + setting->with(trial.settings.text(*setting));
  if (trial.state == TrialState::Failed) return line + " failed: " + trial.problem;
  if (trial.results.empty()) return line + ": stopped early";
  line += ": " + describe_metric({search.headline, shown_score(search, trial)});
  return search.folds == 1 ? line : fmt::format("{} on {} of {} folds", line, trial.results.size(), search.folds);
}

void print_standings(const Arguments& arguments, const SearchState& search) {
  std::vector<std::vector<std::string>> rows{{"Trial", "Run", "State", metric_title(search.headline), "Bytes"}};
  for (const Dimension& dimension : search.space) rows[0].push_back(dimension.setting);
  for (const Trial& trial : search.trials) {
    const double score = shown_score(search, trial);
    rows.push_back({std::to_string(rows.size()), std::to_string(trial.run), name_of(trial.state),
                    std::isnan(score) ? "" : fmt::format("{:.3f}", score), std::to_string(search.bytes_of(trial))});
    for (const Dimension& dimension : search.space) rows.back().push_back(SearchState::value_of(trial, dimension));
  }
  print_table(arguments, rows);
  for (const int index : search.bytes.size() > 1 ? size_front(search) : std::vector<int>()) {
    const Trial& trial = search.trials[index];
    print_line(arguments, fmt::format("Within {} bytes, the best is trial {}: {}.", search.bytes_of(trial),
                                      index + 1, describe_metric({search.headline, shown_score(search, trial)})));
  }
  for (const std::string& line : describe_verdict(search)) print_line(arguments, line);
}

Json trial_json(const SearchState& search, int index, const Path& project) {
  const Trial& trial = search.trials[index];
  const Standing standing = standing_of(search, trial);
  return {{"trial", index + 1},
          {"run", run_path(project, trial.run).string()},
          {"settings", store_values(trial.settings)},
          {"score", shown_score(search, trial)},
          {"interval", {standing.low, standing.high}},
          {"state", name_of(trial.state)},
          {"folds", standing.folds},
          {"bytes", search.bytes_of(trial)}};
}

Json search_json(const Searched& result, const Path& project) {
  const SearchState& search = result.state;
  Json trials = Json::array();
  for (int index = 0; index < std::ssize(search.trials); ++index)
    trials.push_back(trial_json(search, index, project));
  Json front = Json::array();
  for (const int index : size_front(search)) front.push_back(index + 1);
  const Lead lead = lead_of(search, search.winner);
  const Setup& setup = *result.last.setup;
  Json all{{"trials", trials},
           {"best", trials[search.winner]},
           {"lead", {{"gain", lead.gain}, {"p_value", lead.p_value}, {"more_than_noise", lead.is_real()}}},
           {"front", front},
           {"metric", search.headline},
           {"folds", search.folds > 1 ? search.folds : 0},
           {"run", run_path(project, search.final_run).string()},
           {"settings", store_values(setup.chosen)},
           {"classes", setup.classes()},
           {"train_samples", setup.train.size()}};
  ExportReport report = result.last.report;
  report.remarks = setup.remarks;
  report.remarks.append(result.last.report.remarks);
  all.update(export_json(report));
  return all;
}

}  // namespace

void search_settings(const Arguments& arguments) {
  if (arguments.run.empty()) throw WrongUsage("--run is required, unless a project stands in place of MODEL");
  const Search job{.settings = settings_with_data(arguments, commands::train),
                   .project = arguments.run,
                   .output = arguments.output,
                   .trials = arguments.trials,
                   .minutes = arguments.minutes,
                   .most_bytes = arguments.most_bytes,
                   .bounds = arguments.bounds,
                   .resume = arguments.resume,
                   .group = arguments.group};
  std::mutex console;
  const SearchEvents events{
      .progress =
          [&, bar = progress_bar()](std::string_view activity, size_t done, size_t total) {
            const std::scoped_lock lock(console);
            bar(activity, done, total);
          },
      .began =
          [&](const Setup& base, const SearchState& search) {
            print_remarks(arguments, base.remarks);
            print_line(arguments, describe_space(search));
            if (!search.trials.empty())
              print_line(arguments,
                         fmt::format("Carrying on the search, which has begun {} trials.", search.trials.size()));
            stop_on_signals(arguments);
          },
      .trained =
          [&](const SearchState& search, int trial) {
            const std::scoped_lock lock(console);
            print_line(arguments, describe_trial(search, trial));
          },
      .decided = [&](const SearchState& search) { print_standings(arguments, search); }};
  const Searched result = search(job, job_controls(), events);
  if (!leads(arguments.group)) return;
  require(result.state.finished, "stopped. Add --resume to carry on.");
  print_export(arguments, result.last.report);
  if (arguments.json) print_json(search_json(result, job.project));
}

}  // namespace hone::terminal
