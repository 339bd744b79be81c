// Restored batch norm. The second axis of a launch goes over the shard's groups.
//
// Sums are taken around the estimated mean, which keeps the digits of a small variance. `statistics` has, for each
// group, a row of means and one of variances; and `factors` has a row each of scales, slopes and offsets.

int first_sample(struct Groups of, int group) {
  return of.samples * (of.first + group) / of.groups - of.samples * of.first / of.groups;
}

// The first stage of two sums for each channel. Without errors, those of the values and their squares. With errors,
// which are first masked, those of the errors and of their products with the values.
KERNEL sum_moments(IN(values), IN(centres), int centre_stride, OUT(errors), IN(outputs), float low, float high,
                   OUT(parts), struct Groups of, int count, int span) {
  const int group = get_global_id(1);
  const int quads = divide_up(of.channels, 4);
  const int part = ITEM / quads;
  const int channel = (ITEM - part * quads) * 4;
  if (part >= count) return;
  const int left = of.channels - channel;
  const int first = first_sample(of, group) * of.rows + part * span;
  const int end = min(first + span, first_sample(of, group + 1) * of.rows);
  const float4 centre = load_quad(centres + centres_at + group * centre_stride + channel, left);
  float4 sums = 0;
  float4 products = 0;
  for (int at = first * of.channels + channel; at < end * of.channels; at += of.channels) {
    const float4 value = load_quad(values + values_at + at, left) - centre;
    const float4 term =
        errors_at < 0 ? value : mask_quad(errors + errors_at, outputs, outputs_at, at, left, low, high);
    sums += term;
    products += term * value;
  }
  parts += parts_at + (group * count + part) * 2 * of.channels + channel;
  store_quad(sums, parts, left);
  store_quad(products, parts + of.channels, left);
}

// Without sums, the statistics are the estimates.
KERNEL prepare_forward(IN(sums), IN(gain), IN(shift), IN(estimates), OUT(statistics), OUT(factors),
                       struct Groups of, float epsilon) {
  const int channel = ITEM;
  const int group = get_global_id(1);
  const int row = of.channels;
  if (channel >= row) return;
  float mean = estimates[estimates_at + channel];
  float variance = estimates[estimates_at + row + channel];
  if (sums_at >= 0) {
    const float count = (first_sample(of, group + 1) - first_sample(of, group)) * of.rows;
    const float distance = sums[sums_at + 2 * group * row + channel] / count;
    mean += distance;
    variance = fdim(sums[sums_at + (2 * group + 1) * row + channel] / count, distance * distance);
  }
  statistics[statistics_at + 2 * group * row + channel] = mean;
  statistics[statistics_at + (2 * group + 1) * row + channel] = variance;
  const float scale = gain[gain_at + channel] / sqrt(variance + epsilon);
  factors[factors_at + (3 * group + 1) * row + channel] = scale;
  factors[factors_at + (3 * group + 2) * row + channel] = shift[shift_at + channel] - scale * mean;
}

void give(OUT(gradient), int index, float value, int adds) {
  if (gradient_at >= 0) gradient[gradient_at + index] = adds ? gradient[gradient_at + index] + value : value;
}

// An item goes over all groups, since they share the weights. `adds` has a bit for each of the three gradients.
KERNEL prepare_backward(IN(sums), IN(gain), IN(statistics), OUT(factors), OUT(gain_gradient), OUT(shift_gradient),
                        OUT(estimates_gradient), int adds, struct Groups of, int grouped, float epsilon) {
  const int channel = ITEM;
  const int row = of.channels;
  if (channel >= row) return;
  float4 totals = 0;
  for (int group = 0; group < of.count; ++group) {
    const float samples = first_sample(of, group + 1) - first_sample(of, group);
    const float mean = statistics[statistics_at + 2 * group * row + channel];
    const float variance = statistics[statistics_at + (2 * group + 1) * row + channel];
    const float inverse = 1 / sqrt(variance + epsilon);
    const float by_shift = sums[sums_at + 2 * group * row + channel];
    const float by_gain = sums[sums_at + (2 * group + 1) * row + channel] * inverse;
    totals += (float4)(by_gain, by_shift, mean * samples, variance * samples);
    // Through the group's own mean and variance, the gradient loses its parts along 1 and along the values.
    const float scale = gain[gain_at + channel] * inverse;
    const float share = grouped ? scale / (samples * of.rows) : 0;
    const float slope = -share * by_gain * inverse;
    factors[factors_at + 3 * group * row + channel] = scale;
    factors[factors_at + (3 * group + 1) * row + channel] = slope;
    factors[factors_at + (3 * group + 2) * row + channel] = -share * by_shift - slope * mean;
  }
  give(gain_gradient, gain_gradient_at, channel, totals.x, adds & 1);
  give(shift_gradient, shift_gradient_at, channel, totals.y, adds & 2);
  give(estimates_gradient, estimates_gradient_at, channel, totals.z, adds & 4);
  give(estimates_gradient, estimates_gradient_at, row + channel, totals.w, adds & 4);
}

// scale x errors + slope x values + offset. The forward step has no errors.
KERNEL mix_channels(IN(errors), IN(values), IN(factors), OUT(target), struct Groups of, struct Finish how) {
  const int group = get_global_id(1);
  const int quads = divide_up(of.channels, 4);
  const int row = ITEM / quads;
  const int channel = (ITEM - row * quads) * 4;
  const int first = first_sample(of, group) * of.rows;
  if (first + row >= first_sample(of, group + 1) * of.rows) return;
  const int left = of.channels - channel;
  const int at = (first + row) * of.channels + channel;
  factors += factors_at + 3 * group * of.channels + channel;
  float4 result = load_quad(factors + of.channels, left) * load_quad(values + values_at + at, left) +
                  load_quad(factors + 2 * of.channels, left);
  if (errors_at >= 0) result += load_quad(factors, left) * load_quad(errors + errors_at + at, left);
  finish_quad(result, target + target_at + at, left, how);
}
