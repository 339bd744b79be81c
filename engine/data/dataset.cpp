#include "engine/data/dataset.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/data/text.h"
#include "engine/model/error.h"

namespace hone {
namespace {

class MemorySamples : public Samples {
 public:
  MemorySamples(Shape shape, std::vector<float> values)
      : shape_(std::move(shape)), width_(elements(shape_)), values_(std::move(values)) {
    require(width_ > 0 && values_.size() % width_ == 0, "{} values are no whole number of samples of shape {}",
            values_.size(), to_string(shape_));
  }

  size_t size() const override { return values_.size() / width_; }
  Shape shape() const override { return shape_; }
  void read(size_t index, std::span<float> values) const override {
    std::copy_n(values_.data() + index * width_, width_, values.data());
  }

 private:
  Shape shape_;
  size_t width_;
  std::vector<float> values_;
};

class Joined : public Samples {
 public:
  explicit Joined(std::vector<std::shared_ptr<const Samples>> parts) : parts_(std::move(parts)) {
    for (const auto& part : parts_) starts_.push_back(starts_.back() + static_cast<int>(elements(part->shape())));
  }

  size_t size() const override { return parts_.front()->size(); }
  Shape shape() const override { return {starts_.back()}; }
  void read(size_t index, std::span<float> values) const override {
    for (size_t part = 0; part < parts_.size(); ++part)
      parts_[part]->read(index, values.subspan(starts_[part], starts_[part + 1] - starts_[part]));
  }

 private:
  std::vector<std::shared_ptr<const Samples>> parts_;
  std::vector<int> starts_{0};
};

class Chained : public Samples {
 public:
  explicit Chained(std::vector<std::shared_ptr<const Samples>> parts) : parts_(std::move(parts)) {
    for (const auto& part : parts_) starts_.push_back(starts_.back() + part->size());
  }

  size_t size() const override { return starts_.back(); }
  Shape shape() const override { return parts_.front()->shape(); }
  void read(size_t index, std::span<float> values) const override {
    const size_t part = std::ranges::upper_bound(starts_, index) - starts_.begin() - 1;
    parts_[part]->read(index - starts_[part], values);
  }

 private:
  std::vector<std::shared_ptr<const Samples>> parts_;
  std::vector<size_t> starts_{0};
};

class Picked : public Samples {
 public:
  Picked(std::shared_ptr<const Samples> samples, std::vector<int> picked)
      : samples_(std::move(samples)), picked_(std::move(picked)) {}

  size_t size() const override { return picked_.size(); }
  Shape shape() const override { return samples_->shape(); }
  void read(size_t index, std::span<float> values) const override { samples_->read(picked_[index], values); }

 private:
  std::shared_ptr<const Samples> samples_;
  std::vector<int> picked_;
};

class Changed : public Samples {
 public:
  Changed(std::shared_ptr<const Samples> samples, std::function<void(std::span<float>)> change)
      : samples_(std::move(samples)), change_(std::move(change)) {}

  size_t size() const override { return samples_->size(); }
  Shape shape() const override { return samples_->shape(); }
  void read(size_t index, std::span<float> values) const override {
    samples_->read(index, values);
    change_(values);
  }

 private:
  std::shared_ptr<const Samples> samples_;
  std::function<void(std::span<float>)> change_;
};

}  // namespace

std::vector<float> Samples::at(size_t index) const {
  std::vector<float> values(elements(shape()));
  read(index, values);
  return values;
}

std::shared_ptr<const Samples> chain_samples(std::vector<std::shared_ptr<const Samples>> parts) {
  return std::make_shared<Chained>(std::move(parts));
}

std::shared_ptr<const Samples> pick_samples(std::shared_ptr<const Samples> samples, std::vector<int> picked) {
  return std::make_shared<Picked>(std::move(samples), std::move(picked));
}

std::shared_ptr<const Samples> change_samples(std::shared_ptr<const Samples> samples,
                                              std::function<void(std::span<float>)> change) {
  return std::make_shared<Changed>(std::move(samples), std::move(change));
}

std::shared_ptr<const Samples> join_samples(std::vector<std::shared_ptr<const Samples>> parts) {
  return parts.size() == 1 ? parts.front() : std::make_shared<Joined>(std::move(parts));
}

std::shared_ptr<const Samples> samples_in_memory(Shape shape, std::vector<float> values) {
  return std::make_shared<MemorySamples>(std::move(shape), std::move(values));
}

Annotation annotate_classes(const std::vector<std::string>& labels) {
  std::map<std::string_view, float, decltype(&natural_less)> numbers(natural_less);
  for (const std::string& label : labels) numbers.try_emplace(label);
  Annotation annotation;
  for (auto& [name, number] : numbers) {
    number = static_cast<float>(annotation.class_names.size());
    annotation.class_names.emplace_back(name);
  }
  std::vector<float> targets;
  for (const std::string& label : labels) targets.push_back(numbers.at(label));
  annotation.values = samples_in_memory({}, std::move(targets));
  return annotation;
}

std::vector<int> stored_classes(const Annotation& annotation) {
  if (elements(annotation.values->shape()) != 1) return {};
  std::vector<int> classes;
  for (size_t index = 0; index < annotation.values->size(); ++index) {
    float value = 0;
    annotation.values->read(index, {&value, 1});
    if (!(std::abs(value) < 1e9F) || value != std::floor(value)) return {};
    classes.push_back(static_cast<int>(value));
  }
  return classes;
}

uint64_t hash_of(std::span<const float> values) {
  return content_hash({reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()});
}

uint64_t fingerprint(const Dataset& dataset) {
  std::vector<uint64_t> hashes = dataset.hashes;
  std::vector<std::shared_ptr<const Samples>> parts;
  for (const Annotation& annotation : dataset.annotations) {
    if (annotation.values) parts.push_back(annotation.values);
  }
  if (!parts.empty()) {
    const auto targets = join_samples(parts);
    for (size_t index = 0; index < dataset.size(); ++index) hashes.push_back(hash_of(targets->at(index)));
  }
  const auto first =
      std::ranges::find_if(dataset.annotations, [](const Annotation& one) { return one.values != nullptr; });
  for (size_t name = 0; first != dataset.annotations.end() && name < first->class_names.size(); ++name)
    hashes.push_back(content_hash(to_bytes(first->class_names[name]).span()));
  if (first != dataset.annotations.end() && first->box_names) {
    for (const std::string& name : *first->box_names) hashes.push_back(content_hash(to_bytes(name).span()));
  }
  return content_hash(Bytes(std::move(hashes)).span());
}

}  // namespace hone
