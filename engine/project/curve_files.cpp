#include "engine/project/curve_files.h"

#include <algorithm>
#include <charconv>

#include "engine/data/csv_writer.h"
#include "engine/model/error.h"

namespace hone {
namespace {

/// A line of numbers. What was not measured is an empty cell.
template <class... Numbers>
std::string line(Numbers... numbers) {
  std::string text = (... + ((std::isnan(static_cast<double>(numbers)) ? "" : fmt::format("{}", numbers)) + ","));
  text.back() = '\n';
  return text;
}

/// The cells of one line, from the left.
class Cells {
 public:
  explicit Cells(std::string_view text) : text_(text) {}

  template <class Number>
  Number next(Number absent) {
    const size_t end = std::min(text_.find(','), text_.size());
    std::from_chars(text_.data(), text_.data() + end, absent);
    text_.remove_prefix(std::min(end + 1, text_.size()));
    return absent;
  }
  Score score() { return {next<double>(NAN), next<double>(NAN)}; }
  std::string rest() const {
    return std::string(text_.starts_with('"') ? text_.substr(1, text_.size() - 2) : text_);
  }

 private:
  std::string_view text_;
};

template <class Read>
void each_line(const Path& file, Read read) {
  if (!exists(file)) return;
  const Bytes bytes = read_file(file);
  const std::string_view text = bytes.text();
  for (size_t start = text.find('\n'); start != std::string_view::npos && start + 1 < text.size();
       start = text.find('\n', start + 1)) {
    read(Cells(text.substr(start + 1, text.find('\n', start + 1) - start - 1)));
  }
}

}  // namespace

void write_curves(const Path& run, const Curves& curves) {
  std::string steps = "step,epoch,seconds,loss,accuracy,learning_rate\n";
  for (const StepPoint& point : curves.steps)
    steps += line(point.step, point.epoch, point.seconds, point.loss, point.accuracy, point.learning_rate);
  write_file(run / "steps.csv", to_bytes(steps));
  std::string epochs = "epoch,step,stage,seconds,loss,accuracy,val_loss,val_accuracy\n";
  for (const EpochPoint& point : curves.epochs) {
    epochs += line(point.epoch, point.step, point.stage, point.seconds, point.train.loss, point.train.accuracy,
                   point.validation.loss, point.validation.accuracy);
  }
  write_file(run / "epochs.csv", to_bytes(epochs));
  std::string marks = "step,text\n";
  for (const Mark& mark : curves.marks) marks += fmt::format("{},{}\n", mark.step, csv_cell(mark.text));
  if (!curves.marks.empty()) write_file(run / "marks.csv", to_bytes(marks));
}

Curves read_curves(const Path& run) {
  Curves curves;
  each_line(run / "steps.csv", [&](Cells cells) {
    curves.steps.push_back({cells.next<int64_t>(0), cells.next(0.0F), cells.next(0.0F), cells.next(NAN),
                            cells.next(NAN), cells.next(0.0F)});
  });
  each_line(run / "epochs.csv", [&](Cells cells) {
    curves.epochs.push_back(
        {cells.next(0), cells.next<int64_t>(0), cells.next(0), cells.next(0.0), cells.score(), cells.score()});
  });
  each_line(run / "marks.csv", [&](Cells cells) {
    curves.marks.push_back({cells.next<int64_t>(0), cells.rest()});
  });
  return curves;
}

}  // namespace hone
