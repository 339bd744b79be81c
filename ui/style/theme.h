// The studio's look: its colours, its type scale, its spacing and its icons.
#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>

#include "engine/ops/support.h"

namespace hone::ui {

/// Every margin and gap is a multiple of this.
inline constexpr int kGrid = 4;

struct Theme {
  bool dark = false;
  QColor panel;    ///< Behind controls.
  QColor surface;  ///< Behind content.
  QColor line;
  QColor border;
  QColor text;
  QColor muted;
  QColor faint;
  QColor accent;
  QColor gradient;  ///< Whatever belongs to the backward pass.
  QColor danger;
};

const Theme& theme();
/// Styles the whole application. Widgets that keep colours get QEvent::PaletteChange.
void apply_theme(bool dark);

enum class Type { Small, Heading, Body, Strong, Title, Display };
QFont font(Type type);

/// From resources/icons, in the theme's `colour` of the moment, at any size.
QIcon icon(const QString& name, QColor Theme::*colour = &Theme::text);
void paint_icon(QPainter& painter, const QString& name, const QRectF& place, const QColor& colour);

QColor blend(const QColor& from, const QColor& to, double share);
/// Black or white, whichever reads better on `background`.
QColor ink_on(const QColor& background);
QColor category_colour(Category category);
/// Colours of runs, which stay apart under the common kinds of colour blindness.
QColor run_colour(int number);
/// A scale from 0 to 1 whose lightness rises throughout.
QColor ramp(double share);

}  // namespace hone::ui
