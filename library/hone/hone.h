// Hone as a library: fine-tunes, scores and converts .tflite and .circle models.
// Each function blocks until it is done. A failure throws std::runtime_error, whose message is for the user.
#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace hone {
inline namespace v1 {

/// The flags of `hone train` that take one value, without their dashes: {{"data", "photos"}, {"epochs", "5"}}.
/// What is not given is chosen for the model and the data.
using Flags = std::map<std::string, std::string>;

/// Means over a set of samples. What was not measured is not-a-number, as is the accuracy of a regression.
struct Quality {
  double loss = std::numeric_limits<double>::quiet_NaN();
  double accuracy = std::numeric_limits<double>::quiet_NaN();
};

struct Epoch {
  int number = 0;  ///< From 1.
  int total = 0;
  Quality training;
  Quality validation;
};

/// The scores are on the validation samples, or on all the data if there are none.
struct Report {
  std::vector<std::filesystem::path> files;  ///< What was written, the model first.
  std::vector<std::string> notes;            ///< What was chosen and why, and any warnings, a sentence each.
  Quality original;                          ///< Not measured if the original has other classes.
  Quality written;                           ///< Of the file, read back.
};

/// Trains on the flag "data", and writes the best epoch in the format of `output`'s extension.
/// `after_epoch` is called on this thread. If it returns false, training ends and the best epoch so far is written.
/// If the loss stops being a number, the best epoch is written too, and the call then throws.
Report fine_tune(const std::filesystem::path& model, const std::filesystem::path& output, const Flags& flags,
                 const std::function<bool(const Epoch&)>& after_epoch = {});

/// Scores a model on all of the flag "data". An 8-bit model runs in integer arithmetic.
Quality score(const std::filesystem::path& model, const Flags& flags);

/// Writes a model in another format or "precision", without training. "data" serves to calibrate and to score.
Report convert(const std::filesystem::path& model, const std::filesystem::path& output, const Flags& flags = {});

}  // namespace v1
}  // namespace hone
