#include "engine/jobs/diagnosis.h"

#include "tests/support/testing.h"

using namespace hone;
using Kind = Diagnosis::Kind;

namespace {

/// Four classes of 25 samples each, and three layers.
Task four_classes() {
  Task task;
  task.model.graphs = {{.operations = {{.type = "CONV_2D"}, {.type = "CONV_2D"}, {.type = "FULLY_CONNECTED"}}}};
  task.spec.outputs = {{.new_head = NewHead{4}}};
  task.spec.split.validation_samples = 100;
  task.validation.targets.resize(1);
  for (int index = 0; index < 100; ++index) {
    task.validation.indices.push_back(index);
    task.validation.targets[0].classes.push_back(index % 4);
  }
  return task;
}

/// Each epoch is its training loss, its validation loss and its validation accuracy, and has ten steps.
Curves curves_of(const std::vector<std::array<float, 3>>& epochs) {
  Curves curves;
  for (const auto& [train, validation, accuracy] : epochs) {
    for (int step = 0; step < 10; ++step) {
      curves.steps.push_back({.step = std::ssize(curves.steps) + 1, .loss = train, .learning_rate = 0.1F});
    }
    curves.epochs.push_back({.epoch = static_cast<int>(curves.epochs.size()),
                             .train = {train},
                             .validation = score_of(validation, accuracy)});
  }
  return curves;
}

std::vector<Kind> kinds(const std::vector<Diagnosis>& diagnoses) {
  std::vector<Kind> result;
  result.reserve(diagnoses.size());
  for (const Diagnosis& diagnosis : diagnoses) result.push_back(diagnosis.kind);
  return result;
}

}  // namespace

class DiagnosisTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void a_healthy_run_with_a_dip_has_none() {
    QVERIFY(diagnose(four_classes(), {}).empty());
    QVERIFY(diagnose(four_classes(), curves_of({{1.4, 1.4, 0.25}, {0.2, 0.5, 0.8}, {0.9, 1.1, 0.65}})).empty());
  }

  void a_rising_or_lost_loss_is_diverging() {
    const auto found = diagnose(four_classes(), curves_of({{1, 1, 0.25}, {8, 9, 0.25}}));
    QCOMPARE(kinds(found), std::vector{Kind::Diverging});
    HONE_CONTAINS(found[0].evidence, "from 1 to 8");
    HONE_CONTAINS(found[0].remedy, "to 0.01");
    HONE_CONTAINS(diagnose(four_classes(), curves_of({{NAN, 1, 0.25}})).at(0).evidence, "step 10");
  }

  void parting_losses_are_overfitting_within_one_stage() {
    Curves curves =
        curves_of({{1.4, 1.4, 0.3}, {0.6, 0.5, 0.8}, {0.3, 0.6, 0.8}, {0.2, 0.7, 0.8}, {0.1, 0.8, 0.8}});
    const auto found = diagnose(four_classes(), curves);
    QCOMPARE(kinds(found), std::vector{Kind::Overfitting});
    HONE_CONTAINS(found[0].evidence, "Since epoch 1, validation loss rose from 0.5 to 0.8");
    curves.epochs.back().stage = 1;
    QVERIFY(diagnose(four_classes(), curves).empty());
    for (EpochPoint& point : std::span(curves.epochs).subspan(1)) point.stage = 1;
    QCOMPARE(kinds(diagnose(four_classes(), curves)), std::vector{Kind::Overfitting});
    curves.epochs.front().train.loss = 0.05;
    QVERIFY(diagnose(four_classes(), curves).empty());
  }

  void chance_is_the_share_of_the_commonest_class() {
    Task task = four_classes();
    const Curves curves = curves_of({{1, 1, 0.2}, {1, 1, 0.8}, {1, 1, 0.81}, {1, 1, 0.8}});
    QVERIFY(diagnose(task, curves).empty());
    std::fill_n(task.validation.targets[0].classes.begin(), 76, 0);
    QCOMPARE(kinds(diagnose(task, curves)), std::vector{Kind::NearChance});
  }

  void an_original_near_chance_points_to_the_input_range() {
    Task task = four_classes();
    task.spec.outputs[0].new_head.reset();
    task.spec.input.pixels = true;
    // Without names, nothing says that the classes are the model's.
    QVERIFY(diagnose(task, curves_of({{1, 1, 0.27}})).empty());
    task.spec.outputs[0].names = {"a", "b", "c", "d"};
    HONE_CONTAINS(diagnose(task, curves_of({{1, 1, 0.27}})).at(0).remedy, "input range");
    QVERIFY(diagnose(task, curves_of({{1, 1, 0.6}})).empty());
  }

  void layers_are_named_and_frozen_ones_left_out() {
    const Curves curves = curves_of({{1, 1, 0.5}, {2, 2, 0.5}});
    std::vector<OperatorStatistics> statistics{
        {.operation = 0, .weight_norm = 1, .dead_share = 1},
        {.operation = 1, .gradient_norm = 1e-8F, .weight_norm = 1},
        {.operation = 2, .gradient_norm = 1, .weight_norm = 1, .update_ratio = 2}};
    const auto found = diagnose(four_classes(), curves, statistics);
    QCOMPARE(kinds(found), (std::vector{Kind::DeadLayers, Kind::VanishingGradients, Kind::ExplodingGradients}));
    for (int index = 0; index < 3; ++index) QCOMPARE(found[index].operators, std::vector{index});
    HONE_CONTAINS(found[1].evidence, "CONV_2D #1");
    // Large steps that do no harm are a new layer's first.
    QCOMPARE(diagnose(four_classes(), curves_of({{1, 1, 0.5}}), statistics).size(), 2);
    statistics = {{.operation = 0}, {.operation = 2, .gradient_norm = 1, .weight_norm = 1, .update_ratio = 0.01F}};
    QVERIFY(diagnose(four_classes(), curves, statistics).empty());
  }

  void quantization_error_is_relative_to_the_weights() {
    Plan plan;
    plan.graph.tensors = {float_constant("float", {2}, {127, 0.25F}),
                          {.type = DataType::Int8,
                           .shape = {2},
                           .quantization = {{0.5F}, {0}},
                           .data = Bytes(std::vector<int8_t>{10, -10})}};
    plan.values = {{.source = 0}, {.source = 1}};
    plan.steps = {{.weights = {0}}, {.weights = {1}}, {}};
    const std::vector<float> errors = quantization_errors(plan);
    HONE_NEAR(errors[0], 0.25 / 127, 1e-6);
    HONE_NEAR(errors[1], 0.1 / std::sqrt(12), 1e-6);
    QVERIFY(std::isnan(errors[2]));
  }
};

QTEST_GUILESS_MAIN(DiagnosisTest)
#include "diagnosis_test.moc"
