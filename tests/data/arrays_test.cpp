#include <zlib.h>
#include "engine/data/readers/arrays/npy.h"
#include "engine/format/zip.h"
#include "engine/model/error.h"
#include "tests/data/helpers.h"

using namespace hone;
using namespace hone::testing;
using namespace std::string_literals;

namespace {

std::string npy(std::string_view type, std::string_view shape, const std::string& data) {
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}}}\n", type, shape);
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

struct FloatArray {
  Shape shape;
  Floats values;
};

FloatArray decode_npy(const Bytes& file) {
  const Array array = parse_npy(file);
  return {array.shape, all_values(array_samples(as_one_sample(array), array.shape))};
}

Bytes zeros(const Shape& shape) { return encode_npy(shape, Floats(elements(shape))); }

}  // namespace

class ArraysTest : public QObject {
  Q_OBJECT
  Scratch scratch_;

  Dataset open(const Bytes& inputs, const Shape& model, const std::string& targets = {}) {
    return open_data({scratch_.write("x.npy", inputs.text()), targets}, {.input = model, .output = {1, 2}});
  }
  Dataset with_targets(std::string_view text) { return open(zeros({3, 1}), {1, 1}, scratch_.write("y.txt", text)); }

 private Q_SLOTS:
  void every_type_and_byte_order_gives_its_value() {
    const std::vector<std::tuple<const char*, std::string, float>> cases{{"'|b1'", "\1", 1},
                                                                         {"'|i1'", "\xfe", -2},
                                                                         {"'|u1'", "\xfe", 254},
                                                                         {"'<i2'", "\xfe\xff", -2},
                                                                         {"'>u2'", "\1\2", 258},
                                                                         {"'>i4'", "\xff\xff\xff\xfd", -3},
                                                                         {"'<u4'", "\0\0\0\x80"s, 0x1p31F},
                                                                         {"'<i8'", "\0\0\0\0\1\0\0\0"s, 0x1p32F},
                                                                         {"'>u8'", "\x80\0\0\0\0\0\0\0"s, 0x1p63F},
                                                                         {"'<f2'", "\0\x3e"s, 1.5},
                                                                         {"'>f4'", "\x3f\xc0\0\0"s, 1.5},
                                                                         {"'>f8'", "\xbf\xf8\0\0\0\0\0\0"s, -1.5}};
    for (const auto& [type, data, value] : cases)
      QCOMPARE(decode_npy(to_bytes(npy(type, "()", data))).values, Floats{value});
  }

  void written_arrays_read_back() {
    const Bytes file = encode_npy({2, 1}, Floats{1.5, -2});
    QCOMPARE(file.size() % 64, 8U);
    QCOMPARE(decode_npy(file).shape, (Shape{2, 1}));
    QCOMPARE(decode_npy(file).values, (Floats{1.5, -2}));
    QCOMPARE(decode_npy(encode_npy({2}, std::vector<uint8_t>{7, 255})).values, (Floats{7, 255}));
  }

  void archives_from_numpy_open() {
    const Dataset compressed = open_data({"tests/data/numpy_compressed.npz"}, {{1, 3}});
    QCOMPARE(all_values(compressed.inputs), (Floats{0, 1, 2, 3, 4, 5}));
    QCOMPARE(classes_of(compressed), (Names{"été", "b"}));
    QVERIFY(!compressed.form.pixels);

    const Dataset fortran = open_data({"tests/data/numpy_keras.npz"}, {{1, 2, 3, 1}});
    QCOMPARE(all_values(fortran.inputs), (Floats{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
    QCOMPARE(all_values(targets_of(fortran)), (Floats{7, 3}));
    QVERIFY(fortran.form.shows_picture());
  }

  void an_archive_needs_x_or_a_lone_array() {
    const auto open_zip = [&](const std::vector<NamedBytes>& files) {
      return open_data({scratch_.write("a.npz", write_zip(files).text())}, {{1, 2}});
    };
    QCOMPARE(open_zip({{"arr_0.npy", zeros({3, 2})}}).size(), 3U);
    HONE_REFUSES(open_zip({{"a.npy", zeros({3, 2})}, {"b.npy", zeros({3})}}), R"(no array named x, but "a", "b")");
    HONE_REFUSES(open_zip({{"x.npy", zeros({3, 2})}, {"y.npy", zeros({4})}}), "3 inputs, but it has 4 targets");
  }

  void samples_fit_by_shape_and_are_never_reinterpreted() {
    QCOMPARE(open(zeros({5, 1, 4, 2}), {1, 4, 2, 1}).size(), 5U);
    QCOMPARE(open(zeros({5, 24}), {1, 4, 2, 3}).size(), 5U);
    QCOMPARE(open(zeros({4, 2, 3}), {1, 4, 2, 3}).size(), 1U);
    HONE_REFUSES(open(zeros({5, 3, 4, 2}), {1, 4, 2, 3}), "is 3x4x2, but the model takes 4x2x3. The axes");
    HONE_REFUSES(open(zeros({5, 7}), {1, 6}), "is 7, but the model takes 6");
  }

  void unusable_arrays_are_refused_with_the_cause() {
    const auto decode = [](const std::string& file) { decode_npy(to_bytes(file)); };
    HONE_REFUSES(decode(npy("'|O'", "(1,)", "x")), "pickled");
    HONE_REFUSES(decode(npy("'<c8'", "(1,)", "12345678")), "c8");
    HONE_REFUSES(decode(npy("[('a', '<f4')]", "(1,)", "1234")), "records");
    HONE_REFUSES(decode(npy("'<f4'", "(2,)", "1234")), "needs 2 values");
    HONE_REFUSES(decode(npy("'<f4'", "(0, 3)", "")), "no values");
    HONE_REFUSES(decode(npy("'|u1'", "(99999999999,)", "1")), "past the limit");
    HONE_REFUSES(decode(npy("'|u1'", "(1,1,1,1,1,1,1,1,1)", "1")), "9 dimensions");
    HONE_REFUSES(open_data({scratch_.write("a.gz", "\x1f\x8b\1\0\0\0"s)}, {{1}}), "gzip stream");
    HONE_REFUSES(open_data({scratch_.write("a.docx", "PK\3\4")}, {{1}}), "no format that Hone knows");
  }

  void samples_with_nan_are_kept_and_counted() {
    const Dataset dataset = open(encode_npy({3, 2}, Floats{NAN, NAN, 1, 2, INFINITY, 0}), {1, 2});
    QCOMPARE(dataset.size(), 3U);
    HONE_CONTAINS(joined(dataset.notes), "in 2 samples");
  }

  void raw_files_take_the_tensors_types() {
    const Ports shapes{{1, 2}, DataType::Int8, {1, 1}, DataType::Int16};
    const Dataset dataset =
        open_data({scratch_.write("x.bin", "\xff\2\3\4"), scratch_.write("y.bin", "\1\1\xfe\xff")}, shapes);
    QCOMPARE(all_values(dataset.inputs), (Floats{-1, 2, 3, 4}));
    QCOMPARE(all_values(targets_of(dataset)), (Floats{257, -2}));
    HONE_REFUSES(open_data({scratch_.write("odd.bin", "123")}, shapes), "1x2 int8 tensor takes 2 bytes");
  }

  void idx_files_open_gzipped_or_not() {
    const Path plain = scratch_.write("x-idx2-short", "\0\0\x0b\2\0\0\0\2\0\0\0\1\1\2\xff\xfe"s);
    QCOMPARE(all_values(open_data({plain}, {{1, 1}}).inputs), (Floats{258, -2}));
    QVERIFY(count_refused_mutants({plain}, {{1, 1}}) > 0);

    const Path folder = "/usr/share/datasets/fashion-mnist";
    const Dataset fashion =
        open_data({folder / "t10k-images-idx3-ubyte.gz", folder / "t10k-labels-idx1-ubyte.gz"}, {{1, 28, 28, 1}});
    const Floats classes = all_values(targets_of(fashion));
    QCOMPARE(fashion.size(), 10000U);
    QCOMPARE(Floats(classes.begin(), classes.begin() + 4), (Floats{9, 2, 1, 1}));
  }

  void a_gzip_file_may_have_several_members() {
    const Path path = scratch_ / "x-idx2-ubyte.gz";
    for (const std::string& part : {"\0\0\x08\2\0\0\0\3\0\0"s, "\0\1\7\10"s, "\11"s}) {
      gzFile file = gzopen(path.c_str(), "ab");
      gzwrite(file, part.data(), part.size());
      gzclose(file);
    }
    QCOMPARE(all_values(open_data({path}, {{1, 1}}).inputs), (Floats{7, 8, 9}));
  }

  void text_targets_are_numbers_names_or_rows() {
    QCOMPARE(all_values(targets_of(with_targets("label\r\n2\r\n0\r\n\r\n1"))), (Floats{2, 0, 1}));
    QCOMPARE(all_values(targets_of(with_targets("1e0 2\n3  4\n5 6.5\n"))), (Floats{1, 2, 3, 4, 5, 6.5}));
    QCOMPARE(all_values(targets_of(with_targets("1;2,5\n3;4,5\n5;6,5\n"))), (Floats{1, 2.5, 3, 4.5, 5, 6.5}));
    QCOMPARE(classes_of(with_targets("kind\nbig cat\nant\nbig cat\n")), (Names{"big cat", "ant", "big cat"}));
    QCOMPARE(with_targets("c10\nC3\nc2\n").annotations[0].class_names, (Names{"c2", "C3", "c10"}));
    HONE_REFUSES(with_targets("a\nb\na\nb\n"), "has 4 targets");
    HONE_REFUSES(with_targets("1\nNA\n2\n"), "line 2, column 1 has no value");
    HONE_REFUSES(with_targets("id,kind\n1,cat\n2,dog\n3,cat\n"), "it has 2 columns, and column 2 holds text");
    HONE_CONTAINS(joined(with_targets("y,x\n1,2\n3,4\n5,6\n").notes), R"(The targets are "y", "x", in this order)");
  }

  void the_fingerprint_follows_inputs_targets_and_names() {
    const uint64_t original = fingerprint(with_targets("a\nb\na"));
    QCOMPARE(fingerprint(with_targets("a\r\nb\r\na\r\n")), original);
    QVERIFY(fingerprint(with_targets("a\nb\nb")) != original);
    QVERIFY(fingerprint(with_targets("a\nc\na")) != original);
    QVERIFY(fingerprint(open(encode_npy({3, 1}, Floats{0, 0, 1}), {1, 1}, scratch_.write("y.txt", "a\nb\na"))) !=
            original);
  }

  void damaged_files_open_or_are_refused() {
    QVERIFY(count_refused_mutants({scratch_.write("m.npy", zeros({3, 2}).text())}, {{1, 2}}) > 0);
    QVERIFY(count_refused_mutants({"tests/data/numpy_keras.npz"}, {{1, 2, 3}}) > 0);
    QVERIFY(count_refused_mutants({"tests/data/numpy_compressed.npz"}, {{1, 3}}) > 0);
  }
};

QTEST_GUILESS_MAIN(ArraysTest)
#include "arrays_test.moc"
