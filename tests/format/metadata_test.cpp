#include "engine/format/metadata.h"

#include <metadata_generated.h>

#include "engine/format/model_file.h"
#include "engine/model/random.h"
#include "tests/support/testing.h"

using namespace hone;
using namespace hone::metadata_schema;

namespace {

const Description kFlowers{{127.5}, {127.5}, to_bytes("daisy\nrose\n")};

Model bare_model(DataType input = DataType::Float32) {
  const Graph graph{
      .tensors = {{"image", input, {1, 4, 4, 3}}, {"scores"}, {"more"}}, .inputs = {0}, .outputs = {1, 2}};
  return {.graphs = {graph}};
}

const SubGraphMetadata& graph_of(const Model& model) {
  return *GetModelMetadata(model.metadata.back().bytes.data())->subgraph_metadata()->Get(0);
}

void edit(Model& model, const std::function<void(SubGraphMetadataT&)>& change) {
  const auto metadata = UnPackModelMetadata(model.metadata.back().bytes.data());
  change(*metadata->subgraph_metadata.front());
  flatbuffers::FlatBufferBuilder builder;
  FinishModelMetadataBuffer(builder, ModelMetadata::Pack(builder, metadata.get()));
  model.metadata.back().bytes =
      Bytes(std::vector(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()));
}

void attach(Model& model, int output, const std::string& name, AssociatedFileType type) {
  edit(model, [&](SubGraphMetadataT& graph) {
    auto& file =
        graph.output_tensor_metadata[output]->associated_files.emplace_back(std::make_unique<AssociatedFileT>());
    file->name = name;
    file->type = type;
  });
  if (name != "labels.txt") model.attachments.push_back({name, to_bytes(name)});
}

Model described_model() {
  Model model = bare_model();
  write_description(model, kFlowers);
  attach(model, 0, "labels_fr.txt", AssociatedFileType::TENSOR_AXIS_LABELS);
  attach(model, 0, "calibration.txt", AssociatedFileType::TENSOR_AXIS_SCORE_CALIBRATION);
  attach(model, 0, "about.txt", AssociatedFileType::DESCRIPTIONS);
  edit(model, [](SubGraphMetadataT& graph) {
    graph.name = "kept";
    auto& units = graph.output_tensor_metadata[0]->process_units;
    units.emplace_back(std::make_unique<ProcessUnitT>())->options.Set(ScoreCalibrationOptionsT());
    units.emplace_back(std::make_unique<ProcessUnitT>())->options.Set(ScoreThresholdingOptionsT());
  });
  return model;
}

std::pair<float, float> stats_of(const Model& model) {
  const Stats* stats = graph_of(model).input_tensor_metadata()->Get(0)->stats();
  return {stats->min()->Get(0), stats->max()->Get(0)};
}

}  // namespace

class MetadataTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void a_model_without_metadata_gains_it() {
    Model model = bare_model();
    QVERIFY(read_description(model) == Description());
    write_description(model, {});
    QVERIFY(model.metadata.empty());
    write_description(model, kFlowers);
    QVERIFY(read_description(model) == kFlowers);
    QCOMPARE(graph_of(model).output_tensor_metadata()->size(), 2U);
    QVERIFY(graph_of(model).input_tensor_metadata()->Get(0)->content()->content_properties_as_ImageProperties());
  }

  void stats_follow_the_normalisation_and_the_type() {
    Model model = described_model();
    QCOMPARE(stats_of(model), std::pair(-1.F, 1.F));
    write_description(model, {{0}, {255}});
    QCOMPARE(stats_of(model), std::pair(0.F, 1.F));
    QVERIFY(read_description(model).labels == kFlowers.labels);
    QCOMPARE(model.attachments.size(), 4U);

    Model quantized = bare_model(DataType::UInt8);
    write_description(quantized, kFlowers);
    QCOMPARE(stats_of(quantized), std::pair(0.F, 255.F));
    HONE_REFUSES(write_description(model, {{0}, {0}}), "no deviation of 0");
  }

  void new_labels_drop_what_described_the_old_classes() {
    Model model = described_model();
    const Bytes labels = to_bytes("cat\n");
    write_description(model, {.labels = labels});
    QVERIFY(read_description(model) == (Description{kFlowers.mean, kFlowers.deviation, labels}));
    QVERIFY(model.attachments ==
            (std::vector<NamedBytes>{{"about.txt", to_bytes("about.txt")}, {"labels.txt", labels}}));
    const TensorMetadata* output = graph_of(model).output_tensor_metadata()->Get(0);
    QCOMPARE(output->associated_files()->size(), 2U);
    QCOMPARE(output->process_units()->size(), 1U);
    QVERIFY(output->process_units()->Get(0)->options_as_ScoreThresholdingOptions());
    QCOMPARE(graph_of(model).name()->str(), "kept");
  }

  void new_labels_never_take_a_name_that_leaves_its_folder() {
    for (const char* name : {"../up.txt", "/root.txt", "a\\b.txt", "C:b.txt", "..", "\xff.txt"}) {
      Model model = bare_model();
      write_description(model, kFlowers);
      edit(model,
           [&](SubGraphMetadataT& graph) { graph.output_tensor_metadata[0]->associated_files[0]->name = name; });
      model.attachments.clear();
      write_description(model, kFlowers);
      QCOMPARE(model.attachments.size(), 1U);
      QCOMPARE(model.attachments[0].name, "labels.txt");
    }
  }

  void metadata_that_unpacks_past_the_limit_counts_as_none() {
    for (const int copies : {2, 2000}) {
      flatbuffers::FlatBufferBuilder builder;
      const auto names = builder.CreateVector(std::vector(copies, builder.CreateString(std::string(10'000, 'n'))));
      const std::vector<float> one{1};
      const auto options = CreateNormalizationOptionsDirect(builder, &one, &one).Union();
      const auto units =
          builder.CreateVector({CreateProcessUnit(builder, ProcessUnitOptions::NormalizationOptions, options)});
      const auto inputs = builder.CreateVector({CreateTensorMetadata(builder, 0, 0, names, 0, units)});
      const auto graphs = builder.CreateVector({CreateSubGraphMetadata(builder, 0, 0, inputs)});
      FinishModelMetadataBuffer(builder, CreateModelMetadata(builder, 0, 0, 0, graphs));
      Model model = bare_model();
      model.metadata = {{"TFLITE_METADATA", Bytes(std::vector(builder.GetBufferPointer(),
                                                              builder.GetBufferPointer() + builder.GetSize()))}};
      QCOMPARE(read_description(model).mean.empty(), copies == 2000);
    }
  }

  void the_same_description_changes_no_byte() {
    const Model before = described_model();
    Model after = before;
    write_description(after, kFlowers);
    QVERIFY(after.metadata == before.metadata && after.attachments == before.attachments);
  }

  void another_output_keeps_the_labels_that_it_shared() {
    Model model = described_model();
    attach(model, 1, "labels.txt", AssociatedFileType::TENSOR_AXIS_LABELS);
    write_description(model, {.labels = to_bytes("cat\n")});
    QCOMPARE(read_description(model).labels.text(), "cat\n");
    QVERIFY(model.attachments.front() == (NamedBytes{"labels.txt", kFlowers.labels}));
  }

  void a_published_model_is_read_and_relabelled() {
    HONE_NEEDS_SHARED();
    Model model = read_model(testing::shared("models/imagenet_mobilenet_v1_025_224_f32.tflite"));
    const Description original = read_description(model);
    QCOMPARE(original.mean, std::vector{127.5F});
    QCOMPARE(original.deviation, std::vector{127.5F});
    QVERIFY(original.labels.text().starts_with("background\ntench\n"));
    write_description(model, {.labels = kFlowers.labels});
    QVERIFY(read_description(parse_model(serialize_model(model))) == kFlowers);
  }

  void damaged_metadata_can_always_be_read_and_rewritten() {
    const Model sound = described_model();
    const Description wanted{{1, 2, 3}, {4, 5, 6}, to_bytes("cat\n")};
    Random random(1);
    int unreadable = 0;
    for (int trial = 0; trial < 5000; ++trial) {
      Model model = sound;
      std::string bytes(model.metadata.back().bytes.text());
      for (int edits = 0; edits < 2; ++edits)
        bytes[random.next() % bytes.size()] = static_cast<char>(trial % 2 * random.next());
      model.metadata.back().bytes = to_bytes(bytes);
      unreadable += read_description(model) == Description();
      write_description(model, wanted);
      QVERIFY(read_description(model) == wanted);
    }
    QVERIFY(unreadable > 0);
  }
};

QTEST_GUILESS_MAIN(MetadataTest)
#include "metadata_test.moc"
