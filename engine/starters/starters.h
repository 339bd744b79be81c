// Pretrained models to start from, for users who have only photos.
#pragma once

#include "engine/model/model.h"
#include "engine/model/path.h"
#include "engine/starters/download.h"

namespace hone {

class FoldingBuilder;

struct Starter {
  std::string_view name;  ///< As the terminal takes it.
  std::string_view title;
  std::string_view merit;  ///< What speaks for it, in a few words.
  HubFile weights;
  int (*build)(FoldingBuilder& layers, int image);  ///< Returns the logits.
};

/// The best comes first.
std::span<const Starter> all_starters();
/// Null if there is none.
const Starter* find_starter(std::string_view name);

/// Where its weights come from, and under what licence.
std::string describe_origin(const Starter& starter);

inline constexpr int kStarterSide = 224;

/// A classifier of ImageNet's 1,000 classes for photos of this size, with its input's range in the metadata.
/// Without a file of `weights`, those are downloaded.
Model make_starter(const Starter& starter, int height, int width, const Path& weights, const Progress& progress);

}  // namespace hone
