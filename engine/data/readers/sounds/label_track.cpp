#include "engine/data/readers/sounds/label_track.h"

#include <QRegularExpression>

#include "engine/data/text.h"
#include "engine/format/text_file.h"
#include "engine/model/error.h"

namespace hone {

std::vector<TrackLabel> parse_label_track(const Bytes& file) {
  // Audacity writes the decimal mark of its language, so commas part the cells only where nothing else does.
  static const QString kTime = R"re("?(\d+(?:[%1]\d*)?(?:[eE][-+]?\d+)?)"?)re";
  static const QRegularExpression kSpaced(
      QString(R"(^%1\s*[\s;|]\s*%1(?:\s*[\s;|]\s*(.*))?$)").arg(kTime.arg(".,")));
  static const QRegularExpression kCommas(QString(R"(^%1\s*,\s*%1\s*,\s*(.*)$)").arg(kTime.arg(".")));
  // A spreadsheet's error, such as #REF!, is no comment.
  static const QRegularExpression kBlank(R"(^[\s,;|]*$|^\\|^#(?![A-Z/0]+[!?]?\t))");
  static const QRegularExpression kWrapping(R"re(^"|"?[\s,;|]*$)re");
  const QStringList lines = QString::fromStdString(decode_text(file)).split('\n');
  std::vector<TrackLabel> labels;
  for (int index = 0; index < lines.size(); ++index) {
    const QString line = lines[index].trimmed();
    // A line that starts with a backslash gives the frequencies of the label before.
    if (kBlank.match(line).hasMatch()) continue;
    QRegularExpressionMatch match = kSpaced.match(line);
    if (!match.hasMatch()) match = kCommas.match(line);
    // A title or a header has no number between two tabs, and nor has a transcript.
    static const QRegularExpression kCells(R"((^|\t)-?\d+([.,]\d*)?\t)");
    if (!match.hasMatch() && labels.empty() && !kCells.match(line).hasMatch()) continue;
    require(match.hasMatch(), "line {} is not a start and an end in seconds, and then a label", index + 1);
    const auto seconds = [&](int cell) { return match.captured(cell).replace(',', '.').toDouble(); };
    labels.push_back({index + 1, seconds(1), seconds(2),
                      std::string(trimmed(match.captured(3).remove(kWrapping).toStdString()))});
    require_decoded(labels.back().text);
  }
  return labels;
}

}  // namespace hone
