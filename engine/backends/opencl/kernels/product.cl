// Convolutions as matrix products whose operands are gathered into local memory, a tile at a time.
//
// A work-group has THREADS items and makes HEIGHT x WIDTH results. Each item holds ROWS x VECTOR of them in
// registers. Every result adds its terms one by one in the same order, whatever those sizes are.

#define ACROSS (WIDTH / VECTOR)
#define DOWN (THREADS / ACROSS)
#define HEIGHT (DOWN * ROWS)
#define DEPTH 16
#define LOADS (HEIGHT * DEPTH / 4 / THREADS)

#if VECTOR == 8
typedef float8 Vector;
#else
typedef float4 Vector;
#endif

#define TILED __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void

// Adds four steps of the product. `left` is the item's first value there, and `right` its vector.
#define MULTIPLY_FOUR(sums, left, row_step, depth_step, right)                    \
  _Pragma("unroll") for (int step = 0; step < 4; ++step) {                        \
    const Vector factor = (right)[step * ACROSS];                                 \
    _Pragma("unroll") for (int row = 0; row < ROWS; ++row) sums[row] +=           \
        (left)[row * (row_step) + step * (depth_step)] * factor;                  \
  }

float4 quad_of(Vector values, int first) {
#if VECTOR == 8
  return first == 0 ? values.lo : values.hi;
#else
  return values;
#endif
}

// Of a pixel, z is the image. Of a tap, it is the channel.
typedef struct {
  int x, y, z;
} Place;

Place place_of(const struct Sweep* sweep, int pixel) {
  const int line = pixel / sweep->x.count;
  const int image = line / sweep->y.count;
  return (Place){pixel - line * sweep->x.count, line - image * sweep->y.count, image};
}

// The channels of all taps are counted in quads, and no quad spans two taps.
Place tap_of(const struct Sweep* sweep, int number) {
  const int quads = divide_up(sweep->sources, 4);
  const int tap = number / quads;
  const int y = tap / sweep->x.taps;
  return (Place){tap - y * sweep->x.taps, y, (number - tap * quads) * 4};
}

int filter_offset(const struct Sweep* sweep, Place tap) {
  return sweep->y.tap_first + tap.y * sweep->y.tap_step + sweep->x.tap_first + tap.x * sweep->x.tap_step +
         tap.z * sweep->filter_source;
}

float4 gather(__global const float* source, const struct Sweep* sweep, Place place, Place tap) {
  const int x = sweep->x.source_first + place.x * sweep->x.source_step + tap.x * sweep->x.shift;
  const int y = sweep->y.source_first + place.y * sweep->y.source_step + tap.y * sweep->y.shift;
  if ((uint)x >= sweep->x.source_size || (uint)y >= sweep->y.source_size || place.z >= sweep->images) return 0;
  const int pixel = (place.z * sweep->y.source_size + y) * sweep->x.source_size + x;
  return load_quad(source + pixel * sweep->groups * sweep->sources + tap.z, sweep->sources - tap.z);
}

// Rows are pixels, and columns the target's channels.
TILED convolve(IN(source), IN(filter), IN(bias), OUT(target), struct Sweep sweep, struct Finish how) {
  // A fifth quad in each row spreads the rows over the banks.
  __local float4 pixels[HEIGHT * 5];
  __local Vector weights[DEPTH * ACROSS];
  const int item = LOCAL_ITEM;
  const int first_pixel = GROUP(0) * HEIGHT;
  const int first_channel = GROUP(1) * WIDTH;
  const int group = GROUP(2);
  const int channel = first_channel + modulo(item, ACROSS) * VECTOR;
  const int quads = sweep.y.taps * sweep.x.taps * divide_up(sweep.sources, 4);
  source += source_at + group * sweep.sources;
  filter += filter_at + group * sweep.filter_group;

  Place places[LOADS];
  for (int load = 0; load < LOADS; ++load)
    places[load] = place_of(&sweep, first_pixel + (item + load * THREADS) / 4);
  Vector sums[ROWS];
  for (int row = 0; row < ROWS; ++row) sums[row] = 0;

  for (int first_quad = 0; first_quad < quads; first_quad += 4) {
    const int own_quad = modulo(item, 4);
    if (first_quad + own_quad < quads) {
      const Place tap = tap_of(&sweep, first_quad + own_quad);
#pragma unroll
      for (int load = 0; load < LOADS; ++load)
        pixels[(item + load * THREADS) / 4 * 5 + own_quad] = gather(source, &sweep, places[load], tap);
      // The filter is read along whichever axis is contiguous.
      __global const float* from = filter + filter_offset(&sweep, tap) + first_channel * sweep.filter_target;
      __local float* to = (__local float*)weights + own_quad * 4 * WIDTH;
      const int depth_left = sweep.sources - tap.z;
      const int width_left = sweep.targets - first_channel;
      for (int i = item / 4; i < WIDTH; i += THREADS / 4) {
        if (sweep.filter_source == 1) {
          const float4 found = i < width_left ? load_quad(from + i * sweep.filter_target, depth_left) : 0;
          to[i] = found.x;
          to[i + WIDTH] = found.y;
          to[i + 2 * WIDTH] = found.z;
          to[i + 3 * WIDTH] = found.w;
        } else {
          const int step = i / (WIDTH / 4);
          const int column = modulo(i, WIDTH / 4) * 4;
          ((__local float4*)to)[i] =
              step < depth_left && column < width_left
                  ? load_quad(from + step * sweep.filter_source + column, width_left - column)
                  : 0;
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (channel < sweep.targets) {
      for (int part = 0; part < min(4, quads - first_quad); ++part) {
        MULTIPLY_FOUR(sums, (__local const float*)(pixels + item / ACROSS * 5 + part), DOWN * 20, 1,
                      weights + part * 4 * ACROSS + modulo(item, ACROSS))
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    const Place place = place_of(&sweep, first_pixel + item / ACROSS + row * DOWN);
    const int y = place.z * sweep.y.target_size + sweep.y.target_first + place.y * sweep.y.target_step;
    const int pixel = y * sweep.x.target_size + sweep.x.target_first + place.x * sweep.x.target_step;
    for (int first = 0; first < VECTOR && channel + first < sweep.targets && place.z < sweep.images; first += 4) {
      const int count = sweep.targets - channel - first;
      const int at = group * sweep.targets + channel + first;
      const float4 offset = bias_at < 0 ? 0 : load_quad(bias + bias_at + at, count);
      finish_quad(quad_of(sums[row], first) + offset,
                  target + target_at + pixel * sweep.groups * sweep.targets + at, count, how);
    }
  }
}

// The first stage of a filter's gradient, for the sweep of its convolution. Rows are taps and their channels, and
// columns the target's channels. Each part of `span` pixels gives a whole filter, and parts lie `size` apart.
TILED correlate(IN(source), IN(errors), OUT(parts), struct Sweep sweep, int span, int size, struct Finish how) {
  __local float4 sources[DEPTH * HEIGHT / 4];
  __local Vector targets[DEPTH * ACROSS];
  const int item = LOCAL_ITEM;
  const int first_quad = GROUP(0) * (HEIGHT / 4);
  const int first_channel = GROUP(1) * WIDTH;
  const int group = modulo(GROUP(2), sweep.groups);
  const int part = GROUP(2) / sweep.groups;
  const int channel = first_channel + modulo(item, ACROSS) * VECTOR;
  const int own_quad = first_quad + item / ACROSS * (ROWS / 4);
  const int quads = sweep.y.taps * sweep.x.taps * divide_up(sweep.sources, 4);
  const int end = min((part + 1) * span, sweep.images * sweep.y.count * sweep.x.count);
  source += source_at + group * sweep.sources;
  errors += errors_at + group * sweep.targets;

  // An item always loads the same quad, of LOADS pixels in a row.
  const int loaded_quad = modulo(item, HEIGHT / 4);
  const int loaded_step = item / (HEIGHT / 4) * LOADS;
  const Place tap = tap_of(&sweep, first_quad + loaded_quad);
  Vector sums[ROWS];
  for (int row = 0; row < ROWS; ++row) sums[row] = 0;

  for (int first_pixel = part * span; first_pixel < end; first_pixel += DEPTH) {
    if (first_quad + loaded_quad < divide_up(quads, ROWS / 4) * (ROWS / 4)) {
      Place place = place_of(&sweep, first_pixel + loaded_step);
#pragma unroll
      for (int load = 0; load < LOADS; ++load) {
        sources[(loaded_step + load) * (HEIGHT / 4) + loaded_quad] = gather(source, &sweep, place, tap);
        if (++place.x < sweep.x.count) continue;
        place.x = 0;
        if (++place.y < sweep.y.count) continue;
        place.y = 0;
        ++place.z;
      }
    }
    for (int i = item; i < DEPTH * WIDTH / 4; i += THREADS) {
      const int pixel = first_pixel + i / (WIDTH / 4);
      const int column = first_channel + modulo(i, WIDTH / 4) * 4;
      ((__local float4*)targets)[i] =
          pixel < end && column < sweep.targets
              ? load_quad(errors + pixel * sweep.groups * sweep.targets + column, sweep.targets - column)
              : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own_quad < quads && channel < sweep.targets) {
      for (int first = 0; first < DEPTH; first += 4) {
        MULTIPLY_FOUR(sums, (__local const float*)sources + first * HEIGHT + item / ACROSS * ROWS, 1, HEIGHT,
                      targets + first * ACROSS + modulo(item, ACROSS))
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  parts += parts_at + part * size + group * sweep.filter_group;
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    Place own_tap = tap_of(&sweep, own_quad + row / 4);
    own_tap.z += modulo(row, 4);
    if (own_quad + row / 4 >= quads || own_tap.z >= sweep.sources) continue;
    const Vector found = sums[row];
    for (int i = 0; i < min(VECTOR, sweep.targets - channel); ++i)
      finish_one(((const float*)&found)[i],
                 parts + filter_offset(&sweep, own_tap) + (channel + i) * sweep.filter_target, how);
  }
}
