#include "engine/format/circle_plus.h"

#include <circle_plus_generated.h>

#include <algorithm>

namespace hone {
namespace {

namespace stored = circle_plus_schema;
constexpr std::string_view kSettingsEntry = "CIRCLE_TRAINING";

}  // namespace

std::optional<CirclePlus> read_circle_plus(const Model& model) {
  const auto entry = std::ranges::find(model.metadata, kSettingsEntry, &NamedBytes::name);
  if (entry == model.metadata.end()) return std::nullopt;
  // A copy, since the entry need not be aligned.
  const std::vector<uint8_t> bytes(entry->bytes.span().begin(), entry->bytes.span().end());
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  if (!stored::VerifyTrainingBuffer(verifier)) return std::nullopt;
  const auto file = stored::UnPackTraining(bytes.data());
  const auto* sgd = file->optimizer_options.AsSgd();
  const auto* adam = file->optimizer_options.AsAdam();
  return CirclePlus{.adam = file->optimizer == 1,
                    .learning_rate = adam  ? adam->learning_rate
                                     : sgd ? sgd->learning_rate
                                           : 0,
                    .cross_entropy = file->loss != 2,
                    .sum = file->reduction == 1,
                    .epochs = file->epochs,
                    .batch = file->batch_size,
                    .trainable = file->trainable_ops};
}

NamedBytes write_circle_plus(const CirclePlus& settings) {
  flatbuffers::FlatBufferBuilder builder;
  const auto optimizer = settings.adam
                             ? stored::CreateAdam(builder, settings.learning_rate, 0.9F, 0.999F, 1e-7F).Union()
                             : stored::CreateSgd(builder, settings.learning_rate).Union();
  // onert refuses the sparse cross-entropy.
  const auto loss = settings.cross_entropy ? stored::CreateCrossEntropy(builder, settings.from_logits).Union()
                                           : stored::CreateMeanSquared(builder).Union();
  stored::FinishTrainingBuffer(
      builder, stored::CreateTrainingDirect(
                   builder, 0, settings.adam ? 1 : 0,
                   settings.adam ? stored::OptimizerOptions::Adam : stored::OptimizerOptions::Sgd, optimizer,
                   settings.cross_entropy ? 1 : 2,
                   settings.cross_entropy ? stored::LossOptions::CrossEntropy : stored::LossOptions::MeanSquared,
                   loss, settings.epochs, settings.batch, settings.sum ? 1 : 0, &settings.trainable));
  return {std::string(kSettingsEntry),
          Bytes(std::vector<uint8_t>(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()))};
}

}  // namespace hone
