// The parts of a step that are no operator of a file, on OpenCL against the processor.
#include "engine/edit/restore_norm.h"
#include "engine/plan/selection.h"
#include "engine/problems/imitation.h"
#include "engine/train/optimizer.h"
#include "tests/support/devices.h"
#include "tests/support/models.h"

using namespace hone;
using namespace hone::testing;

namespace {

constexpr int kSamples = 11;

Graph small_network() {
  Net net({1, 4, 4, 3});
  return net.convolution(5, 3, "RELU").convolution(6, 1, "RELU6").mean().dense(3).softmax().graph();
}

Batch random_batch(const Plan& plan) {
  Batch batch(plan, false);
  batch.size = kSamples;
  Random random(1);
  for (float& value : batch.inputs.span()) value = 1 + random.normal();
  for (int sample = 0; sample < kSamples; ++sample) batch.target(sample)[sample % 3] = 1;
  return batch;
}

struct Trial {
  Optimizer optimizer;
  int norm_group = 0;
  std::vector<WeightStorage> storage;
  int steps = 3;

  Plan plan(const Backend* backend) const {
    Graph graph = small_network();
    PlanRequest request = plan_training(graph, "all", kSamples, 1, {}, backend).request;
    if (norm_group > 0) request.trainable = restore_batch_norm(graph, request.trainable);
    request.outputs.clear();
    request.norm_group = norm_group;
    return compile(graph, request);
  }

  /// How far the steps move the parameters, and then their moments and their sum.
  std::vector<float> train(const Backend* backend) const {
    const Plan planned = plan(backend);
    Executor executor(planned, standard_losses(planned), storage);
    std::vector<float> results(executor.parameters().begin(), executor.parameters().end());
    Updater updater(optimizer, executor);
    Batch batch = random_batch(planned);
    for (int step = 0; step < steps; ++step) {
      executor.differentiate(batch);
      executor.add_gradient(batch, standard_losses(planned), 0.5F);
      updater.step(0.05F);
      executor.add_to_sum(step == 0);
    }
    for (size_t i = 0; i < results.size(); ++i) results[i] -= executor.parameters()[i];
    for (const PlanArray which : {PlanArray::FirstMoments, PlanArray::SecondMoments, PlanArray::Sum})
      std::ranges::copy(executor.array(which), std::back_inserter(results));
    return results;
  }
};

/// Each sample's loss, accuracy and judged share, and then the gradients.
std::vector<float> measure(const Backend* backend, const Shape& shape, int class_axis, Loss kind,
                           const std::function<std::shared_ptr<const LossFunction>(Objective, ClassLayout)>& make) {
  Net net({1, 2});
  const int output = net.dense(static_cast<int>(elements(shape))).reshape(shape).last;
  const Objective objective{.loss = kind,
                            .output = output,
                            .tensor = output,
                            .beta = 0.7F,
                            .class_axis = class_axis,
                            .label_smoothing = 0.1F,
                            .weight = 2};
  const Plan plan =
      compile(net.graph(), {.batch = 3, .backend = backend, .trainable = {0}, .objective = objective});
  const ClassLayout layout = class_layout(plan, objective);
  Executor executor(plan, {make(objective, layout)});
  Batch batch(plan, false);
  batch.size = 3;
  Random random(2);
  for (float& value : batch.inputs.span()) value = 2 * random.normal();
  for (int sample = 0; sample < batch.size; ++sample) {
    for (int64_t position = 0; position < layout.positions(); ++position) {
      float* target = &batch.target(sample)[layout.start(position)];
      // The second position has no class.
      if (layout.classes == 1) {
        *target = position == 1 ? -1 : static_cast<float>(random.integer(0, 1));
      } else if (position != 1) {
        target[random.integer(0, layout.classes - 1) * layout.inner] = 1;
      }
    }
  }
  executor.differentiate(batch);
  std::vector<float> results;
  for (const SampleLoss& one : batch.losses)
    results.insert(results.end(), {one.loss, std::isnan(one.accuracy) ? -1 : one.accuracy, one.judged});
  for (const Parameter& parameter : plan.parameters)
    std::ranges::copy(executor.gradient(parameter), std::back_inserter(results));
  return results;
}

}  // namespace

class DeviceTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void each_loss_gives_the_processors_figures() {
    const TestDevice device;
    const std::vector<std::pair<Shape, int>> shapes{{{1, 4}, 1}, {{1, 70}, 1}, {{1, 3, 5}, 1}, {{1, 3, 1}, 2}};
    for (const auto& place : shapes) {
      for (const Loss kind :
           {Loss::CrossEntropy, Loss::BinaryCrossEntropy, Loss::MeanSquared, Loss::MeanAbsolute, Loss::Huber}) {
        for (const Answers answers : {Answers::None, Answers::OnePerPosition, Answers::OnePerValue}) {
          if (device.simulated() && static_cast<int>(kind) % 3 != static_cast<int>(answers)) continue;
          const auto make = [&](const Objective& objective, const ClassLayout& layout) {
            std::vector<float> weights(std::max(2, layout.classes), 0.5F);
            weights[1] = 3;
            return std::make_shared<StandardLoss>(objective, layout, answers, weights);
          };
          const double error = distance(measure(&device, place.first, place.second, kind, make),
                                        measure(nullptr, place.first, place.second, kind, make));
          QVERIFY2(error < 1e-5, fmt::format("{} of {}: {}", name_of(kind), to_string(place.first), error).c_str());
        }
      }
    }
    QVERIFY(distance(measure(&device, {1, 70}, 1, Loss::CrossEntropy, distillation_loss),
                     measure(nullptr, {1, 70}, 1, Loss::CrossEntropy, distillation_loss)) < 1e-5);
  }

  void each_optimizer_takes_the_processors_steps() {
    TestDevice device;
    for (const OptimizerKind kind : {OptimizerKind::Sgd, OptimizerKind::Adam, OptimizerKind::AdamW}) {
      for (const int period : {0, 1}) {
        device.period = period;
        const Trial trial{{.kind = kind, .momentum = 0.5F, .weight_decay = 0.1F, .clip_norm = period ? 0.1F : 0}};
        QVERIFY(distance(trial.train(&device), trial.train(nullptr)) < 1e-4);
      }
    }
  }

  void batch_norm_has_the_same_groups_whether_or_not_the_batch_fits() {
    TestDevice device;
    const Trial trial{.optimizer = {.kind = OptimizerKind::Sgd}, .norm_group = 4};
    const std::vector<float> wanted = trial.train(nullptr);
    for (const int shard : {kSamples, 8, 4}) {
      const Plan plan = trial.plan(&device);
      QCOMPARE(plan.shard, shard);
      const std::vector<float> found = trial.train(&device);
      QVERIFY(distance(found, wanted) < 1e-4);
      QVERIFY(found == trial.train(&device));
      device.claimed.buffer_bytes = plan.arena * int64_t{sizeof(float)} - 1;
    }
  }

  void a_step_with_all_its_parts_is_the_processors() {
    const Graph graph = small_network();
    const Trial trial{{.kind = OptimizerKind::Sgd, .clip_norm = 0.1F}, 8, filter_storage(graph, graph, true), 1};
    const TestDevice device;
    QVERIFY(distance(trial.train(&device), trial.train(nullptr)) < 1e-5);
  }

  void weights_are_rounded_as_on_the_processor() {
    const Graph graph = small_network();
    Trial trial{.optimizer = {.kind = OptimizerKind::Sgd}, .storage = filter_storage(graph, graph, true)};
    trial.storage[0].before = {std::vector(5, 0.006F), std::vector<int64_t>(5)};
    trial.storage[1] = {
        .tensor = trial.storage[1].tensor, .channels = 6, .run = 5, .packing = Packing::Nibbles, .block = 5};
    trial.storage[2].type = DataType::UInt8;
    const TestDevice device;
    QVERIFY(distance(trial.train(&device), trial.train(nullptr)) < 1e-5);
    QVERIFY(distance(Trial{trial.optimizer}.train(&device), trial.train(nullptr)) > 1e-4);
  }
};

QTEST_APPLESS_MAIN(DeviceTest)
#include "device_test.moc"
