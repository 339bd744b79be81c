// Operators that make each value from the values at its place in several inputs.
#include <algorithm>
#include <array>

#include "engine/kernels/rows.h"
#include "engine/kernels/walk.h"
#include "engine/model/error.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Select : public Meaning {
 public:
  explicit Select(const Node& node) : Meaning(node) {
    Shape condition = node.shape(0);
    // The older operator takes a condition for each index of the first axis.
    if (node.operation.type == "SELECT" && condition.size() == 1)
      condition.resize(std::max<size_t>(1, node.shape(1).size()), 1);
    const Shape full = broadcast(condition, broadcast(node.shape(1), node.shape(2)));
    for (const int slot : {1, 2}) {
      walks_[slot - 1] = Walk(
          full, {strides(full), broadcast_strides(condition, full), broadcast_strides(node.shape(slot), full)});
    }
    traits_.shapes = {full};
    traits_.broadcasts = true;
  }

 protected:
  std::array<Walk, 2> walks_;
};

class SelectKernel : public KernelOf<Select> {
 public:
  using KernelOf::KernelOf;

 private:
  /// Calls `visit(slot, sample, output offset, input offset)` for each value that is chosen.
  template <class Visit>
  void each_chosen(const Call& call, Visit visit) const {
    for (int sample = 0; sample < call.samples; ++sample) {
      const float* condition = call.inputs[0].at(sample);
      for (const int slot : {1, 2}) {
        walks_[slot - 1].each([&](int64_t to, int64_t test, int64_t from) {
          if ((condition[test] != 0) == (slot == 1)) visit(call.inputs[slot], sample, to, from);
        });
      }
    }
  }

  void forward(const Call& call) const override {
    each_chosen(call, [&](const Port& input, int sample, int64_t to, int64_t from) {
      call.outputs[0].at(sample)[to] = input.at(sample)[from];
    });
  }

  void backward(const Call& call) const override {
    each_chosen(call, [&](const Port& input, int sample, int64_t to, int64_t from) {
      if (input.gradient) input.gradient_at(sample)[from] += call.outputs[0].gradient_at(sample)[to];
    });
  }
};

class AddAll : public Meaning {
 public:
  explicit AddAll(const Node& node) : Meaning(node) {
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      require(node.shape(slot) == node.shape(0), "its inputs {} and {} differ", to_string(node.shape(0)),
              to_string(node.shape(slot)));
    }
    traits_.shapes = {node.shape(0)};
    traits_.reads = Reads::Nothing;
  }
};

class AddAllKernel : public KernelOf<AddAll> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      for (const Port& input : call.inputs)
        scale_into(input.at(sample), 1, call.outputs[0].at(sample), input.size, &input != call.inputs.data());
    }
  }

  void backward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      for (const Port& input : call.inputs) {
        if (input.gradient)
          scale_into(call.outputs[0].gradient_at(sample), 1, input.gradient_at(sample), input.size, true);
      }
    }
  }
};

}  // namespace

Operators combine_operators() {
  return {{"ADD_N", implement<AddAll, AddAllKernel>(), Category::Arithmetic},
          {"SELECT", implement<Select, SelectKernel>(), Category::Shape, OutputScale::SameAsInput},
          {"SELECT_V2", implement<Select, SelectKernel>(), Category::Shape, OutputScale::SameAsInput}};
}

}  // namespace hone
