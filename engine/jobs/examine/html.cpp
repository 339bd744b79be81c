#include "engine/jobs/examine/html.h"

#include <fmt/format.h>

#include <QString>
#include <cmath>

#include "engine/format/printable.h"
#include "engine/settings/message.h"

namespace hone {
namespace {

std::string escaped(std::string_view text) {
  return QString::fromStdString(printable(with_flags(text))).toHtmlEscaped().toStdString();
}

constexpr std::string_view kPageStyle = R"(:root{color-scheme:light dark}
body{font:15px/1.5 system-ui,sans-serif;max-width:56rem;margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}
h2{margin-top:2rem;border-bottom:1px solid #8885}table{border-collapse:collapse}
th,td{text-align:left;padding:.2rem 1.2rem .2rem 0;border-bottom:1px solid #8883}
pre{white-space:pre-wrap;background:#8882;padding:.7rem}svg{width:27rem;max-width:100%}svg text{font-size:12px;fill:currentColor}
figure{display:inline-block;vertical-align:top;width:8rem;margin:0 .6rem .6rem 0;font-size:12px}img{width:8rem})";

}  // namespace

HtmlPage::HtmlPage(std::string_view title)
    : text_(fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head><body><h1>{0}</h1>
)",
                        escaped(title), kPageStyle)) {}

void HtmlPage::heading(std::string_view text) { text_ += fmt::format("<h2>{}</h2>\n", escaped(text)); }

void HtmlPage::paragraph(std::string_view text) { text_ += fmt::format("<p>{}</p>\n", escaped(text)); }

void HtmlPage::code(std::string_view text) { text_ += fmt::format("<pre>{}</pre>\n", escaped(text)); }

void HtmlPage::list(const std::vector<std::string>& items) {
  text_ += "<ul>";
  for (const std::string& item : items) text_ += fmt::format("<li>{}</li>\n", escaped(item));
  text_ += "</ul>\n";
}

void HtmlPage::table(const std::vector<std::vector<std::string>>& rows) {
  text_ += "<table>";
  for (const std::vector<std::string>& row : rows) {
    text_ += "<tr>";
    for (const std::string& cell : row)
      text_ += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    text_ += "</tr>\n";
  }
  text_ += "</table>\n";
}

void HtmlPage::chart(std::string_view title, std::vector<Series> series) {
  constexpr int kLeft = 46, kRight = 410, kTop = 30, kBottom = 190;
  double last = 1, low = NAN, high = NAN;
  for (Series& one : series) {
    std::erase_if(one.points, [](const auto& point) { return !std::isfinite(point.second); });
    for (const auto& [x, y] : one.points)
      std::tie(last, low, high) = std::tuple(std::max(last, x), std::fmin(low, y), std::fmax(high, y));
  }
  if (std::isnan(low)) return;
  text_ += fmt::format(
      R"(<svg viewBox="0 0 420 215" role="img" aria-label="{0}"><text x="{1}" y="16" font-weight="bold">{0}</text>)"
      R"(<path d="M{1} {3}V{4}H{2}" fill="none" stroke="#888"/><g text-anchor="end"><text x="40" y="36">{5:.3g}</text>)"
      R"(<text x="40" y="{4}">{6:.3g}</text><text x="{2}" y="206">epoch {7}</text></g>)",
      escaped(title), kLeft, kRight, kTop, kBottom, high, low, last);
  for (size_t index = 0; index < series.size(); ++index) {
    if (series[index].points.empty()) continue;
    const char* stroke = index == 0 ? R"(stroke="#0072b2" stroke-dasharray="5 3")" : R"(stroke="#d55e00")";
    const size_t key = 210 + 100 * index;
    text_ += fmt::format(R"(<text x="{}" y="16">{}</text><path fill="none" stroke-width="2" {} d="M{} 12h20M)",
                         key + 24, escaped(series[index].name), stroke, key);
    for (const auto& [x, y] : series[index].points)
      text_ += fmt::format("{:.1f} {:.1f} ", std::lerp(kLeft, kRight, x / last),
                           std::lerp(kBottom, kTop, high > low ? (y - low) / (high - low) : 0.5));
    text_ += R"("/>)";
  }
  text_ += "</svg>\n";
}

void HtmlPage::gallery(const std::vector<Figure>& figures) {
  for (const Figure& figure : figures) {
    text_ +=
        fmt::format(R"(<figure><img alt="" src="data:image/jpeg;base64,{}"><figcaption>{}</figcaption></figure>)",
                    QByteArray::fromStdString(std::string(figure.jpeg.text())).toBase64().toStdString(),
                    escaped(figure.caption));
  }
}

}  // namespace hone
