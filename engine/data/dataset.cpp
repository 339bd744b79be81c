#include "engine/data/dataset.h"

#include <algorithm>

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

}  // namespace

std::shared_ptr<const Samples> join_samples(std::vector<std::shared_ptr<const Samples>> parts) {
  return parts.size() == 1 ? parts.front() : std::make_shared<Joined>(std::move(parts));
}

std::shared_ptr<const Samples> samples_in_memory(Shape shape, std::vector<float> values) {
  return std::make_shared<MemorySamples>(std::move(shape), std::move(values));
}

}  // namespace hone
