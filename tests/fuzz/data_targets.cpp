// Arrays, tables, and the tags of photos.
#include <zlib.h>

#include "engine/data/readers/arrays/idx.h"
#include "engine/data/readers/arrays/npy.h"
#include "engine/data/readers/photos/photo_tags.h"
#include "engine/data/readers/reader.h"
#include "engine/data/readers/tables/text_targets.h"
#include "engine/format/zip.h"
#include "engine/model/error.h"
#include "tests/fuzz/targets.h"
#include "tests/support/workbooks.h"

namespace hone::fuzz {
namespace {

using namespace std::string_view_literals;

void read_all(const Dataset& dataset, const Shape& input) {
  expect(dataset.size() > 0 && dataset.hashes.size() == dataset.size(), "data has samples, each with a hash");
  expect(elements(dataset.inputs->shape()) == elements(input), "samples fit the model");
  expect(!dataset.annotation(0) || dataset.annotation(0)->values->size() == dataset.size(),
         "each sample has a target");
  fingerprint(dataset);
}

/// As samples of whatever shape the array has, and as their targets too.
void open_array(const Path& file, const std::function<Array()>& parse) {
  Shape input{1, 2};
  accepts([&] {
    const Array array = parse();
    if (array.holds_text()) array_strings(array);
    if (!array.shape.empty()) (input = array.shape)[0] = 1;
  });
  read_all(open_dataset({file, "", {{input}}, {{{1, 2}}}}), input);
  accepts([&] { read_all(open_dataset({file, file.string(), {{input}}, {{{1, 2}}}}), input); });
}

void run_npy(const Bytes& file) {
  open_array(scratch_file("data.npz", file), [&] { return parse_npy(file); });
}

Bytes npy_of(std::string_view type, std::string_view order, std::string_view shape, size_t bytes) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({})}}", type, order, shape);
  return to_bytes(fmt::format("\x93NUMPY\2\0{:c}\0\0\0{}{:a<{}}"sv, header.size(), header, "", bytes));
}

std::vector<Bytes> npy_seeds() {
  const Bytes samples = npy_of("<f4", "False", "3, 2", 24);
  return {samples,
          npy_of(">i2", "True", "2, 3, 2", 24),
          npy_of("|u1", "False", "4,", 4),
          write_zip({{"x.npy", samples}, {"y.npy", npy_of("<U2", "False", "3,", 24)}}),
          write_zip({{"X_train.npy", samples}, {"y_train.npy", npy_of("<f8", "True", "3, 2", 48)}}),
          write_zip({{"a/b.npy", samples}, {"notes.txt", samples}})};
}

Bytes mutate_npy(const Bytes& file, Dice& dice) {
  std::vector<NamedBytes> files;
  if (!dice.one_in(3) && accepts([&] { files = read_zip(file, 1 << 16); }) && !files.empty()) {
    // Packing it again mends the checksum.
    NamedBytes& entry = files[dice.below(files.size())];
    entry.bytes = mutate_npy(entry.bytes, dice);
    Bytes archive;
    if (accepts([&] { archive = write_zip(files); })) return archive;
  }
  if (dice.one_in(2)) return dice.scramble(file);
  if (dice.one_in(2)) return dice.overwrite(file, parse_npy);
  return npy_of(
      dice.one_of({"<f2", ">f16", "|b1", "<u8", "|S3", ">U1", "<c8", "|O", "<i0"}), dice.one_of({"True", "False"}),
      fmt::format("{}, {}{}", dice.one_of({1, 3}), dice.edge(), dice.one_of({"", ", 1", ", 65536, 65536"})),
      dice.one_of({0, 3, 6, 12, 24, 48}));
}

void run_idx(const Bytes& file) {
  const int orientation = exif_orientation(file.text());
  expect(orientation >= 1 && orientation <= 8, "an orientation is from 1 to 8");
  const bool refused_photo = is_cut_short(file.text()) || is_grey_alpha_tiff(file.text());
  if (refused_photo || orientation > 1) return;
  accepts([&] {
    read_all(open_dataset({scratch_file("data.bin", file), "", {{{1, 3}, DataType::Int16}}, {{{1, 2}}}}), {3});
  });
  open_array(scratch_file("data-idx", file), [&] { return parse_idx(file); });
}

Bytes gzipped(const Bytes& bytes) {
  const Path path = scratch_file("packed.gz", {});
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  return read_file(path);
}

std::vector<Bytes> idx_seeds() {
  const Bytes pixels = to_bytes("\0\0\x08\3\0\0\0\2\0\0\0\2\0\0\0\3abcdefghijkl"sv);
  return {pixels,
          gzipped(pixels),
          to_bytes("\0\0\x0d\1\0\0\0\2abcdefgh"sv),
          read_file("tests/data/photos/exif5.png"),
          read_file("tests/data/photos/exif8.webp"),
          read_file("tests/data/photos/grey_alpha.tif"),
          read_file("tests/data/photos/cmyk.jpg").slice(0, 300)};
}

Bytes mutate_idx(const Bytes& file, Dice& dice) {
  if (dice.one_in(20)) return gzipped(file);
  return dice.one_in(2) ? dice.scramble(file) : dice.overwrite(file, parse_idx);
}

/// The first letter chooses how the rest is read.
void run_table(const Bytes& input) {
  require(!input.empty(), "it is empty");
  const int letter = input.data()[0];
  DataRequest request{scratch_file("data.csv", input.slice(1, input.size() - 1)), letter & 8 ? "" : "y"};
  Settings& settings = request.settings;
  if (letter & 16) settings.set(keys::decimal, letter & 128 ? "point" : "comma");
  if (letter & 32) settings.set(keys::group, "g");
  Dataset dataset{.inputs = samples_in_memory({1}, {1, 2})};
  if (letter % 4 == 1) return void(read_text_targets(request.path, settings[keys::decimal], dataset));
  static const Path photo = scratch_file("a.jpg", read_file("tests/data/photos/cmyk.jpg"));
  if (letter & 4) settings.set(keys::features, "a,b");
  if (letter % 4 == 3) settings.set(keys::window, "2");
  const Shape shape = letter % 4 == 0 ? Shape{1, 1, 1, 3} : Shape{1, letter % 4 == 3 ? 4 : 2};
  request.inputs = {{shape}};
  request.outputs = {{{1, 2}}};
  read_all(open_dataset(request), shape);
}

std::vector<Bytes> table_seeds() {
  return {to_bytes("@file,y\na.jpg,cat\nb\\c.png,Cat\n,dog\n"),
          to_bytes("HPhotos\n\nfile\tlabel\na.jpg\tcat\nb.jpg\tdog\n"),
          to_bytes("Akind\ncat\ndog\n"),
          to_bytes("A# a b\n1 2\n3 4\n"),
          to_bytes("BBirds;;\r\n\r\na;b;y\r\n1,5;\"1.234,5\";cat\r\nNA;2;dog\r\n3;4;dog\r\nTotal;6;\r\n"),
          to_bytes("Fsep=|\n|A|b|y\n0|1e3|-2|0.5\n1|3|4|1\n"),
          to_bytes("J\xff\xfe"
                   "1\0,\0"
                   "2\0\n\0"
                   "3\0,\0"
                   "4\0"sv),
          to_bytes("ca,b,g,y\n1,2,p,0\n3,4,p,0\n5,6,p,0\n7,8,q,1\n9,0,q,1\n")};
}

Bytes mutate_table(const Bytes& input, Dice& dice) {
  if (dice.one_in(2)) return dice.scramble(input);
  return dice.insert(input,
                     {",",    ";",     "\t",   " ",     "\n", "\r",     "\"",     "\"\"",   "NA", "1.234",  "1,5",
                      "1e39", "total", "sep=", "a.jpg", "y",  "\u00A0", "\uFEFF", "\u2212", "# ", "a,b,y\n"});
}

void run_workbook(const Bytes& file) {
  read_all(open_dataset({scratch_file("data.xlsx", file), "y", {{{1, 2}}}, {{{1, 2}}}}), {2});
}

std::vector<Bytes> workbook_seeds() {
  return {write_zip(testing::workbook_parts(
      "<row r='2'><c t='inlineStr'><is><t>a</t></is></c><c t='str'><v>b</v></c><c r='D2' t='s'><v>0</v></c></row>"
      "<row><c><f>1+1</f><v>2</v></c><c t='b'><v>1</v></c><c r='D3' t='s'><v>1</v></c></row>"
      "<row r='7'><c><v>1.5E-3</v></c><c t='b'><v>0</v></c><c/><c t='inlineStr'><is><t>dog</t></is></c></row>"))};
}

Bytes mutate_workbook(const Bytes& file, Dice& dice) {
  std::vector<NamedBytes> parts;
  if (dice.one_in(20) || !accepts([&] { parts = read_zip(file, 1 << 16); }) || parts.empty())
    return dice.scramble(file);
  Bytes& part = parts[dice.below(parts.size())].bytes;
  part = dice.one_in(3) ? dice.scramble(part)
                        : dice.insert(part, {"<row>", "</row>", "<row r='1048576'/>", "<c r='XFD1'><v>1</v></c>",
                                             "<c t='s'><v>9</v></c>", "<v>", "&quot;", "<!DOCTYPE a>", "-1",
                                             "99999999999", "<si/>", "\n"});
  Bytes archive;
  return accepts([&] { archive = write_zip(parts); }) ? archive : file;
}

}  // namespace

Target workbook_target() { return {"workbook", run_workbook, workbook_seeds, mutate_workbook, 1000}; }
Target npy_target() { return {"npy", run_npy, npy_seeds, mutate_npy, 2000}; }
Target idx_target() { return {"idx", run_idx, idx_seeds, mutate_idx, 2000}; }
Target table_target() { return {"table", run_table, table_seeds, mutate_table, 5000}; }

}  // namespace hone::fuzz
