// The parts of a report. Every text that goes in is escaped.
#pragma once

#include <string>
#include <vector>

#include "engine/model/bytes.h"

namespace hone {

class HtmlPage {
 public:
  struct Series {
    std::string name;
    std::vector<std::pair<double, double>> points;
  };
  struct Figure {
    Bytes jpeg;
    std::string caption;
  };

  explicit HtmlPage(std::string_view title);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void code(std::string_view text);
  void list(const std::vector<std::string>& items);
  /// The first row heads it.
  void table(const std::vector<std::vector<std::string>>& rows);
  /// Of one or two series, by epoch. Points that are no numbers are left out.
  void chart(std::string_view title, std::vector<Series> series);
  void gallery(const std::vector<Figure>& figures);

  Bytes bytes() const { return to_bytes(text_ + "</body></html>\n"); }

 private:
  std::string text_;
};

}  // namespace hone
