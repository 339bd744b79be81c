// Reads a table, or a folder of them, as rows or as windows of consecutive rows.
#include "engine/data/readers/tables/table_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>

#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/records.h"
#include "engine/data/text.h"

namespace hone {
namespace {

using Spans = std::vector<std::pair<int, int>>;

/// Runs of rows, which overlapping windows share.
class RowSamples : public Samples {
 public:
  RowSamples(Shape shape, std::vector<float> values, size_t width, Spans spans)
      : shape_(std::move(shape)), values_(std::move(values)), width_(width), spans_(std::move(spans)) {}

  size_t size() const override { return spans_.size(); }
  Shape shape() const override { return shape_; }
  void read(size_t index, std::span<float> values) const override {
    std::copy_n(values_.data() + spans_[index].first * width_, values.size(), values.data());
  }

 private:
  Shape shape_;
  std::vector<float> values_;
  size_t width_;
  Spans spans_;
};

/// The rows in one sample. Throws if the features do not fit the model.
int window_length(Reading& reading, const Shape& input, const std::vector<std::string>& features,
                  const std::vector<std::string>& text_columns) {
  const DataRequest& request = reading.request;
  const std::optional<int> window = reading.decisions.obey(keys::window);
  const int width = static_cast<int>(features.size());
  const int64_t total = elements(input);
  const Shape shape = squeezed(input);
  const bool implied =
      (shape.size() == 2 && shape.back() == width) || (width == 1 && input.size() > 1 && shape.size() == 1);
  const int length = window.value_or(implied ? shape.front() : 1);
  if (int64_t{length} * width == total && (length == 1 || implied || shape.size() == 1)) return length;

  std::string remedy = window ? fmt::format("Change {} or {}", keys::window, keys::features)
                              : fmt::format("Choose the model's inputs with {}", keys::features);
  if (!window && shape.size() == 1 && total % width == 0) {
    remedy += fmt::format(", or cut recordings with {}", keys::window.with(std::to_string(total / width)));
  }
  if (!text_columns.empty() && int64_t{length} * width < total)
    remedy += fmt::format(". Text is no feature: {}. A column that {} names gets an input for each of its values",
                          fmt::join(text_columns, ", "), keys::features);
  fail("{}: a sample is {}, from the {} {}, but the model takes {}. {}", request.path.string(),
       length > 1 ? to_string({length, width}) : count_of(width, "value"),
       request.settings.has(keys::features) ? "columns" : "numeric columns", list_of(features), to_string(input),
       remedy);
}

/// Whether numeric targets are class numbers, as opposed to a quantity that changes from row to row.
bool are_class_numbers(const Records& records, const Shape& output) {
  const bool binary = elements(output) == 1;
  const bool one_column = records.targets.size() == records.origins.size();
  return !records.targets.empty() && std::ranges::all_of(records.targets, [&](float value) {
    return value == 0 || value == 1 || (one_column && !binary && value == std::floor(value));
  });
}

void break_at_label_changes(Records& records, const Shape& output) {
  const size_t width = are_class_numbers(records, output) ? records.targets.size() / records.origins.size() : 0;
  for (size_t row = 1; row < records.origins.size(); ++row) {
    const float* target = records.targets.data() + row * width;
    const bool renamed = !records.labels.empty() && records.labels[row] != records.labels[row - 1];
    if (renamed || !std::equal(target - width, target, target)) records.origins[row].continues = false;
  }
}

Spans cut_windows(const Records& records, int length, int stride, const Path& path,
                  std::vector<std::string>& notes) {
  const int count = static_cast<int>(records.origins.size());
  Spans spans;
  int longest = 0;
  size_t too_short = 0;
  for (int first = 0, end = 1; first < count; first = end++) {
    while (end < count && records.origins[end].continues) ++end;
    for (int64_t start = first; start + length <= end; start += stride) spans.emplace_back(start, start + length);
    longest = std::max(longest, end - first);
    if (end - first < length) too_short += end - first;
  }
  require(!spans.empty(),
          "{}: a window takes {} rows, but the longest run with one label and no missing value has {}. Record for "
          "longer",
          path.string(), length, longest);
  notes.push_back(
      fmt::format("Cut {} of {} rows, with a stride of {}.", count_of(spans.size(), "window"), length, stride));
  if (too_short > 0)
    notes.push_back(fmt::format("Left out {} in runs shorter than a window.", count_of(too_short, "row")));
  return spans;
}

/// Each sample takes its name, group and target from its rows.
void describe_samples(const std::vector<Listed>& files, const Records& records, const Spans& spans, bool grouped,
                      Dataset& dataset) {
  const int width = static_cast<int>(records.targets.size() / records.origins.size());
  std::vector<std::string> labels;
  std::vector<float> targets;
  for (const auto& [first, end] : spans) {
    const Records::Origin& origin = records.origins[first];
    const std::string& file = files[origin.file].name;
    const std::string lines = end - first == 1
                                  ? fmt::format("line {}", origin.line)
                                  : fmt::format("lines {}-{}", origin.line, records.origins[end - 1].line);
    dataset.names.push_back(file.empty() ? lines : file + " " + lines);
    if (grouped) dataset.groups.push_back(origin.group);
    if (!records.labels.empty()) labels.push_back(records.labels[first]);
    const auto after_last = records.targets.begin() + ptrdiff_t{end} * width;
    targets.insert(targets.end(), after_last - width, after_last);
  }
  if (!labels.empty()) dataset.annotations = {annotate_classes(labels)};
  if (width > 0) dataset.annotations = {{samples_in_memory({width}, std::move(targets))}};
}

std::string table_extension(const Path& path) {
  return extension_of(extension_of(path) == ".gz" ? path.stem() : path);
}

bool holds_tables(const Reading& reading) {
  return is_directory(reading.request.path) ? std::ranges::any_of(reading.files, is_table, &Listed::path)
                                            : is_text(reading.request.path);
}

Dataset read_tables(Reading& reading) {
  const DataRequest& request = reading.request;
  Dataset dataset;
  const std::vector<Listed> files =
      reading.files.empty() ? std::vector<Listed>{{request.path}}
                            : choose_files(request.path, reading.files, is_table, "table", dataset.skipped);
  Records records = read_records(files, reading, dataset);
  const Shape input = sample_shape(request.input());
  const int length = window_length(reading, input, dataset.feature_names, records.text_columns);
  if (!request.settings.has(keys::features))
    dataset.notes.push_back(fmt::format("The features are {}.", list_of(dataset.feature_names)));

  Spans spans;
  if (length > 1) {
    break_at_label_changes(records, request.output());
    spans =
        cut_windows(records, length, reading.decisions.obey(keys::stride, length / 2), request.path, dataset.notes);
    dataset.rows = spans;
  } else {
    for (int row = 0; row < std::ssize(records.origins); ++row) spans.emplace_back(row, row + 1);
  }
  describe_samples(files, records, spans, length > 1 || request.settings.has(keys::group), dataset);
  dataset.form.features = static_cast<int>(dataset.feature_names.size());
  dataset.inputs = std::make_shared<RowSamples>(input, std::move(records.features), dataset.feature_names.size(),
                                                std::move(spans));
  dataset.hashes = hash_samples(*dataset.inputs, dataset.notes, reading.progress);
  return dataset;
}

}  // namespace

bool is_table(const Path& path) {
  const std::string extension = table_extension(path);
  return extension == ".csv" || extension == ".tsv" || extension == ".tab" || extension == ".xlsx";
}

bool is_text(const Path& path) {
  // The last two are refused with the advice to save them in another form.
  static const std::set<std::string> kOthers{".txt", ".data", ".dat", ".ods", ".xls"};
  if (is_table(path)) return true;
  const std::string extension = table_extension(path);
  // An IDX file may have such a name too, and starts with a 0.
  return kOthers.contains(extension) && (!extension.starts_with(".dat") || std::ifstream(path).get() > 0);
}

Reader table_reader() { return {"tables", holds_tables, read_tables}; }

}  // namespace hone
