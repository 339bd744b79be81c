#include <flatbuffers/flatbuffers.h>

#include "engine/model/schema.h"
#include "engine/model/tensor.h"
#include "tests/support/testing.h"

using namespace hone;

class ValuesTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void batch_replaces_a_leading_one_or_goes_in_front() {
    QCOMPARE(batched({1, 4, 3}, 8), (Shape{8, 4, 3}));
    QCOMPARE(batched({4, 3}, 8), (Shape{8, 4, 3}));
    QCOMPARE(batched({}, 8), (Shape{8}));
  }

  void huge_and_negative_shapes_are_refused() {
    HONE_REFUSES(elements(Shape{1 << 30, 1 << 30, 1 << 30}), "past the limit");
    HONE_REFUSES(elements(Shape{2, -1}), "2x-1");
  }

  void per_channel_values_use_their_own_scale() {
    const Tensor tensor{.type = DataType::Int8,
                        .shape = {2, 2},
                        .quantization = {{0.5F, 2}, {0, 1}, 1},
                        .data = Bytes(std::vector<int8_t>{2, 3, -4, -1})};
    QCOMPARE(real_values(tensor), (std::vector<float>{1, 4, -2, -4}));
  }

  void half_precision_is_widened() {
    const Tensor tensor{
        .type = DataType::Float16, .shape = {2}, .data = Bytes(std::vector<uint16_t>{0x3c00, 0xc100})};
    QCOMPARE(real_values(tensor), (std::vector<float>{1, -2.5F}));
  }

  void options_have_the_schemas_defaults_and_survive_encoding() {
    QCOMPARE(make_options("Conv2DOptions").integer("dilation_w_factor"), 1);
    for (const Options& options : {make_options("Conv2DOptions", {{"stride_w", 3}, {"padding", "VALID"}}),
                                   make_options("SoftmaxOptions", {{"beta", 0.5}}),
                                   make_options("ReshapeOptions", {{"new_shape", std::vector<int64_t>{-1, 7}}})}) {
      const Bytes bytes = encode_options(options);
      QCOMPARE(decode_options(options.table, flatbuffers::GetRoot<flatbuffers::Table>(bytes.data())), options);
    }
  }

  void operators_have_their_published_numbers() {
    QCOMPARE(enum_name("BuiltinOperator", 3), "CONV_2D");
    QCOMPARE(enum_name("BuiltinOperator", 209), "STABLEHLO_CASE");
    QCOMPARE(enum_name("BuiltinOperator", -2), "INSTANCE_NORM");
    QCOMPARE(enum_name("BuiltinOperator", 999), "UNKNOWN_999");
    QCOMPARE(enum_value("BuiltinOptions", "InstanceNormOptions"), 254);
  }
};

QTEST_APPLESS_MAIN(ValuesTest)
#include "values_test.moc"
