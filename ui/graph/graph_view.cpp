// The camera and the painting. graph_input.cpp has the mouse and the keys.
#include "ui/graph/graph_view.h"

#include <QPainter>

#include "ui/style/theme.h"

namespace hone::ui {
namespace {

constexpr double kInset = 3 * kGrid;
constexpr double kLargestZoom = 3;

void paint_plate(QPainter& painter, const QRectF& place) {
  painter.setPen(theme().line);
  painter.setBrush(theme().panel);
  painter.drawRoundedRect(place.adjusted(-kGrid, -kGrid, kGrid, kGrid), kGrid, kGrid);
}

}  // namespace

GraphView::GraphView() {
  setAccessibleName(tr("Graph"));
  setAccessibleDescription(tr("Arrow keys walk the edges. Space freezes or unfreezes."));
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMinimumSize(240, 120);
  glide_.setDuration(160);
  glide_.setEasingCurve(QEasingCurve::OutCubic);
  // A camera travels as a rectangle: its corner is the centre, and its width the zoom.
  connect(&glide_, &QVariantAnimation::valueChanged, this, [this](const QVariant& camera) {
    if (gliding()) look_at(camera.toRectF().topLeft(), camera.toRectF().width());
  });
}

void GraphView::show_diagram(std::shared_ptr<const Diagram> diagram, bool keep_place) {
  const std::shared_ptr<const Diagram> before = std::exchange(diagram_, std::move(diagram));
  minimap_ = {};
  update();
  if (before && keep_place && before->bounds == diagram_->bounds) return;
  glide_.stop();
  const Node* anchor = nullptr;
  if (before && keep_place) {
    const auto distance = [&](const Node& node) {
      const bool looked_at = node.entry() == current_ && visible().intersects(node.card);
      return looked_at ? 0 : (node.card.center() - centre_).manhattanLength();
    };
    for (const Node& node : before->nodes) {
      if (node.entry() == kNone || node.entry() >= std::ssize(diagram_->node_of)) continue;
      if (!anchor || distance(node) < distance(*anchor)) anchor = &node;
    }
  }
  if (anchor) {
    const QPointF moved = diagram_->nodes[diagram_->node_of[anchor->entry()]].card.center();
    const bool turned = before->options.horizontal != diagram_->options.horizontal;
    return look_at(turned ? moved : centre_ + moved - anchor->card.center(), zoom_);
  }
  if (fitting_zoom() >= 0.7 || diagram_->nodes.empty()) return look_at(diagram_->bounds.center(), fitting_zoom());
  look_at(diagram_->nodes.front().card.center(), 0.9);
  if (current_ != kNone && current_ < std::ssize(diagram_->node_of)) {
    look_at(diagram_->nodes[diagram_->node_of[current_]].card.center(), zoom_);
  }
}

void GraphView::show_message(const QString& message) {
  diagram_.reset();
  message_ = message;
  update();
}

void GraphView::set_overlay(std::optional<Overlay> overlay, std::map<int, QString> flags) {
  if (overlay == highlights_.overlay && flags == highlights_.flags) return;
  highlights_.overlay = std::move(overlay);
  highlights_.flags = std::move(flags);
  minimap_ = {};
  update();
}

void GraphView::select(int operation) {
  if (operation == current_ && highlights_.tensor == kNone) return;
  current_ = operation;
  highlights_.tensor = kNone;
  highlights_.selected.clear();
  update();
  if (operation == kNone) return;
  highlights_.selected = {operation};
  show_selected();
}

void GraphView::select_tensor(int tensor) {
  select(kNone);
  highlights_.tensor = tensor;
  update();
}

void GraphView::show_selected() {
  if (!diagram_ || current_ == kNone || current_ >= std::ssize(diagram_->node_of)) return;
  const QRectF card = diagram_->nodes[diagram_->node_of[current_]].card;
  if (!visible().contains(card) || zoom_ < kDetailZoom) glide_to(card.center(), std::max(zoom_, 0.9));
}

double GraphView::fitting_zoom() const {
  return std::min({1.0, width() / diagram_->bounds.width(), height() / diagram_->bounds.height()});
}

void GraphView::fit() {
  if (diagram_) glide_to(diagram_->bounds.center(), fitting_zoom());
}

void GraphView::zoom_by(double factor) { glide_to(centre_, zoom_ * factor); }

void GraphView::look_at(QPointF centre, double zoom) {
  if (!diagram_) return;
  zoom_ = std::clamp(zoom, std::min(0.2, fitting_zoom()), kLargestZoom);
  // Along a side that the diagram fills, its end stops at the view's. Along any other, it stays in sight.
  const auto held = [&](double wanted, double low, double high, double length) {
    const double half = length / zoom_ / 2;
    return std::clamp(wanted, std::min(low + half, high - half), std::max(low + half, high - half));
  };
  const QRectF& bounds = diagram_->bounds;
  centre_ = {held(centre.x(), bounds.left(), bounds.right(), width()),
             held(centre.y(), bounds.top(), bounds.bottom(), height())};
  update();
}

void GraphView::glide_to(QPointF centre, double zoom) {
  glide_.stop();
  glide_.setStartValue(QRectF(centre_, QSizeF(zoom_, 1)));
  glide_.setEndValue(QRectF(centre, QSizeF(zoom, 1)));
  glide_.start();
}

void GraphView::zoom_around(QPointF point, double factor) {
  glide_.stop();
  const QPointF before = to_diagram(point);
  look_at(centre_, zoom_ * factor);
  look_at(centre_ + before - to_diagram(point), zoom_);
}

void GraphView::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  if (!diagram_) {
    painter.setPen(theme().muted);
    painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, message_);
    return;
  }
  painter.translate(to_screen({0, 0}));
  painter.scale(zoom_, zoom_);
  paint_diagram(painter, *diagram_, highlights_, visible(), zoom_);
  painter.resetTransform();
  painter.setRenderHint(QPainter::Antialiasing);
  if (drag_ == Drag::Band) {
    painter.setPen(QPen(theme().accent, 1, Qt::DashLine));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(QRectF(pressed_, pointer_).normalized());
  }
  paint_minimap(painter);
  if (highlights_.overlay) paint_legend(painter);
}

void GraphView::paint_legend(QPainter& painter) {
  const Overlay& overlay = *highlights_.overlay;
  const QRectF place(kInset + kGrid, height() - kInset - 44, 128, 44);
  paint_plate(painter, place.adjusted(-kGrid, 0, kGrid, 0));
  painter.setPen(theme().text);
  painter.setFont(ui::font(Type::Heading));
  painter.drawText(place, Qt::AlignTop, overlay.title);
  painter.setFont(ui::font(Type::Small));
  if (std::isnan(overlay.low)) {
    painter.drawText(place, Qt::AlignBottom,
                     needs_run(overlay.measure)          ? tr("Shown while training")
                     : overlay.measure == Measure::Place ? tr("Choose a Device")
                                                         : tr("None here"));
    return;
  }
  QLinearGradient colours(place.topLeft(), place.topRight());
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) colours.setColorAt(share, ramp(share));
  painter.fillRect(place.adjusted(0, 18, 0, -18), colours);
  painter.drawText(place, Qt::AlignBottom, measure_text(overlay.measure, overlay.low));
  painter.drawText(place, Qt::AlignBottom | Qt::AlignRight, measure_text(overlay.measure, overlay.high));
}

QRectF GraphView::minimap() const {
  if (!diagram_ || visible().adjusted(-1, -1, 1, 1).contains(diagram_->bounds)) return {};
  // A long chain is squeezed, or it would be a hair.
  const QSizeF most(diagram_->options.horizontal ? width() / 3.0 : 80, std::min(220.0, height() - 2 * kInset));
  const QSize size = diagram_->bounds.size().scaled(most, Qt::KeepAspectRatio).expandedTo({36, 28}).toSize();
  return {QPointF(width() - kInset - size.width(), height() - kInset - size.height()), size};
}

void GraphView::paint_minimap(QPainter& painter) {
  const QRectF place = minimap();
  if (place.isEmpty()) return;
  const QRectF& bounds = diagram_->bounds;
  const QTransform shrink = QTransform::fromTranslate(-bounds.left(), -bounds.top()) *
                            QTransform::fromScale(place.width() / bounds.width(), place.height() / bounds.height());
  const QSize pixels = (place.size() * devicePixelRatio()).toSize();
  if (minimap_.size() != pixels) {
    minimap_ = QPixmap(pixels);
    minimap_.setDevicePixelRatio(devicePixelRatio());
    minimap_.fill(Qt::transparent);
    QPainter small(&minimap_);
    small.setRenderHint(QPainter::Antialiasing);
    for (const Node& node : diagram_->nodes) {
      QRectF block = shrink.mapRect(node.card);
      block.setSize(block.size().expandedTo({1, 1}));
      small.fillRect(block, node_colour(node, highlights_));
    }
  }
  paint_plate(painter, place);
  painter.drawPixmap(place.topLeft(), minimap_);
  painter.setPen(QPen(theme().accent, 1.5));
  painter.setBrush(Qt::NoBrush);
  painter.drawRect(shrink.mapRect(visible() & bounds).translated(place.topLeft()));
}

}  // namespace hone::ui
