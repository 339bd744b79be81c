#include "engine/kernels/share.h"

#include <tbb/parallel_for.h>

#include "engine/kernels/cpu.h"

namespace hone {

void run_parts(int parts, void (*call)(const void*, int), const void* context) {
  tbb::parallel_for(
      0, parts,
      [=](int part) {
        const FlushDenormals flush;
        call(context, part);
      },
      tbb::static_partitioner());
}

}  // namespace hone
