#include "engine/format/model_file.h"

#include "engine/backends/executor.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "tests/support/models.h"

using namespace hone;
using namespace hone::testing;

namespace {

Bytes small_file() {
  Model model = Net({1, 5, 5, 2}).convolution(3, 3, "RELU").mean().dense(2).softmax().model();
  model.metadata = {{"note", to_bytes("kept")}};
  model.attachments = {{"labels.txt", to_bytes("a\nb\n")}};
  model.signatures = {{"serve", 0, {{"in", 0}}, {{"out", model.graph().outputs[0]}}}};
  return serialize_model(model);
}

}  // namespace

class ModelFileTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void an_unchanged_model_gives_its_own_bytes() {
    QCOMPARE(serialize_model(parse_model(small_file())), small_file());
  }

  void new_weights_change_only_their_own_bytes() {
    const Bytes before = small_file();
    Model model = parse_model(before);
    Tensor& bias = model.graph().tensors[2];
    const size_t start = bias.data.data() - before.data();
    set_real_values(bias, {1, 2, 3});
    const Bytes after = serialize_model(model);
    QCOMPARE(after.slice(0, start), before.slice(0, start));
    QCOMPARE(after.slice(start, 12), bias.data);
    QCOMPARE(after.text().substr(start + 12), before.text().substr(start + 12));
  }

  void tensors_that_share_a_buffer_part_when_one_changes() {
    Net net({1, 2});
    const Bytes plain = serialize_model(net.dense(2).dense(2).model());
    // Finds the byte that holds tensor 5's buffer index, and points it at tensor 2's buffer.
    for (size_t at = 0; at < plain.size(); ++at) {
      std::vector<uint8_t> bytes(plain.span().begin(), plain.span().end());
      if (std::exchange(bytes[at], 2) != 4 || error_of([&] { parse_model(Bytes(bytes)); }) != "no error") continue;
      Model model = parse_model(Bytes(bytes));
      if (model.graph().tensors.size() < 6 ||
          model.graph().tensors[5].data.data() != model.graph().tensors[2].data.data())
        continue;
      const std::vector<float> kept = real_values(model.graph().tensors[2]);
      set_real_values(model.graph().tensors[5], {7, 8});
      const Graph written = parse_model(serialize_model(model)).graph();
      QCOMPARE(real_values(written.tensors[2]), kept);
      QCOMPARE(real_values(written.tensors[5]), (std::vector<float>{7, 8}));
      return;
    }
    QFAIL("no shared buffer was made");
  }

  void repacking_keeps_the_rest_and_aligns_weights() {
    const Model before = parse_model(small_file());
    Model model = before;
    model.format = FileFormat::Circle;
    const Bytes bytes = serialize_model(model);
    const Model after = parse_model(bytes);
    QCOMPARE(bytes.text().substr(4, 4), "CIR0");
    QVERIFY(after.graphs == before.graphs && after.metadata == before.metadata &&
            after.signatures == before.signatures);
    QVERIFY(after.attachments == before.attachments);
    for (const Tensor& tensor : after.graph().tensors)
      QVERIFY(!tensor.constant() || (tensor.data.data() - bytes.data()) % 16 == 0);
  }

  void an_operator_of_circle_alone_is_refused_in_tflite() {
    Model model = parse_model(small_file());
    model.format = FileFormat::Circle;
    model.graph().operations[1] = {"RMS_NORM", {3}, {5}, make_options("RmsNormOptions")};
    model = parse_model(serialize_model(model));
    QCOMPARE(model.graph().operations[1].type, "RMS_NORM");
    model.format = FileFormat::TfLite;
    HONE_REFUSES(serialize_model(model), "TFLite has no operator like RMS_NORM #1");
  }

  void bad_files_are_refused_by_name() {
    const Scratch scratch;
    HONE_REFUSES(read_model(scratch.write("notes.tflite", "just some text")),
                 "notes.tflite: it is not a TFLite or Circle file");
    HONE_REFUSES(read_model(scratch.write("cut.tflite", small_file().text().substr(0, 300))),
                 "damaged or incomplete");
    HONE_REFUSES(read_model(scratch / "absent.tflite"), "absent.tflite");
    Model model = parse_model(small_file());
    model.graph().tensors[1].shape[0] = 99;
    HONE_REFUSES(parse_model(serialize_model(model)), "tensor 1 \"weights_1\": it has 216 bytes");
  }

  void a_changed_byte_is_refused_or_trains() {
    const Bytes sound = small_file();
    Random random(5);
    int refused = 0;
    int trained = 0;
    for (int round = 0; round < 3000; ++round) {
      std::vector<uint8_t> bytes(sound.span().begin(), sound.span().end());
      bytes[random.next() % bytes.size()] = random.integer(0, 1) ? random.integer(0, 8) : random.integer(0, 255);
      try {
        const Plan plan = plan_training(parse_model(Bytes(bytes)).graph(), "all", 2, 1);
        require(plan.memory_bytes < 1 << 24 && plan.macs < 1 << 24, "too large for a quick test");
        Executor executor = executor_for(plan);
        Batch batch(plan, true);
        batch.size = 2;
        executor.differentiate(batch);
        ++trained;
      } catch (const Error&) {
        ++refused;
      }
    }
    QVERIFY(refused > 300 && trained > 300);
  }
};

QTEST_APPLESS_MAIN(ModelFileTest)
#include "model_file_test.moc"
