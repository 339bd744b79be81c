// How samples become the model's input. docs/data.md gives the order of the evidence.
#include "engine/setup/input_range.h"

#include <algorithm>
#include <cmath>

#include "engine/edit/new_model.h"
#include "engine/format/front_end_entry.h"
#include "engine/format/metadata.h"
#include "engine/model/error.h"
#include "engine/setup/quantization.h"
#include "engine/setup/range_evidence.h"

namespace hone {
namespace {

/// What the user said, if anything.
std::optional<Normalization> given_normalization(Decisions& decisions, const InputForm& form) {
  const auto range = decisions.obey(keys::input_range);
  const auto mean = decisions.obey(keys::input_mean);
  const auto deviation = decisions.obey(keys::input_std);
  if (mean || deviation) {
    require(!range, "give either {}, or {} and {}", keys::input_range, keys::input_mean, keys::input_std);
    return from_moments(mean.value_or(keys::Numbers()), deviation.value_or(keys::Numbers()), form);
  }
  if (!range) return std::nullopt;
  require(range->front() != range->back(), "{} needs two different numbers", keys::input_range);
  return from_range({range->front(), range->back()});
}

/// MediaPipe and the Task library give a uint8 input the pixels' bytes, and normalise only a float input.
RangeGuess range_of_bytes(Draft& draft, Range range, const std::optional<Normalization>& described) {
  const bool agrees = described && described->scale.size() == 1 &&
                      nearly_same(range, {described->offset[0], described->offset[0] + 255 * described->scale[0]});
  if (described && !agrees) {
    draft.decisions.warn(
        "The model's metadata gives the input range {}, but its uint8 input holds {}. Runtimes give such an input "
        "the pixels' bytes, so Hone does too.",
        range_text(*described), range_text(from_range(range)));
  }
  draft.spec.input.in_metadata &= !described;
  return {from_range(range), "from the input's scale and zero point", described || is_usual(range)};
}

RangeGuess range_of_pixels(Draft& draft, const KnownNames& names) {
  const Graph& graph = draft.original.graph();
  const Tensor& port = graph.tensors[graph.inputs[0]];
  if (draft.earlier && draft.earlier->spec.input.pixels) {
    draft.spec.input.in_metadata = draft.earlier->spec.input.in_metadata;
    return {draft.earlier->spec.input.normalization, "as in the run to start from"};
  }
  if (!port.real()) return {from_range({0, 255}), "the model takes whole numbers"};
  const Description description = read_description(draft.original);
  std::optional<Normalization> described;
  if (!description.mean.empty())
    described = from_moments(description.mean, description.deviation, draft.train.dataset->form);
  const Tensor* quantized = quantized_input(graph);
  const std::optional<Range> range = quantized ? real_range(*quantized) : std::nullopt;
  if (range && port.type == DataType::UInt8) return range_of_bytes(draft, *range, described);
  if (described) return {*described, "from the model's metadata"};
  if (range) return guess_calibrated_range(draft, names, *range);
  if (untrained(draft.original)) return {from_range({0, 1}), "the default for a new model"};
  return guess_input_range(draft, names);
}

/// An input range for samples that are not stored as bytes: they either have it already, or are pixels after all.
bool needs_the_range(Draft& draft) {
  const keys::Numbers range = draft.decisions.given()[keys::input_range].value_or(keys::Numbers{0, 0});
  const auto [low, high] = std::ranges::minmax(range);
  const Range found = span_of_values(draft.train);
  const float margin = (high - low) / 50;
  if (found.first >= low - margin && found.second <= high + margin) {
    draft.decisions.note(
        "The data's values, {:.3g}..{:.3g}, lie in the input range already, and are used as they are.", found.first,
        found.second);
    return false;
  }
  require(found.first >= 0 && found.second <= 255 && found.second > 2,
          "{} concerns pixels of 0 to 255, but the data's values are {:.3g}..{:.3g}. Leave it out, or scale them "
          "with {} and {}",
          keys::input_range, found.first, found.second, keys::input_mean, keys::input_std);
  return true;
}

}  // namespace

Normalization from_moments(std::vector<float> mean, std::vector<float> deviation, const InputForm& form) {
  const size_t count = std::max(mean.size(), deviation.size());
  const auto spread = [&](std::vector<float>& values, float absent) {
    if (values.size() <= 1) values.assign(count, values.empty() ? absent : values[0]);
    return values.size() == count;
  };
  const int channels = form.picture ? form.picture->channels : form.features;
  require(spread(mean, 0) && spread(deviation, 1) && (count == 1 || std::ssize(mean) == channels) &&
              std::ranges::count(deviation, 0.0F) == 0,
          "the input's mean and deviation need one number each, or one for each of its {} channels, and no "
          "deviation of 0",
          channels);
  Normalization result{.run = form.picture ? static_cast<int64_t>(form.picture->channel_step()) : 1};
  const bool uniform = std::ranges::count(mean, mean[0]) == std::ssize(mean) &&
                       std::ranges::count(deviation, deviation[0]) == std::ssize(mean);
  for (size_t channel = 0; channel < (uniform ? 1 : count); ++channel) {
    result.scale.push_back(1 / deviation[channel]);
    result.offset.push_back(-mean[channel] / deviation[channel]);
  }
  return result;
}

std::string range_text(const Normalization& normalization) {
  const auto pixel = [&](float value) {
    return std::round((normalization.offset[0] + value * normalization.scale[0]) * 1e4) / 1e4 + 0;
  };
  return fmt::format("{:g},{:g}", pixel(0), pixel(255));
}

void choose_input_range(Draft& draft, const KnownNames& names) {
  Decisions& decisions = draft.decisions;
  InputSpec& input = draft.spec.input;
  const InputForm& form = draft.train.dataset->form;
  const bool told = decisions.given().has(keys::input_mean) || decisions.given().has(keys::input_std) ||
                    decisions.given().has(keys::front_end);
  const Settings recorded =
      draft.train.dataset->sounds && !told && !draft.earlier ? read_front_end_entry(draft.file) : Settings();
  for (const Setting* moment : {&keys::input_mean, &keys::input_std}) {
    if (recorded.has(*moment)) decisions.assume(*moment, recorded.text(*moment));
  }
  const std::optional<Normalization> given = given_normalization(decisions, form);
  input.pixels = form.pixels || (decisions.given().has(keys::input_range) && needs_the_range(draft));
  if (!input.pixels) {
    if (draft.earlier && !draft.earlier->spec.input.pixels)
      input.normalization = draft.earlier->spec.input.normalization;
    if (!given || decisions.given().has(keys::input_range)) return;
    input.normalization = *given;
    return decisions.note("Each value becomes (value - mean) / deviation, as given. The app must do the same.");
  }
  input.in_metadata = draft.for_training;
  const RangeGuess choice = given ? RangeGuess{*given} : range_of_pixels(draft, names);
  input.normalization = choice.normalization;
  std::string range = range_text(input.normalization);
  if (input.normalization.scale.size() == 1) decisions.record(keys::input_range, range);
  range.replace(range.find(','), 1, "..");
  decisions.note("Input range {}{}: {}.", range,
                 input.normalization.scale.size() > 1 ? " in the first channel" : "",
                 given ? "as given" : fmt::format("{}. {} overrules it", choice.reason, keys::input_range));
  if (!choice.sure)
    decisions.warn(
        "The input range {} is a guess. The wrong one trains well and fails on the device, so check it against "
        "the app.",
        range);
}

void obey_input_range(Draft& draft) {
  const Graph& graph = draft.original.graph();
  const Shape shape = graph.inputs.empty() ? Shape() : graph.tensors[graph.inputs[0]].shape;
  if (const auto given = given_normalization(draft.decisions, {.features = shape.empty() ? 1 : shape.back()}))
    draft.spec.input = {.normalization = *given, .pixels = true, .in_metadata = true};
}

}  // namespace hone
