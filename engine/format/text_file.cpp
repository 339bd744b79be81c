#include "engine/format/text_file.h"

#include <QString>
#include <QTextStream>

namespace hone {

std::string decode_text(const Bytes& file) {
  QString text = QTextStream(QByteArray::fromRawData(file.text().data(), std::ssize(file))).readAll();
  return text.replace("\r\n", "\n").replace('\r', '\n').toStdString();
}

}  // namespace hone
