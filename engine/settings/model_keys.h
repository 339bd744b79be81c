// The settings that concern the model and the written file. keys.h lists them with the others.
#pragma once

#include <climits>

#include "engine/settings/key.h"

namespace hone::keys {

inline constexpr Key<std::string> train({
    .name = "train",
    .group = Setting::Group::Model,
    .taken_by = commands::training | commands::inspect | commands::bench | commands::gradients,
    .title = "Layers",
    .help = "all, head, none, last:N, or operator indices such as 3,10-14",
    .pattern = "all|head|none|last:\\d+|\\d+(-\\d+)?(,\\d+(-\\d+)?)*",
});
inline constexpr Key<OldClasses> classes({
    .name = "classes",
    .group = Setting::Group::Model,
    .taken_by = commands::training,
    .title = "Classes",
    .help = "What becomes of the model's classes",
    .concerns = "data that gives each sample, pixel or box one class",
});
inline constexpr Key<ClassMap> class_map({
    .name = "class-map",
    .group = Setting::Group::Model,
    .taken_by = commands::with_loss,
    .title = "Class map",
    .help = "The output of each class, as cat=0,dog=1",
    .concerns = "data that gives each sample, pixel or box one class",
    .low = 0,
    .high = INT_MAX,
});
inline constexpr Key<double> preserve({
    .name = "preserve",
    .group = Setting::Group::Model,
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
    .group = Setting::Group::Model,
    .taken_by = commands::with_data,
    .title = "Positive class",
    .help = "The one class that a model with a single output detects, such as a wake word",
    .concerns = "models with a single output",
});
inline constexpr Key<double> cutoff({
    .name = "cutoff",
    .group = Setting::Group::Model,
    .taken_by = commands::with_data,
    .title = "Cutoff",
    .help = "The score above which that class counts as detected (default: the file's own, or a proposal)",
    .concerns = "a single output that detects one class",
    .low = 0.01,
    .high = 0.99,
});
inline constexpr Key<int> max_detections({
    .name = "max-detections",
    .group = Setting::Group::Model,
    .taken_by = commands::with_data,
    .title = "Most detections",
    .help = "How many objects a detector may report in a photo (default: its own limit, or 100)",
    .concerns = "detectors",
    .low = 1,
    .high = 10'000,
});
inline constexpr Key<Path> anchors({
    .name = "anchors",
    .group = Setting::Group::Model,
    .taken_by = commands::with_data,
    .title = "Anchors",
    .help = "A table or .npy array of x, y, width and height, for a detector that does not hold its anchors",
    .concerns = "detectors that give raw box codes",
});
inline constexpr Key<Precision> precision({
    .name = "precision",
    .group = Setting::Group::Model,
    .taken_by = commands::training | commands::convert,
    .title = "Precision",
    .help = "Of the written file (default: the same as the model's)",
});
inline constexpr Key<PortType> ports({
    .name = "ports",
    .group = Setting::Group::Model,
    .taken_by = commands::train | commands::convert,
    .title = "Inputs and outputs",
    .help = "Their type in a file that computes in integers (default: as they are)",
});
inline constexpr Key<std::string> float_layers({
    .name = "float-layers",
    .group = Setting::Group::Model,
    .taken_by = commands::train | commands::convert,
    .title = "Float layers",
    .help = "Layers that stay float at an integer precision: head, last:N, indices, or auto for the most sensitive",
    .pattern = R"(auto|none|head|last:\d+|\d+(-\d+)?(,\d+(-\d+)?)*)",
});
inline constexpr Key<Runtime> runtime({
    .name = "runtime",
    .group = Setting::Group::Model,
    .taken_by = commands::train | commands::convert,
    .title = "Runtime",
    .help = "Refuse to write a file that this runtime cannot run (default: warn, for .cc and .circle)",
});
inline constexpr Key<std::string> temperature({
    .name = "temperature",
    .group = Setting::Group::Model,
    .taken_by = commands::train | commands::convert,
    .title = "Temperature",
    .help = "Divides a classifier's logits in the written file: a number from 0.05 to 20, or auto for the one that "
            "makes its confidence right on held-out samples",
    .low = 0.05,
    .high = 20,
    .pattern = R"(auto|\d*\.?\d+)",
});
inline constexpr Key<bool> quantization_aware({
    .name = "quantization-aware",
    .group = Setting::Group::Model,
    .taken_by = commands::training,
    .title = "Quantization-aware",
    .help = "Whether the last epochs round as an 8-bit file will (default yes)",
    .concerns = "files with 8-bit weights",
});
inline constexpr Key<bool> circle_plus({
    .name = "circle-plus",
    .group = Setting::Group::Model,
    .taken_by = commands::training,
    .title = "Circle+ settings",
    .help = "Whether a .circle file gets the training settings (default no)",
    .refused_by = commands::probe,
});
inline constexpr Key<std::string> signature({
    .name = "signature",
    .group = Setting::Group::Model,
    .taken_by = commands::with_model,
    .title = "Signature",
    .help = "The signature whose graph to use (default: the first that has inputs)",
});
inline constexpr Key<std::vector<Shape>> input_shape({
    .name = "input-shape",
    .group = Setting::Group::Model,
    .taken_by = commands::with_model,
    .title = "Input shape",
    .help = "Sizes for an input's open dimensions, as 1x128x128x3; commas part several inputs",
    .low = 1,
    .high = INT_MAX,
    .pattern = "\\d+([x,]\\d+)*",
});
inline constexpr Key<Words> loss_at({
    .name = "loss-at",
    .group = Setting::Group::Model,
    .taken_by = commands::with_model,
    .title = "Loss at",
    .help = "The names or indices of the tensors that losses attach to",
    .concerns = "jobs that run the model",
});
inline constexpr Key<Path> start_from({
    .name = "start-from",
    .group = Setting::Group::Model,
    .taken_by = commands::training,
    .title = "Start from",
    .help = "A run's folder, whose best weights to start with",
});

}  // namespace hone::keys
