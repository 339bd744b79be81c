// Many small products, with any transposition and broadcasting. A work-group makes 16 x 16 results, and each item
// 2 x 2 of them.
#define TILE 16

// Copies a tile whose corner is `from`, along whichever axis is contiguous.
void load_tile(__local float tile[TILE][TILE + 1], __global const float* from, struct Matrices layout, int rows,
               int columns) {
  for (int i = LOCAL_ITEM; i < TILE * TILE; i += kGroupSize) {
    const int row = layout.column == 1 ? i / TILE : modulo(i, TILE);
    const int column = layout.column == 1 ? modulo(i, TILE) : i / TILE;
    tile[row][column] = row < rows && column < columns ? from[row * layout.row + column * layout.column] : 0;
  }
}

// For each term of each of the target's matrices, `pairs` has the offsets of its two factors within a sample.
KERNEL multiply(IN(left), IN(right), INDICES(pairs), OUT(target), struct Products of, struct Finish how) {
  __local float lefts[TILE][TILE + 1];
  __local float rights[TILE][TILE + 1];
  const int tiles_across = divide_up(of.columns, TILE);
  const int tiles = tiles_across * divide_up(of.rows, TILE);
  const int first_row = modulo(GROUP(0), tiles) / tiles_across * TILE;
  const int first_column = modulo(GROUP(0), tiles_across) * TILE;
  const int matrix = modulo(GROUP(0) / tiles, of.count);
  const int first_sample = GROUP(0) / tiles / of.count;
  const int down = LOCAL_ITEM / 8;
  const int across = modulo(LOCAL_ITEM, 8);
  const int steps = divide_up(of.depth, TILE);
  float4 sums = 0;
  for (int step = 0; step < of.samples * of.terms * steps; ++step) {
    const int sample = first_sample + step / steps / of.terms;
    const int2 pair = vload2(matrix * of.terms + modulo(step / steps, of.terms), pairs + pairs_at);
    const int first = modulo(step, steps) * TILE;
    load_tile(lefts,
              left + left_at + sample * of.left.sample + pair.x + first_row * of.left.row + first * of.left.column,
              of.left, of.rows - first_row, of.depth - first);
    load_tile(rights,
              right + right_at + sample * of.right.sample + pair.y + first * of.right.row +
                  first_column * of.right.column,
              of.right, of.depth - first, of.columns - first_column);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < TILE; ++i) {
      const float2 a = (float2)(lefts[down][i], lefts[down + 8][i]);
      const float2 b = (float2)(rights[i][across], rights[i][across + 8]);
      sums += a.xxyy * b.xyxy;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  target += target_at + first_sample * of.target.sample + matrix * of.rows * of.columns;
  const float results[4] = {sums.x, sums.y, sums.z, sums.w};
  for (int i = 0; i < 4; ++i) {
    const int row = first_row + down + i / 2 * 8;
    const int column = first_column + across + modulo(i, 2) * 8;
    if (row < of.rows && column < of.columns)
      finish_one(results[i], target + row * of.target.row + column * of.target.column, how);
  }
}
