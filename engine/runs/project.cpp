#include "engine/runs/project.h"

#include <algorithm>

#include "engine/runs/folder_lock.h"
#include "engine/runs/stored_json.h"
#include "engine/setup/file_stamps.h"

namespace hone {
namespace {

namespace fs = std::filesystem;

/// The numbers of the run folders, ascending.
std::vector<int> run_numbers(const Path& project) {
  std::vector<int> numbers;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(project / "runs", ignored)) {
    const std::string name = entry.path().filename().string();
    if (name.size() < 9 && name.find_first_not_of("0123456789") == std::string::npos)
      numbers.push_back(std::stoi(name));
  }
  std::ranges::sort(numbers);
  return numbers;
}

Score load_score(Json& run) {
  const auto measured = [](const Json& value) { return value.is_number() ? value.get<double>() : NAN; };
  Score score = score_of(measured(run["loss"]), measured(run["accuracy"]));
  for (const auto& metric : run["metrics"].items())
    score.metrics.push_back({metric.key(), measured(metric.value())});
  return score;
}

Run parse_run(const Path& folder, int number) {
  // Asked before and after reading, or a run that ends in between would seem interrupted.
  const bool was_in_use = in_use(folder);
  return read_stored(folder / "run.json", [&](Json stored) {
    const std::string state = stored.at("state");
    Run run{.folder = folder,
            .number = number,
            .name = stored.at("name"),
            .state = state == "finished"            ? Run::State::Finished
                     : state == "stopped"           ? Run::State::Stopped
                     : state == "diverged"          ? Run::State::Diverged
                     : was_in_use || in_use(folder) ? Run::State::Running
                                                    : Run::State::Interrupted,
            .settings = load_settings(stored, folder),
            .kept_epoch = stored["kept_epoch"].is_number_integer() ? stored["kept_epoch"].get<int>() : 0,
            .score = load_score(stored),
            .final = stored.value("final", false),
            .scored_on = stored.value("scored_on", ""),
            .data_and_split = hex(
                content_hash(to_bytes(Json{stored["data_hash"], stored["split"], stored["edits"]}.dump()).span()))};
    const Json& split = stored["split"];
    const size_t set_aside = split.value("validation", Json::array()).size();
    run.basis = stored.value("out_of_fold", false)                    ? Basis::OutOfFold
                : stored["settings"].contains("val") || set_aside > 0 ? Basis::Validation
                                                                      : Basis::Training;
    const size_t known = run.basis == Basis::Validation ? set_aside : split.value("train_samples", size_t{0});
    run.samples = stored.value("scored_samples", known);
    run.headline = stored.value("headline", std::isnan(run.score.accuracy()) ? "loss" : "accuracy");
    stored["settings"] = Json(stored.at("chosen"));
    run.chosen = load_settings(stored, folder);
    return run;
  });
}

void make_folder(const Path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  require(!error, "cannot create {}: {}. Choose another folder", folder.string(), error.message());
}

void copy_files(const Path& from, const Path& to) {
  make_folder(to);
  for (const auto& entry : fs::directory_iterator(from)) {
    if (entry.is_regular_file() && entry.path().filename() != "lock")
      write_file(to / entry.path().filename(), read_file(entry.path()));
  }
}

/// Points the settings that name a run or a list of the project at the copies in `folder`.
Settings moved(Settings settings, const Project& project, const Path& folder) {
  std::error_code ignored;
  std::vector<std::string> data(settings.texts(keys::data).begin(), settings.texts(keys::data).end());
  for (std::string& path : data) {
    if (!project.folder.empty() && fs::is_regular_file(path, ignored) &&
        fs::equivalent(Path(path).parent_path(), added_path(project.folder), ignored))
      path = added_path(folder) / Path(path).filename();
  }
  if (!data.empty()) settings.restore(keys::data, data);
  for (const Run& run : project.runs) {
    if (fs::equivalent(settings.text(keys::start_from), run.folder, ignored))
      settings.set(keys::start_from, run_path(folder, run.number).string());
  }
  return settings;
}

/// Where a run's model or data is gone, takes that of its project.
void follow_moved_files(Settings& run, const Settings& project) {
  const auto exists = [](const Path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
  };
  const auto is_gone = [&](const Path& path) { return path.is_absolute() && !exists(path); };
  if (is_gone(run.model) && exists(project.model)) run.model = project.model;
  for (const Setting* setting : kFileSettings) {
    const std::span<const std::string> now = project.texts(*setting);
    if (std::ranges::any_of(run.texts(*setting), is_gone) && !now.empty() && std::ranges::all_of(now, exists))
      run.restore(*setting, {now.begin(), now.end()});
  }
}

}  // namespace

Path run_path(const Path& project, int number) { return project / "runs" / std::to_string(number); }

Path added_path(const Path& project) { return project / "added"; }

std::string hex(uint64_t hash) { return fmt::format("{:016x}", hash); }

bool is_project(const Path& folder) {
  std::error_code ignored;
  return fs::is_regular_file(folder / "project.json", ignored);
}

bool is_run(const Path& folder) {
  std::error_code ignored;
  return fs::is_regular_file(folder / "run.json", ignored);
}

Run read_run(const Path& folder, int number) {
  try {
    return parse_run(folder, number);
  } catch (const Error& error) {
    return {.folder = folder, .number = number, .state = Run::State::Damaged, .problem = error.what()};
  }
}

Project open_project(const Path& folder) {
  require(is_project(folder), "{} is not a Hone project: it has no project.json", folder.string());
  Project project{folder, read_stored(folder / "project.json",
                                      [&](const Json& stored) { return load_settings(stored, folder); })};
  for (const int number : run_numbers(folder)) {
    // A run that ended before it wrote anything has nothing to show.
    if (!exists(run_path(folder, number) / "run.json")) continue;
    project.runs.push_back(read_run(run_path(folder, number), number));
    follow_moved_files(project.runs.back().settings, project.settings);
  }
  return project;
}

void require_model(const Project& project) {
  std::error_code ignored;
  require(exists(project.settings.model, ignored),
          "the project's model {} is missing. Put it back, or give its new path as \"model\" in {}",
          project.settings.model.string(), (project.folder / "project.json").string());
}

void save_project(const Path& folder, const Settings& settings) {
  make_folder(folder);
  Json stored = store_settings(settings, folder);
  stored["version"] = kFormatVersion;
  update_json(folder / "project.json", stored);
}

void copy_project(const Project& project, const Path& folder) {
  require(!is_project(folder), "{} is a project already. Choose an empty folder", folder.string());
  require(project.folder.empty() || *fs::proximate(folder, project.folder).begin() == "..",
          "{} lies inside the project. Choose a folder outside it", folder.string());
  for (const Run& run : project.runs) {
    const Path copy = run_path(folder, run.number);
    copy_files(run.folder, copy);
    if (run.state == Run::State::Damaged) continue;
    Json stored = store_settings(moved(run.settings, project, folder), copy);
    stored["chosen"] = store_settings(moved(run.chosen, project, folder), copy).at("settings");
    update_json(copy / "run.json", stored);
  }
  if (!project.folder.empty() && is_directory(added_path(project.folder)))
    copy_files(added_path(project.folder), added_path(folder));
  if (const Path search = project.folder / "search.json"; !project.runs.empty() && exists(search))
    write_file(folder / search.filename(), read_file(search));
  save_project(folder, moved(project.settings, project, folder));
}

Path add_run(const Path& project) {
  make_folder(project / "runs");
  const std::vector<int> numbers = run_numbers(project);
  // Creating the folder claims its number, also against another program.
  for (int number = numbers.empty() ? 1 : numbers.back() + 1;; ++number) {
    std::error_code error;
    if (fs::create_directory(run_path(project, number), error)) return run_path(project, number);
    require(!error, "cannot start a run in {}: {}. Choose a folder that may be written", project.string(),
            error.message());
  }
}

void rename_run(const Path& run, const std::string& name) {
  require(is_run(run), "{} is not a run", run.string());
  update_json(run / "run.json", {{"name", name}});
}

void delete_run(const Path& run) {
  require(is_run(run), "{} is not a run", run.string());
  const FolderLock lock(run, FolderLock::Purpose::Training);
  std::error_code error;
  fs::remove_all(run, error);
  require(!error, "cannot delete {}: {}", run.string(), error.message());
}

}  // namespace hone
