// What the host tells a kernel. Both C++ and OpenCL C compile this file, so it has only ints and floats.
// All offsets and strides count floats.
#ifndef HONE_OPENCL_RECORDS_H
#define HONE_OPENCL_RECORDS_H

#ifdef __cplusplus
namespace hone::opencl {
#endif

enum {
  kGroupSize = 64,  ///< Work-items in each work-group, but for those of the tiled products.
  kMostAxes = 10
};

/// How a result is stored: scaled, added to what is there if `adds`, clamped, and rounded to any step.
struct Finish {
  float scale;
  int adds;
  float low, high;
  float step;
};

/// One axis of a target and up to three operands.
struct BoxAxis {
  int size;
  int target, errors, left, right;  ///< Their strides.
};

/// Each of `results` values of the target is the sum of `terms` terms. The first `kept` axes tell the results
/// apart, and the last `summed` ones the terms. The innermost axes are those at the two ends.
struct Box {
  int kept, summed;
  int results, terms;
  int parts;  ///< Of each sum. If there are several, they go to the target one whole set of results after another.
  struct BoxAxis axes[kMostAxes];
};

/// One axis of a sweep. Target number i lies at target_first + i x target_step. Its tap t reads the source at
/// source_first + i x source_step + t x shift, if that lies inside, and the filter at tap_first + t x tap_step.
struct Reach {
  int count;
  int target_size, target_first, target_step;
  int source_size, source_first, source_step;
  int taps, shift, tap_first, tap_step;
};

/// A filter's pass over images. A convolution is one sweep, and its input's gradient one for each phase of its
/// strides.
struct Sweep {
  struct Reach y, x;
  int images;
  int groups;
  int sources, targets;  ///< Channels in one group.
  /// The filter's strides. One of the first two is 1.
  int filter_source, filter_target, filter_group;
};

/// A matrix among others of its size.
struct Matrices {
  int row, column;  ///< Strides.
  int sample;
};

/// Each of the target's matrices is the sum of `terms` products for each of `samples` samples.
struct Products {
  int rows, columns, depth;
  int count;  ///< The target's matrices in one sample.
  int terms, samples;
  struct Matrices left, right, target;
};

/// Images that are gathered from others, through a table for each axis.
struct Resampling {
  int source_height, source_width;
  int height, width, channels;
};

/// A batch of `samples` is cut into `groups` as Share does it. A shard has `count` of them, from number `first`.
struct Groups {
  int samples, groups;
  int first, count;
  int rows;  ///< In one sample.
  int channels;
};

enum LossKind { kCrossEntropy, kBinaryCrossEntropy, kMeanSquared, kMeanAbsolute, kHuber };
enum AnswerKind { kNoAnswers, kOnePerPosition, kOnePerValue };

/// See LossFormula.
struct LossRule {
  int kind, answers;
  int positions, classes, inner;
  float beta, smoothing, factor;
  int soft_targets;
  int target_stride;
  float scale;  ///< Of the gradient.
};

/// See Update. After the weights come running estimates, which move by `share` of the way to their gradient over
/// `samples`.
struct UpdateRule {
  int adam;
  float rate, beta1, beta2, epsilon, l2, keep, clip_norm;
  int weights, floats;
  float share, samples;
};

/// See WeightStorage.
struct RoundingRule {
  int channels, run;
  int size;   ///< Values in a channel.
  int parts;  ///< Work-items for a channel.
  int symmetric, nibbles, half_scales;
};

#ifdef __cplusplus
}  // namespace hone::opencl
#endif
#endif
