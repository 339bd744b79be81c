#pragma once

#include "engine/edit/builder.h"
#include "engine/starters/safetensors.h"

namespace hone {

/// Builds layers from PyTorch's weights, with each batch norm folded into its convolution. Throws a clause where an
/// array is missing or does not fit.
class FoldingBuilder : public Builder {
 public:
  enum class Activation { None, Relu, HardSwish, HardSigmoid };

  FoldingBuilder(Graph& graph, const WeightsByName& weights) : Builder(graph), graph_(graph), weights_(weights) {}

  bool has(const std::string& layer) const { return weights_.contains(layer + ".weight"); }
  /// Depthwise if its filters have one channel each. `norm` may be empty.
  int convolution(int input, const std::string& layer, const std::string& norm, Activation activation,
                  int stride = 1);
  /// The mean over the pixels, as an image of one.
  int pool(int input);
  /// The sum with the block's input, where that has the same shape.
  int residual(int input, int output);
  int classifier(int input, const std::string& layer);

 private:
  const NamedWeights& array(const std::string& name, size_t rank, int first = 0) const;
  int named(int tensor, const std::string& name);

  Graph& graph_;
  const WeightsByName& weights_;
};

}  // namespace hone
