// Every operator's cases on every back end, against the processor.
#include <algorithm>

#include "engine/plan/selection.h"
#include "tests/ops/cases.h"
#include "tests/support/models.h"

using namespace hone;
using namespace hone::testing;

namespace {

/// Works like a device: it has memory of its own, and copies only what its segment lists. Whatever else it reads is
/// not a number.
class DistantProgram : public Program {
 public:
  DistantProgram(const Plan& plan, const Segment& segment, std::span<const LaneMemory> lanes)
      : plan_(plan), segment_(segment), host_(lanes) {
    for (const LaneMemory& lane : lanes) {
      LaneMemory& own = own_.emplace_back(LaneMemory{lane.ports, allocate(plan.arena)});
      for (Port& port : own.ports) {
        port.values = allocate(plan.shard * port.size);
        if (port.gradient) port.gradient = allocate(plan.shard * port.size);
      }
      for (size_t tensor = 0; tensor < own.ports.size(); ++tensor) {
        const Port& root = own.ports[plan.values[tensor].root];
        own.ports[tensor].values = root.values;
        if (own.ports[tensor].gradient) own.ports[tensor].gradient = root.gradient;
      }
    }
    kernels_ = processor().load(plan, segment, own_);
  }

  void load_weights(bool frozen_too) override {
    for (int lane = 0; lane < plan_.lanes; ++lane) copy(segment_.constants, &Port::values, host_, own_, {lane});
    kernels_->load_weights(frozen_too);
  }

  void forward(const Shard& shard) override {
    copy(segment_.inputs, &Port::values, host_, own_, shard);
    kernels_->forward(shard);
    copy(segment_.outputs, &Port::values, own_, host_, shard);
  }

  void backward(const Shard& shard) override {
    for (const auto* tensors : {&segment_.outputs, &segment_.inputs, &segment_.constants})
      copy(*tensors, &Port::gradient, host_, own_, shard);
    kernels_->backward(shard);
    for (const int index : segment_.backward) {
      const std::vector<int>& inputs = plan_.graph.operations[index].inputs;
      for (size_t slot = 0; slot < inputs.size(); ++slot) {
        if (plan_.steps[index].flows[slot] == Flow::None) continue;
        const Value& value = plan_.values[inputs[slot]];
        if (value.constant || std::ranges::count(segment_.inputs, value.root) > 0)
          copy({inputs[slot]}, &Port::gradient, own_, host_, shard);
      }
    }
  }

 private:
  float* allocate(int64_t size) {
    std::ranges::fill(buffers_.emplace_back(size).span(), NAN);
    return buffers_.back().data();
  }

  static void copy(const std::vector<int>& tensors, float* Port::*part, std::span<const LaneMemory> from,
                   std::span<const LaneMemory> to, const Shard& shard) {
    for (const int tensor : tensors) {
      const Port& source = from[shard.lane].ports[tensor];
      if (source.*part)
        std::copy_n(source.*part, source.size + (shard.samples - 1) * source.stride,
                    to[shard.lane].ports[tensor].*part);
    }
  }

  const Plan& plan_;
  Segment segment_;
  std::span<const LaneMemory> host_;
  std::vector<Buffer> buffers_;
  std::vector<LaneMemory> own_;
  std::unique_ptr<Program> kernels_;
};

/// Lacks the operators whose index is a multiple of `period`, but for the first.
struct Distant : Backend {
  explicit Distant(int period) : period(period) {}
  std::string_view name() const override { return "distant"; }
  bool supports(const Plan&, int operation) const override { return operation == 0 || operation % period != 0; }
  std::unique_ptr<Program> load(const Plan& plan, const Segment& segment,
                                std::span<const LaneMemory> lanes) const override {
    return std::make_unique<DistantProgram>(plan, segment, lanes);
  }
  int period;
};

Plan plan_on(const Backend* backend, const Graph& graph) {
  PlanRequest request = plan_training(graph, "all", 5, 2, Loss::MeanSquared).request;
  request.outputs.clear();
  request.backend = backend;
  return compile(graph, request);
}

/// The outputs and then the gradients, after the weights have changed once.
std::vector<float> results_on(const Backend* backend, const Graph& graph) {
  Executor executor = executor_for(plan_on(backend, graph));
  Batch batch(executor.plan(), true);
  batch.size = executor.plan().request.batch;
  Random random(1);
  for (float& value : batch.inputs.span()) value = random.uniform(-1, 1);
  for (float& weight : executor.parameters()) weight *= 1.01F;
  executor.parameters_changed();
  executor.differentiate(batch);
  std::vector<float> results(batch.outputs.span().begin(), batch.outputs.span().end());
  for (const Parameter& parameter : executor.plan().parameters)
    std::ranges::copy(executor.gradient(parameter), std::back_inserter(results));
  return results;
}

}  // namespace

class BackendsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void every_case_gives_the_processors_results() {
    const Distant whole(1000), halves(2), thirds(3);
    std::vector<const Backend*> backends{&whole, &halves, &thirds};
    std::ranges::copy(all_backends(), std::back_inserter(backends));
    for (const Case& test : all_cases()) {
      const Graph graph = build_case(test, 3).graph();
      const std::vector<float> wanted = results_on(nullptr, graph);
      for (const Backend* backend : backends)
        QVERIFY2(distance(results_on(backend, graph), wanted) < 1e-4,
                 (test.type + " on " + std::string(backend->name())).c_str());
    }
  }

  void the_processor_runs_what_another_back_end_lacks() {
    Net net({1, 4});
    const int skipped = net.dense(4, "RELU").last;
    const int inner = net.dense(4).last;
    const int branch = net.then("TANH").last;
    const Graph graph = net.then("ADD", {skipped}).reshape({1, 2, 2}).graph();
    const Distant distant(2);
    const std::vector<Segment> segments = cut_into_segments(plan_on(&distant, graph));
    QCOMPARE(segments.size(), 3);
    QVERIFY(segments[0].backend == &distant && segments[1].backend == &processor());
    QCOMPARE(segments[0].backward, (std::vector{1, 0}));
    QCOMPARE(segments[0].outputs, (std::vector{skipped, inner}));
    QCOMPARE(segments[2].inputs, (std::vector{skipped, branch}));
    QVERIFY(distance(results_on(&distant, graph), results_on(nullptr, graph)) < 1e-6);
  }
};

QTEST_APPLESS_MAIN(BackendsTest)
#include "backends_test.moc"
