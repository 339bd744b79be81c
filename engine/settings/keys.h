// Every setting, declared once. docs/architecture.md shows how to add one.
#pragma once

#include <climits>

#include "engine/settings/key.h"
#include "engine/settings/sound_keys.h"

namespace hone::keys {

using enum Setting::Group;
using Words = std::vector<std::string>;
using Numbers = std::vector<float>;

inline constexpr Key<std::vector<Path>> data({
    .name = "data",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Data",
    .help = "A folder per class, photos with boxes, labelled recordings, a CSV table or list of files, or .npz, "
            ".npy, IDX or .bin arrays. May be repeated",
    .repeats = true,
});
inline constexpr Key<Words> targets({
    .name = "targets",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Targets",
    .help = "A file of targets, or a table's columns, where the data lacks them",
    .concerns = "tables, lists and arrays",
    .repeats = true,
});
inline constexpr Key<std::vector<Path>> val({
    .name = "val",
    .group = Data,
    .taken_by = commands::training | commands::convert,
    .title = "Validation data",
    .help = "Validation data, in place of a part of the training data. May be repeated",
    .repeats = true,
});
inline constexpr Key<Words> val_targets({
    .name = "val-targets",
    .group = Data,
    .taken_by = commands::training | commands::convert,
    .title = "Validation targets",
    .help = "The targets of the validation data",
    .concerns = "separate validation data",
    .repeats = true,
});
inline constexpr Key<double> val_split({
    .name = "val-split",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Validation share",
    .help = "About this share of the data is set aside (0 for none; by default 0.15, or cross-validation for few "
            "samples). Commands that do not train then use "
            "only those samples",
    .concerns = "data that is split, and not data that has separate validation data",
    .low = 0,
    .high = 0.9,
});
inline constexpr Key<int> folds({
    .name = "folds",
    .group = Data,
    .taken_by = commands::train,
    .title = "Folds",
    .help = "Score by cross-validation in so many folds, which keep groups together",
    .concerns = "data that has no other validation samples or share",
    .low = 2,
    .high = 20,
});
inline constexpr Key<int> fold({
    .name = "fold",
    .group = Data,
    .taken_by = commands::train,
    .title = "Fold",
    .help = "Of the folds, train without this one alone, and validate on it. 0 trains on all samples, unscored",
    .concerns = "data that has no other validation samples or share",
    .low = 0,
    .high = 20,
});
inline constexpr Key<std::string> group_pattern({
    .name = "group-pattern",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Group pattern",
    .help = "A regular expression. Samples whose names give the same first capture stay on one side of the split",
    .concerns = "named samples that are split",
});
inline constexpr Key<std::vector<Path>> test({
    .name = "test",
    .group = Data,
    .taken_by = commands::train | commands::convert,
    .title = "Test data",
    .help = "Data that training never sees, on which the written file is scored. May be repeated",
    .repeats = true,
});
inline constexpr Key<Words> test_targets({
    .name = "test-targets",
    .group = Data,
    .taken_by = commands::train | commands::convert,
    .title = "Test targets",
    .help = "The targets of the test data",
    .concerns = "test data",
    .repeats = true,
});
inline constexpr Key<std::vector<Path>> keep_data({
    .name = "keep-data",
    .group = Data,
    .taken_by = commands::training,
    .title = "Old data",
    .help = "Samples of what the model must go on knowing, which are replayed in training. May be repeated",
    .concerns = "classifiers and detectors that keep classes which the data lacks",
    .repeats = true,
});

inline constexpr Key<Words> keep_targets({
    .name = "keep-targets",
    .group = Data,
    .taken_by = commands::training,
    .title = "Old targets",
    .help = "The targets of the old data. Without any, the untouched model's answers serve",
    .concerns = "old data",
    .repeats = true,
});

inline constexpr Key<Path> labels({
    .name = "labels",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Labels",
    .help = "Class names, one a line, in output order",
    .concerns = "outputs that are classes or labels",
});
inline constexpr Key<Numbers> input_range({
    .name = "input-range",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Input range",
    .help = "The real values that pixel 0 and pixel 255 become, as -1,1",
    .concerns = "pixels",
    .pattern = "[^,]+,[^,]+",
});
inline constexpr Key<Numbers> input_mean({
    .name = "input-mean",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Input mean",
    .help = "Values become (value - mean) / std: one number, or one for each channel",
    .pattern = "[^,]+(,[^,]+)*",
});
inline constexpr Key<Numbers> input_std({
    .name = "input-std",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Input deviation",
    .help = "The std that goes with the mean. For pixels, both count from 0 to 255",
    .pattern = "[^,]+(,[^,]+)*",
});
inline constexpr Key<Words> features({
    .name = "features",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Feature columns",
    .help = "A table's input columns (default: the model's, or the numeric ones)",
    .concerns = "tables",
});
inline constexpr Key<std::string> group({
    .name = "group",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Recording column",
    .help = "The column that names each row's recording or subject",
    .concerns = "tables and lists of sounds",
});
inline constexpr Key<int> window({
    .name = "window",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Window length",
    .help = "Rows in one sample of a recording",
    .concerns = "tables",
    .low = 1,
    .high = 1e7,
});
inline constexpr Key<int> stride({
    .name = "stride",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Window stride",
    .help = "Rows between windows (default: half a window)",
    .concerns = "tables that are cut into windows",
    .low = 1,
    .high = 1e7,
});
inline constexpr Key<DecimalMark> decimal({
    .name = "decimal",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Decimal mark",
    .help = "A table's decimal mark, where it is in doubt",
    .concerns = "tables and text files",
});
inline constexpr Key<Resize> resize({
    .name = "resize",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Resize",
    .help = "How a photo is fitted to the input (default squash)",
    .concerns = "photos",
});
inline constexpr Key<Colour> colour({
    .name = "colour",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Colour",
    .help = "The channels that the model takes",
    .concerns = "photos",
});
inline constexpr Key<Channels> layout({
    .name = "layout",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Layout",
    .help = "Where the input has its channels or, for sound, each frame's features",
    .concerns = "pictures and frames of sound",
});
inline constexpr Key<Words> augment({
    .name = "augment",
    .group = Data,
    .taken_by = commands::training,
    .title = "Augmentation",
    .help = "none, or any of flip, crop, zoom, rotate, turn, colour, erase, noise, shift, scale, mosaic, "
            "speed, gain and mask, between commas",
    .pattern =
        "none|(?<one>flip|crop|zoom|rotate|turn|colour|erase|noise|shift|scale|mosaic|speed|gain|mask)(,(?&one))*",
});
inline constexpr Key<int> cache_mb({
    .name = "cache-mb",
    .group = Data,
    .taken_by = commands::with_data,
    .title = "Cache (MiB)",
    .help = "Memory for decoded photos and frozen layers' outputs (default 1024)",
    .low = 0,
    .high = 1e6,
});
inline constexpr Key<std::string> train({
    .name = "train",
    .group = Model,
    .taken_by = commands::training | commands::inspect | commands::bench | commands::gradients,
    .title = "Layers",
    .help = "all, head, none, last:N, or operator indices such as 3,10-14",
    .pattern = "all|head|none|last:\\d+|\\d+(-\\d+)?(,\\d+(-\\d+)?)*",
});
inline constexpr Key<OldClasses> classes({
    .name = "classes",
    .group = Model,
    .taken_by = commands::training,
    .title = "Classes",
    .help = "What becomes of the model's classes",
    .concerns = "data that gives each sample, pixel or box one class",
});
inline constexpr Key<ClassMap> class_map({
    .name = "class-map",
    .group = Model,
    .taken_by = commands::with_loss,
    .title = "Class map",
    .help = "The output of each class, as cat=0,dog=1",
    .concerns = "data that gives each sample, pixel or box one class",
    .low = 0,
    .high = INT_MAX,
});
inline constexpr Key<double> preserve({
    .name = "preserve",
    .group = Model,
    .taken_by = commands::training,
    .title = "Preserve",
    .help =
        "How strongly to keep what the model knew: 0 for not at all. By default up to 5 where classes are absent",
    .concerns = "classifiers and detectors that keep classes which the data lacks",
    .low = 0,
    .high = 1000,
});

inline constexpr Key<std::string> positive({
    .name = "positive",
    .group = Model,
    .taken_by = commands::with_data,
    .title = "Positive class",
    .help = "The one class that a model with a single output detects, such as a wake word",
    .concerns = "models with a single output",
});
inline constexpr Key<double> cutoff({
    .name = "cutoff",
    .group = Model,
    .taken_by = commands::with_data,
    .title = "Cutoff",
    .help = "The score above which that class counts as detected (default: the file's own, or a proposal)",
    .concerns = "a single output that detects one class",
    .low = 0.01,
    .high = 0.99,
});
inline constexpr Key<int> max_detections({
    .name = "max-detections",
    .group = Model,
    .taken_by = commands::with_data,
    .title = "Most detections",
    .help = "How many objects a detector may report in a photo (default: its own limit, or 100)",
    .concerns = "detectors",
    .low = 1,
    .high = 10'000,
});
inline constexpr Key<Path> anchors({
    .name = "anchors",
    .group = Model,
    .taken_by = commands::with_data,
    .title = "Anchors",
    .help = "A table or .npy array of x, y, width and height, for a detector that does not hold its anchors",
    .concerns = "detectors that give raw box codes",
});
inline constexpr Key<Precision> precision({
    .name = "precision",
    .group = Model,
    .taken_by = commands::training | commands::convert,
    .title = "Precision",
    .help = "Of the written file (default: the same as the model's)",
});
inline constexpr Key<PortType> ports({
    .name = "ports",
    .group = Model,
    .taken_by = commands::train | commands::convert,
    .title = "Inputs and outputs",
    .help = "Their type in a file that computes in integers (default: as they are)",
});
inline constexpr Key<std::string> float_layers({
    .name = "float-layers",
    .group = Model,
    .taken_by = commands::train | commands::convert,
    .title = "Float layers",
    .help = "Layers that stay float at an integer precision: head, last:N, indices, or auto for the most sensitive",
    .pattern = R"(auto|none|head|last:\d+|\d+(-\d+)?(,\d+(-\d+)?)*)",
});
inline constexpr Key<Runtime> runtime({
    .name = "runtime",
    .group = Model,
    .taken_by = commands::train | commands::convert,
    .title = "Runtime",
    .help = "Refuse to write a file that this runtime cannot run (default: warn, for .cc and .circle)",
});
inline constexpr Key<bool> quantization_aware({
    .name = "quantization-aware",
    .group = Model,
    .taken_by = commands::training,
    .title = "Quantization-aware",
    .help = "Whether the last epochs round as an 8-bit file will (default yes)",
    .concerns = "files with 8-bit weights",
});
inline constexpr Key<bool> circle_plus({
    .name = "circle-plus",
    .group = Model,
    .taken_by = commands::training,
    .title = "Circle+ settings",
    .help = "Whether a .circle file gets the training settings (default no)",
    .refused_by = commands::probe,
});
inline constexpr Key<std::string> signature({
    .name = "signature",
    .group = Model,
    .taken_by = commands::with_model,
    .title = "Signature",
    .help = "The signature whose graph to use (default: the first that has inputs)",
});
inline constexpr Key<std::vector<Shape>> input_shape({
    .name = "input-shape",
    .group = Model,
    .taken_by = commands::with_model,
    .title = "Input shape",
    .help = "Sizes for an input's open dimensions, as 1x128x128x3; commas part several inputs",
    .low = 1,
    .high = INT_MAX,
    .pattern = "\\d+([x,]\\d+)*",
});
inline constexpr Key<Words> loss_at({
    .name = "loss-at",
    .group = Model,
    .taken_by = commands::with_model,
    .title = "Loss at",
    .help = "The names or indices of the tensors that losses attach to",
    .concerns = "jobs that run the model",
});
inline constexpr Key<Path> start_from({
    .name = "start-from",
    .group = Model,
    .taken_by = commands::training,
    .title = "Start from",
    .help = "A run's folder, whose best weights to start with",
});
inline constexpr Key<Effort> recipe({
    .name = "recipe",
    .group = Training,
    .taken_by = commands::training,
    .title = "Recipe",
    .help = "quick trains the last layer, standard (the default) all layers, and thorough those for longer",
});

inline constexpr Key<Loss> loss({
    .name = "loss",
    .group = Training,
    .taken_by = commands::with_loss | commands::inspect | commands::predict,
    .title = "Loss",
    .help = "By default chosen from the output and the targets",
});
inline constexpr Key<BatchLoss> reduction({
    .name = "reduction",
    .group = Training,
    .taken_by = commands::training | commands::gradients,
    .title = "Reduction",
    .help = "Over the samples of a batch (default mean)",
});
inline constexpr Key<double> label_smoothing({
    .name = "label-smoothing",
    .group = Training,
    .taken_by = commands::with_loss,
    .title = "Label smoothing",
    .help = "The share of a target that is spread over all classes",
    .concerns = "the losses cce and bce",
    .low = 0,
    .high = 1,
});
inline constexpr Key<int> class_axis({
    .name = "class-axis",
    .group = Training,
    .taken_by = commands::with_loss,
    .title = "Class axis",
    .help = "The output's axis of classes (default: the last)",
    .concerns = "the losses cce and bce",
    .low = -8,
    .high = 8,
});
inline constexpr Key<ClassWeights> class_weights({
    .name = "class-weights",
    .group = Training,
    .taken_by = commands::training,
    .title = "Class weights",
    .help = "balanced, none, or a number for each output",
    .concerns = "classes and labels",
    .low = 0,
    .pattern = "[^,]+(,[^,]+)*",
});
inline constexpr Key<Numbers> loss_weights({
    .name = "loss-weights",
    .group = Training,
    .taken_by = commands::with_loss,
    .title = "Loss weights",
    .help = "A number for each output that has targets",
    .low = 0,
    .pattern = "[^,]+(,[^,]+)*",
});
inline constexpr Key<OptimizerKind> optimizer({
    .name = "optimizer",
    .group = Training,
    .taken_by = commands::training,
    .title = "Optimizer",
    .help = "Default adam",
});
inline constexpr Key<double> lr({
    .name = "lr",
    .group = Training,
    .taken_by = commands::training,
    .title = "Constant rate",
    .help = "A learning rate in place of the staged recipe. It is constant, unless a schedule is given",
    .low = 0,
    .refused_by = commands::probe,
});
inline constexpr Key<double> peak_lr({
    .name = "peak-lr",
    .group = Training,
    .taken_by = commands::train,
    .title = "Learning rate",
    .help = "The highest learning rate of the recipe's main stage. The rest of the recipe stays",
    .concerns = "recipes that take steps, and are given no constant learning rate",
    .low = 0,
});
inline constexpr Key<double> length({
    .name = "length",
    .group = Training,
    .taken_by = commands::train,
    .title = "Length",
    .help = "Makes the recipe's main stage so many times as long (default 1)",
    .concerns = "recipes that take steps, and are given no number of epochs",
    .low = 0.01,
    .high = 100,
});
inline constexpr Key<double> depth({
    .name = "depth",
    .group = Training,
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
    .group = Training,
    .taken_by = commands::training,
    .title = "Momentum",
    .help = "For sgd (default 0), or Adam's first beta (default 0.9)",
    .low = 0,
    .high = 1,
});
inline constexpr Key<double> weight_decay({
    .name = "weight-decay",
    .group = Training,
    .taken_by = commands::training,
    .title = "Weight decay",
    .help = "Decoupled for adamw (default 0.01), else added to the gradient",
    .low = 0,
    .high = 1e3,
});
inline constexpr Key<double> clip_norm({
    .name = "clip-norm",
    .group = Training,
    .taken_by = commands::training,
    .title = "Clip norm",
    .help = "The largest norm of all gradients together",
    .low = 0,
    .high = 1e30,
});
inline constexpr Key<Schedule> schedule({
    .name = "schedule",
    .group = Training,
    .taken_by = commands::training,
    .title = "Schedule",
    .help = "How the learning rate falls",
    .refused_by = commands::probe,
});
inline constexpr Key<double> warmup({
    .name = "warmup",
    .group = Training,
    .taken_by = commands::training,
    .title = "Warm-up",
    .help = "Epochs over which the learning rate rises",
    .low = 0,
    .high = 1e6,
    .refused_by = commands::probe,
});
inline constexpr Key<int> epochs({
    .name = "epochs",
    .group = Training,
    .taken_by = commands::training,
    .title = "Epochs",
    .help = "In all stages together",
    .low = 0,
    .high = 1e6,
    .refused_by = commands::probe,
});
inline constexpr Key<int> patience({
    .name = "patience",
    .group = Training,
    .taken_by = commands::training,
    .title = "Patience",
    .help = "Epochs without a better score that end a stage",
    .low = 0,
    .high = 1e6,
    .refused_by = commands::probe,
});
inline constexpr Key<KeptEpoch> keep({
    .name = "keep",
    .group = Training,
    .taken_by = commands::training,
    .title = "Keep",
    .help = "The epoch to keep (default: the best by validation)",
    .refused_by = commands::probe,
});
inline constexpr Key<int> batch({
    .name = "batch",
    .group = Training,
    .taken_by = commands::training | commands::inspect | commands::bench,
    .title = "Batch",
    .help = "Samples in a step (default 32, or 16 for a detector)",
    .low = 1,
    .high = 1e6,
});
inline constexpr Key<int> seed({
    .name = "seed",
    .group = Training,
    .taken_by = commands::with_data | commands::make_new,
    .title = "Seed",
    .help = "For the split, the order and the augmentation (default 0)",
    .concerns = "training and splitting",
    .low = 0,
    .high = INT_MAX,
});
inline constexpr Key<std::string> device({
    .name = "device",
    .group = Training,
    .taken_by = commands::with_model,
    .title = "Device",
    .help = "cpu, opencl or opencl:N, as `hone devices` lists them. The default, auto, trains a long run on a GPU "
            "if that "
            "is faster",
    .pattern = R"(auto|cpu|opencl(:\d+)?)",
});
inline constexpr Key<Compute> compute({
    .name = "compute",
    .group = Training,
    .taken_by = commands::training | commands::gradients | commands::bench,
    .title = "Compute",
    .help =
        "The arithmetic of the processor's products. Training defaults to auto, which takes bfloat16 where that is "
        "known to be faster",
});
inline constexpr Key<int> threads({
    .name = "threads",
    .group = Training,
    .taken_by = commands::with_model,
    .title = "Threads",
    .help = "Default: all cores",
    .low = 1,
    .high = 1024,
});

/// In the order in which forms and help list them.
inline constexpr const Setting* kAll[]{&data,
                                       &targets,
                                       &val,
                                       &val_targets,
                                       &val_split,
                                       &folds,
                                       &fold,
                                       &group_pattern,
                                       &test,
                                       &test_targets,
                                       &keep_data,
                                       &keep_targets,
                                       &labels,
                                       &input_range,
                                       &input_mean,
                                       &input_std,
                                       &features,
                                       &group,
                                       &window,
                                       &stride,
                                       &decimal,
                                       &resize,
                                       &colour,
                                       &layout,
                                       &front_end,
                                       &sample_rate,
                                       &frame_ms,
                                       &hop_ms,
                                       &bands,
                                       &band_range,
                                       &coefficients,
                                       &log_offset,
                                       &spectrum,
                                       &peak_normalize,
                                       &clip_place,
                                       &background,
                                       &augment,
                                       &cache_mb,
                                       &train,
                                       &classes,
                                       &class_map,
                                       &positive,
                                       &cutoff,
                                       &preserve,
                                       &max_detections,
                                       &anchors,
                                       &precision,
                                       &ports,
                                       &float_layers,
                                       &runtime,
                                       &quantization_aware,
                                       &circle_plus,
                                       &signature,
                                       &input_shape,
                                       &loss_at,
                                       &start_from,
                                       &recipe,
                                       &loss,
                                       &reduction,
                                       &label_smoothing,
                                       &class_axis,
                                       &class_weights,
                                       &loss_weights,
                                       &optimizer,
                                       &lr,
                                       &peak_lr,
                                       &length,
                                       &depth,
                                       &momentum,
                                       &weight_decay,
                                       &clip_norm,
                                       &schedule,
                                       &warmup,
                                       &epochs,
                                       &patience,
                                       &keep,
                                       &batch,
                                       &seed,
                                       &device,
                                       &compute,
                                       &threads};

}  // namespace hone::keys
