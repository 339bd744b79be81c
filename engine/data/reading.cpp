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

void unify_spellings(std::vector<std::string>& labels, std::vector<std::string>& notes) {
  std::map<std::string, size_t> uses;
  for (const std::string& label : labels) ++uses[label];
  std::map<std::string, std::vector<std::string>> spellings;
  for (const auto& [label, count] : uses) {
    require_decoded(label);
    spellings[label.size() == 1 ? label : folded(label)].push_back(label);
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

void assign_classes(Dataset& dataset, const std::vector<std::string>& labels) {
  std::map<std::string_view, float, decltype(&natural_less)> numbers(natural_less);
  for (const std::string& label : labels) numbers.try_emplace(label);
  dataset.class_names.clear();
  for (auto& [name, number] : numbers) {
    number = static_cast<float>(dataset.class_names.size());
    dataset.class_names.emplace_back(name);
  }
  std::vector<float> targets;
  for (const std::string& label : labels) targets.push_back(numbers.at(label));
  dataset.targets = samples_in_memory({}, std::move(targets));
}

}  // namespace hone
