#include "engine/format/printable.h"

#include <QRegularExpression>

namespace hone {

std::string printable(std::string_view text) {
  static const QRegularExpression controls(R"([\p{Cc}\x{202A}-\x{202E}\x{2066}-\x{2069}])");
  return QString::fromUtf8(QByteArrayView(text)).replace(controls, "?").toStdString();
}

}  // namespace hone
