// The optimizer, and the rounding of weights to what a file can store.

// `squares` is the sum of the squares of the weights' gradients, if their norm is to be clipped.
KERNEL update(OUT(weights), IN(gradients), OUT(first), OUT(second), IN(squares), struct UpdateRule rule) {
  const int i = ITEM;
  if (i >= rule.floats) return;
  const float weight = weights[i];
  if (i >= rule.weights) {
    weights[i] = weight * (1 - rule.share) + gradients[i] * rule.share / rule.samples;
    return;
  }
  const float scale = squares_at < 0 ? 1 : fmin(1, rule.clip_norm / sqrt(squares[squares_at]));
  const float gradient = scale * gradients[i] + rule.l2 * weight;
  float direction = first[i] =
      rule.adam ? first[i] + (gradient - first[i]) * (1 - rule.beta1) : first[i] * rule.beta1 + gradient;
  if (rule.adam) {
    second[i] += (gradient * gradient - second[i]) * (1 - rule.beta2);
    direction /= sqrt(second[i]) + rule.epsilon;
  }
  weights[i] = rule.keep * weight - rule.rate * direction;
}

int place_in_channel(struct RoundingRule rule, int channel, int index) {
  return (index / rule.run * rule.channels + channel) * rule.run + modulo(index, rule.run);
}

// Each part of each channel gives its lowest and its highest value, and 0 counts among them.
KERNEL find_extremes(IN(weights), OUT(parts), struct RoundingRule rule) {
  const int channel = ITEM / rule.parts;
  if (channel >= rule.channels) return;
  float2 range = 0;
  for (int i = modulo(ITEM, rule.parts); i < rule.size; i += rule.parts) {
    const float value = weights[weights_at + place_in_channel(rule, channel, i)];
    range = (float2)(fmin(range.x, value), fmax(range.y, value));
  }
  vstore2(range, ITEM, parts + parts_at);
}

// The rule of weight_storage.cpp. `before` has a scale and a zero point for each channel.
float choose_scale(struct RoundingRule rule, float low, float high, IN(before), int channel) {
  const float most = rule.nibbles ? 7 : 127;
  float fresh = fmax(1e-12f, rule.symmetric ? fmax(high, -low) / most : (high - low) / 255);
  if (rule.half_scales) {
    // To the nearest float16, which has 13 bits less, and with ties to even.
    const uint bits = as_uint(fmax(fresh, 0x1p-14f));
    fresh = as_float((bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffu);
  }
  if (before_at < 0) return fresh;
  const float2 old = vload2(channel, before + before_at);
  const bool fits = low / old.x + old.y > (rule.nibbles ? -8.5f : rule.symmetric ? -127.5f : -0.5f) &&
                    high / old.x + old.y < (rule.symmetric ? most + 0.5f : 255.5f) && old.x > 0;
  return fits && old.x < 1.5f * fresh ? old.x : fresh;
}

KERNEL round_weights(IN(weights), IN(parts), IN(before), OUT(rounded), struct RoundingRule rule) {
  const int channel = ITEM / rule.parts;
  if (channel >= rule.channels) return;
  float2 range = 0;
  for (int part = 0; part < rule.parts; ++part) {
    const float2 found = vload2(channel * rule.parts + part, parts + parts_at);
    range = (float2)(fmin(range.x, found.x), fmax(range.y, found.y));
  }
  const float scale = choose_scale(rule, range.x, range.y, before, before_at, channel);
  for (int i = modulo(ITEM, rule.parts); i < rule.size; i += rule.parts) {
    const int at = place_in_channel(rule, channel, i);
    rounded[rounded_at + at] = rint(weights[weights_at + at] / scale) * scale;
  }
}
