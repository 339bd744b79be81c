// From the numbers in a file to fractions of the upright photo.
#include <cmath>

#include "engine/data/readers/boxes/drawn.h"
#include "engine/data/text.h"
#include "engine/model/error.h"

namespace hone {
namespace {

/// The size that a file states, and then the photo's.
using SizePair = std::array<int, 4>;

SizePair sizes_of(const Drawn& drawn, const Photo& photo) {
  return {drawn.width, drawn.height, photo.width, photo.height};
}

/// A stated size with its sides swapped shows that the boxes were drawn before the photo's tag turned it.
bool was_drawn_unturned(const Drawn& drawn, const Photo& photo) {
  return photo.orientation.turned && drawn.width != drawn.height && drawn.width == photo.height &&
         drawn.height == photo.width;
}

Box turned_upright(Box box, const Orientation& orientation) {
  if (orientation.mirrored) box = box.with_edges(1 - box.right, box.top, 1 - box.left, box.bottom);
  if (orientation.flipped) box = box.with_edges(box.left, 1 - box.bottom, box.right, 1 - box.top);
  return box.with_edges(1 - box.bottom, box.left, 1 - box.top, box.right);
}

/// Where the stated size is not the photo's, either it is wrong, or the photos were scaled after labelling. The
/// boxes tell: their unit is that of the smaller size that holds them all.
std::map<SizePair, bool> find_rescaled(const std::vector<const Drawn*>& drawn, const Dataset& dataset) {
  std::map<SizePair, std::pair<float, float>> reach;
  for (size_t sample = 0; sample < drawn.size(); ++sample) {
    if (!drawn[sample]) continue;
    auto& [right, bottom] = reach[sizes_of(*drawn[sample], dataset.photos[sample])];
    for (const DrawnBox& one : drawn[sample]->boxes) {
      right = std::fmax(right, one.box.right);
      bottom = std::fmax(bottom, one.box.bottom);
    }
  }
  std::map<SizePair, bool> rescaled;
  for (const auto& [sizes, extent] : reach) {
    const auto holds = [extent = extent](double width, double height) {
      return extent.first <= 1.05 * width && extent.second <= 1.05 * height;
    };
    const auto [width, height, true_width, true_height] = sizes;
    rescaled[sizes] = width > 0 && height > 0 && holds(width, height) &&
                      (!holds(true_width, true_height) || (width < true_width && height < true_height));
  }
  return rescaled;
}

/// In eighths of a pixel, so that the digits which a format keeps make no difference. Adding 0 turns -0 into 0.
Box snapped(const Box& box, const Photo& photo) {
  const auto snap = [](double edge, int side) {
    return static_cast<float>((std::round(edge * 8 * side) + 0) / (8.0 * side));
  };
  return box.with_edges(snap(box.left, photo.width), snap(box.top, photo.height), snap(box.right, photo.width),
                        snap(box.bottom, photo.height));
}

/// Empty if the box can be used.
std::string_view fault_of(const DrawnBox& drawn, const Box& box, const Photo& photo, bool fractions) {
  if (drawn.name.empty()) return "it has no class";
  if (!std::isfinite(box.width() + box.height())) return "it lacks an edge";
  if (box.width() < 0 || box.height() < 0) return "it ends before it starts";
  if (fractions && std::max(box.x(), box.y()) > 1) return "its numbers are not fractions of the photo";
  const Box inside = box.clipped({});
  if (inside.area() == 0 && box.area() > 0) return "it lies outside the photo";
  const float thinnest = std::min(inside.width() * static_cast<float>(photo.width),
                                  inside.height() * static_cast<float>(photo.height));
  return thinnest < 1.05F ? "it is at most one pixel across" : "";
}

}  // namespace

BoxedPhotos place_boxes(const std::vector<const Drawn*>& drawn, Dataset& dataset) {
  const std::map<SizePair, bool> rescaled = find_rescaled(drawn, dataset);
  BoxedPhotos boxed{.photos = std::vector<std::optional<Boxes>>(drawn.size())};
  size_t scaled = 0;
  for (size_t sample = 0; sample < drawn.size(); ++sample) {
    if (!drawn[sample]) continue;
    const Drawn& file = *drawn[sample];
    const Photo& photo = dataset.photos[sample];
    require(file.boxes.size() <= kMostBoxes, "{} gives {} {} boxes, past the limit of {}. Cut the photo into tiles",
            file.source, dataset.name(sample), file.boxes.size(), kMostBoxes);
    const bool unturned = was_drawn_unturned(file, photo);
    const bool stated = unturned || rescaled.at(sizes_of(file, photo));
    scaled += stated && !unturned;
    const Box unit{0, 0, static_cast<float>(stated ? file.width : photo.width),
                   static_cast<float>(stated ? file.height : photo.height)};
    std::vector<Box>& list = boxed.photos[sample].emplace().list;
    for (size_t index = 0; index < file.boxes.size(); ++index) {
      const DrawnBox& one = file.boxes[index];
      Box box = file.fractions ? one.box : one.box.relative_to(unit);
      box = snapped(unturned ? turned_upright(box, photo.orientation) : box, photo);
      if (const std::string_view fault = fault_of(one, box, photo, file.fractions); !fault.empty()) {
        dataset.skipped.push_back(
            {fmt::format("box {} of {} in {}", index + 1, dataset.name(sample), file.source), std::string(fault)});
        continue;
      }
      box.label = boxed.label_of(one.name);
      list.push_back(box.clipped({}));
    }
    std::ranges::stable_sort(list, {},
                             [](const Box& box) { return std::tie(box.top, box.left, box.bottom, box.right); });
  }
  if (scaled > 0)
    dataset.notes.push_back(
        fmt::format("The boxes of {} were drawn at another size, and are scaled.", count_of(scaled, "photo")));
  boxed.tidy_names(dataset.notes);
  return boxed;
}

}  // namespace hone
