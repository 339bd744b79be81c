#pragma once

#include <algorithm>
#include <vector>

namespace hone {

/// An upright rectangle. Unless something says otherwise, its edges are fractions of a picture.
struct Box {
  enum class Kind {
    Object,
    Difficult,  ///< Neither a miss if it is not found, nor a false alarm if it is.
    Crowd,      ///< A region of many objects, in which no detection is a false alarm.
  };

  float left = 0;
  float top = 0;
  float right = 1;
  float bottom = 1;
  int label = 0;
  float score = 1;
  Kind kind = Kind::Object;

  static Box around(float x, float y, float width, float height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }

  float x() const { return (left + right) / 2; }
  float y() const { return (top + bottom) / 2; }
  float width() const { return right - left; }
  float height() const { return bottom - top; }
  float area() const { return std::max(0.0F, width()) * std::max(0.0F, height()); }

  Box with_edges(float new_left, float new_top, float new_right, float new_bottom) const {
    return {new_left, new_top, new_right, new_bottom, label, score, kind};
  }
  /// The part that lies in `window`. It has no area if there is none.
  Box clipped(const Box& window) const {
    const auto across = [&](float at) { return std::min(std::max(at, window.left), window.right); };
    const auto down = [&](float at) { return std::min(std::max(at, window.top), window.bottom); };
    return with_edges(across(left), down(top), across(right), down(bottom));
  }
  /// From fractions of `frame` to the units that the frame is in,
  Box within(const Box& frame) const {
    return with_edges(frame.left + left * frame.width(), frame.top + top * frame.height(),
                      frame.left + right * frame.width(), frame.top + bottom * frame.height());
  }
  /// and back.
  Box relative_to(const Box& frame) const {
    return with_edges((left - frame.left) / frame.width(), (top - frame.top) / frame.height(),
                      (right - frame.left) / frame.width(), (bottom - frame.top) / frame.height());
  }

  bool operator==(const Box&) const = default;
};

/// The area that both cover, over the area that either does.
inline float iou(const Box& one, const Box& other) {
  const float shared = one.clipped(other).area();
  return shared > 0 ? shared / (one.area() + other.area() - shared) : 0;
}

/// The objects in one picture.
struct Boxes {
  std::vector<Box> list;
  Box frame;  ///< Where the photo lies in the picture, which may have been padded.
};

}  // namespace hone
