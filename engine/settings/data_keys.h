// The settings that concern the data and how it is read. keys.h lists them with the others.
#pragma once

#include "engine/settings/key.h"

namespace hone::keys {

inline constexpr Key<std::vector<Path>> data({
    .name = "data",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data | commands::make_new,
    .title = "Data",
    .help = "A folder per class, photos with boxes, labelled recordings, a CSV table or list of files, or .npz, "
            ".npy, IDX or .bin arrays. May be repeated",
    .repeats = true,
});
inline constexpr Key<Words> targets({
    .name = "targets",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data | commands::make_new,
    .title = "Targets",
    .help = "A file of targets, or a table's columns, where the data lacks them",
    .concerns = "tables, lists and arrays",
    .repeats = true,
});
inline constexpr Key<std::vector<Path>> val({
    .name = "val",
    .group = Setting::Group::Data,
    .taken_by = commands::training | commands::convert,
    .title = "Validation data",
    .help = "Validation data, in place of a part of the training data. May be repeated",
    .repeats = true,
});
inline constexpr Key<Words> val_targets({
    .name = "val-targets",
    .group = Setting::Group::Data,
    .taken_by = commands::training | commands::convert,
    .title = "Validation targets",
    .help = "The targets of the validation data",
    .concerns = "separate validation data",
    .repeats = true,
});
inline constexpr Key<double> val_split({
    .name = "val-split",
    .group = Setting::Group::Data,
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
    .group = Setting::Group::Data,
    .taken_by = commands::train,
    .title = "Folds",
    .help = "Score by cross-validation in so many folds, which keep groups together",
    .concerns = "data that has no other validation samples or share",
    .low = 2,
    .high = 20,
});
inline constexpr Key<int> fold({
    .name = "fold",
    .group = Setting::Group::Data,
    .taken_by = commands::train,
    .title = "Fold",
    .help = "Of the folds, train without this one alone, and validate on it. 0 trains on all samples, unscored",
    .concerns = "data that has no other validation samples or share",
    .low = 0,
    .high = 20,
});
inline constexpr Key<std::string> group_pattern({
    .name = "group-pattern",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Group pattern",
    .help = "A regular expression. Samples whose names give the same first capture stay on one side of the split",
    .concerns = "named samples that are split",
});
inline constexpr Key<std::vector<Path>> test({
    .name = "test",
    .group = Setting::Group::Data,
    .taken_by = commands::train | commands::convert,
    .title = "Test data",
    .help = "Data that training never sees, on which the written file is scored. May be repeated",
    .repeats = true,
});
inline constexpr Key<Words> test_targets({
    .name = "test-targets",
    .group = Setting::Group::Data,
    .taken_by = commands::train | commands::convert,
    .title = "Test targets",
    .help = "The targets of the test data",
    .concerns = "test data",
    .repeats = true,
});
inline constexpr Key<std::vector<Path>> keep_data({
    .name = "keep-data",
    .group = Setting::Group::Data,
    .taken_by = commands::training,
    .title = "Old data",
    .help = "Samples of what the model must go on knowing, which are replayed in training. May be repeated",
    .concerns = "classifiers and detectors that keep classes which the data lacks",
    .repeats = true,
});
inline constexpr Key<Words> keep_targets({
    .name = "keep-targets",
    .group = Setting::Group::Data,
    .taken_by = commands::training,
    .title = "Old targets",
    .help = "The targets of the old data. Without any, the untouched model's answers serve",
    .concerns = "old data",
    .repeats = true,
});
inline constexpr Key<Path> labels({
    .name = "labels",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Labels",
    .help = "Class names, one a line, in output order",
    .concerns = "outputs that are classes or labels",
});
inline constexpr Key<Words> rename({
    .name = "rename",
    .group = Setting::Group::Data,
    .taken_by = commands::with_loss | commands::convert,
    .title = "Renamed classes",
    .help =
        "Reads a class of the data under another name, as kitten=cat. Classes with one name merge. May be repeated",
    .concerns = "data that names its classes",
    .repeats = true,
});
inline constexpr Key<Numbers> input_range({
    .name = "input-range",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Input range",
    .help = "The real values that pixel 0 and pixel 255 become, as -1,1",
    .concerns = "pixels",
    .pattern = "[^,]+,[^,]+",
});
inline constexpr Key<Numbers> input_mean({
    .name = "input-mean",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Input mean",
    .help = "Values become (value - mean) / std: one number, or one for each channel",
    .pattern = "[^,]+(,[^,]+)*",
});
inline constexpr Key<Numbers> input_std({
    .name = "input-std",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Input deviation",
    .help = "The std that goes with the mean. For pixels, both count from 0 to 255",
    .pattern = "[^,]+(,[^,]+)*",
});
inline constexpr Key<Words> features({
    .name = "features",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data | commands::make_new,
    .title = "Feature columns",
    .help = "A table's input columns (default: the model's, or the numeric ones)",
    .concerns = "tables",
});
inline constexpr Key<std::string> group({
    .name = "group",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data | commands::make_new,
    .title = "Recording column",
    .help = "The column that names each row's recording or subject",
    .concerns = "tables and lists of sounds",
});
inline constexpr Key<int> window({
    .name = "window",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data | commands::make_new,
    .title = "Window length",
    .help = "Rows in one sample of a recording",
    .concerns = "tables",
    .low = 1,
    .high = 1e7,
});
inline constexpr Key<int> stride({
    .name = "stride",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Window stride",
    .help = "Rows between windows (default: half a window)",
    .concerns = "tables that are cut into windows",
    .low = 1,
    .high = 1e7,
});
inline constexpr Key<DecimalMark> decimal({
    .name = "decimal",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data | commands::make_new,
    .title = "Decimal mark",
    .help = "A table's decimal mark, where it is in doubt",
    .concerns = "tables and text files",
});
inline constexpr Key<Resize> resize({
    .name = "resize",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Resize",
    .help = "How a photo is fitted to the input (default squash)",
    .concerns = "photos",
});
inline constexpr Key<Colour> colour({
    .name = "colour",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Colour",
    .help = "The channels that the model takes",
    .concerns = "photos",
});
inline constexpr Key<Channels> layout({
    .name = "layout",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Layout",
    .help = "Where the input has its channels or, for sound, each frame's features",
    .concerns = "pictures and frames of sound",
});
inline constexpr Key<Words> augment({
    .name = "augment",
    .group = Setting::Group::Data,
    .taken_by = commands::training,
    .title = "Augmentation",
    .help = "none, or any of flip, crop, zoom, rotate, turn, colour, erase, noise, shift, scale, mosaic, "
            "speed, gain and mask, between commas",
    .pattern =
        "none|(?<one>flip|crop|zoom|rotate|turn|colour|erase|noise|shift|scale|mosaic|speed|gain|mask)(,(?&one))*",
});
inline constexpr Key<int> cache_mb({
    .name = "cache-mb",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Cache (MiB)",
    .help = "Memory for decoded photos and frozen layers' outputs (default 1024)",
    .low = 0,
    .high = 1e6,
});

}  // namespace hone::keys
