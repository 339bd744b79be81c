// The values of settings that are one word from a list. names_of() has the words, in the order of the enumerators.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hone {

enum class DecimalMark { Point, Comma };
constexpr std::string_view names_of(DecimalMark) { return "point|comma"; }

/// How a photo of other proportions is fitted to the model's input.
enum class Resize { Squash, Crop, Pad };
constexpr std::string_view names_of(Resize) { return "squash|crop|pad"; }

enum class Colour { Rgb, Bgr, Grey };
constexpr std::string_view names_of(Colour) { return "rgb|bgr|grey"; }

enum class Channels { Last, First };
constexpr std::string_view names_of(Channels) { return "channels-last|channels-first"; }

enum class BoxFormat { Voc, Coco, Yolo };
constexpr std::string_view names_of(BoxFormat) { return "voc|coco|yolo"; }

enum class FrontEndKind { Mfcc, LogMel, Micro, Waveform };
constexpr std::string_view names_of(FrontEndKind) { return "mfcc|log-mel|micro|waveform"; }

enum class SpectrumKind { Magnitude, Power };
constexpr std::string_view names_of(SpectrumKind) { return "magnitude|power"; }

/// Where a short clip lies in the model's window.
enum class ClipPlace { Centre, Start };
constexpr std::string_view names_of(ClipPlace) { return "centre|start"; }

/// What becomes of the classes that the model has.
enum class OldClasses { Keep, Extend, Replace };
constexpr std::string_view names_of(OldClasses) { return "keep|extend|replace"; }

enum class Precision { Same, Float32, Float16, Int8, Int16x8 };
constexpr std::string_view names_of(Precision) { return "same|float32|float16|int8|int16x8"; }

enum class PortType { Float32, Int8, UInt8 };
constexpr std::string_view names_of(PortType) { return "float32|int8|uint8"; }

enum class Runtime { LiteRt, Micro, MediaPipe, Onert };
constexpr std::string_view names_of(Runtime) { return "litert|micro|mediapipe|onert"; }

enum class Loss { MeanSquared, CrossEntropy, BinaryCrossEntropy, MeanAbsolute, Huber };
constexpr std::string_view names_of(Loss) { return "mse|cce|bce|mae|huber"; }

enum class BatchLoss { Mean, Sum };
constexpr std::string_view names_of(BatchLoss) { return "mean|sum"; }

enum class OptimizerKind { Sgd, Adam, AdamW };
constexpr std::string_view names_of(OptimizerKind) { return "sgd|adam|adamw"; }

/// Step divides the rate by ten half-way through a stage, and again at three quarters.
enum class Schedule { Constant, Cosine, Step };
constexpr std::string_view names_of(Schedule) { return "constant|cosine|step"; }

enum class KeptEpoch { Best, Last };
constexpr std::string_view names_of(KeptEpoch) { return "best|last"; }

/// The arithmetic of a step's products.
enum class Compute { Float32, BFloat16, Auto };
constexpr std::string_view names_of(Compute) { return "float32|bfloat16|auto"; }

/// How much time a run may take.
enum class Effort { Quick, Standard, Thorough };
constexpr std::string_view names_of(Effort) { return "quick|standard|thorough"; }

template <class T>
concept Choice = requires(T value) {
  names_of(value);
};

/// The words between the bars.
std::vector<std::string> split_names(std::string_view names);

template <Choice T>
std::string name_of(T value) {
  return split_names(names_of(value)).at(static_cast<size_t>(value));
}

}  // namespace hone
