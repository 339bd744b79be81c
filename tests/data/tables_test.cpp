#include "engine/data/csv_writer.h"
#include "engine/data/labels.h"
#include "engine/data/limits.h"
#include "engine/format/zip.h"
#include "tests/data/helpers.h"
#include "tests/support/workbooks.h"

using namespace hone;
using namespace hone::testing;

class TablesTest : public QObject {
  Q_OBJECT
  Scratch scratch_;

  Dataset open(std::string_view text, const Shape& input, Source request = {}) {
    request.path = scratch_.write("t.csv", text);
    return open_data(request, {.input = input, .output = {1, 3}});
  }

 private Q_SLOTS:
  void a_table_reads_the_same_however_it_was_saved() {
    const std::u16string wide = u"\uFEFFa\tb\tkind\r\n1.5\t-2000\tcat\r\n3\t4.25\tdög\r\n";
    for (const std::string& text :
         Names{"a,b,kind\n1.5,-2000,cat\n3,4.25,dög\n", "\uFEFFa;b;kind\r\n1,5;-2.000;cat\r\n3;4,25;dög",
               "sep=|\n A | B | KIND \r1.5|-2e3| cat\r+3|4.25|dög\r",
               "\"a\",\"b\",\"kind\"\n\"1,5\",\"\u22122\u00A0000\",\"cat\"\n3,\"4,25\",dög\n",
               "Weighings, spring\n\na;b;kind\n;;\n1,5;-2000;cat\n\n3;4,25;dög\n;;\n",
               "Weighings,,,\n,a,b,kind\n0,1.5,\"-2,000\",cat\n,a,b,kind\n1,3,4.25,dög\nTotal,4.5,-1995.75,\n",
               "# a,b,note,kind,\n1.5,-2000,\"two\nlines\",cat,\n3,4.25,5\" nail,dög,\n",
               std::string(reinterpret_cast<const char*>(wide.data()), 2 * wide.size())}) {
      const Dataset dataset = open(text, {1, 2}, {.targets = "Kind"});
      QCOMPARE(all_values(dataset.inputs), (Floats{1.5, -2000, 3, 4.25}));
      QCOMPARE(classes_of(dataset), (Names{"cat", "dög"}));
      QCOMPARE(skipped_of(dataset), "");
    }
  }

  void spaces_units_and_workbooks_make_no_difference() {
    const std::string cells =
        "<row><c t='inlineStr'><is><t>Weighings</t></is></c></row>"
        "<row r='3'><c t='str'><v>a</v></c><c t='str'><v>b</v></c><c r='D3' t='s'><v>0</v></c></row>"
        "<row><c><f>3/2</f><v>1.5</v></c><c><v>-2E3</v></c><c r='D4' t='s'><v>1</v></c></row>"
        "<row r='9'><c><v>3</v></c><c><v>4.25</v></c><c/><c t='inlineStr'><is><t>d&quot;g</t></is></c></row>";
    const std::map<std::string, std::string> files{
        {"spaced.txt", "a b  y\n1.5 -2000 cat\n3 4.25 d\"g\n"},
        {"rows.data", "a,b,y\n1.5,-2000,cat\n3,4.25,d\"g\n"},
        {"units.csv", "a,b,y\nmm,g,\n1.5,-2000,cat\n3,4.25,d\"g\n"},
        {"book.XLSX", std::string(write_zip(workbook_parts(cells)).text())}};
    for (const auto& [name, text] : files) {
      const Dataset dataset = open_data({scratch_.write(name, text), "y"}, {.input = {1, 2}, .output = {1, 3}});
      QCOMPARE(all_values(dataset.inputs), (Floats{1.5, -2000, 3, 4.25}));
      QCOMPARE(classes_of(dataset), (Names{"cat", "d\"g"}));
      QCOMPARE(skipped_of(dataset), "");
    }
    QCOMPARE(open_data({scratch_ / "book.XLSX", "y"}, {.input = {1, 2}}).name(1), "line 9");
  }

  void a_header_of_wavelengths_is_no_sample() {
    QCOMPARE(open("400,450,500\n0.1,0.3,0.2\n0.4,0.1,0.9\n", {1, 3}).size(), 2U);
    QCOMPARE(open("400,450,500\n410,460,490\n405,452,520\n", {1, 3}).size(), 3U);
  }

  void text_and_truth_values_become_numbers() {
    const std::string text = "size,\"place, town\",ripe\n1,Oslo,True\n2,bern,FALSE\n3,oslo ,no\n";
    const Dataset named = open(text, {1, 4}, {.flags = {{"features", "ripe, place, town,size"}}});
    QCOMPARE(named.feature_names, (Names{"ripe", "place, town=bern", "place, town=Oslo", "size"}));
    QCOMPARE(all_values(named.inputs), (Floats{1, 0, 1, 1, 0, 1, 0, 2, 0, 0, 1, 3}));
    QCOMPARE(all_values(open(text, {1, 2}, {.targets = "place, town"}).inputs), (Floats{1, 1, 2, 0, 3, 0}));
    QCOMPARE(classes_of(open(text, {1, 1}, {.targets = "ripe"})), (Names{"True", "FALSE", "no"}));
  }

  void row_numbers_and_times_leave_where_the_model_has_no_room_for_them() {
    const Dataset dataset = open("id,when,a,b\n7,1700000000,1,2\n8,1700000900,3,4\n9,1700001800,5,6\n", {1, 2});
    QCOMPARE(dataset.feature_names, (Names{"a", "b"}));
  }

  void whole_numbers_among_words_or_below_zero_are_class_names() {
    QCOMPARE(classes_of(open("a,y\n1,0\n2,1\n3,other\n", {1, 1}, {.targets = "y"})), (Names{"0", "1", "other"}));
    QCOMPARE(classes_of(open("a,y\n1,-1\n2,1\n", {1, 1}, {.targets = "y"})), (Names{"-1", "1"}));
  }

  void loose_matching_keeps_classes_apart() {
    QCOMPARE(find_labels({"O", "ice cream", "1"}, {"O-", "o", "Ice_Cream", "ice-cream", "-1"}),
             (std::vector{-1, 0, 1, -1, -1}));
  }

  void columns_are_chosen_by_name_or_number() {
    const Dataset named = open("a,b,c,d\n1,2,3,4\n", {1, 2}, {.targets = "d, a", .flags = {{"features", "C, b"}}});
    QCOMPARE(all_values(named.inputs), (Floats{3, 2}));
    QCOMPARE(all_values(targets_of(named)), (Floats{4, 1}));
    QCOMPARE(named.feature_names, (Names{"c", "b"}));
    QCOMPARE(classes_of(open("5,6,x\n7,8,y\n", {1, 2}, {.targets = "3"})), (Names{"x", "y"}));
    QCOMPARE(all_values(open("0,1,2\n7,8,9\n", {1, 3}).inputs), (Floats{7, 8, 9}));
    QVERIFY(!targets_of(open("a,kind\n1,x\n", {1, 1})));
    QCOMPARE(all_values(targets_of(open("a\n1\n2\n", {1, 1}, {.targets = scratch_.write("y.csv", "8\n9\n")}))),
             (Floats{8, 9}));
  }

  void summaries_below_the_rows_are_left_out_but_names_are_not() {
    const auto values = [&](const std::string& end) {
      return all_values(open("who,a\nAda,1\nBo,2\n" + end, {1, 1}).inputs);
    };
    for (const char* end : {",\nTotal,3\nAverage,1.5\n", "MEAN:,1.5\nMax,2\n", "Min,1\nMax,2\n"})
      QCOMPARE(values(end), (Floats{1, 2}));
    QCOMPARE(values("Max,7\n"), (Floats{1, 2, 7}));
    QCOMPARE(values("mean,7\nmean,8\n"), (Floats{1, 2, 7, 8}));
    QCOMPARE(values("average,7\nAverage,8\n"), (Floats{1, 2, 7, 8}));
    QCOMPARE(all_values(open("a,who\n1,Ada\n2,Bo\n1.5,Average\n", {1, 1}).inputs), (Floats{1, 2}));
  }

  void columns_that_do_not_fit_are_listed() {
    HONE_REFUSES(open("a,b\n63%,2\n", {1, 2}), R"(Text is no feature: "a" holds "63%")");
    HONE_REFUSES(open("L\xe4nge,k\n1,x\n", {1, 1}, {.targets = "k", .flags = {{"features", "Länge"}}}),
                 "Save the file as UTF-8");
    HONE_REFUSES(open("a,b,c,k\n1,2,3,x\n", {1, 2}, {.targets = "k"}),
                 R"(columns "a", "b", "c", but the model takes 2)");
    HONE_REFUSES(open("a,b\n1,2\n", {1, 1}, {.targets = "k"}), R"(no column "k". Choose from "a", "b")");
    HONE_REFUSES(open("a,A,k\n1,2,x\n", {1, 1}, {.flags = {{"features", "a"}}}), "2 columns named");
    HONE_REFUSES(open("a,b\n1,2\n", {1, 1}, {.targets = "a", .flags = {{"features", "a"}}}),
                 "both a feature and a target");
    HONE_REFUSES(open("a\n1\nNA\n", {1, 1}, {.targets = scratch_.write("y.csv", "8\n9\n")}),
                 "One is line 3: it has no value for \"a\"");
  }

  void rows_with_missing_values_are_left_out_and_reported() {
    const Dataset dataset = open("a,k\nNA,x\n1,none\n,y\n2,\n3,y\n4\n", {1, 1}, {.targets = "k"});
    QCOMPARE(all_values(dataset.inputs), (Floats{1, 3}));
    QCOMPARE(dataset.names, (Names{"line 3", "line 6"}));
    HONE_CONTAINS(skipped_of(dataset), "line 5: it has no value for \"k\"");
    HONE_CONTAINS(joined(dataset.notes), "4 rows with missing values");
    HONE_REFUSES(open("a,b\n1,\n,2\n", {1, 2}), "every row has a missing value");
  }

  void bad_cells_are_located() {
    HONE_REFUSES(open("n,b\n\"x\ny\",1\n\nz,2kg\nz,3\n", {1, 1}),
                 R"(t.csv: line 5, column 2 ("b"): "2kg" is not a number)");
    HONE_REFUSES(open("a\n1\n2\n1e99\n", {1, 1}), "\"1e99\" is not a number");
    HONE_REFUSES(open("a;b\n1,5;2,5\n1.5;2\n", {1, 2}), "with the decimal mark ','");
    HONE_REFUSES(open("a,b\n1,2\n1,5,2\n3,4\n", {1, 2}), "line 3 has 3 cells, but line 1 has 2");
    HONE_REFUSES(open("a,b\n1,2\n\"3,4\n5,6\n", {1, 2}), "line 3 opens a quote");
    HONE_REFUSES(open("a,k\n1,caf\xe9\n2,caf\xe8\n", {1, 1}, {.targets = "k"}), "Save the file as UTF-8");
    HONE_REFUSES(open("sep=,\n" + std::string(kMaxTableColumns + 1, ',') + "\n", {1, 1}), "past the limit");
  }

  void a_doubtful_decimal_mark_is_asked_for() {
    const std::string text = "a;b\n1.234;5\n";
    HONE_REFUSES(open(text, {1, 2}), "\"1.234\" could have a decimal mark or a thousands separator");
    QCOMPARE(all_values(open(text, {1, 2}, {.flags = {{"decimal", "comma"}}}).inputs), (Floats{1234, 5}));
    QCOMPARE(all_values(open(text, {1, 2}, {.flags = {{"decimal", "point"}}}).inputs), (Floats{1.234F, 5}));
    QCOMPARE(all_values(open("a,b\n1.234,5\n", {1, 2}).inputs), (Floats{1.234F, 5}));
  }

  void one_column_with_decimal_commas_stays_one() {
    QCOMPARE(all_values(open("mass\n1,5\n2,5\n3,25\n", {1, 1}, {.flags = {{"decimal", "comma"}}}).inputs),
             (Floats{1.5, 2.5, 3.25}));
    HONE_REFUSES(open("mass\n1,5\n2,5\n3,25\n", {1, 2}), "--decimal comma");
  }

  void spellings_of_a_class_are_one_class_but_letters_are_not() {
    const Dataset dataset = open("v,k\n1,Cat\n2,cat\n3,cat\n4,a\n5,A\n", {1, 1}, {.targets = "k"});
    QCOMPARE(classes_of(dataset), (Names{"cat", "cat", "cat", "a", "A"}));
    HONE_CONTAINS(joined(dataset.notes), "are read as one class");
  }

  void windows_stop_at_labels_groups_and_gaps() {
    const std::string text = "v,k,who\n1,0,p\n2,0,p\n3,0,p\n4,1,p\n5,1,p\n6,1,q\n7,1,q\n,1,q\n9,1,q\n10,1,q\n";
    const Dataset dataset = open(text, {1, 2, 1}, {.targets = "k", .flags = {{"group", "who"}}});
    QVERIFY(dataset.rows.size() == dataset.size());
    QCOMPARE(all_values(dataset.inputs), (Floats{1, 2, 2, 3, 4, 5, 6, 7, 9, 10}));
    QCOMPARE(all_values(targets_of(dataset)), (Floats{0, 0, 1, 1, 1}));
    QCOMPARE(dataset.groups, (std::vector{0, 0, 0, 1, 1}));
    QCOMPARE(dataset.names.back(), "lines 10-11");
    HONE_REFUSES(open(text, {1, 4, 1}, {.targets = "k", .flags = {{"group", "who"}}}), "no missing value has 3");
  }

  void a_quantity_is_taken_from_the_end_of_its_window() {
    const std::string text = "a,b,t\n1,2,0.1\n3,4,0.2\n5,6,0.3\n7,8,0.4\n9,9,0.5\n";
    const Dataset dataset = open(text, {1, 4}, {.targets = "t", .flags = {{"window", "2"}, {"stride", "2"}}});
    QCOMPARE(all_values(dataset.inputs), (Floats{1, 2, 3, 4, 5, 6, 7, 8}));
    QCOMPARE(all_values(targets_of(dataset)), (Floats{0.2F, 0.4F}));
    HONE_REFUSES(open(text, {1, 4}, {.targets = "t"}), "--window 2");
    HONE_REFUSES(open(text, {1, 2, 3}, {.targets = "t", .flags = {{"window", "3"}}}), "a sample is 3x2");
  }

  void each_file_of_a_folder_is_a_recording() {
    scratch_.write("moves/walk/1.csv", "x,y\n1,2\n3,4\n5,6\n");
    scratch_.write("moves/walk/2.CSV", "Y;X\n8;7\n10;9\n");
    scratch_.write("moves/run/1.tsv", "x\ty\n0\t0\n0\t1\n");
    const Dataset dataset = open_data({.path = scratch_ / "moves", .flags = {{"stride", "2"}}}, {{1, 2, 2}});
    QCOMPARE(all_values(dataset.inputs), (Floats{0, 0, 0, 1, 1, 2, 3, 4, 7, 8, 9, 10}));
    QCOMPARE(classes_of(dataset), (Names{"run", "walk", "walk"}));
    QCOMPARE(dataset.groups, (std::vector{0, 1, 2}));
    QCOMPARE(dataset.names.back(), "walk/2.CSV lines 2-3");
    QVERIFY(!targets_of(open_data({scratch_ / "moves/walk"}, {{1, 2, 2}})));
  }

  void damaged_tables_open_or_are_refused() {
    const Path path = scratch_.write("m.csv", "T\na;b;k\n1,5;2;\"x\"\n3;4;x\n;;\n5;NA;y\n6;1.000;y\n7;8;y\n");
    QVERIFY(count_refused_mutants({path, "k"}, {{1, 2}}) > 0);
    QVERIFY(count_refused_mutants({path}, {{1, 2, 2}}) > 0);
  }

  void labels_keep_their_positions() {
    QCOMPARE(parse_labels(to_bytes("\uFEFFa b \r\n\r\nç\r\n\r\n")), (Names{"a b", "", "ç"}));
    QCOMPARE(read_labels(scratch_.write("l.txt", "a\nb\n\n")), (Names{"a", "b"}));
    HONE_REFUSES(read_labels(scratch_.write("l.txt", "a\n\nb")), "line 2 is blank");
    HONE_REFUSES(read_labels(scratch_.write("l.txt", "\n")), "no class names");
  }

  void written_cells_stay_text() {
    QCOMPARE(csv_cell("rose"), "rose");
    QCOMPARE(csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
    QCOMPARE(csv_cell("=1+1"), "'=1+1");
    QCOMPARE(csv_cell(" @x;"), "\"' @x;\"");
  }
};

QTEST_GUILESS_MAIN(TablesTest)
#include "tables_test.moc"
