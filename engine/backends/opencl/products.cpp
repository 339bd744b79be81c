#include "engine/backends/opencl/products.h"

#include <clblast_c.h>

#include <algorithm>
#include <chrono>

#include "engine/backends/device_cache.h"
#include "engine/backends/opencl/sums.h"
#include "engine/backends/opencl/sweeps.h"
#include "engine/kernels/buffer.h"

namespace hone::opencl {
namespace {

constexpr int kDepth = 16;

/// A tiling for so many columns.
struct Tile {
  Tile(const Device& device, const Tiling& tiling, int columns) : threads(tiling.threads) {
    const auto local_bytes = [&] { return sizeof(float) * ((kDepth + 4) * height + kDepth * width); };
    // A narrow tile is tall, and takes more local memory.
    for (width = columns <= 16 ? 16 : columns <= 32 || columns == 96 ? 32 : 64;; width *= 2) {
      height = threads * tiling.vector / width * tiling.rows;
      if (local_bytes() <= device.local_bytes || width == 64) break;
    }
    fits = local_bytes() <= device.local_bytes && static_cast<size_t>(threads) <= device.most_work_items;
    options =
        fmt::format("-DTHREADS={} -DROWS={} -DVECTOR={} -DWIDTH={}", threads, tiling.rows, tiling.vector, width);
  }

  Range range(int64_t rows, int columns, int layers) const {
    return {int64_t{divide_up(rows, height)} * threads, divide_up(columns, width), layers, threads};
  }

  int threads;
  int width = 0;
  int height = 0;
  bool fits = false;
  std::string options;
};

/// With the first tiling if this one is too much for the kernel.
Tile tile_for(Queue& queue, const Tiling& tiling, const char* function, int columns) {
  const Tile tile(queue.device(), tiling, columns);
  return queue.allows({"product.cl", function, tile.options}, tile.threads)
             ? tile
             : Tile(queue.device(), kTilingChoices[0], columns);
}

int pixels_of(const Sweep& sweep) { return sweep.images * sweep.y.count * sweep.x.count; }

/// CLBlast is tuned for GPUs, with their large work-groups, and only for plain products. A narrow one is bound by
/// memory, and gains more from a fused bias and activation.
bool suits_clblast(const Device& device, const Sweep& sweep) {
  constexpr int kLeastChannels = 64;
  const auto pointwise = [](const Reach& axis) {
    return axis.taps == 1 && axis.source_first == 0 && axis.source_size == axis.count &&
           axis.target_size == axis.count && axis.source_step == 1 && axis.tap_first == 0;
  };
  const bool wide = device.facts.gpu && device.most_work_items >= 256 && device.local_bytes >= 32 << 10 &&
                    std::min(sweep.sources, sweep.targets) >= kLeastChannels;
  return pointwise(sweep.y) && pointwise(sweep.x) && sweep.groups == 1 && device.overrides.clblast.value_or(wide);
}

void multiply_in_clblast(Queue& queue, const Sweep& sweep, const Convolving& operands) {
  const auto& [source, filter, bias, target, how] = operands;
  const bool transposed = sweep.filter_source == 1 && sweep.filter_target >= sweep.sources;
  const CLBlastTranspose turn = transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
  const int filter_row = transposed ? sweep.filter_target : sweep.filter_source;
  const int rows = pixels_of(sweep);
  cl_command_queue id = queue.id();
  size_t bytes = 0;
  queue.device().check(CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, CLBlastTransposeNo, turn, rows,
                                                  sweep.targets, sweep.sources, source.at, sweep.sources, filter.at,
                                                  filter_row, target.at, sweep.targets, &id, &bytes),
                       "multiplying in CLBlast");
  const View work = queue.scratch(Queue::Use::Parts, divide_up(static_cast<int64_t>(bytes), sizeof(float)));
  queue.device().check(
      CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, CLBlastTransposeNo, turn, rows, sweep.targets,
                                 sweep.sources, 1, source.buffer.get(), source.at, sweep.sources,
                                 filter.buffer.get(), filter.at, filter_row, how.adds ? 1 : 0, target.buffer.get(),
                                 target.at, sweep.targets, &id, nullptr, work.buffer.get()),
      "multiplying in CLBlast");
  if (!bias && Bounds{how.low, how.high}.open()) return;
  combine(queue, {.formula = bias ? "ADD" : "COPY",
                  .axes = {{rows, sweep.targets, 0, sweep.targets, 0}, flat(sweep.targets)},
                  .target = target,
                  .left = target,
                  .right = bias,
                  .how = {1, false, how.low, how.high, how.step}});
}

/// Of a typical 3x3 convolution and its filter's gradient.
double time_tiling(Queue& queue, const Tiling& tiling) {
  constexpr int kChannels = 64;
  constexpr WindowAxis kAxis{.input = 32, .output = 32, .taps = 3, .padding = 1};
  Sweep sweep = forward_sweep({kAxis, kAxis}, {kChannels, kChannels, 1, 1, 9 * kChannels, kChannels});
  sweep.images = queue.device().facts.gpu ? 32 : 2;
  const View source = queue.zeros(int64_t{pixels_of(sweep)} * kChannels);
  const View target = queue.allocate(int64_t{pixels_of(sweep)} * kChannels);
  const View filter = queue.zeros(int64_t{9} * kChannels * kChannels);
  double least = INFINITY;
  for (int round = 0; round < 4; ++round) {
    const auto start = std::chrono::steady_clock::now();
    convolve(queue, tiling, sweep, {source, filter, {}, target, plainly()});
    correlate(queue, tiling, sweep, source, target, filter, false);
    queue.wait();
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return least;
}

}  // namespace

Tiling choose_tiling(Queue& queue) {
  const Device& device = queue.device();
  const auto fits = [&](size_t index) { return index < kTilings && Tile(device, kTilingChoices[index], 64).fits; };
  if (device.overrides.tiling) return kTilingChoices[fits(*device.overrides.tiling) ? *device.overrides.tiling : 0];
  const std::string key = fmt::format("tiling\n{}", embedded_source("product.cl"));
  if (const auto known = recall(device.facts, key); known && known->size() == 1 && fits(*known->data()))
    return kTilingChoices[*known->data()];
  uint8_t best = 0;
  double least = time_tiling(queue, kTilingChoices[0]);
  for (uint8_t index = 1; index < kTilings; ++index) {
    const double seconds = fits(index) ? time_tiling(queue, kTilingChoices[index]) : INFINITY;
    if (seconds < least) std::tie(best, least) = std::tie(index, seconds);
  }
  remember(device.facts, key, Bytes(std::vector{best}));
  return kTilingChoices[best];
}

void convolve(Queue& queue, const Tiling& tiling, const Sweep& sweep, const Convolving& operands) {
  if (pixels_of(sweep) > 0 && suits_clblast(queue.device(), sweep))
    return multiply_in_clblast(queue, sweep, operands);
  const Tile tile = tile_for(queue, tiling, "convolve", sweep.targets);
  queue.launch({"product.cl", "convolve", tile.options}, tile.range(pixels_of(sweep), sweep.targets, sweep.groups),
               operands.source, operands.filter, operands.bias, operands.target, sweep, operands.how);
}

void correlate(Queue& queue, const Tiling& tiling, const Sweep& sweep, const View& source, const View& errors,
               const View& gradient, bool adds) {
  const int taps = sweep.y.taps * sweep.x.taps;
  const int size = sweep.groups * sweep.targets * taps * sweep.sources;
  // A work-item makes some dozens of results, and a work-group at least a thousand.
  const auto span = static_cast<int>(round_up(span_for(pixels_of(sweep), std::max(size, 2048) / 64, 256), kDepth));
  const int count = std::max(1, divide_up(pixels_of(sweep), span));
  const View parts = count > 1 ? queue.scratch(Queue::Use::Parts, int64_t{count} * size) : gradient;
  const Tile tile = tile_for(queue, tiling, "correlate", sweep.targets);
  queue.launch({"product.cl", "correlate", tile.options},
               tile.range(taps * round_up(sweep.sources, 4), sweep.targets, count * sweep.groups), source, errors,
               parts, sweep, span, size, plainly(adds && count == 1));
  if (count > 1) add_parts(queue, parts, count, size, gradient, plainly(adds));
}

}  // namespace hone::opencl
