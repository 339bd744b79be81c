#include "engine/runs/calibration_file.h"

#include <algorithm>
#include <cmath>

#include "engine/data/readers/arrays/npy.h"
#include "engine/format/zip.h"
#include "engine/model/error.h"
#include "engine/runs/project.h"
#include "engine/train/checkpoint.h"

namespace hone {
namespace {

constexpr std::string_view kCalibrationFile = "calibration.npz";

using Rows = std::vector<std::vector<float>>;

NamedBytes encode_rows(const std::string& name, const Rows& rows) {
  std::vector<float> values;
  for (const std::vector<float>& row : rows) values.insert(values.end(), row.begin(), row.end());
  return {name + ".npy",
          encode_npy({static_cast<int>(rows.size()), static_cast<int>(rows.front().size())}, values)};
}

Rows decode_rows(const std::vector<NamedBytes>& files, const std::string& name) {
  const auto file = std::ranges::find(files, name + ".npy", &NamedBytes::name);
  if (file == files.end()) return {};
  const Array array = parse_npy(file->bytes);
  require(array.shape.size() == 2 && !array.holds_text(), "{} is not a table of numbers", name);
  const std::shared_ptr<const Samples> samples = array_samples(array, {array.shape[1]});
  Rows rows;
  for (size_t row = 0; row < samples->size(); ++row) rows.push_back(samples->at(row));
  return rows;
}

NamedBytes name_weights(const Graph& weights) {
  const Bytes text = to_bytes(hex(graph_hash(weights)));
  return {"weights.npy", encode_npy({static_cast<int>(text.size())}, text.span())};
}

bool is_index(float value) { return value >= 0 && value < 1e9F; }

Calibration decode_calibration(const std::vector<NamedBytes>& files) {
  Calibration calibration{.self_test = decode_rows(files, "self_test")};
  const std::vector<std::string> precisions = split_names(names_of(Precision()));
  for (size_t precision = 0; precision < precisions.size(); ++precision) {
    for (const std::vector<float>& row : decode_rows(files, precisions[precision])) {
      require(row.size() >= 3 && is_index(row[0]) && (row.size() == 3 || is_index(row[3])) && row[1] <= 0 &&
                  row[2] >= 0 && std::isfinite(row[2] - row[1]),
              "it holds an impossible range");
      const int subgraph = row.size() > 3 ? static_cast<int>(row[3]) : 0;
      calibration.ranges[static_cast<Precision>(precision)][{subgraph, static_cast<int>(row[0])}] = {row[1],
                                                                                                     row[2]};
    }
    for (const std::vector<float>& row : decode_rows(files, precisions[precision] + "_float_layers")) {
      require(!row.empty() && std::ranges::all_of(row, is_index), "it names an impossible layer");
      calibration.float_layers[static_cast<Precision>(precision)].assign(row.begin() + 1, row.end());
    }
  }
  for (const std::vector<float>& row : decode_rows(files, "columns")) {
    require(row.size() == 2 && row[0] <= row[1] && std::isfinite(row[1] - row[0]), "it holds an impossible range");
    calibration.columns.push_back({row[0], row[1]});
  }
  return calibration;
}

}  // namespace

void write_calibration(const Path& run, const Calibration& calibration, const Graph& weights) {
  std::vector<NamedBytes> files{name_weights(weights)};
  if (!calibration.self_test.empty()) files.push_back(encode_rows("self_test", calibration.self_test));
  for (const auto& [precision, ranges] : calibration.ranges) {
    Rows rows;
    for (const auto& [place, range] : ranges)
      rows.push_back({static_cast<float>(place.second), range.low, range.high, static_cast<float>(place.first)});
    if (!rows.empty()) files.push_back(encode_rows(name_of(precision), rows));
  }
  for (const auto& [precision, layers] : calibration.float_layers) {
    std::vector<float> row(layers.begin(), layers.end());
    row.insert(row.begin(), static_cast<float>(layers.size()));
    files.push_back(encode_rows(name_of(precision) + "_float_layers", {row}));
  }
  Rows columns;
  for (const Bounds& column : calibration.columns) columns.push_back({column.low, column.high});
  if (!columns.empty()) files.push_back(encode_rows("columns", columns));
  write_file(run / kCalibrationFile, write_zip(files));
}

std::optional<Calibration> read_calibration(const Path& run, const Graph& weights) {
  const Path file = run / kCalibrationFile;
  if (!exists(file)) return std::nullopt;
  try {
    const std::vector<NamedBytes> files = read_zip(read_file(file), uint64_t{1} << 30);
    if (std::ranges::count(files, name_weights(weights)) == 0) return std::nullopt;
    return decode_calibration(files);
  } catch (const Error& error) {
    fail("cannot open {}: {}. Delete it, and Hone will calibrate again on the run's data", file.string(),
         error.what());
  }
}

}  // namespace hone
