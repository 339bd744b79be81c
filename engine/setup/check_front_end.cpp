// What the clips and the untouched model say of the front end that was chosen.
#include <set>

#include "engine/data/labels.h"
#include "engine/data/readers/sounds/hearing.h"
#include "engine/data/split.h"
#include "engine/data/text.h"
#include "engine/setup/load_data.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

/// The clips whose class the untouched model has under its own name, with their targets.
Examples clips_of_known_classes(const Draft& draft, const KnownNames& names) {
  constexpr size_t kMostClips = 96;
  Examples known = draft.train;
  const std::vector<std::string> classes = draft.classes();
  const size_t kept = draft.spec.known_classes(classes.size());
  const std::vector<std::string> labels = names.for_classes(draft.train.fires ? 1 : static_cast<int>(kept));
  const bool named = labels.size() == kept && kept > 0 && find_label(labels, classes[kept - 1]) != kNone;
  std::erase_if(known.indices, [&](int clip) {
    return !named || known.classes().empty() || static_cast<size_t>(known.classes()[clip]) >= kept;
  });
  return known.some(kMostClips);
}

/// Other settings that give the input its shape too.
std::vector<Settings> other_front_ends(const Hearing& hearing) {
  std::vector<Settings> others;
  for (const std::string& kind : split_names(names_of(FrontEndKind()))) {
    for (const char* peak : {"", "yes", "no"}) {
      for (const char* spectrum : {"", "power"}) {
        Settings& settings = others.emplace_back();
        settings.set(keys::front_end, kind);
        settings.set(keys::peak_normalize, peak);
        settings.set(keys::spectrum, spectrum);
        settings.set(keys::clip_place, name_of(hearing.place));
      }
    }
  }
  return others;
}

/// Null if the settings do not fit the model.
std::shared_ptr<const Dataset> heard_anew(const Dataset& dataset, const DataRequest& request,
                                          const Settings& settings) {
  Decisions decisions(settings);
  Dataset anew = dataset;
  try {
    const Hearing hearing = choose_hearing(request, decisions);
    decisions.refuse_ignored();
    set_clips(anew,
              std::make_shared<const Sounds>(hearing, dataset.sounds->clips(), dataset.sounds->backgrounds()));
  } catch (const Error&) {
    return nullptr;
  }
  anew.reading = dataset.reading.only(
      [](const Setting& setting) { return std::ranges::count(front_end_settings(), &setting) == 0; });
  anew.reading.overrule(decisions.chosen());
  return std::make_shared<const Dataset>(std::move(anew));
}

double share_right(const Draft& draft, const Examples& examples) {
  return evaluate(draft.model.graph(), examples, draft.machine).score["mean_recall"];
}

/// Returns whether the front end was changed.
bool try_on_known_classes(Draft& draft, const Examples& known, const DataRequest& request) {
  constexpr double kGood = 0.7;
  constexpr double kClearlyBetter = 0.25;
  std::set<int> classes;
  for (const int clip : known.indices) classes.insert(known.classes()[clip]);
  // With one class, a front end that makes the model always say it would look perfect.
  if (classes.size() < 2 || known.size() < 8) return false;
  const double own = share_right(draft, known);
  double best = own;
  Settings chosen;
  for (const Settings& settings :
       own < kGood ? other_front_ends(known.dataset->sounds->hearing()) : std::vector<Settings>()) {
    Examples other = known;
    other.dataset = heard_anew(*known.dataset, request, settings);
    const double right = other.dataset ? share_right(draft, other) : 0;
    if (right > std::max(best, own + kClearlyBetter)) std::tie(best, chosen) = std::pair(right, settings);
  }
  Decisions& decisions = draft.decisions;
  const bool guessed = !request.sound.recorded.has(keys::front_end) &&
                       std::ranges::none_of(front_end_settings(), [&](const Setting* setting) {
                         return setting != &keys::clip_place && decisions.given().has(*setting);
                       });
  const std::string tried = fmt::format("On {} clips of its own classes, the model has a mean recall of {:.0f}%",
                                        known.size(), 100 * own);
  // A score must not be that of the front end which happens to suit the scored clips best.
  if (best > own && guessed && draft.for_training) {
    for (Examples* examples : {&draft.train, &draft.validation}) {
      if (examples->dataset) examples->dataset = heard_anew(*examples->dataset, request, chosen);
    }
    draft.spec.data.reading = draft.train.dataset->reading;
    decisions.forget(front_end_settings());
    decisions.adopt(draft.spec.data.reading);
    decisions.warn("{} with the front end that its input suggests, and {:.0f}% with another. So Hone takes {}.",
                   tried, 100 * best, describe_front_end(draft.train.dataset->sounds->hearing().front_end));
    return true;
  }
  if (best > own) {
    std::vector<std::string> flags;
    for (const Setting* setting : chosen.given()) {
      if (setting != &keys::clip_place) flags.push_back(setting->with(chosen.text(*setting)));
    }
    decisions.warn("{}, and {:.0f}% with {}. Check the front end against the firmware.", tried, 100 * best,
                   fmt::join(flags, " and "));
  } else if (own < kGood / 2) {
    decisions.warn("{}. Unless the clips are unlike those that it knows, the front end is not the firmware's.",
                   tried);
  } else {
    decisions.note("{} with that front end.", tried);
  }
  return false;
}

void describe_clips(const Sounds& sounds, Remarks& remarks) {
  const Hearing& hearing = sounds.hearing();
  size_t cut = 0;
  size_t several = 0;
  size_t dull = 0;
  int lowest = INT_MAX;
  const double highest = hearing.front_end.high > 0 ? hearing.front_end.high : 0.45 * hearing.front_end.rate;
  for (int index = 0; index < std::ssize(sounds.clips()); ++index) {
    const Clip& clip = sounds.clips()[index];
    several += sounds.window_count(index) > 1;
    cut += sounds.window_count(index) == 1 && clip.length > hearing.window();
    dull += clip.recording->file_rate() < 1.8 * highest;
    lowest = std::min(lowest, clip.recording->file_rate());
  }
  if (cut > 0 && !hearing.streams())
    remarks.note("The window cuts {} short, at {}.", count_of(cut, "clip"),
                 hearing.place == ClipPlace::Centre ? "both ends" : "the end");
  if (several > 0)
    remarks.note("There are several windows in {}. A clip is scored as a whole.", count_of(several, "clip"));
  if (dull > 0) {
    remarks.warn(
        "The model listens up to {:g} Hz, which {} at rates down to {} Hz cannot hold. The device will hear more "
        "than that.",
        highest, count_of(dull, "clip"), lowest);
  }
}

}  // namespace

void check_front_end(Draft& draft, const KnownNames& names) {
  if (!draft.train.dataset->sounds) return;
  DataRequest request = data_request(draft);
  request.settings = draft.decisions.given();
  const size_t place = draft.decisions.notes.size();
  const std::string assumed = describe_hearing(request, draft.train.dataset->sounds->hearing());
  if (draft.earlier || !try_on_known_classes(draft, clips_of_known_classes(draft, names), request))
    draft.decisions.notes.insert(draft.decisions.notes.begin() + static_cast<ptrdiff_t>(place), assumed);
  const Examples& train = draft.train;
  describe_clips(*train.dataset->sounds, draft.decisions);
  if (!draft.for_training || !train.fires) return;
  const auto drawn_out = std::ranges::find_if(train.indices, [&](int clip) {
    return train.classes()[clip] == 1 && train.dataset->sounds->window_count(clip) > 1;
  });
  if (drawn_out != train.indices.end()) {
    draft.decisions.warn(
        "{} is longer than a window, and all of it trains as {}. Cut such clips to the word, or label it in them.",
        in_quotes(train.dataset->name(*drawn_out)), in_quotes(draft.classes().back()));
  }
}

}  // namespace hone
