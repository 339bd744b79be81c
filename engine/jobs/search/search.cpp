#include "engine/jobs/search/search.h"

#include <algorithm>

#include "engine/export/output_checks.h"
#include "engine/jobs/prepare.h"
#include "engine/jobs/ranks.h"
#include "engine/jobs/search/trial.h"
#include "engine/runs/folder_lock.h"
#include "engine/runs/project.h"
#include "engine/runs/spec_file.h"
#include "engine/runs/stored_fields.h"
#include "engine/search/space.h"
#include "engine/search/standings.h"

namespace hone {
namespace {

/// The default recipe. Where the user has asked for folds, it is that of the first, which any problem can have.
std::shared_ptr<const Setup> set_up_base(const Search& job, const Progress& progress) {
  require(!job.settings.has(keys::fold) || job.settings.is_inherited(keys::fold),
          "a search goes through the folds by itself. Leave out {}", keys::fold);
  for (const std::string& bound : job.bounds) parse_bound(bound);
  if (!job.output.empty() && leads(job.group)) check_model_output(input_files(job.settings), job.output);
  Settings settings = job.settings;
  settings.set(keys::fold, settings.has(keys::folds) ? "1" : "");
  Setup base = prepare(settings, progress, job.ready.get());
  base.settings.set(keys::fold, "");
  require(base.obstacle.empty(), "{}", base.obstacle);
  require(base.spec.basis() != Basis::Training, "a search needs held-out samples. Give {}, {} or {} above 0",
          keys::folds, keys::val, keys::val_split);
  return std::make_shared<const Setup>(std::move(base));
}

uint64_t identity_of(const Setup& base, const SearchState& search) {
  // Neither the machine nor the place of the files makes it another search.
  RunSpec spec = base.spec;
  spec.recipe.bfloat16 = false;
  spec.data.reading = {};
  return content_hash(
      to_bytes(fmt::format("{} {} {} {} {}", content_hash(base.file.source.span()), hash_of_spec(spec),
                           search.folds, search.most_bytes, fields::encode(search.bounds).dump()))
          .span());
}

SearchState begin_search(const Search& job, const Setup& base) {
  const std::optional<SearchState> last = read_search(job.project);
  const bool lent = job.resume && last;
  SearchState search{.most_bytes = lent && job.most_bytes == 0 ? last->most_bytes : job.most_bytes,
                     .bounds = lent && job.bounds.empty() ? last->bounds : job.bounds,
                     .folds = base.settings[keys::folds].value_or(std::max(1, base.spec.recipe.folds)),
                     .seed = base.spec.recipe.seed,
                     .headline = base.headline()};
  search.identity = identity_of(base, search);
  const bool same = last && last->identity == search.identity;
  require(same || !lent,
          "the search in {} had another model, other data or other settings. Give those, or start a new one",
          job.project.string());
  const bool carries_on = same && (job.resume || !last->finished);
  if (carries_on) search = *last;
  if (job.trials > 0 || job.minutes > 0 || !carries_on) {
    search.most_trials = job.trials > 0 || job.minutes > 0 ? job.trials : Search::kUsualTrials;
    search.most_seconds = 60 * job.minutes;
  }
  search.finished = false;
  // A default recipe that has failed may have done so for a cause that is gone.
  if (!search.trials.empty() && search.trials[0].state == TrialState::Failed)
    search.trials[0].state = TrialState::Open;
  const Path output = job.output.empty() ? job.project / "tuned.tflite" : job.output;
  if (carries_on) {
    check_export(base, output);
    return search;
  }
  search.space = choose_space(base, search.bounds, search.most_bytes > 0);
  measure_sizes(base, output, search);
  return search;
}

void work_at(const CallDesk& desk, const Search& job, const std::shared_ptr<const Setup>& base,
             const Controls& controls, const Progress& progress) {
  while (!controls.stopped()) {
    const DeskReply reply = desk({});
    if (reply.work) {
      run_trial(base, job.project, *reply.work, desk, controls, progress);
    } else if (reply.goes_on) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    } else {
      return;
    }
  }
}

double median_of(const Trial& trial, double FoldResult::*member) {
  std::vector<double> values;
  for (const FoldResult& result : trial.results) values.push_back(result.*member);
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// What makes the winner's settings those of its last training.
Settings last_settings(const Setup& base, const SearchState& search) {
  const Trial& winner = search.trials[search.winner];
  Settings settings = winner.settings;
  if (base.spec.split.separate) return settings;
  settings.set(base.settings.has(keys::val_split) ? static_cast<const Setting&>(keys::val_split) : keys::fold, "0");
  // With no samples to pick an epoch by, it ends where the folds found theirs.
  const double share = median_of(winner, &FoldResult::kept);
  const Recipe& recipe = base.spec.recipe;
  const Settings all = settings_of_trial(base.settings, settings);
  if (share == 0 && &recipe.main_stage() != recipe.stages.data() && !all.has(keys::train))
    settings.set(keys::depth, "0");
  if (share > 0 && share < 0.75 && !all.has(keys::epochs) && recipe.main_stage().method == Method::Steps)
    settings.set(keys::length,
                 fmt::format("{:.2g}", std::max(keys::length.low, share * all[keys::length].value_or(1))));
  return settings;
}

/// Picks the winner, and the run that is to give the file.
void decide(SearchState& search, const Search& job, const Setup& base) {
  const int best = best_trial(search);
  require(best != kNone, "the default recipe failed: {}", search.trials.at(search.fits({}) ? 0 : 1).problem);
  if (std::exchange(search.winner, best) == best && is_directory(run_path(job.project, search.final_run))) return;
  // Separate validation data cannot join the rest, so the trial has trained on all that there is.
  search.final_run =
      base.spec.split.separate ? search.trials[best].run : std::stoi(add_run(job.project).filename());
  write_search(job.project, search);
}

FineTuned train_winner(const Search& job, const std::shared_ptr<const Setup>& base, const SearchState& search,
                       Controls& controls, const Progress& progress) {
  FineTune last{.settings = base->settings, .output = job.output, .ready = base, .group = job.group};
  const Settings changes = last_settings(*base, search);
  for (const Setting* setting : changes.given()) last.settings.set(*setting, changes.text(*setting));
  const Path run = run_path(job.project, search.final_run);
  (has_spec(run) && is_run(run) ? last.resumed : last.claimed) = run;
  if (const double blended = median_of(search.trials[search.winner], &FoldResult::blended);
      blended > 0 && last.resumed.empty()) {
    Setup setup = prepare(last.settings, progress, base.get());
    Recipe& recipe = setup.spec.recipe;
    recipe.stages.push_back({.name = "Blending the old weights back in, as far as the trial did",
                             .trainable = recipe.main_stage().trainable,
                             .rounded = recipe.stages.back().rounded,
                             .method = Method::Blend,
                             .blend = static_cast<float>(blended)});
    last.settings = setup.settings;
    last.ready = std::make_shared<const Setup>(std::move(setup));
  }
  const auto observe = [&](const Snapshot& snapshot) {
    if (progress) progress("Training the winner", snapshot.step, snapshot.steps + 1);
  };
  const auto name = [&](const Path&) {
    if (!last.claimed.empty()) rename_run(run, fmt::format("Winner, from trial {}", search.winner + 1));
  };
  return fine_tune(last, controls, {.progress = progress, .started = name, .observer = observe});
}

void report_held_out(const SearchState& search, ExportReport& report) {
  if (report.basis == Basis::Training) {
    const Standing standing = standing_of(search, search.trials[search.winner]);
    report.tuned = report.written = standing.score;
    report.samples = standing.samples;
    report.basis = search.folds > 1 ? Basis::OutOfFold : Basis::Validation;
    report.remarks.note("The file has trained on all the samples, so its score is the winning trial's.");
  }
  if (search.trials.size() > 1)
    report.remarks.note("The best of {} trials was picked by that score, which flatters it. Test data does not.",
                        search.trials.size());
}

}  // namespace

Searched search(const Search& job, Controls& controls, const SearchEvents& events) {
  const Progress progress = leads(job.group) ? events.progress : Progress();
  const Progress stoppable = [&](std::string_view activity, size_t done, size_t total) {
    if (controls.stopped()) throw Cancelled();
    if (progress) progress(activity, done, total);
  };
  Searched result;
  SearchState& state = result.state;
  std::shared_ptr<const Setup> base;
  std::optional<FolderLock> lock;
  try {
    base = set_up_together(job.group, [&] {
      std::shared_ptr<const Setup> own = set_up_base(job, stoppable);
      if (!leads(job.group)) return own;
      if (!is_project(job.project)) save_project(job.project, own->settings);
      lock.emplace(job.project, FolderLock::Purpose::Training);
      state = begin_search(job, *own);
      save_project(job.project, own->settings);
      return own;
    });
  } catch (const Cancelled&) {
    return result;
  }
  if (leads(job.group)) {
    if (events.began) events.began(*base, state);
    Desk desk(state, job.project, job.group, events.trained);
    work_at([&](const DeskCall& call) { return desk.answer(call); }, job, base, controls, progress);
    state = desk.close(!controls.stopped());
    if (controls.stopped()) return result;
    decide(state, job, *base);
    if (events.decided) events.decided(state);
  } else {
    work_at([&](const DeskCall& call) { return call_desk(*job.group, call); }, job, base, controls, {});
  }
  if (job.group)
    state = fields::decode<SearchState>(Json::parse(job.group->broadcast_text(fields::encode(state).dump())));
  result.last = train_winner(job, base, state, controls, progress);
  require(result.last.outcome.ending != Ending::Diverged || !leads(job.group), "{}", result.last.outcome.message);
  state.finished = result.last.outcome.ending == Ending::Finished;
  if (!leads(job.group)) return result;
  write_search(job.project, state);
  report_held_out(state, result.last.report);
  return result;
}

}  // namespace hone
