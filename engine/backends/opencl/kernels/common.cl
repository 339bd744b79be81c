// Comes after records.h, and before every other file.

// An array is passed as a buffer and an offset. A negative offset says that there is none.
#define IN(name) __global const float *name, int name##_at
#define OUT(name) __global float *name, int name##_at
#define INDICES(name) __global const int *name, int name##_at

#define KERNEL __kernel __attribute__((reqd_work_group_size(kGroupSize, 1, 1))) void

// As ints, since a GPU divides 64 bits slowly.
#define ITEM ((int)get_global_id(0))
#define LOCAL_ITEM ((int)get_local_id(0))
#define GROUP(axis) ((int)get_group_id(axis))

// For an index that is not negative. A compiler also joins a signed remainder with its division, in a way that
// Oclgrind cannot follow.
int modulo(int index, int count) { return (uint)index % (uint)count; }
int divide_up(int count, int unit) { return (count + unit - 1) / unit; }

bool is_whole_quad(__global const float* place, int count) { return count >= 4 && ((size_t)place & 15) == 0; }

// A quad is up to four values in a row. `count` says how many are left there, and must be at least 1.
float4 load_quad(__global const float* from, int count) {
  if (is_whole_quad(from, count)) return *(__global const float4*)from;
  return (float4)(from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, count > 3 ? from[3] : 0);
}

void store_quad(float4 values, __global float* to, int count) {
  if (is_whole_quad(to, count)) {
    *(__global float4*)to = values;
    return;
  }
  to[0] = values.x;
  if (count > 1) to[1] = values.y;
  if (count > 2) to[2] = values.z;
  if (count > 3) to[3] = values.w;
}

// Unlike clamp(), this keeps not-a-number.
#define FINISH(value, old, how)                                            \
  value = how.adds ? how.scale * value + old : how.scale * value;          \
  value = value < how.low ? how.low : value > how.high ? how.high : value; \
  if (how.step > 0) value = rint(value / how.step) * how.step

void finish_one(float value, __global float* to, struct Finish how) {
  FINISH(value, *to, how);
  *to = value;
}

void finish_quad(float4 values, __global float* to, int count, struct Finish how) {
  FINISH(values, load_quad(to, count), how);
  store_quad(values, to, count);
}

// Zeroes, in place, the gradients of values that lie on or outside the bounds, and returns the result. Without
// values, nothing is zeroed.
float4 mask_quad(__global float* errors, IN(values), int at, int count, float low, float high) {
  float4 result = load_quad(errors + at, count);
  if (values_at < 0) return result;
  const float4 found = load_quad(values + values_at + at, count);
  result = select((float4)0, result, (found > low) & (found < high));
  store_quad(result, errors + at, count);
  return result;
}

// A work-group is cut into teams of `lanes` neighbours. These give each item a result of its whole team, taken in a
// fixed order. All items of the group must call them.
#define OVER_TEAM(name, step)                                                \
  float name(float value, int lanes, __local float* shared) {                \
    const int first = LOCAL_ITEM / lanes * lanes;                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                            \
    shared[LOCAL_ITEM] = value;                                         \
    barrier(CLK_LOCAL_MEM_FENCE);                                            \
    float result = shared[first];                                            \
    for (int next = first + 1; next < first + lanes; ++next) result = step;  \
    return result;                                                           \
  }
OVER_TEAM(team_sum, result + shared[next])
OVER_TEAM(team_max, fmax(result, shared[next]))
