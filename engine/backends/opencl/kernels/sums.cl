// Long sums go in two stages, each in a fixed order, so they give the same bits every time.

// The second stage. `parts` has a matrix of count x columns for each set of results in the target.
KERNEL add_parts(IN(parts), OUT(target), int count, int columns, int lanes, struct Finish how) {
  __local float shared[kGroupSize];
  const int lane = modulo(LOCAL_ITEM, lanes);
  const int column = ITEM / lanes;
  const int set = get_global_id(1);
  float sum = 0;
  if (column < columns) {
    for (int part = lane; part < count; part += lanes)
      sum += parts[parts_at + (set * count + part) * columns + column];
  }
  sum = team_sum(sum, lanes, shared);
  if (column < columns && lane == 0) finish_one(sum, target + target_at + set * columns + column, how);
}

// Takes a gradient back through its activation. With `parts`, this is also the first stage of the bias's gradient.
KERNEL mask_rows(OUT(errors), IN(values), OUT(parts), int rows, int columns, int rows_in_part, float low,
                 float high) {
  const int quads = divide_up(columns, 4);
  const int part = ITEM / quads;
  const int column = (ITEM - part * quads) * 4;
  if (part * rows_in_part >= rows) return;
  float4 sum = 0;
  for (int row = part * rows_in_part; row < min(rows, (part + 1) * rows_in_part); ++row)
    sum += mask_quad(errors + errors_at, values, values_at, row * columns + column, columns - column, low, high);
  if (parts_at >= 0) store_quad(sum, parts + parts_at + part * columns + column, columns - column);
}
