#include "engine/data/labels.h"
#include "engine/edit/precision/weight_storage.h"
#include "engine/format/c_array.h"
#include "engine/format/model_file.h"
#include "engine/setup/names.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;

namespace {

/// A full-integer model of two dense layers and a softmax, with int8 ports.
Path integer_model(const Workshop& shop) {
  Net net({1, 4});
  convert(shop.settings(net.dense(8, "RELU").dense(3).softmax().save(shop / "float.tflite"), shop.blobs()),
          shop / "int8.tflite", "int8");
  Model model = read_model(shop / "int8.tflite");
  Graph& graph = model.graph();
  graph.inputs = graph.operations.front().outputs;
  graph.outputs = graph.operations.back().inputs;
  graph.operations = {graph.operations.begin() + 1, graph.operations.end() - 1};
  write_model(model, shop / "int8.tflite");
  return shop / "int8.tflite";
}

const Tensor& operand(const Graph& graph, int operation, int slot) {
  return graph.tensors[graph.operations[operation].inputs[slot]];
}

}  // namespace

class ExportTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void an_integer_model_keeps_its_ports_and_obeys_the_rules() {
    const Workshop shop;
    const Setup task = prepare(shop.settings(integer_model(shop), shop.blobs(), {{"lr", "0.02"}}));
    QVERIFY(task.spec.recipe.stages.back().rounded && !task.spec.recipe.stages[1].rounded);
    const ExportReport report = export_graph(task, run(task).graph, shop / "tuned.tflite");
    QVERIFY(report.written.accuracy() > 0.95 && report.layers.size() == 3);
    const Graph& before = task.original.graph();
    const Graph after = read_model(shop / "tuned.tflite").graph();
    QVERIFY(after.tensors[after.inputs[0]] == before.tensors[before.inputs[0]]);
    QVERIFY(after.tensors[after.outputs[0]].quantization == (Quantization{{1.0F / 256}, {-128}}));
    for (const int layer : {0, 1}) {
      const Quantization& filter = operand(after, layer, 1).quantization;
      QCOMPARE(filter.zero_points, std::vector<int64_t>(operand(before, layer, 1).quantization.scales.size()));
      for (size_t row = 0; row < filter.scales.size(); ++row)
        QCOMPARE(operand(after, layer, 2).quantization.scales.at(row),
                 operand(after, layer, 0).quantization.scales[0] * filter.scales[row]);
    }
    QVERIFY(real_range(operand(after, 2, 0))->second > real_range(operand(before, 2, 0))->second);
  }

  void a_tuned_model_finds_its_columns_by_name() {
    const Workshop shop;
    Net net({1, 2});
    const Path table = shop.write("train.csv", "a,b,c,y\n1,2,3,4\n5,6,7,8\n");
    shop.tune(shop.task(net.dense(1), table, {{"features", "c,a"}, {"targets", "y"}, {"epochs", "1"}}));
    std::string notes;
    const auto read = [&](std::string_view text, const Flags& flags = {}) {
      const Setup task = set_up_scoring(shop.settings(shop / "tuned.tflite", shop.write("new.csv", text), flags),
                                        TargetUse::Ignored);
      notes = joined(task.remarks.notes);
      std::vector<float> values(2);
      task.train.read(0, {}, values);
      return values;
    };
    QCOMPARE(read("A,y,b,C\n1,4,2,3\n"), (std::vector<float>{3, 1}));
    QCOMPARE(read("a,b,c\n1,2,3\n", {{"features", "b,c"}}), (std::vector<float>{2, 3}));
    QCOMPARE(read("1,3\n"), (std::vector<float>{1, 3}));
    HONE_REFUSES(read("a,b,c\n1,2,3\n", {{"targets", "c"}}), R"(no column "c")");
    HONE_REFUSES(read("a,other\n1,3\n"), R"("a" is in another place)");
    QCOMPARE(read("other,a\n1,3\n"), (std::vector<float>{1, 3}));
    QVERIFY(notes.find(R"(new.csv has no feature "c")") != std::string::npos);

    Settings again = shop.settings(shop / "tuned.tflite", table, {{"targets", "y"}});
    check_export(prepare(again), shop / "tuned.circle");
    again.set(keys::features, "a,b");
    HONE_REFUSES(check_export(prepare(again), shop / "tuned.circle"), "the new columns would overwrite");
  }

  void a_name_file_never_replaces_the_data() {
    const Workshop shop;
    Net net({1, 2});
    const std::string rows = "a,b,y\n1,2,3\n4,5,6\n";
    const Path table = shop.write("tuned.features.txt", rows);
    const Setup task = shop.task(net.dense(1), table, {{"targets", "y"}, {"epochs", "1"}});
    HONE_REFUSES(shop.tune(task), "tuned.features.txt, which is one of the inputs");
    QCOMPARE(read_file(table).text(), rows);
  }

  void a_converted_model_keeps_its_name_files() {
    const Workshop shop;
    Settings settings;
    settings.model = Net({1, 2}).dense(2).softmax().save(shop / "model.tflite");
    QCOMPARE(convert(settings, shop / "bare.tflite").files.size(), 1);
    shop.write("model.labels.txt", "cat\ndog\n");
    shop.write("model.features.txt", "c\r\n\r\na\r\n");
    QCOMPARE(convert(settings, shop / "half.tflite", "float16").files.size(), 3);
    QCOMPARE(read_labels(shop / "half.labels.txt"), (std::vector<std::string>{"cat", "dog"}));
    QCOMPARE(known_features(shop / "half.tflite"), (std::vector<std::string>{"c", "a"}));
    QCOMPARE(convert(settings, shop / "model.circle").files.size(), 1);
  }

  void a_name_file_of_an_older_export_is_kept_and_reported() {
    const Workshop shop;
    Settings settings;
    settings.model = Net({1, 2}).dense(2).softmax().save(shop / "model.tflite");
    const auto notes = [&](const char* name) { return joined(convert(settings, shop / name).remarks.lines()); };
    shop.write("out.labels.txt", "old\nolder\n");
    HONE_CONTAINS(notes("out.tflite"), "out.labels.txt was there before");
    QCOMPARE(read_file(shop / "out.labels.txt").text(), "old\nolder\n");
    shop.write("model.labels.txt", "cat\ndog\n");
    QCOMPARE(notes("out.tflite"), "");
    QCOMPARE(notes("model.circle"), "");
  }

  void a_float_export_has_the_weights_that_rounded_training_tried() {
    const Workshop shop;
    const Setup task =
        prepare(shop.settings(integer_model(shop), shop.blobs(), {{"lr", "0.02"}, {"keep", "last"}}));
    const Graph tuned = run(task).graph;
    export_graph(task, tuned, shop / "same.tflite");
    export_graph(task, tuned, shop / "wide.tflite", Precision::Float32);
    const auto filter = [&](const char* name, int layer) {
      return real_values(operand(read_model(shop / name).graph(), layer, 1));
    };
    QVERIFY(distance(filter("same.tflite", 0), filter("int8.tflite", 0)) > 0.01);
    QVERIFY(distance(filter("same.tflite", 0), filter("wide.tflite", 0)) < 1e-6);
  }

  void a_new_head_is_quantized_like_the_old_one() {
    const Workshop shop;
    const Path model = integer_model(shop);
    const Setup task =
        prepare(shop.settings(model, shop.blobs({40, 40, 40, 40}), {{"classes", "replace"}, {"train", "head"}}));
    const Graph after = shop.tune(task).graph();
    QVERIFY(operand(after, 0, 1) == operand(task.original.graph(), 0, 1) &&
            operand(after, 0, 2) == operand(task.original.graph(), 0, 2));
    QVERIFY(operand(after, 1, 1).type == DataType::Int8 && operand(after, 1, 1).shape == (Shape{4, 8}));
    QCOMPARE(after.tensors[after.outputs[0]].type, DataType::Int8);
  }

  void a_float_export_keeps_only_the_ranges_that_its_data_leaves() {
    const Workshop shop;
    const Path path = integer_model(shop);
    const Settings settings = shop.settings(path, shop.blobs());
    convert(settings, shop / "wide.tflite", "float32");
    QCOMPARE(read_model(shop / "wide.tflite").graph().operations.size(), 3);

    Model model = read_model(path);
    Tensor& hidden = model.graph().tensors[model.graph().operations[0].outputs[0]];
    hidden.quantization.scales[0] /= 4;
    write_model(model, path);
    const ExportReport report = convert(settings, shop / "wide.tflite", "float32");
    const Graph wide = read_model(shop / "wide.tflite").graph();
    QCOMPARE(wide.operations[1].type, "MINIMUM");
    QCOMPARE(real_values(operand(wide, 1, 1)), std::vector{real_range(hidden)->second});
    QVERIFY(report.layers.back().error < 1e-5);
  }

  void a_nearly_dead_filter_does_not_overflow_its_bias() {
    const Workshop shop;
    Net net({1, 4});
    net.then("FULLY_CONNECTED", {net.constant({3, 4}, std::vector(12, 1e-10F)), net.constant({3}, {5, -3, 1})},
             make_options("FullyConnectedOptions"));
    convert(shop.settings(net.save(shop / "float.tflite"), shop.blobs()), shop / "int8.tflite", "int8");
    QVERIFY(distance(real_values(operand(read_model(shop / "int8.tflite").graph(), 1, 2)),
                     std::vector<float>{5, -3, 1}) < 1e-6);
  }

  void training_rounds_as_export_stores() {
    Random random(1);
    for (const WeightStorage& storage :
         {WeightStorage{.axis = 1, .channels = 5}, WeightStorage{.type = DataType::UInt8},
          WeightStorage{.channels = 4, .run = 5}}) {
      std::vector<float> values(20);
      for (float& value : values) value = random.normal();
      Tensor tensor = float_constant("", {4, 5}, values);
      store_in_8_bits(storage, tensor);
      const std::vector<float> exact = values;
      round_as_stored(storage, values);
      QVERIFY(distance(values, real_values(tensor)) < 1e-6 && distance(values, exact) < 0.01);
    }
  }

  void changed_operators_are_listed_in_a_line_of_each_kind() {
    const Workshop shop;
    const Path model = Net({1, 4}).dense(8, "RELU").dense(3).softmax().save(shop / "float.tflite");
    const auto differences = [&](const Path& from, const std::string& precision) {
      return joined(
          convert(shop.settings(from, shop.blobs()), shop / (precision + ".tflite"), precision).differences);
    };
    HONE_CONTAINS(differences(model, "int8"),
                  "Operators added: 1 DEQUANTIZE, 1 QUANTIZE.\n"
                  "Operator versions that the runtime now needs: DEQUANTIZE 2, FULLY_CONNECTED 4, SOFTMAX 2.\n");
    HONE_CONTAINS(differences(shop / "int8.tflite", "float32"),
                  "Operators removed: 1 DEQUANTIZE, 1 QUANTIZE.\nWeights");
  }

  void int8_needs_data() {
    const Workshop shop;
    Settings settings;
    settings.model = Net({1, 4}).dense(2).save(shop / "float.tflite");
    HONE_REFUSES(convert(settings, shop / "int8.tflite", "int8"), "--data");
  }

  void only_a_header_of_hones_own_is_replaced() {
    const Workshop shop;
    Settings settings;
    settings.model = Net({1, 4}).dense(2).save(shop / "model.tflite");
    convert(settings, shop / "array.cc");
    QCOMPARE(convert(settings, shop / "array.cc").files.size(), 2);
    shop.write("array.h", "int mine();");
    HONE_REFUSES(convert(settings, shop / "array.cc"), "which Hone did not write");
    QCOMPARE(read_file(shop / "array.h").text(), "int mine();");
  }

  void firmware_source_opens_as_a_model() {
    const Workshop shop;
    const Bytes bytes = serialize_model(Net({1, 4}).dense(2).model());
    const std::string source =
        "/* {1, 2} */ int other[] = {1, 2, 3};\r\nconst uint8_t m[] ALIGN = { // model\r\n" + c_bytes(bytes) + "};";
    QCOMPARE(read_model(shop.write("model.CPP", source)).source, bytes);
    HONE_REFUSES(read_model(shop.write("model.h", "extern const unsigned char m[];")), "no array of bytes");
  }

  void a_package_opens_and_stays_in_its_folder() {
    const Workshop shop;
    shop.write("package/metadata/MANIFEST", R"({"models": ["net.tflite"], "model-types": ["tflite"]})");
    Net({1, 4}).dense(2).save(shop / "package/net.tflite");
    QCOMPARE(read_model(shop / "package").graph().operations.size(), 1);
    shop.write("package/metadata/MANIFEST", R"({"models": ["../net.tflite"]})");
    HONE_REFUSES(read_model(shop / "package"), "outside its package");
  }
};

QTEST_GUILESS_MAIN(ExportTest)
#include "export_test.moc"
