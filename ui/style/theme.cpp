#include "ui/style/theme.h"

#include <QApplication>
#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>
#include <array>
#include <atomic>
#include <map>

namespace hone::ui {
namespace {

const Theme kLight{false,    0xf6f7f9, 0xffffff, 0xe2e5ea, 0xcdd2da, 0x1c2330,
                   0x5d6675, 0x9aa2af, 0x2563c9, 0xc2570a, 0xc22f3e};
const Theme kDark{true,     0x1e2127, 0x16181d, 0x2f343d, 0x424955, 0xe4e7ec,
                  0x9ba4b2, 0x6a7280, 0x6ea8fe, 0xf5a04a, 0xf2727f};
/// Workers colour their pictures by it.
std::atomic<const Theme*> current = &kLight;

QByteArray resource(const QString& path) {
  QFile file(path);
  file.open(QFile::ReadOnly);
  return file.readAll();
}

class TintedIcon : public QIconEngine {
 public:
  TintedIcon(QString name, QColor Theme::*colour) : name_(std::move(name)), colour_(colour) {}
  QIconEngine* clone() const override { return new TintedIcon(name_, colour_); }

  void paint(QPainter* painter, const QRect& place, QIcon::Mode mode, QIcon::State) override {
    paint_icon(*painter, name_, place, mode == QIcon::Disabled ? theme().faint : theme().*colour_);
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap result(size);
    result.fill(Qt::transparent);
    QPainter painter(&result);
    paint(&painter, result.rect(), mode, state);
    return result;
  }

 private:
  QString name_;
  QColor Theme::*colour_;
};

}  // namespace

const Theme& theme() { return *current; }

void apply_theme(bool dark) {
  current = dark ? &kDark : &kLight;
  const Theme& t = theme();
  const QColor selection = blend(t.surface, t.accent, 0.18);
  QPalette palette(t.text, t.panel, t.surface, t.border, t.border, t.text, t.text, t.surface, t.panel);
  palette.setColor(QPalette::AlternateBase, t.panel);
  palette.setColor(QPalette::Highlight, selection);
  palette.setColor(QPalette::HighlightedText, t.text);
  palette.setColor(QPalette::PlaceholderText, t.muted);
  for (const auto role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
    palette.setColor(QPalette::Disabled, role, t.faint);
  }

  QString sheet = resource(":/studio.qss");
  const std::map<QString, QColor> colours{{"@panel", t.panel},
                                          {"@surface", t.surface},
                                          {"@line", t.line},
                                          {"@border", t.border},
                                          {"@text", t.text},
                                          {"@muted", t.muted},
                                          {"@faint", t.faint},
                                          {"@accent", t.accent},
                                          {"@gradient", t.gradient},
                                          {"@selection", selection},
                                          {"@hover", blend(t.panel, t.text, 0.07)},
                                          {"@caution", blend(t.surface, QColor(0xf0b429), 0.16)}};
  for (const auto& [name, colour] : colours) sheet.replace(name, colour.name());

  qApp->setStyleSheet({});
  QApplication::setStyle("Fusion");
  QApplication::setPalette(palette);
  QApplication::setFont(font(Type::Body));
  qApp->setStyleSheet(sheet);
}

QFont font(Type type) {
  constexpr std::array kPixels{11, 11, 12, 12, 15, 24};
  QFont result(QStringList{"Inter", "DejaVu Sans"});
  result.setStyleHint(QFont::SansSerif);
  result.setPixelSize(kPixels[static_cast<size_t>(type)]);
  result.setWeight(type == Type::Small || type == Type::Body ? QFont::Normal : QFont::DemiBold);
  // Unhinted text is as wide at every zoom as it was measured.
  result.setHintingPreference(QFont::PreferVerticalHinting);
  return result;
}

QIcon icon(const QString& name, QColor Theme::*colour) { return QIcon(new TintedIcon(name, colour)); }

void paint_icon(QPainter& painter, const QString& name, const QRectF& place, const QColor& colour) {
  static std::map<QString, QSvgRenderer> renderers;
  QSvgRenderer& renderer = renderers[name + colour.name()];
  if (!renderer.isValid()) {
    renderer.load(resource(":/icons/" + name + ".svg").replace("#808896", colour.name().toLatin1()));
  }
  renderer.render(&painter, place);
}

QColor blend(const QColor& from, const QColor& to, double share) {
  const auto mix = [&](float a, float b) { return a + (b - a) * static_cast<float>(share); };
  return QColor::fromRgbF(mix(from.redF(), to.redF()), mix(from.greenF(), to.greenF()),
                          mix(from.blueF(), to.blueF()));
}

QColor ink_on(const QColor& background) {
  const double light = 0.3 * background.redF() + 0.59 * background.greenF() + 0.11 * background.blueF();
  return light > 0.55 ? kLight.text : kLight.surface;
}

QColor category_colour(Category category) {
  constexpr std::array<QRgb, 9> kColours{0x35609f, 0x5b4ba6, 0x9c4257, 0x3d4655, 0x2a7a62,
                                         0x227587, 0x7d6a4f, 0x8a4a94, 0x69717f};
  return kColours[static_cast<size_t>(category)];
}

QColor run_colour(int number) {
  constexpr std::array<QRgb, 6> kColours{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xc99700, 0x56b4e9};
  const QColor colour = kColours[static_cast<size_t>(std::max(0, number - 1)) % kColours.size()];
  return theme().dark ? blend(colour, Qt::white, 0.25) : colour;
}

QColor ramp(double share) {
  constexpr std::array<QRgb, 5> kStops{0x3b2a70, 0x35608d, 0x21918c, 0x6ccb5f, 0xf5e34a};
  const double place = share > 0 ? std::min(share, 1.0) * 4 : 0;
  const size_t low = std::min<size_t>(3, static_cast<size_t>(place));
  return blend(kStops[low], kStops[low + 1], place - static_cast<double>(low));
}

}  // namespace hone::ui
