#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace hone {

/// Immutable bytes with shared ownership, so that copying a model copies no weights.
class Bytes {
 public:
  Bytes() = default;
  /// `view` stays valid for as long as `owner` lives.
  Bytes(std::shared_ptr<const void> owner, std::span<const uint8_t> view) : owner_(std::move(owner)), view_(view) {}
  /// Takes over the values, as they lie in memory.
  template <class T>
  explicit Bytes(std::vector<T> values) {
    auto owned = std::make_shared<const std::vector<T>>(std::move(values));
    view_ = {reinterpret_cast<const uint8_t*>(owned->data()), owned->size() * sizeof(T)};
    owner_ = std::move(owned);
  }

  const uint8_t* data() const { return view_.data(); }
  size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }
  std::span<const uint8_t> span() const { return view_; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data()), size()}; }
  Bytes slice(size_t offset, size_t count) const { return {owner_, view_.subspan(offset, count)}; }

  bool operator==(const Bytes& other) const { return text() == other.text(); }

 private:
  std::shared_ptr<const void> owner_;
  std::span<const uint8_t> view_;
};

inline Bytes to_bytes(std::string_view text) { return Bytes(std::vector<char>(text.begin(), text.end())); }

}  // namespace hone
