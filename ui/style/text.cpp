#include "ui/style/text.h"
#include "engine/settings/message.h"

#include <QLocale>
#include <QObject>
#include <cmath>

namespace hone::ui {
namespace {

const QString kDash = "–";

}  // namespace

QString qt(std::string_view text) {
  return QString::fromStdString(render(text, [](const Setting& setting, std::string_view value) {
    return (value.empty() ? field_name(setting) : QObject::tr("%1 set to %2").arg(field_name(setting), qt(value)))
        .toStdString();
  }));
}

QString field_name(const Setting& setting) { return "“" + qt(setting.title) + "”"; }

QString lines(const std::vector<std::string>& sentences) {
  QStringList result;
  for (const std::string& sentence : sentences) result << qt(sentence);
  return result.join('\n');
}

QString plain_tip(const QString& text) {
  return text.isEmpty() ? text : "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

QString number_text(double value) {
  if (std::isnan(value)) return kDash;
  if (std::abs(value) >= 999.5 && std::abs(value) < 1e6) return whole_text(std::llround(value));
  return QString::number(value, 'g', 3).replace("e-0", "e-").replace("e+0", "e").replace("e+", "e");
}

QString percent_text(double share) {
  return std::isnan(share) ? kDash : QString::number(share * 100, 'f', 1) + '%';
}

QString count_text(double count) {
  for (const char* suffix : {"", "k", "M"}) {
    if (!(std::abs(count) >= 999.5)) return number_text(count) + suffix;
    count /= 1000;
  }
  return number_text(count) + 'G';
}

QString bytes_text(double bytes) {
  return QLocale(QLocale::English).formattedDataSize(std::llround(bytes), 1, QLocale::DataSizeSIFormat);
}

QString duration_text(double seconds) {
  if (!std::isfinite(seconds)) return kDash;
  if (seconds < 100) return QObject::tr("%1 s").arg(std::ceil(seconds));
  if (seconds < 6000) return QObject::tr("%1 min").arg(std::round(seconds / 60));
  return QObject::tr("%1 h").arg(seconds / 3600, 0, 'f', 1);
}

QString whole_text(int64_t count) { return QLocale(QLocale::English).toString(static_cast<qlonglong>(count)); }

QString score_text(const Score& score, std::string_view metric) {
  return metric == "loss" ? number_text(score.loss) : percent_text(score[metric]);
}

QString metric_text(std::string_view metric) {
  const QString title = qt(metric_title(metric));
  return title.left(1).toUpper() + title.mid(1);
}

QString operator_title(const Operation& operation) {
  if (operation.custom) return qt(operation.type);
  QString title;
  for (const QString& word : qt(operation.type).split('_', Qt::SkipEmptyParts)) {
    const bool initials = word[0].isDigit() || word == "LSTM" || word == "RNN" || word == "SVDF";
    title += initials ? word : word[0] + word.mid(1).toLower();
  }
  return title.replace("Relu", "ReLU");
}

QString input_title(const Plan& plan, const Operation& operation, size_t slot) {
  const int tensor = operation.inputs[slot];
  if (operation.after != kNone)
    return QStringList{QObject::tr("input"), QObject::tr("gain"), QObject::tr("shift"),
                       QObject::tr("stats")}[static_cast<int>(slot)];
  if (plan.values[tensor].constant && plan.graph.tensors[tensor].real() && operation.inputs.size() <= 4) {
    const size_t rank = plan.values[tensor].shape.size();
    if (rank == 0) return QObject::tr("value");
    if (rank > 1) return rank > 2 ? QObject::tr("filter") : QObject::tr("weights");
    return slot > 1 ? QObject::tr("bias") : QObject::tr("weights");
  }
  return slot == 0 ? QObject::tr("input") : QObject::tr("input %1").arg(slot);
}

}  // namespace hone::ui
