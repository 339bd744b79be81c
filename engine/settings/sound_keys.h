// The settings that concern only sound. keys.h lists them with the others.
#pragma once

#include "engine/settings/key.h"

namespace hone::keys {

inline constexpr Key<FrontEndKind> front_end({
    .name = "front-end",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Front end",
    .help = "What the firmware computes from sound (default: from the model's metadata and input)",
    .concerns = "sound",
});
inline constexpr Key<int> sample_rate({
    .name = "sample-rate",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Sample rate",
    .help = "That of the sound which the front end takes, in Hz (default 16000)",
    .concerns = "sound",
    .low = 1000,
    .high = 192'000,
});
inline constexpr Key<double> frame_ms({
    .name = "frame-ms",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Frame length",
    .help = "The length of a frame of sound, in milliseconds",
    .concerns = "sound with bands",
    .low = 0.1,
    .high = 1000,
});
inline constexpr Key<double> hop_ms({
    .name = "hop-ms",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Frame step",
    .help = "The milliseconds from one frame to the next",
    .concerns = "sound with bands",
    .low = 0.1,
    .high = 1000,
});
inline constexpr Key<int> bands({
    .name = "bands",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Mel bands",
    .help = "How many bands a frame's spectrum is summed into",
    .concerns = "sound with bands",
    .low = 1,
    .high = 1024,
});
inline constexpr Key<std::vector<float>> band_range({
    .name = "band-range",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Band range",
    .help = "The lowest and highest frequency of the bands in Hz, as 125,7500",
    .concerns = "sound with bands",
    .low = 0,
    .high = 96'000,
    .pattern = "[^,]+,[^,]+",
});
inline constexpr Key<int> coefficients({
    .name = "coefficients",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Coefficients",
    .help = "How many MFCC a frame has",
    .concerns = "the front end mfcc",
    .low = 1,
    .high = 1024,
});
inline constexpr Key<double> log_offset({
    .name = "log-offset",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Log offset",
    .help = "What is added to a band before its logarithm",
    .concerns = "the front ends mfcc and log-mel",
    .low = 1e-30,
    .high = 1e6,
});
inline constexpr Key<SpectrumKind> spectrum({
    .name = "spectrum",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Spectrum",
    .help = "What the bands sum (default magnitude)",
    .concerns = "the front ends mfcc and log-mel",
});
inline constexpr Key<bool> peak_normalize({
    .name = "peak-normalize",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Divide by the peak",
    .help = "Whether a window of sound is first divided by its largest sample (default: for mfcc)",
    .concerns = "sound with a front end other than micro, for a model that does not stream",
});
inline constexpr Key<ClipPlace> clip_place({
    .name = "clip-place",
    .group = Setting::Group::Data,
    .taken_by = commands::with_data,
    .title = "Clip place",
    .help = "Where a short clip lies in the model's window (default centre)",
    .concerns = "sound",
});
inline constexpr Key<Path> background({
    .name = "background",
    .group = Setting::Group::Data,
    .taken_by = commands::training,
    .title = "Background noise",
    .help = "A folder of sounds that augmentation mixes in, in place of made-up noise",
    .concerns = "sound",
});

}  // namespace hone::keys
