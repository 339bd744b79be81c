#include <algorithm>
#include <map>
#include <set>

#include "engine/kernels/buffer.h"
#include "engine/kernels/share.h"
#include "engine/plan/arena.h"
#include "engine/plan/backend.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

/// Collects the moments at which each buffer is used. A buffer is known by the field that will hold its place.
class Uses {
 public:
  Uses(Plan& plan, int shard) : plan_(plan), shard_(shard) { advance(); }

  void value(int tensor) {
    if (tensor == kNone || plan_.values[tensor].constant) return;
    Value& root = plan_.values[plan_.values[tensor].root];
    if (!root.mapped) use_tensor(tensor, root.place, root.passing);
  }
  /// The values as the backward pass reads them.
  void kept_value(int tensor) {
    if (tensor != kNone) plan_.values[plan_.values[tensor].root].recomputed ? gradient(tensor) : value(tensor);
  }
  void gradient(int tensor) {
    if (plan_.values[tensor].constant) return;
    Value& root = plan_.values[plan_.values[tensor].root];
    if (plan_.values[tensor].gated && !root.recomputed) return value(tensor);
    use_tensor(tensor, root.gradient_place, root.gradient_passing);
  }
  void scratch(int64_t& place, const Meaning::Traits& traits) {
    use(place, {.fixed_floats = traits.scratch, .sample_bytes = int64_t{sizeof(float)} * traits.sample_scratch});
  }
  /// Begins the next step, or else what happens to a whole shard between steps.
  void advance(const Slicing& slicing = {}) {
    ++moment_;
    if (legs_.empty() || !slicing.continues(legs_.back().slicing)) legs_.push_back({slicing, moment_});
    legs_.back().last = moment_;
    strip_floats_ = 0;
    for (const Strip& strip : slicing.strips)
      strip_floats_ = std::max(strip_floats_, strip.overlap + strip.output.size());
  }

  int64_t place() {
    for (size_t index = 0; index < buffers_.size(); ++index) settle(needs_[index], buffers_[index]);
    const int64_t size = place_in_arena(buffers_);
    for (const auto& [field, index] : fields_) *field = buffers_[index].place;
    for (Value& value : plan_.values) {
      const Value& root = plan_.values[value.root];
      value.place = root.place;
      if (value.gradient_shape)
        value.gradient_place = value.gated && !root.recomputed ? value.place : root.gradient_place;
    }
    return size;
  }

 private:
  struct Leg {
    Slicing slicing;
    int first;  ///< Moments.
    int last;
  };
  struct Need {
    int64_t fixed_floats = 0;
    int64_t sample_bytes = 0;
    bool* passing = nullptr;
    int64_t strip_floats = 0;  ///< What it needs if it passes in strips.
    size_t first_leg = 0;
    size_t last_leg = 0;
  };

  void use_tensor(int tensor, int64_t& field, bool& passing) {
    const int64_t width = plan_.values[tensor].in_bytes ? 1 : sizeof(float);
    use(field,
        {.sample_bytes = width * held_floats(plan_, tensor), .passing = &passing, .strip_floats = strip_floats_});
  }

  void use(int64_t& field, Need need) {
    const size_t index = fields_.try_emplace(&field, buffers_.size()).first->second;
    if (index == buffers_.size()) {
      need.first_leg = legs_.size() - 1;
      needs_.push_back(need);
      buffers_.push_back({0, moment_});
    }
    needs_[index].last_leg = legs_.size() - 1;
    buffers_[index].last = moment_;
  }

  /// The steps of a leg take turns, so what lasts beyond it must last through all of it.
  void settle(const Need& need, Lifetime& buffer) const {
    const Leg &first = legs_[need.first_leg], &last = legs_[need.last_leg];
    const bool passing = &first == &last && first.slicing.leg != kNone;
    if (need.passing) *need.passing = passing;
    const int64_t bytes = (passing ? first.slicing.samples : shard_) * need.sample_bytes;
    const bool in_strips = passing && need.strip_floats > 0;
    buffer.size = round_up(in_strips ? need.strip_floats : need.fixed_floats + (bytes + 3) / 4, kLine);
    // A strip leaves rows for the next turn, so it too lasts through the leg.
    if (passing && !in_strips) return;
    buffer.first = first.first;
    buffer.last = plan_.request.keep_all ? moment_ : last.last;
  }

  Plan& plan_;
  int shard_;
  int moment_ = -1;
  int64_t strip_floats_ = 0;  ///< The most of the current step's output that is needed at once.
  std::vector<Leg> legs_;
  std::vector<Lifetime> buffers_;
  std::vector<Need> needs_;  ///< For each buffer.
  std::map<int64_t*, size_t> fields_;
};

void use_backward(Plan& plan, int index, const Meaning& meaning, Uses& uses) {
  const Operation& operation = plan.graph.operations[index];
  Step& step = plan.steps[index];
  const Meaning::Reads reads = meaning.traits().reads;
  const bool reads_inputs = reads == Meaning::Reads::Inputs || reads == Meaning::Reads::InputsAndOutputs ||
                            (reads == Meaning::Reads::InputsForWeights && step.flows[1] != Flow::None);
  for (size_t slot = 0; slot < operation.inputs.size(); ++slot) {
    if (reads_inputs) uses.kept_value(operation.inputs[slot]);
    if (step.flows[slot] != Flow::None) uses.gradient(operation.inputs[slot]);
  }
  for (const int tensor : operation.outputs) {
    if (meaning.backward_reads_outputs()) uses.kept_value(tensor);
    if (plan.values[tensor].gradient_shape) uses.gradient(tensor);
  }
  uses.scratch(step.surveys ? step.scratch_place : step.backward_scratch_place, meaning.traits());
}

int64_t place_shard(Plan& plan, const Meanings& meanings, int shard) {
  Uses uses(plan, shard);
  for (const int tensor : plan.request.inputs) uses.value(tensor);
  for (const int index : plan.forward) {
    if (plan.steps[index].absorbed) continue;
    // Its survey is part of the leg before.
    if (plan.steps[index].surveys) uses.scratch(plan.steps[index].scratch_place, meanings[index]->traits());
    uses.advance(plan.steps[index].slicing);
    for (const int tensor : plan.graph.operations[index].inputs) uses.value(tensor);
    for (const int tensor : plan.graph.operations[index].outputs) uses.value(tensor);
    if (meanings[index]) uses.scratch(plan.steps[index].scratch_place, meanings[index]->traits());
  }
  uses.advance();
  for (const int tensor : plan.request.outputs) uses.value(tensor);
  for (const Objective* objective : objectives(plan.request)) {
    if (plan.values[objective->tensor].gradient_shape) uses.gradient(objective->tensor);
  }
  for (const int index : plan.backward) {
    uses.advance(plan.steps[index].backward_slicing);
    if (!plan.steps[index].idle()) use_backward(plan, index, *meanings[index], uses);
  }
  return uses.place();
}

/// What a sample adds to the arena. Scratch memory of a fixed size hardly counts.
int64_t arena_of_sample(Plan& plan, const Meanings& meanings) {
  constexpr int kSamples = 64;
  return place_shard(plan, meanings, kSamples) / kSamples;
}

/// Each shard reads all the weights, so more samples are worth it while their activations take less room than the
/// weights do, or than a core's own cache. In training it also reads their packed copy and adds to their gradient,
/// and its activations may fill that cache, since the backward pass takes the latest first.
int choose_shard(const Plan& plan, int64_t sample_floats, int64_t all_weights) {
  constexpr int64_t kMostSamples = 64;
  const int64_t share = (plan.request.batch + plan.lanes - 1) / plan.lanes;
  const int64_t room = plan.backward.empty() ? std::max(kCacheFloats, all_weights)
                                             : std::max(2 * kCacheFloats, all_weights + 2 * plan.trainable_weights);
  const int64_t most =
      std::clamp<int64_t>(room / std::max<int64_t>(1, sample_floats), 1, std::min(share, kMostSamples));
  const int64_t shards = (share + most - 1) / most;
  return static_cast<int>((share + shards - 1) / shards);
}

/// Weights, states and every other constant that running reads or gives.
int64_t constant_floats(const Plan& plan) {
  std::set<int> tensors(plan.request.outputs.begin(), plan.request.outputs.end());
  for (const int index : plan.forward) {
    const std::vector<int>& inputs = plan.graph.operations[index].inputs;
    tensors.insert(inputs.begin(), inputs.end());
  }
  int64_t floats = 0;
  for (const int tensor : tensors) {
    if (tensor != kNone && plan.values[tensor].constant) floats += elements(plan.values[tensor].shape);
  }
  return floats;
}

/// A device takes the whole batch, or else the fewest equal parts that fit. A part has whole groups of samples.
int fit_shard(Plan& plan, const Meanings& meanings, int group, int64_t sample_floats) {
  // Half of the memory is left to the display, the driver, and the plans that validate and teach.
  constexpr int kParameterArrays = 6;
  const DeviceFacts& device = plan.request.backend->facts();
  const int batch = plan.request.batch;
  const int64_t fixed = constant_floats(plan) + kParameterArrays * plan.parameter_floats + batch * sample_floats;
  const int64_t room = std::min(device.buffer_bytes / int64_t{sizeof(float)},
                                device.memory_bytes / 2 / int64_t{sizeof(float)} - fixed);
  const int groups = (batch - 1) / group + 1;
  for (int64_t parts = 1;;) {
    const int shard = std::min(batch, static_cast<int>((groups - 1) / parts + 1) * group);
    const int64_t floats = place_shard(plan, meanings, shard);
    if (floats <= room || shard <= group) return shard;
    parts = std::max(parts + 1, parts * floats / std::max<int64_t>(1, room));
  }
}

}  // namespace

void place_buffers(Plan& plan, const Meanings& meanings) {
  int64_t packed = 0;
  int64_t weights = 0;
  std::map<std::tuple<std::pair<int, int>, int, Shape>, int> packers;
  for (const int index : plan.forward) {
    if (!meanings[index]) continue;
    const Operation& operation = plan.graph.operations[index];
    if (operation.within != kNone && meanings[index]->traits().packed > 0 && plan.steps[index].bias != kNone) {
      const auto [first, fresh] = packers.try_emplace(
          {operation.copy_of, operation.input(1), plan.values[operation.outputs[0]].shape}, index);
      if (!fresh) plan.steps[index].packed_by = first->second;
    }
    if (plan.steps[index].packed_by != kNone) continue;
    packed += meanings[index]->traits().packed;
    for (const int tensor : plan.steps[index].weights) weights += elements(plan.values[tensor].shape);
  }
  const int group = std::min(plan.request.norm_group, plan.request.batch);
  int64_t sample = target_floats(plan);
  for (const int tensor : plan.request.inputs) sample += stored_floats(plan, tensor);
  if (plan.request.backend) {
    plan.shard = fit_shard(plan, meanings, std::max(1, group), sample);
  } else {
    plan.shard = group > 0 ? group : choose_shard(plan, arena_of_sample(plan, meanings), weights);
  }
  cut_slices(plan);
  cut_strips(plan, meanings);
  plan.arena = place_shard(plan, meanings, plan.shard);

  constexpr int kMoments = 2;
  const int batches = plan.reads_ahead() ? 2 : 1;
  plan.memory_bytes +=
      int64_t{sizeof(float)} * (constant_floats(plan) + packed + (plan.lanes + kMoments) * plan.parameter_floats +
                                plan.lanes * plan.arena + sample * plan.request.batch * batches);
}

}  // namespace hone
