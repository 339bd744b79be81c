// The settings that concern training and the machine. keys.h lists them with the others.
#pragma once

#include <climits>

#include "engine/settings/key.h"

namespace hone::keys {

inline constexpr Key<Effort> recipe({
    .name = "recipe",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Recipe",
    .help = "quick trains the last layer, standard (the default) all layers, and thorough those for longer",
});
inline constexpr Key<Loss> loss({
    .name = "loss",
    .group = Setting::Group::Training,
    .taken_by = commands::with_loss | commands::inspect | commands::predict,
    .title = "Loss",
    .help = "By default chosen from the output and the targets",
});
inline constexpr Key<BatchLoss> reduction({
    .name = "reduction",
    .group = Setting::Group::Training,
    .taken_by = commands::training | commands::gradients,
    .title = "Reduction",
    .help = "Over the samples of a batch (default mean)",
});
inline constexpr Key<double> label_smoothing({
    .name = "label-smoothing",
    .group = Setting::Group::Training,
    .taken_by = commands::with_loss,
    .title = "Label smoothing",
    .help = "The share of a target that is spread over all classes",
    .concerns = "the losses cce and bce",
    .low = 0,
    .high = 1,
});
inline constexpr Key<int> class_axis({
    .name = "class-axis",
    .group = Setting::Group::Training,
    .taken_by = commands::with_loss,
    .title = "Class axis",
    .help = "The output's axis of classes (default: the last)",
    .concerns = "the losses cce and bce",
    .low = -8,
    .high = 8,
});
inline constexpr Key<ClassWeights> class_weights({
    .name = "class-weights",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Class weights",
    .help = "balanced, none, or a number for each output",
    .concerns = "classes and labels",
    .low = 0,
    .pattern = "[^,]+(,[^,]+)*",
});
inline constexpr Key<Numbers> loss_weights({
    .name = "loss-weights",
    .group = Setting::Group::Training,
    .taken_by = commands::with_loss,
    .title = "Loss weights",
    .help = "A number for each output that has targets",
    .low = 0,
    .pattern = "[^,]+(,[^,]+)*",
});
inline constexpr Key<OptimizerKind> optimizer({
    .name = "optimizer",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Optimizer",
    .help = "Default adam",
});
inline constexpr Key<double> lr({
    .name = "lr",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Constant rate",
    .help = "A learning rate in place of the staged recipe. It is constant, unless a schedule is given",
    .low = 0,
    .refused_by = commands::probe,
});
inline constexpr Key<double> peak_lr({
    .name = "peak-lr",
    .group = Setting::Group::Training,
    .taken_by = commands::train,
    .title = "Learning rate",
    .help = "The highest learning rate of the recipe's main stage. The rest of the recipe stays",
    .concerns = "recipes that take steps, and are given no constant learning rate",
    .low = 0,
});
inline constexpr Key<double> length({
    .name = "length",
    .group = Setting::Group::Training,
    .taken_by = commands::train,
    .title = "Length",
    .help = "Makes the recipe's main stage so many times as long (default 1)",
    .concerns = "recipes that take steps, and are given no number of epochs",
    .low = 0.01,
    .high = 100,
});
inline constexpr Key<double> depth({
    .name = "depth",
    .group = Setting::Group::Training,
    .taken_by = commands::train,
    .title = "Depth",
    .help = "The share of its layers, counted from the last, that the recipe's main stage trains (default 1). 0 "
            "leaves the head",
    .concerns = "recipes that train more than the head, and are given no layers",
    .low = 0,
    .high = 1,
});
inline constexpr Key<double> momentum({
    .name = "momentum",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Momentum",
    .help = "For sgd (default 0), or Adam's first beta (default 0.9)",
    .low = 0,
    .high = 1,
});
inline constexpr Key<double> weight_decay({
    .name = "weight-decay",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Weight decay",
    .help = "Decoupled for adamw (default 0.01), else added to the gradient",
    .low = 0,
    .high = 1e3,
});
inline constexpr Key<double> clip_norm({
    .name = "clip-norm",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Clip norm",
    .help = "The largest norm of all gradients together",
    .low = 0,
    .high = 1e30,
});
inline constexpr Key<Schedule> schedule({
    .name = "schedule",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Schedule",
    .help = "How the learning rate falls",
    .refused_by = commands::probe,
});
inline constexpr Key<double> warmup({
    .name = "warmup",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Warm-up",
    .help = "Epochs over which the learning rate rises",
    .low = 0,
    .high = 1e6,
    .refused_by = commands::probe,
});
inline constexpr Key<int> epochs({
    .name = "epochs",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Epochs",
    .help = "In all stages together",
    .low = 0,
    .high = 1e6,
    .refused_by = commands::probe,
});
inline constexpr Key<int> patience({
    .name = "patience",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Patience",
    .help = "Epochs without a better score that end a stage",
    .low = 0,
    .high = 1e6,
    .refused_by = commands::probe,
});
inline constexpr Key<KeptEpoch> keep({
    .name = "keep",
    .group = Setting::Group::Training,
    .taken_by = commands::training,
    .title = "Keep",
    .help = "The epoch to keep (default: the best by validation)",
    .refused_by = commands::probe,
});
inline constexpr Key<int> batch({
    .name = "batch",
    .group = Setting::Group::Training,
    .taken_by = commands::training | commands::inspect | commands::bench,
    .title = "Batch",
    .help = "Samples in a step (default 32, or 16 for a detector)",
    .low = 1,
    .high = 1e6,
});
inline constexpr Key<int> seed({
    .name = "seed",
    .group = Setting::Group::Training,
    .taken_by = commands::with_data | commands::make_new,
    .title = "Seed",
    .help = "For the split, the order and the augmentation (default 0)",
    .concerns = "training and splitting",
    .low = 0,
    .high = INT_MAX,
});
inline constexpr Key<std::string> device({
    .name = "device",
    .group = Setting::Group::Training,
    .taken_by = commands::with_model,
    .title = "Device",
    .help = "cpu, opencl or opencl:N, as `hone devices` lists them. The default, auto, trains a long run on a GPU "
            "if that "
            "is faster",
    .pattern = R"(auto|cpu|opencl(:\d+)?)",
});
inline constexpr Key<Compute> compute({
    .name = "compute",
    .group = Setting::Group::Training,
    .taken_by = commands::training | commands::gradients | commands::bench,
    .title = "Compute",
    .help =
        "The arithmetic of the processor's products. Training defaults to auto, which takes bfloat16 where that is "
        "known to be faster",
});
inline constexpr Key<int> threads({
    .name = "threads",
    .group = Setting::Group::Training,
    .taken_by = commands::with_model,
    .title = "Threads",
    .help = "Default: all cores",
    .low = 1,
    .high = 1024,
});

}  // namespace hone::keys
