#include "tests/support/workbooks.h"

namespace hone::testing {

std::vector<NamedBytes> workbook_parts(const std::string& rows) {
  const auto sheet = [](const std::string& content) {
    return to_bytes("<worksheet><sheetData>" + content + "</sheetData></worksheet>");
  };
  return {
      {"xl/workbook.xml",
       to_bytes(
           "<workbook xmlns:r='r'><sheets><sheet name='Notes' r:id='a'/><sheet name='Old' state='hidden' r:id='c'/>"
           "<sheet name='Rows' r:id='b'/></sheets></workbook>")},
      {"xl/_rels/workbook.xml.rels", to_bytes("<Relationships><Relationship Id='a' Target='worksheets/1.xml'/>"
                                              "<Relationship Id='b' Target='/xl/worksheets/2.xml'/>"
                                              "<Relationship Id='c' Target='worksheets/3.xml'/></Relationships>")},
      {"xl/sharedStrings.xml",
       to_bytes("<sst><si><t>y</t></si><si><r><t>c</t></r><r><t>at</t></r><rPh><t>kat</t></rPh></si></sst>")},
      {"xl/worksheets/1.xml", sheet("<row><c><v>1</v></c></row>")},
      {"xl/worksheets/2.xml", sheet(rows)},
      {"xl/worksheets/3.xml", sheet(rows + "<row><c><v>1</v></c></row>")}};
}

}  // namespace hone::testing
