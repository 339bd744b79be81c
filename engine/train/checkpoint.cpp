#include "engine/train/checkpoint.h"

#include <checkpoint_generated.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/format/file.h"
#include "engine/model/error.h"

namespace hone {
namespace {

namespace stored = checkpoint_schema;
constexpr uint32_t kVersion = 2;
constexpr uint32_t kVersionWithHistory = 3;
using WeightList = std::vector<std::unique_ptr<stored::WeightsT>>;

WeightList changed_weights(const Graph& now, const Graph& graph) {
  WeightList list;
  for (size_t index = 0; index < graph.tensors.size(); ++index) {
    if (now.tensors[index] == graph.tensors[index]) continue;
    list.push_back(std::make_unique<stored::WeightsT>());
    list.back()->tensor = static_cast<int>(index);
    list.back()->values = real_values(now.tensors[index]);
  }
  return list;
}

Graph with_weights(Graph graph, const WeightList& list) {
  for (const auto& weights : list) {
    require(static_cast<size_t>(weights->tensor) < graph.tensors.size() &&
                graph.tensors[weights->tensor].constant() &&
                std::ssize(weights->values) == elements(graph.tensors[weights->tensor].shape),
            "its weights do not fit the model");
    set_real_values(graph.tensors[weights->tensor], std::move(weights->values));
  }
  return graph;
}

stored::Score store(const Score& score) { return {score.loss, score.accuracy()}; }

std::unique_ptr<stored::MetricsT> store_metrics(const Score& score) {
  auto list = std::make_unique<stored::MetricsT>();
  for (const Metric& metric : score.metrics) {
    if (metric.name == "accuracy") continue;
    list->metrics.push_back(std::make_unique<stored::MetricT>());
    list->metrics.back()->name = metric.name;
    list->metrics.back()->value = metric.value;
  }
  return list;
}

Score load(const stored::Score* stored, const stored::MetricsT* more = nullptr) {
  Score score = stored ? score_of(stored->loss(), stored->accuracy()) : Score();
  for (size_t index = 0; more && index < more->metrics.size(); ++index)
    score.metrics.push_back({more->metrics[index]->name, more->metrics[index]->value});
  return score;
}

void store_curves(const Curves& curves, const History& left_out, stored::CheckpointT& file) {
  for (const StepPoint& point : std::span(curves.steps).subspan(left_out.steps)) {
    file.steps.emplace_back(point.step, point.epoch, point.seconds, point.loss, point.accuracy,
                            point.learning_rate);
  }
  for (const EpochPoint& point : std::span(curves.epochs).subspan(left_out.epochs)) {
    file.epochs.emplace_back(point.epoch, point.stage, point.step, point.seconds, store(point.train),
                             store(point.validation));
    file.validation_metrics.push_back(store_metrics(point.validation));
  }
  for (const Mark& mark : curves.marks) {
    file.marks.push_back(std::make_unique<stored::MarkT>());
    file.marks.back()->step = mark.step;
    file.marks.back()->text = mark.text;
  }
}

Curves load_curves(const stored::CheckpointT& file) {
  Curves curves;
  for (const stored::StepPoint& point : file.steps) {
    curves.steps.push_back(
        {point.step(), point.epoch(), point.seconds(), point.loss(), point.accuracy(), point.learning_rate()});
  }
  for (const stored::EpochPoint& point : file.epochs) {
    const size_t index = curves.epochs.size();
    const stored::MetricsT* metrics =
        index < file.validation_metrics.size() ? file.validation_metrics[index].get() : nullptr;
    curves.epochs.push_back({point.epoch(), point.step(), point.stage(), point.seconds(), load(&point.train()),
                             load(&point.validation(), metrics)});
  }
  for (const auto& mark : file.marks) curves.marks.push_back({mark->step, mark->text});
  return curves;
}

void store_answers(std::span<const std::vector<SampleResult>> epochs, stored::CheckpointT& file) {
  for (const std::vector<SampleResult>& epoch : epochs) {
    stored::AnswersT& own = *file.out_of_fold.emplace_back(std::make_unique<stored::AnswersT>());
    for (const SampleResult& result : epoch) {
      const auto& predicted = std::get<OneClass>(result.predicted);
      own.answers.emplace_back(result.sample, std::get<OneClass>(result.truth).index, predicted.index,
                               predicted.confidence, result.loss);
      for (const Chance& chance : result.chances) own.chances.emplace_back(chance.index, chance.probability);
      if (predicted.seconds == 0) continue;
      own.seconds.push_back(predicted.seconds);
      own.repeat_counts.push_back(predicted.repeats.size());
      own.repeats.insert(own.repeats.end(), predicted.repeats.begin(), predicted.repeats.end());
    }
  }
}

std::vector<std::vector<SampleResult>> load_answers(const stored::CheckpointT& file) {
  std::vector<std::vector<SampleResult>> epochs;
  for (const auto& epoch : file.out_of_fold) {
    std::vector<SampleResult>& results = epochs.emplace_back();
    for (const stored::Answer& answer : epoch->answers) {
      results.push_back({.sample = answer.sample(),
                         .loss = answer.loss(),
                         .truth = OneClass{answer.truth()},
                         .predicted = OneClass{answer.predicted(), answer.confidence()}});
      const size_t each = epoch->chances.size() / epoch->answers.size();
      for (const stored::Likelihood& chance : std::span(epoch->chances).subspan((results.size() - 1) * each, each))
        results.back().chances.push_back({chance.index(), chance.probability()});
    }
    std::span<const float> repeats = epoch->repeats;
    for (size_t place = 0; place < std::min({results.size(), epoch->seconds.size(), epoch->repeat_counts.size()});
         ++place) {
      auto& answer = std::get<OneClass>(results[place].predicted);
      const std::span own = repeats.first(std::min<size_t>(epoch->repeat_counts[place], repeats.size()));
      answer.seconds = epoch->seconds[place];
      answer.repeats.assign(own.begin(), own.end());
      repeats = repeats.subspan(own.size());
    }
  }
  return epochs;
}

/// The hash finds accidents. This keeps a file that was made up from overflowing a count or an index.
bool counts_are_sound(const stored::CheckpointT& file, const Graph& graph) {
  const auto below = [](int64_t end, std::initializer_list<int64_t> counts) {
    return std::ranges::all_of(counts, [&](int64_t count) { return count >= 0 && count < end; });
  };
  const auto is_operator = [&](int index) { return below(std::ssize(graph.operations), {index}); };
  return below(1 << 30, {file.stage, file.stage_epoch, file.epoch_step, file.epoch, file.kept_epoch,
                         file.stale_epochs, file.tally_samples}) &&
         below(int64_t{1} << 50, {file.step, file.optimizer_steps, file.epoch_sum_steps}) &&
         std::ranges::all_of(file.steered_trainable, is_operator);
}

}  // namespace

uint64_t graph_hash(const Graph& graph) {
  std::string text;
  for (const Tensor& tensor : graph.tensors) {
    text += fmt::format("{} {} {};", static_cast<int>(stored_type(tensor)), to_string(tensor.shape),
                        content_hash(tensor.data.span()));
  }
  for (const Operation& operation : graph.operations) {
    text += fmt::format("{} {} {};", operation.type, fmt::join(operation.inputs, ","),
                        fmt::join(operation.outputs, ","));
  }
  return content_hash(to_bytes(text).span());
}

Bytes encode_checkpoint(const TrainState& state, const Graph& graph, const RunIdentity& identity,
                        const History& left_out) {
  stored::CheckpointT file;
  file.version = left_out.bytes > 0 ? kVersionWithHistory : kVersion;
  file.model_hash = identity.model;
  file.spec_hash = identity.spec;
  file.seed = identity.seed;
  file.stage = state.stage;
  file.stage_epoch = state.stage_epoch;
  file.epoch_step = state.epoch_step;
  file.epoch = state.epoch;
  file.step = state.step;
  file.seconds = state.seconds;
  file.tally_samples = state.tally.samples;
  file.tally_loss = state.tally.loss;
  file.tally_accuracy = state.tally.accuracy;
  file.tally_judged = state.tally.judged;
  file.steered_rate = state.steered_rate.value_or(-1);
  file.steered = state.steered_trainable.has_value();
  file.steered_trainable = state.steered_trainable.value_or(std::vector<int>());
  file.current = changed_weights(state.current, graph);
  file.optimizer_steps = state.moments.steps;
  file.first_moments = state.moments.first;
  file.second_moments = state.moments.second;
  file.epoch_sum = state.moments.epoch_sum;
  file.epoch_sum_steps = state.moments.epoch_steps;
  file.kept = changed_weights(state.kept, graph);
  file.kept_epoch = state.kept_epoch;
  file.kept_score = std::make_unique<stored::Score>(store(state.kept_score));
  file.stale_epochs = state.stale_epochs;
  file.stage_best = std::make_unique<stored::Score>(store(state.stage_best));
  file.kept_metrics = store_metrics(state.kept_score);
  file.stage_best_metrics = store_metrics(state.stage_best);
  store_curves(state.curves, left_out, file);
  file.history_bytes = left_out.bytes;
  file.unfolded = state.moments.unfolded;
  store_answers(std::span(state.out_of_fold).subspan(std::min(left_out.out_of_fold, state.out_of_fold.size())),
                file);
  file.fold_epochs = state.out_of_fold.size();

  flatbuffers::FlatBufferBuilder builder;
  stored::FinishCheckpointBuffer(builder, stored::Checkpoint::Pack(builder, &file));
  std::vector<uint8_t> bytes(builder.GetSize() + sizeof(uint64_t));
  std::memcpy(bytes.data(), builder.GetBufferPointer(), builder.GetSize());
  flatbuffers::WriteScalar(&bytes[builder.GetSize()], content_hash({bytes.data(), builder.GetSize()}));
  return Bytes(std::move(bytes));
}

static std::unique_ptr<stored::CheckpointT> unpack_checkpoint(const Bytes& bytes) {
  require(bytes.size() > sizeof(uint64_t) && bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "it is damaged");
  const auto body = bytes.span().first(bytes.size() - sizeof(uint64_t));
  uint64_t checksum = 0;
  std::memcpy(&checksum, body.data() + body.size(), sizeof checksum);
  flatbuffers::Verifier verifier(body.data(), body.size());
  require(checksum == content_hash(body) && stored::VerifyCheckpointBuffer(verifier), "it is damaged");
  std::unique_ptr<stored::CheckpointT> file = stored::UnPackCheckpoint(body.data());
  require(file->version <= kVersionWithHistory, "a newer version of Hone wrote it");
  return file;
}

uint64_t checkpoint_graph_hash(const Bytes& bytes) { return unpack_checkpoint(bytes)->model_hash; }

Checkpoint decode_checkpoint(const Bytes& bytes, const Graph& graph) {
  const std::unique_ptr<stored::CheckpointT> file = unpack_checkpoint(bytes);
  require(file->model_hash == graph_hash(graph), "it belongs to another model");
  require(counts_are_sound(*file, graph), "it is damaged");
  return {{.stage = file->stage,
           .stage_epoch = file->stage_epoch,
           .epoch_step = file->epoch_step,
           .epoch = file->epoch,
           .step = file->step,
           .seconds = file->seconds,
           .tally = {file->tally_samples, file->tally_loss, file->tally_accuracy,
                     file->tally_judged < 0 ? static_cast<double>(file->tally_samples) : file->tally_judged},
           .steered_rate = file->steered_rate >= 0 ? std::optional(file->steered_rate) : std::nullopt,
           .steered_trainable = file->steered ? std::optional(file->steered_trainable) : std::nullopt,
           .current = with_weights(graph, file->current),
           .moments = {file->optimizer_steps, std::move(file->first_moments), std::move(file->second_moments),
                       std::move(file->epoch_sum), file->epoch_sum_steps, std::move(file->unfolded)},
           .kept = with_weights(graph, file->kept),
           .kept_epoch = file->kept_epoch,
           .kept_score = load(file->kept_score.get(), file->kept_metrics.get()),
           .stale_epochs = file->stale_epochs,
           .stage_best = load(file->stage_best.get(), file->stage_best_metrics.get()),
           .curves = load_curves(*file),
           .out_of_fold = load_answers(*file)},
          file->version > 1 ? std::optional(file->spec_hash) : std::nullopt,
          file->history_bytes,
          file->fold_epochs};
}

}  // namespace hone
