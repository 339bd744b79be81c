#include "engine/runs/curve_files.h"

#include <charconv>

#include "engine/data/csv_writer.h"
#include "engine/data/readers/tables/sheet.h"
#include "engine/format/file.h"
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

/// The cells of one row, from the left.
struct Cells {
  const Sheet& sheet;
  const Sheet::Row& row;
  size_t column = 0;

  std::string_view text() { return sheet.cell(row, column++); }
  template <class Number>
  Number next(Number absent) {
    const std::string_view cell = text();
    std::from_chars(cell.data(), cell.data() + cell.size(), absent);
    return absent;
  }
  Score score() {
    const auto loss = next<double>(NAN);
    return score_of(loss, next<double>(NAN));
  }
};

template <class Read>
void each_line(const Path& file, Read read) {
  if (!exists(file)) return;
  // A run may be writing the last line just now.
  const Bytes text = read_file(file);
  const Sheet sheet = parse_sheet(text.slice(0, text.text().rfind('\n') + 1), DecimalMark::Point);
  for (const Sheet::Row& row : std::span(sheet.rows).subspan(1)) read(Cells{sheet, row});
}

}  // namespace

void CurveFiles::update(const Path& path, File& file, const std::string& header, size_t rows,
                        const std::function<std::string(size_t)>& row) {
  std::error_code ignored;
  if (header != file.header || rows < file.rows || file_size(path, ignored) != file.bytes) file = {header};
  std::string text = file.bytes == 0 ? header + '\n' : "";
  for (size_t index = file.rows; index < rows; ++index) text += row(index);
  if (text.empty()) return;
  file.bytes == 0 ? write_file(path, to_bytes(text)) : write_file_from(path, file.bytes, to_bytes(text));
  file = {header, rows, file.bytes + text.size()};
}

void CurveFiles::write(const Path& run, const Curves& curves) {
  update(run / "steps.csv", steps_, "step,epoch,seconds,loss,accuracy,learning_rate", curves.steps.size(),
         [&](size_t index) {
           const StepPoint& point = curves.steps[index];
           return line(point.step, point.epoch, point.seconds, point.loss, point.accuracy, point.learning_rate);
         });
  std::vector<std::string> metrics;
  for (const Metric& metric :
       curves.epochs.empty() ? std::vector<Metric>() : curves.epochs.back().validation.metrics) {
    if (metric.name != "accuracy") metrics.push_back(metric.name);
  }
  std::string header = "epoch,step,stage,seconds,loss,accuracy,val_loss,val_accuracy";
  for (const std::string& name : metrics) header += ",val_" + name;
  update(run / "epochs.csv", epochs_, header, curves.epochs.size(), [&](size_t index) {
    const EpochPoint& point = curves.epochs[index];
    std::string text = line(point.epoch, point.step, point.stage, point.seconds, point.train.loss,
                            point.train.accuracy(), point.validation.loss, point.validation.accuracy());
    for (const std::string& name : metrics) {
      text.back() = ',';
      text += line(point.validation[name]);
    }
    return text;
  });
  if (curves.marks.empty()) return;
  update(run / "marks.csv", marks_, "step,text", curves.marks.size(), [&](size_t index) {
    return fmt::format("{},{}\n", curves.marks[index].step, csv_cell(curves.marks[index].text));
  });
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
    for (const Sheet::Row& header = cells.sheet.rows.front(); cells.column < header.width;) {
      const std::string name(cells.sheet.cell(header, cells.column));
      const auto value = cells.next<double>(NAN);
      if (name.starts_with("val_") && !std::isnan(value))
        curves.epochs.back().validation.metrics.push_back({name.substr(4), value});
    }
  });
  each_line(run / "marks.csv", [&](Cells cells) {
    curves.marks.push_back({cells.next<int64_t>(0), std::string(cells.text())});
  });
  return curves;
}

}  // namespace hone
