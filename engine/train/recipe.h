#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hone {

struct Optimizer {
  enum class Kind { Sgd, Adam, AdamW };
  Kind kind = Kind::Adam;
  float momentum = 0;      ///< For SGD.
  float weight_decay = 0;  ///< Decoupled for AdamW; otherwise added to the gradient.
  float clip_norm = 0;     ///< The largest norm of all gradients together. 0: no clipping.
};

/// Step divides the rate by ten half-way through a stage, and again at three quarters.
enum class Schedule { Constant, Cosine, Step };

/// Epochs with one set of trainable operators. Each stage starts from the best weights so far.
struct Stage {
  std::string name;
  std::vector<int> trainable;
  int epochs = 1;
  float learning_rate = 1e-3F;
  Schedule schedule = Schedule::Constant;
  float warmup_epochs = 0;
  bool augment = false;
  bool averaged = false;  ///< An epoch's result is the mean of the weights over its steps, and not the last ones.
  bool rounded = false;   ///< Quantization-aware: weights and activations are rounded as they will be stored.
};

/// How to train, with nothing left open.
struct Recipe {
  std::vector<Stage> stages;
  Optimizer optimizer;
  int batch = 32;
  int threads = 1;
  uint64_t seed = 0;
  int patience = 0;         ///< Epochs without a better validation score that end a stage. 0: never.
  bool keep_best = true;    ///< Whether the result is the best epoch by validation, or the last.
  bool blank_head = false;  ///< The model answers all samples alike until it is trained, so epoch 0 is never kept.
  bool by_loss = false;     ///< Whether the best epoch has the least loss, whatever its accuracy.
  std::vector<float> class_weights;  ///< By output index. Empty: all 1.
  size_t cache_bytes = 0;            ///< The most memory for the outputs of a frozen front.
};

/// The rate for step `step`, from 0, of a stage with `steps_per_epoch` steps in each epoch.
float learning_rate(const Stage& stage, int64_t step, int64_t steps_per_epoch);

}  // namespace hone
