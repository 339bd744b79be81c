#include "ui/graph/paint.h"

#include <QObject>
#include <QPainter>

#include "ui/graph/layout.h"
#include "ui/style/theme.h"

namespace hone::ui {
namespace {

constexpr double kRadius = 5;

double overlay_value(const Node& node, const Highlights& highlights) {
  const auto& overlay = highlights.overlay;
  const bool known = overlay && node.operation != kNone && node.operation < std::ssize(overlay->values);
  return known ? overlay->values[node.operation] : NAN;
}

/// A line that keeps `distance` to the right of the path, as seen along it.
QPainterPath beside(const QPainterPath& path, double distance) {
  const QPolygonF points = path.toSubpathPolygons().value(0);
  QPolygonF moved;
  for (qsizetype index = 0; index < points.size(); ++index) {
    const QLineF chord(points[std::max<qsizetype>(index - 1, 0)], points[std::min(index + 1, points.size() - 1)]);
    if (chord.length() > 0) moved << points[index] + QPointF(-chord.dy(), chord.dx()) * distance / chord.length();
  }
  QPainterPath result;
  result.addPolygon(moved);
  return result;
}

QPointF card_exit(const QRectF& card, bool horizontal) {
  return horizontal ? QPointF(card.right(), card.center().y()) : QPointF(card.center().x(), card.bottom());
}

class DiagramPainter {
 public:
  DiagramPainter(QPainter& painter, const Diagram& diagram, const Highlights& highlights, double zoom)
      : painter_(painter),
        diagram_(diagram),
        highlights_(highlights),
        zoom_(zoom),
        horizontal_(diagram.options.horizontal),
        gradients_(diagram.options.gradients),
        along_(horizontal_ ? QPointF(1, 0) : QPointF(0, 1)),
        across_(along_.y(), along_.x()) {}

  void edge(const Edge& edge) {
    const bool detailed = zoom_ >= kDetailZoom;
    const bool gradient = edge.gradient && gradients_;
    QPainterPath path = route_of(diagram_, edge);
    const QPointF tip = path.currentPosition();
    if (edge.tensor == highlights_.tensor)
      painter_.strokePath(path, QPen(theme().accent, 4 / std::min(1.0, zoom_)));
    if (!detailed) return painter_.strokePath(path, QPen(gradient ? theme().gradient : theme().faint, 0));
    painter_.strokePath(path, QPen(theme().faint, 1.3));
    arrow(tip, along_, theme().faint);
    if (!gradient) return;
    path = beside(path, horizontal_ ? kGradientOffset : -kGradientOffset);
    QPen dashes(theme().gradient, 1.3, Qt::CustomDashLine, Qt::FlatCap);
    dashes.setDashPattern({3, 2});
    painter_.strokePath(path, dashes);
    arrow(exit(diagram_.nodes[edge.from].card) + across_ * kGradientOffset, -along_, theme().gradient);
  }

  void block(const Node& node) {
    const QColor colour = node_colour(node, highlights_);
    QFont large = strong_;
    large.setPixelSize(20);
    QRectF place = node.card;
    // A folded graph is read from afar, and has room beside it.
    if (node.kind == Node::Kind::Block && !horizontal_) {
      place.setWidth(std::max(place.width(), QFontMetricsF(large).horizontalAdvance(node.title) + 2 * kPadding));
      place.moveCenter(node.card.center());
    }
    painter_.fillRect(place, colour);
    if (selected(node)) outline(place, QPen(theme().accent, 2 / zoom_));
    if (zoom_ < kDetailZoom / 2) return;
    const QString title =
        QFontMetricsF(large).elidedText(node.title.section(" · ", 0, 0), Qt::ElideRight, place.width() - kPadding);
    text(place, Qt::AlignHCenter, title, ink_on(colour), large);
  }

  void card(const Node& node) {
    const QColor colour = node_colour(node, highlights_);
    const QColor ink = ink_on(colour);
    const bool port = node.kind == Node::Kind::Port || node.kind == Node::Kind::Loss;
    const double radius = port ? kHeaderHeight / 2 : kRadius;
    if (node.kind == Node::Kind::Block) outline(node.card.translated(3, -3), QPen(theme().faint, 1), radius);
    QRectF header(node.card.topLeft(), QSizeF(node.card.width(), kHeaderHeight));
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(theme().surface);
    painter_.drawRoundedRect(node.card, radius, radius);
    painter_.setBrush(colour);
    painter_.drawRoundedRect(header, radius, radius);
    if (node.card.height() > kHeaderHeight) painter_.drawRect(header.adjusted(0, radius, 0, 0));
    const QColor border = node.supported ? blend(colour, theme().text, 0.15) : theme().danger;
    outline(node.card, QPen(border, 1, node.kind == Node::Kind::Frozen ? Qt::DashLine : Qt::SolidLine), radius);
    if (selected(node)) outline(node.card.adjusted(-3, -3, 3, 3), QPen(theme().accent, 2), radius + 3);

    header.adjust(kPadding, 0, node.freezable ? -kLockWidth - kPadding / 2 : -kPadding, 0);
    const double value = overlay_value(node, highlights_);
    text(header, Qt::AlignLeft, node.title, ink, node.kind == Node::Kind::Constant ? small_ : strong_);
    text(header, Qt::AlignRight,
         std::isnan(value) ? node.detail : measure_text(highlights_.overlay->measure, value),
         blend(ink, colour, 0.15), small_);
    if (node.freezable) {
      const QRectF lock = lock_of(node).adjusted(3, 3, -3, -3);
      painter_.setPen(Qt::NoPen);
      painter_.setBrush(blend(colour, ink, 0.14));
      painter_.drawRoundedRect(lock, 4, 4);
      paint_icon(painter_, node.trainable ? "unfrozen" : "frozen", lock.adjusted(3, 3, -3, -3), ink);
    }
    rows(node);
    outputs(node);
    badges(node);
  }

 private:
  bool selected(const Node& node) const {
    return highlights_.selected.contains(node.operation) ||
           (node.tensor != kNone && node.tensor == highlights_.tensor);
  }
  QPointF entry(const QRectF& box) const { return 2 * box.center() - exit(box); }
  QPointF exit(const QRectF& box) const { return card_exit(box, horizontal_); }

  void text(const QRectF& place, int alignment, const QString& words, const QColor& colour, const QFont& type) {
    painter_.setFont(type);
    painter_.setPen(colour);
    painter_.drawText(place, alignment | Qt::AlignVCenter | Qt::TextDontClip | Qt::TextSingleLine, words);
  }

  void outline(const QRectF& box, const QPen& pen, double radius = 0) {
    painter_.setPen(pen);
    painter_.setBrush(Qt::NoBrush);
    painter_.drawRoundedRect(box, radius, radius);
  }

  void arrow(QPointF tip, QPointF direction, const QColor& colour) {
    const QPointF base = tip - direction * 7;
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(colour);
    painter_.drawPolygon(QPolygonF({tip, base + across_ * 3.5, base - across_ * 3.5}));
  }

  void rows(const Node& node) {
    QRectF line(node.card.topLeft() + QPointF(kPadding, kHeaderHeight + kPadding / 2),
                QSizeF(node.card.width() - 2 * kPadding, kRowHeight));
    for (const TensorLabel& weight : node.weights) {
      text(line, Qt::AlignLeft, weight.role, theme().muted, small_);
      text(line.adjusted(kRoleWidth, 0, 0, 0), Qt::AlignLeft, weight.shape, theme().text, small_);
      if (gradients_ && !weight.gradient.isEmpty()) {
        text(line, Qt::AlignRight, gradient_label(weight.gradient), theme().gradient, small_);
      }
      line.translate(0, kRowHeight);
    }
    for (const QString& note : node.notes) {
      text(line, Qt::AlignLeft, note, node.supported ? theme().gradient : theme().danger, small_);
      line.translate(0, kRowHeight);
    }
  }

  void outputs(const Node& node) {
    const QPointF start = exit(node.card);
    double down = 0;
    for (const TensorLabel& output : node.outputs) {
      const auto at = [&](double x, double y) { return QRectF(start + QPointF(x, y), QSizeF(0, kRowHeight)); };
      text(horizontal_ ? at(kPadding, -kRowHeight - 2 - down) : at(-kPadding, 4 + down),
           horizontal_ ? Qt::AlignLeft : Qt::AlignRight, output.shape, theme().muted, small_);
      if (gradients_ && !output.gradient.isEmpty()) {
        text(horizontal_ ? at(kPadding, kGradientOffset + 2 + down) : at(2 * kPadding, 4 + down), Qt::AlignLeft,
             gradient_label(output.gradient), theme().gradient, small_);
        if (output.terms > 1) {
          pill(exit(node.cell) + across_ * kGradientOffset / 2 + along_ * (horizontal_ ? 8 : 5),
               "Σ" + QString::number(output.terms), theme().gradient);
        }
      }
      down += kRowHeight;
    }
  }

  void badges(const Node& node) {
    if (node.stops && gradients_) {
      const QPointF end = entry(node.card) + across_ * (kGradientOffset + 2) - along_ * 10;
      painter_.setPen(QPen(theme().gradient, 1.6));
      painter_.drawLine(end, end + along_ * 10);
      painter_.drawLine(end - across_ * 4, end + across_ * 4);
      const double left = horizontal_ ? node.card.left() : end.x() + kPadding;
      text({left, node.card.top() - kRowHeight - 3, 0, kRowHeight}, Qt::AlignLeft, QObject::tr("backward stops"),
           theme().gradient, small_);
    }
    if (const auto flag = highlights_.flags.find(node.operation); flag != highlights_.flags.end()) {
      pill(node.card.topLeft() + QPointF(horizontal_ ? node.card.width() - 36 : 36, -7), flag->second,
           theme().danger);
    }
  }

  void pill(QPointF centre, const QString& words, const QColor& colour) {
    QRectF box(0, 0, QFontMetricsF(heading_).horizontalAdvance(words) + kPadding, kRowHeight - 1);
    box.moveCenter(centre);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(colour);
    painter_.drawRoundedRect(box, box.height() / 2, box.height() / 2);
    text(box, Qt::AlignHCenter, words, ink_on(colour), heading_);
  }

  QPainter& painter_;
  const Diagram& diagram_;
  const Highlights& highlights_;
  const double zoom_;
  const bool horizontal_;
  const bool gradients_;
  const QPointF along_;  ///< The direction of the forward pass.
  const QPointF across_;
  const QFont small_ = font(Type::Small);
  const QFont heading_ = font(Type::Heading);
  const QFont strong_ = font(Type::Strong);
};

}  // namespace

void paint_diagram(QPainter& painter, const Diagram& diagram, const Highlights& highlights, const QRectF& visible,
                   double zoom) {
  painter.setRenderHint(QPainter::Antialiasing, zoom > 0.1);
  DiagramPainter draw(painter, diagram, highlights, zoom);
  const QRectF near = visible.adjusted(-160, -160, 160, 160);
  for (const Edge& edge : diagram.edges) {
    if (near.intersects(edge.path.controlPointRect().adjusted(-1, -1, 1, 1))) draw.edge(edge);
  }
  for (const Node& node : diagram.nodes) {
    if (near.intersects(node.cell)) zoom >= kDetailZoom ? draw.card(node) : draw.block(node);
  }
}

QPainterPath route_of(const Diagram& diagram, const Edge& edge) {
  const QRectF& end = diagram.nodes[edge.to].card;
  QPainterPath path(card_exit(diagram.nodes[edge.from].card, diagram.options.horizontal));
  path.lineTo(edge.path.isEmpty() ? path.currentPosition() : QPointF(edge.path.elementAt(0)));
  path.connectPath(edge.path);
  path.lineTo(2 * end.center() - card_exit(end, diagram.options.horizontal));
  return path;
}

QColor node_colour(const Node& node, const Highlights& highlights) {
  const QColor neutral = blend(theme().surface, theme().text, 0.1);
  if (node.kind == Node::Kind::Loss) return theme().gradient;
  if (const double value = overlay_value(node, highlights); !std::isnan(value)) {
    return ramp(highlights.overlay->share(value));
  }
  if ((node.kind != Node::Kind::Operator && node.kind != Node::Kind::Block) || highlights.overlay) return neutral;
  const QColor colour = category_colour(node.category);
  const bool active = node.freezable ? node.trainable : node.backward;
  return active ? colour : blend(theme().surface, colour, theme().dark ? 0.4 : 0.26);
}

QRectF lock_of(const Node& node) {
  return {node.card.right() - kLockWidth, node.card.top(), kLockWidth, kHeaderHeight};
}

}  // namespace hone::ui
