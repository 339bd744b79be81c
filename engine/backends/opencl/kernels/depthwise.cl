// Neighbouring items take neighbouring channels, four each, so all loads coalesce. The cache serves the taps.

KERNEL depthwise(IN(source), IN(filter), IN(bias), OUT(target), struct Sweep sweep, struct Finish how) {
  const int channels = sweep.targets;
  const int quads = divide_up(channels, 4);
  const int pixel = ITEM / quads;
  const int channel = (ITEM - pixel * quads) * 4;
  const int line = pixel / sweep.x.count;
  const int image = line / sweep.y.count;
  if (image >= sweep.images) return;
  const int2 place = (int2)(pixel - line * sweep.x.count, line - image * sweep.y.count);
  const int count = channels - channel;
  filter += filter_at + sweep.y.tap_first + sweep.x.tap_first + channel;
  source += source_at + image * sweep.y.source_size * sweep.x.source_size * channels + channel;
  float4 sum = bias_at < 0 ? 0 : load_quad(bias + bias_at + channel, count);
  for (int down = 0; down < sweep.y.taps; ++down) {
    const int y = sweep.y.source_first + place.y * sweep.y.source_step + down * sweep.y.shift;
    if ((uint)y >= sweep.y.source_size) continue;
    for (int across = 0; across < sweep.x.taps; ++across) {
      const int x = sweep.x.source_first + place.x * sweep.x.source_step + across * sweep.x.shift;
      if ((uint)x >= sweep.x.source_size) continue;
      sum += load_quad(source + (y * sweep.x.source_size + x) * channels, count) *
             load_quad(filter + down * sweep.y.tap_step + across * sweep.x.tap_step, count);
    }
  }
  const int y = image * sweep.y.target_size + sweep.y.target_first + place.y * sweep.y.target_step;
  const int x = sweep.x.target_first + place.x * sweep.x.target_step;
  finish_quad(sum, target + target_at + (y * sweep.x.target_size + x) * channels + channel, count, how);
}

// The first stage of the filter's gradient. An item sums one tap over `span` lines of the output.
KERNEL correlate_depthwise(IN(source), IN(errors), OUT(parts), struct Sweep sweep, int span) {
  const int channels = sweep.targets;
  const int quads = divide_up(channels, 4);
  const int taps = sweep.y.taps * sweep.x.taps;
  const int channel = modulo(ITEM, quads) * 4;
  const int tap = modulo(ITEM / quads, taps);
  const int part = ITEM / quads / taps;
  const int lines = sweep.images * sweep.y.count;
  if (part * span >= lines) return;
  const int count = channels - channel;
  const int first_x = sweep.x.source_first + modulo(tap, sweep.x.taps) * sweep.x.shift;
  const int first_y = sweep.y.source_first + tap / sweep.x.taps * sweep.y.shift;
  float4 sum = 0;
  for (int line = part * span; line < min(lines, (part + 1) * span); ++line) {
    const int image = line / sweep.y.count;
    const int y = first_y + (line - image * sweep.y.count) * sweep.y.source_step;
    if ((uint)y >= sweep.y.source_size) continue;
    const int source_line =
        source_at + (image * sweep.y.source_size + y) * sweep.x.source_size * channels + channel;
    const int errors_line = errors_at + line * sweep.x.count * channels + channel;
    for (int i = 0, x = first_x; i < sweep.x.count; ++i, x += sweep.x.source_step) {
      if ((uint)x >= sweep.x.source_size) continue;
      sum += load_quad(source + source_line + x * channels, count) *
             load_quad(errors + errors_line + i * channels, count);
    }
  }
  store_quad(sum, parts + parts_at + (part * taps + tap) * channels + channel, count);
}
