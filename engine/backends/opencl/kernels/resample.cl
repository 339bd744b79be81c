// Pools and resizing, and their gradients. The table has the target's rows, and then its columns. Entry i and the
// next give the range of the table that lists i's sources, and `shares` has their weights in the same places.

typedef struct {
  int channel, pixel, image;
  int2 rows, columns;
} Cell;

// An item makes `width` channels of one pixel. Returns whether there is such a pixel.
bool find_cell(Cell* cell, __global const int* table, struct Resampling of, int images, int width) {
  const int items = divide_up(of.channels, width);
  cell->channel = modulo(ITEM, items) * width;
  cell->pixel = ITEM / items;
  cell->image = cell->pixel / of.width / of.height;
  cell->rows = vload2(0, table + modulo(cell->pixel / of.width, of.height));
  cell->columns = vload2(0, table + of.height + modulo(cell->pixel, of.width));
  return cell->image < images;
}

int source_of(const Cell* cell, struct Resampling of, int y, int x) {
  return ((cell->image * of.source_height + y) * of.source_width + x) * of.channels + cell->channel;
}

KERNEL resample(IN(source), INDICES(table), IN(shares), OUT(target), struct Resampling of, int images,
                struct Finish how) {
  Cell cell;
  if (!find_cell(&cell, table, of, images, 4)) return;
  const int count = of.channels - cell.channel;
  float4 sum = 0;
  for (int y = cell.rows.x; y < cell.rows.y; ++y) {
    for (int x = cell.columns.x; x < cell.columns.y; ++x)
      sum +=
          shares[y] * shares[x] * load_quad(source + source_at + source_of(&cell, of, table[y], table[x]), count);
  }
  finish_quad(sum, target + target_at + cell.pixel * of.channels + cell.channel, count, how);
}

// With `notes_winners`, the target gets the offset of the first largest source, as the bits of an int.
KERNEL max_pool(IN(source), INDICES(table), OUT(target), struct Resampling of, int images, int notes_winners,
                struct Finish how) {
  Cell cell;
  if (!find_cell(&cell, table, of, images, 1)) return;
  float best = -INFINITY;
  int winner = -1;
  for (int y = cell.rows.x; y < cell.rows.y; ++y) {
    for (int x = cell.columns.x; x < cell.columns.y; ++x) {
      const int at = source_of(&cell, of, table[y], table[x]);
      const float value = source[source_at + at];
      if (value <= best || isnan(best)) continue;
      best = value;
      winner = at;
    }
  }
  target += target_at + cell.pixel * of.channels + cell.channel;
  if (notes_winners) {
    *(__global int*)target = winner;
  } else {
    finish_one(best, target, how);
  }
}

// For the table that leads from a max pool's input to its windows.
KERNEL give_to_winners(IN(errors), INDICES(winners), INDICES(table), OUT(target), struct Resampling of, int images,
                       struct Finish how) {
  Cell cell;
  if (!find_cell(&cell, table, of, images, 1)) return;
  const int own = cell.pixel * of.channels + cell.channel;
  float sum = 0;
  for (int y = cell.rows.x; y < cell.rows.y; ++y) {
    for (int x = cell.columns.x; x < cell.columns.y; ++x) {
      const int at = source_of(&cell, of, table[y], table[x]);
      if (winners[winners_at + at] == own) sum += errors[errors_at + at];
    }
  }
  finish_one(sum, target + target_at + own, how);
}
