// Softmax and the losses. A team of `lanes` items shares a row of classes, which lie `inner` apart. A team beyond
// the last row goes through the same barriers, with no classes.

#define EACH_CLASS(i) for (int i = modulo(LOCAL_ITEM, lanes); i < classes; i += lanes)

// Returns the largest of beta x values, and the logarithm of the sum of their exponentials after taking that away.
float2 normalizer(__global const float* values, int classes, int inner, float beta, int lanes,
                  __local float* shared) {
  float largest = -INFINITY;
  EACH_CLASS(i) largest = fmax(largest, beta * values[i * inner]);
  largest = team_max(largest, lanes, shared);
  float sum = 0;
  EACH_CLASS(i) sum += exp(beta * values[i * inner] - largest);
  return (float2)(largest, log(team_sum(sum, lanes, shared)));
}

KERNEL softmax(IN(input), OUT(output), int rows, int width, int lanes, float beta, int logarithm,
               struct Finish how) {
  __local float shared[kGroupSize];
  const int row = ITEM / lanes;
  const int classes = row < rows ? width : 0;
  input += input_at + row * classes;
  const float2 norm = normalizer(input, classes, 1, beta, lanes, shared);
  EACH_CLASS(i) {
    const float value = beta * input[i] - norm.x - norm.y;
    finish_one(logarithm ? value : exp(value), output + output_at + row * classes + i, how);
  }
}

KERNEL softmax_gradient(IN(output), IN(errors), OUT(gradient), int rows, int width, int lanes, float beta,
                        int logarithm, struct Finish how) {
  __local float shared[kGroupSize];
  const int row = ITEM / lanes;
  const int classes = row < rows ? width : 0;
  output += output_at + row * classes;
  errors += errors_at + row * classes;
  float total = 0;
  EACH_CLASS(i) total += logarithm ? errors[i] : errors[i] * output[i];
  total = team_sum(total, lanes, shared);
  EACH_CLASS(i) {
    finish_one(logarithm ? errors[i] - exp(output[i]) * total : beta * output[i] * (errors[i] - total),
               gradient + gradient_at + row * classes + i, how);
  }
}

// The first class with the largest value. A single value means class 1 above `threshold`, and else class 0.
int choice(__global const float* values, int classes, int inner, float threshold, int lanes,
           __local float* shared) {
  float largest = -INFINITY;
  int best = 0;
  EACH_CLASS(i) {
    if (!(values[i * inner] > largest)) continue;
    largest = values[i * inner];
    best = i;
  }
  const bool leads = team_max(largest, lanes, shared) == largest;
  best = -team_max(leads ? -best : -INFINITY, lanes, shared);
  return classes == 1 ? values[0] > threshold : best;
}

// The loss of one value by itself, and its slope.
float2 loss_term(struct LossRule rule, float value, float wanted) {
  const float error = value - wanted;
  const float bounded = clamp(error, -1.0f, 1.0f);
  wanted = wanted * (1 - rule.smoothing) + rule.smoothing / 2;
  switch (rule.kind) {
    case kBinaryCrossEntropy:
      return (float2)(fmax(value, 0) - value * wanted + log1p(exp(-fabs(value))), 1 / (1 + exp(-value)) - wanted);
    case kMeanAbsolute: return (float2)(fabs(error), (error > 0) - (error < 0));
    case kHuber: return (float2)(bounded * (error - bounded / 2), bounded);
    default: return (float2)(error * error, 2 * error);
  }
}

// For each position of each sample, `parts` gets the loss, the right answers and the judged ones.
KERNEL measure_loss(IN(values), IN(target), IN(class_weights), OUT(gradient), OUT(parts), struct LossRule rule,
                    int samples, int lanes) {
  __local float shared[kGroupSize];
  const int row = ITEM / lanes;
  const bool exists = row < samples * rule.positions;
  const int classes = exists ? rule.classes : 0;
  const int inner = rule.inner;
  const int sample = exists ? row / rule.positions : 0;
  const int position = modulo(row, rule.positions);
  const int start = position / inner * classes * inner + modulo(position, inner);
  const int own = sample * rule.positions * classes + start;
  values += values_at + own;
  target += target_at + sample * rule.target_stride + start;

  const float threshold = rule.kind <= kBinaryCrossEntropy ? 0 : 0.5f;
  const int predicted = choice(values, classes, inner, threshold, lanes, shared);
  const int truth = choice(target, classes, inner, 0.5f, lanes, shared);
  const bool by_position = rule.answers == kOnePerPosition;
  const bool by_value = rule.answers == kOnePerValue;
  const bool blank =
      by_position && rule.positions > 1 && truth == 0 && (classes == 1 ? target[0] < 0 : target[0] == 0);
  const float weight =
      rule.factor * (blank                                  ? 0
                     : by_position && class_weights_at >= 0 ? class_weights[class_weights_at + truth]
                                                            : 1);

  const bool joint = rule.kind == kCrossEntropy;
  const float2 norm = normalizer(values, joint ? classes : 0, inner, rule.beta, lanes, shared);
  const float2 soft = normalizer(target, rule.soft_targets ? classes : 0, inner, rule.beta, lanes, shared);
#define WANTED(i)                                                             \
  (rule.soft_targets ? exp(rule.beta * target[i * inner] - soft.x - soft.y) \
                     : target[i * inner] * (1 - rule.smoothing) + rule.smoothing / classes)
  float mass = 0;
  EACH_CLASS(i) mass += WANTED(i);
  mass = team_sum(mass, lanes, shared);

  float loss = 0;
  float right = 0;
  EACH_CLASS(i) {
    const float value = values[i * inner];
    float2 term;
    if (joint) {
      const float wanted = WANTED(i);
      const float log_share = rule.beta * value - norm.x - norm.y;
      term = weight * (float2)(wanted == 0 ? 0 : -wanted * log_share, rule.beta * (exp(log_share) * mass - wanted));
    } else {
      const float factor = by_value && class_weights_at >= 0 ? class_weights[class_weights_at + i] : weight;
      term = factor / (rule.positions * classes) * loss_term(rule, value, target[i * inner]);
    }
    loss += term.x;
    right += (target[i * inner] > 0.5f) == (value > threshold);
    if (gradient_at >= 0) gradient[gradient_at + own + i * inner] = rule.scale * term.y;
  }
  loss = team_sum(loss, lanes, shared);
  right = team_sum(right, lanes, shared);
  if (!exists || modulo(LOCAL_ITEM, lanes) != 0) return;
  parts += parts_at + 3 * row;
  parts[0] = loss;
  parts[1] = by_value ? right : !blank && truth == predicted;
  parts[2] = by_value ? classes : !blank;
}
