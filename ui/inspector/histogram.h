#pragma once

#include <QWidget>
#include <array>
#include <span>

#include "ui/style/theme.h"

namespace hone::ui {

/// The spread of a tensor's values as bars, over the outline of what they were.
class Histogram : public QWidget {
  Q_OBJECT

 public:
  static constexpr size_t kBins = 49;
  using Counts = std::array<int, kBins>;

  Histogram(const QString& name, QColor Theme::*colour);
  /// Hides itself if there are no values. Those that are not finite are counted apart.
  void show_values(std::span<const float> values, std::span<const float> original = {});
  const Counts& counts() const { return counts_; }
  const Counts& original_counts() const { return original_; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QColor Theme::*colour_;
  Counts counts_{};
  Counts original_{};
  bool compares_ = false;
  float low_ = 0;
  float high_ = 0;
};

}  // namespace hone::ui
