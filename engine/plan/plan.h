#pragma once

#include <optional>

#include "engine/kernels/bounds.h"
#include "engine/kernels/window.h"
#include "engine/model/graph.h"
#include "engine/ops/node.h"
#include "engine/settings/choices.h"

namespace hone {

class Backend;
class Group;

/// A loss on one tensor.
struct Objective {
  Loss loss = Loss::MeanSquared;
  int output = kNone;  ///< The tensor that the user sees as the prediction.
  /// The tensor that the loss reads. For a cross-entropy these are the logits, before any final SOFTMAX or
  /// LOGISTIC.
  int tensor = kNone;
  float beta = 1;      ///< That SOFTMAX's factor.
  int class_axis = 0;  ///< Of `tensor`.
  float label_smoothing = 0;
  bool sum = false;  ///< Whether a batch's loss is the sum over its samples, and not their mean.

  float weight = 1;
  std::string title;          ///< For people, where `loss` does not say what it is.
  int64_t target_floats = 0;  ///< In one sample's target. 0: as many as the tensor has.
  /// Whether it has no loss and no target of its own, because that of the objective before it reads both tensors.
  bool joined = false;
  std::vector<Objective> others;  ///< Losses on further tensors, which are added to this one.

  /// Whether the loss is a cross-entropy, and so reads logits.
  bool on_logits() const { return loss == Loss::CrossEntropy || loss == Loss::BinaryCrossEntropy; }
};

struct PlanRequest {
  int batch = 1;
  int threads = 1;
  const Backend* backend = nullptr;  ///< The device that is to run the steps which it can. Null: the processor.
  Group* group = nullptr;  ///< The ranks that each take their part of every batch. Null: this program takes it all.
  std::vector<int> trainable;          ///< Operator indices. Those without weights are ignored.
  std::optional<Objective> objective;  ///< Without one, nothing is trained.
  std::vector<int> inputs;             ///< Tensors that are given, not computed. Empty: the graph's inputs.
  std::vector<int> outputs;            ///< Tensors to keep, beside the objective's. Neither: the graph's outputs.
  Arithmetic arithmetic = Arithmetic::Float;
  /// The most samples over which a batch norm takes its statistics. A batch is cut into nearly equal groups,
  /// however many threads there are. 0: a batch norm uses its estimates, and samples stay independent.
  int norm_group = 0;
  bool bfloat16 = false;  ///< Whether the processor rounds the operands of large products, to multiply faster.
  bool keep_all = false;  ///< Gives every value and gradient a place of its own, for inspection.
  int graphs = 1;         ///< The number of subgraphs that share the constant-folding budget.
};

/// The request's objective, and then its others.
std::vector<const Objective*> objectives(const PlanRequest& request);

/// What the plan knows of one tensor.
struct Value {
  Shape shape;           ///< For one sample.
  bool dynamic = false;  ///< Only running can tell its shape.
  bool constant = false;
  /// For a constant, the stored tensor that holds it: itself, or the one that it is widened from. kNone for the
  /// result of other folded arithmetic.
  int source = kNone;
  std::shared_ptr<const std::vector<float>> folded;  ///< The values of a constant that has no source.
  int parameter = kNone;                             ///< Its index in Plan::parameters, if it is trained.
  int root = kNone;  ///< The tensor whose memory it shares: itself, unless it is a reshaped view.
  std::optional<Shape> gradient_shape;  ///< For the batch. None where no gradient is computed.
  int gradient_terms = 0;               ///< How many gradients are summed into this tensor's.
  /// Whether its one consumer writes its gradient over its values, and zeroes that gradient wherever a value lay
  /// outside `bounds`. That spares a buffer and two passes over memory. Only the processor does it.
  bool gated = false;
  Bounds bounds;  ///< Of a gated tensor: those of its producer's activation.
  /// Whether a gated tensor is not kept for the backward pass. Its batch norm then writes it again, where its
  /// gradient is to lie.
  bool recomputed = false;
  /// Whether a recomputed tensor is never written at all. Its consumer applies the batch norm as it reads.
  bool mapped = false;
  /// For the output of a PAD that only convolutions read. They skip the zeros, so it has its input's memory.
  std::optional<Border> border;
  /// Whether it passes from one integer kernel to others as a byte for each value, and not as floats.
  bool in_bytes = false;
  int64_t place = kNone;  ///< In floats, from the start of a lane's arena.
  int64_t gradient_place = kNone;
  /// Of a root: whether it is used within one leg only, so that every slice or strip has the same memory. See
  /// Slicing.
  bool passing = false;
  bool gradient_passing = false;
};

/// What the backward step does with the gradient of one input.
enum class Flow { None, Write, Accumulate };

/// Some rows of a step's output for one sample. The shares count floats.
struct Strip {
  Window window;
  Share input;
  Share output;     ///< Perhaps none.
  int64_t overlap;  ///< The floats before `output` that the next step reads along with it.
};

/// The steps of a leg all run on a slice of the shard, and after that on the next slice. A leg goes from one step
/// that surveys up to the next, or else its slices are single samples, which it takes in strips.
struct Slicing {
  int leg = kNone;
  int samples = 0;            ///< In a slice. 0 outside a leg.
  std::vector<Strip> strips;  ///< The steps of the leg each take their first in turn, then their second, and so on.

  bool continues(const Slicing& before) const { return leg != kNone && leg == before.leg; }
};

/// What the plan knows of one operator.
struct Step {
  Support support = Support::None;
  std::string reason;  ///< Why the support is None, to follow the operator's name.
  Category category = Category::Other;
  bool folded = false;    ///< It was computed while planning.
  bool view = false;      ///< Its output is its input under another shape, and costs nothing.
  bool absorbed = false;  ///< Likewise, it is a PAD whose output has a Value::border.
  /// It concerns a variable, and has no kernel: whoever runs the plan gives each variable as an input, and keeps
  /// its next value. See edit/streaming.h.
  bool stateful = false;
  bool simulated = false;    ///< Under Arithmetic::Integer: it has 8-bit operands, yet is computed in floats.
  std::vector<int> weights;  ///< Its input tensors that training can change.
  std::vector<int> scalars;  ///< Stored scalars, which become its weights only if the request names it.
  /// Whether its weights only shift or scale the model's input, as a Keras Normalization layer does. They are
  /// statistics of the data, so it is trained only where the user gives its index.
  bool scales_input = false;
  int bias = kNone;       ///< The input slot for a bias, even if it was left out.
  int estimates = kNone;  ///< The input slot for running estimates: see Meaning::Traits.
  bool on_device = false;
  std::string off_device;  ///< Why the request's back end leaves it to the processor, as a clause.
  bool trainable = false;
  bool backward = false;
  std::vector<Flow> flows;  ///< For each input.
  /// For each input, the axes of the output's batch shape over which broadcasting sums that input's gradient.
  std::vector<std::vector<int>> reduced_axes;
  int64_t macs = 0;  ///< Multiply-adds, forward, for one sample.
  int64_t backward_macs = 0;
  int packed_by = kNone;  ///< The earlier step of a loop whose rearranged filter it shares, if there is one.
  /// Whether it must see all of a shard's samples before it can run on any. See Kernel::survey().
  bool surveys = false;
  Slicing slicing;
  Slicing backward_slicing;
  int64_t scratch_place = kNone;
  int64_t backward_scratch_place = kNone;

  /// Whether its output has the memory of its input, so that it needs no kernel.
  bool idle() const { return view || absorbed; }
};

/// A trained constant. All of them lie in one array, and so do their gradients and the optimizer's moments.
struct Parameter {
  int tensor = kNone;  ///< The stored one.
  int64_t offset = 0;
  int64_t size = 0;
};

/// Everything about running and training a graph. The executor follows it, and the window draws it.
struct Plan {
  Graph graph;
  PlanRequest request;        ///< With inputs and outputs filled in.
  std::vector<Value> values;  ///< By tensor index.
  std::vector<Step> steps;    ///< By operator index.
  std::vector<int> forward;   ///< Operator indices, in the order that they run.
  std::vector<int> backward;
  std::vector<Parameter> parameters;  ///< The update steps: first the weights, and then any running estimates.
  /// Why the plan cannot run, in a sentence that names the operator. Empty if it can. A plan that cannot run still
  /// has all its shapes.
  std::string obstacle;
  int lanes = 1;                 ///< Threads that each take their share of a batch.
  int shard = 1;                 ///< Samples that a lane takes at once. On a device, as many as fit.
  int64_t arena = 0;             ///< Floats in each lane.
  int64_t parameter_floats = 0;  ///< The length of the array of parameters, with padding.
  int64_t weight_floats = 0;     ///< The length of its part that holds weights.
  int64_t weights = 0;           ///< Values that could be trained.
  int64_t trainable_weights = 0;
  int64_t macs = 0;  ///< Forward, for one sample.
  int64_t backward_macs = 0;
  int64_t memory_bytes = 0;  ///< Weights, their gradients and moments, arenas and batches.

  /// Whether lanes that are done read the next batch, which then has memory of its own.
  bool reads_ahead() const { return lanes > 1 && !backward.empty(); }

  /// A tensor's shape for the batch.
  Shape shape(int tensor) const {
    const Value& value = values[tensor];
    return value.constant ? value.shape : batched(value.shape, request.batch);
  }
};

/// The floats that hold one sample of a tensor: two for each value of a complex one.
int64_t stored_floats(const Plan& plan, int tensor);

/// The same without any Value::border.
int64_t held_floats(const Plan& plan, int tensor);

/// The floats in one sample of the targets of all the plan's objectives.
int64_t target_floats(const Plan& plan);

/// Plans any graph that was read: operators that Hone cannot run are marked, and do not make this throw.
Plan compile(const Graph& graph, PlanRequest request);

}  // namespace hone
