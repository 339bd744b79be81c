#include "engine/data/reading.h"

#include <tbb/parallel_for.h>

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

uint64_t hash_of(std::span<const float> values) {
  return content_hash({reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()});
}

void hash_inputs(Dataset& dataset, const Progress& progress) {
  constexpr size_t kValuesBetweenReports = size_t{1} << 24;
  const size_t width = elements(dataset.inputs->shape());
  std::atomic<size_t> not_finite = 0;
  dataset.hashes.resize(dataset.size());
  for_each_index(dataset.size(), 1 + kValuesBetweenReports / width, "Reading samples", progress, [&](size_t index) {
    thread_local std::vector<float> values;
    values.resize(width);
    dataset.inputs->read(index, values);
    dataset.hashes[index] = hash_of(values);
    if (dataset.kind == SampleKind::Pixels) return;
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) ++not_finite;
  });
  if (not_finite > 0) {
    dataset.notes.push_back(fmt::format("There are NaN or infinite values in {}.", count_of(not_finite, "sample")));
  }
}

void assign_classes(Dataset& dataset, const std::vector<std::string>& labels) {
  std::map<std::string_view, size_t> uses;
  for (const std::string& label : labels) ++uses[label];
  std::map<std::string, std::vector<std::string>> spellings;
  for (const auto& [label, count] : uses) {
    require_decoded(label);
    spellings[folded(label)].emplace_back(label);
  }

  std::vector<std::vector<std::string>> classes;
  for (auto& [key, names] : spellings) {
    std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) { return uses.at(name); });
    if (names.size() > 1) dataset.notes.push_back(fmt::format("{} are read as one class.", list_of(names)));
    classes.push_back(std::move(names));
  }
  std::ranges::sort(classes, natural_less, [](const auto& names) { return std::string_view(names.front()); });

  std::map<std::string_view, float> numbers;
  dataset.class_names.clear();
  for (const std::vector<std::string>& names : classes) {
    for (const std::string& name : names) numbers[name] = static_cast<float>(dataset.class_names.size());
    dataset.class_names.push_back(names.front());
  }
  std::vector<float> targets;
  for (const std::string& label : labels) targets.push_back(numbers.at(label));
  dataset.targets = samples_in_memory({}, std::move(targets));
}

}  // namespace hone
