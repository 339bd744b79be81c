#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

#include "engine/model/error.h"
#include "ui/graph/paint.h"
#include "ui/style/theme.h"

namespace hone::ui {
namespace {

constexpr double kLongestPng = 32000;
constexpr double kMostPngPixels = 1e8;

}  // namespace

void save_diagram(const Diagram& diagram, const Highlights& highlights, const Path& file) {
  const QSizeF size = diagram.bounds.size();
  const auto paint = [&](QPaintDevice& device, double scale) {
    QPainter painter(&device);
    painter.scale(scale, scale);
    painter.translate(-diagram.bounds.topLeft());
    painter.fillRect(diagram.bounds, theme().surface);
    paint_diagram(painter, diagram, highlights, diagram.bounds, 1);
  };
  QBuffer buffer;
  if (extension_of(file) == ".svg") {
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    svg.setSize(size.toSize());
    svg.setViewBox(QRectF({}, size));
    svg.setTitle(QObject::tr("Training graph"));
    svg.setDescription({});
    paint(svg, 1);
  } else {
    require(extension_of(file) == ".png", "{}: a graph is saved as .svg or .png", file.string());
    const double scale = std::min({2.0, kLongestPng / std::max(size.width(), size.height()),
                                   std::sqrt(kMostPngPixels / (size.width() * size.height()))});
    require(scale >= kDetailZoom, "This graph is too large to be legible as a PNG. Save it as .svg.");
    QImage image((size * scale).toSize(), QImage::Format_RGB32);
    image.fill(theme().surface);
    paint(image, scale);
    require(image.save(&buffer, "PNG"), "{}: there is not enough memory for the picture", file.string());
  }
  write_file(file, to_bytes(buffer.data().toStdString()));
}

}  // namespace hone::ui
