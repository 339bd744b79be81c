#include "engine/data/readers/reading.h"

#include <tbb/parallel_for.h>

#include <Eigen/Core>
#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>

#include "engine/data/text.h"

namespace hone {

Shape sample_shape(const Shape& declared) {
  return {declared.begin() + (declared.size() > 1 && declared.front() == 1 ? 1 : 0), declared.end()};
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

void for_each_index(size_t count, size_t step, std::string_view activity, const Progress& progress,
                    const std::function<void(size_t)>& work) {
  for (size_t first = 0; first < count; first += step) {
    const size_t end = std::min(count, first + step);
    tbb::parallel_for(first, end, work);
    if (progress) progress(activity, end, count);
  }
}

int last_dimension(const Shape& shape) { return squeezed(shape).empty() ? 1 : squeezed(shape).back(); }

bool channels_come_first(Reading& reading) {
  const Shape& shape = reading.request.input();
  const bool looks_first = shape.size() == 4 && (shape[1] == 1 || shape[1] == 3) && shape[3] > 4 && shape[2] > 4;
  return reading.decisions.obey(keys::layout, looks_first ? Channels::First : Channels::Last) == Channels::First;
}

std::vector<uint64_t> hash_samples(const Samples& samples, std::vector<std::string>& notes,
                                   const Progress& progress) {
  constexpr size_t kValuesBetweenReports = size_t{1} << 24;
  const size_t width = elements(samples.shape());
  std::atomic<size_t> not_finite = 0;
  std::vector<uint64_t> hashes(samples.size());
  for_each_index(samples.size(), 1 + kValuesBetweenReports / width, "Reading samples", progress, [&](size_t index) {
    thread_local std::vector<float> values;
    values.resize(width);
    samples.read(index, values);
    hashes[index] = hash_of(values);
    if (!Eigen::Map<Eigen::ArrayXf>(values.data(), std::ssize(values)).allFinite()) ++not_finite;
  });
  if (not_finite > 0) {
    notes.push_back(fmt::format("There are NaN or infinite values in {}.", count_of(not_finite, "sample")));
  }
  return hashes;
}

void unify_spellings(std::vector<std::string>& labels, std::vector<std::string>& notes) {
  std::map<std::string, size_t> uses;
  for (const std::string& label : labels) ++uses[label];
  std::map<std::string, std::vector<std::string>> spellings;
  for (const auto& [label, count] : uses) {
    require_decoded(label);
    const std::string key = folded(label);
    // A folder's name need not be text.
    spellings[label.size() == 1 || key.find("\uFFFD") != key.npos ? label : key].push_back(label);
  }
  std::map<std::string, std::string> usual;
  for (const auto& [key, names] : spellings) {
    const auto commonest =
        std::ranges::max_element(names, {}, [&](const std::string& name) { return uses.at(name); });
    for (const std::string& name : names) usual[name] = *commonest;
    if (names.size() > 1) notes.push_back(fmt::format("{} are read as one class.", list_of(names)));
  }
  for (std::string& label : labels) label = usual.at(label);
}

}  // namespace hone
