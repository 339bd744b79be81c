// Operators that pick rows of a table by index. The table may be trained.
#include <algorithm>

#include "engine/model/error.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Lookup : public Meaning {
 protected:
  Lookup(const Node& node, int table) : Meaning(node), table_(table) { traits_.weights = {table}; }

  void set_output(Shape leading, const Shape& table, size_t first_kept) {
    rows_ = elements(leading);
    width_ = extent(table, first_kept, table.size());
    leading.insert(leading.end(), table.begin() + static_cast<ptrdiff_t>(first_kept), table.end());
    traits_.shapes = {leading};
  }

  int table_;          ///< Its slot.
  int64_t rows_ = 0;   ///< Of the output.
  int64_t width_ = 0;  ///< Values in a row.
  Shape sizes_;        ///< Of the table's axes that an index runs along.
  int64_t picks_ = 1;  ///< For GATHER: the indices of one batch entry,
  int64_t outer_ = 1;  ///< and how often they are used, once for each place on the axes before the chosen one.
};

class LookupKernel : public KernelOf<Lookup> {
 public:
  using KernelOf::KernelOf;

 protected:
  /// Which row of the table becomes a row of the output, or kNone for zeros.
  virtual int64_t source_row(const Call& call, int sample, int64_t row) const = 0;

  /// Indices come with the data, so this is the one check that cannot be made when planning.
  static int64_t checked(float index, int size) {
    require(index >= 0 && index < static_cast<float>(size),
            "the data makes the model look up index {} in a table of {}", index, size);
    return static_cast<int64_t>(index);
  }

 private:
  void forward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      for (int64_t row = 0; row < rows_; ++row) {
        const int64_t source = source_row(call, sample, row);
        float* to = call.outputs[0].at(sample) + row * width_;
        source == kNone ? std::fill_n(to, width_, 0.0F)
                        : std::copy_n(call.inputs[table_].at(sample) + source * width_, width_, to);
        if (call.outputs.size() > 1) call.outputs[1].at(sample)[row] = source != kNone;
      }
    }
  }

  void backward(const Call& call) const override {
    for (int sample = 0; call.inputs[table_].gradient && sample < call.samples; ++sample) {
      for (int64_t row = 0; row < rows_; ++row) {
        const int64_t source = source_row(call, sample, row);
        const float* errors = call.outputs[0].gradient_at(sample) + row * width_;
        for (int64_t i = 0; source != kNone && i < width_; ++i)
          call.inputs[table_].gradient_at(sample)[source * width_ + i] += errors[i];
      }
    }
  }
};

/// EMBEDDING_LOOKUP is a GATHER along the first axis, with its inputs the other way round.
template <int kTable>
class Gather : public Lookup {
 public:
  explicit Gather(const Node& node) : Lookup(node, kTable) {
    const Shape& table = node.shape(kTable);
    const Shape& indices = node.shape(1 - kTable);
    const int axis = resolve_axis(node.options().integer("axis"), table.size());
    const int64_t given = node.options().integer("batch_dims");
    const int64_t batch = given < 0 ? given + std::ssize(indices) : given;
    require(batch >= 0 && batch <= axis && batch <= std::ssize(indices) &&
                std::equal(table.begin(), table.begin() + batch, indices.begin()),
            "its indices {} do not fit {}", to_string(indices), to_string(table));
    Shape leading(table.begin(), table.begin() + axis);
    leading.insert(leading.end(), indices.begin() + batch, indices.end());
    set_output(leading, table, axis + 1);
    sizes_ = {table[axis]};
    picks_ = extent(indices, batch, indices.size());
    outer_ = extent(table, batch, axis);
  }
};

struct GatherKernel : LookupKernel {
  using LookupKernel::LookupKernel;

  int64_t source_row(const Call& call, int sample, int64_t row) const override {
    return row / picks_ * sizes_[0] +
           checked(call.inputs[1 - table_].at(sample)[row / picks_ / outer_ * picks_ + row % picks_], sizes_[0]);
  }
};

class GatherNd : public Lookup {
 public:
  explicit GatherNd(const Node& node) : Lookup(node, 0) {
    sizes_ = node.shape(0);
    const Shape& indices = node.shape(1);
    require(!indices.empty() && indices.back() <= std::ssize(sizes_), "its indices {} do not fit {}",
            to_string(indices), to_string(sizes_));
    set_output({indices.begin(), indices.end() - 1}, sizes_, indices.back());
    sizes_.resize(indices.back());
  }
};

struct GatherNdKernel : LookupKernel {
  using LookupKernel::LookupKernel;

  int64_t source_row(const Call& call, int sample, int64_t row) const override {
    const float* index = call.inputs[1].at(sample) + row * std::ssize(sizes_);
    int64_t source = 0;
    for (const int size : sizes_) source = source * size + checked(*index++, size);
    return source;
  }
};

/// Its inputs are the keys to find, the table's sorted keys, and the table. Its second output says which were
/// found.
class HashtableLookup : public Lookup {
 public:
  explicit HashtableLookup(const Node& node) : Lookup(node, 2) {
    require(!node.shape(2).empty() && node.shape(2)[0] == node.shape(1, 1)[0], "its keys do not fit its values {}",
            to_string(node.shape(2)));
    for (const float key : node.constant(1) ? node.values(1) : std::vector<float>())
      require(std::abs(key) < 0x1p24F, "its keys are past the limit of 2^24");
    set_output(node.shape(0, 1), node.shape(2), 1);
    traits_.shapes.push_back(node.shape(0));
  }
};

struct HashtableKernel : LookupKernel {
  using LookupKernel::LookupKernel;

  int64_t source_row(const Call& call, int sample, int64_t row) const override {
    const std::span keys(call.inputs[1].at(sample), call.inputs[1].size);
    const auto found = std::ranges::lower_bound(keys, call.inputs[0].at(sample)[row]);
    return found != keys.end() && *found == call.inputs[0].at(sample)[row] ? found - keys.begin() : kNone;
  }
};

}  // namespace

Operators lookup_operators() {
  return {{"EMBEDDING_LOOKUP", implement<Gather<1>, GatherKernel>(), Category::Dense},
          {"GATHER", implement<Gather<0>, GatherKernel>(), Category::Shape, OutputScale::SameAsInput},
          {"GATHER_ND", implement<GatherNd, GatherNdKernel>(), Category::Shape, OutputScale::SameAsInput},
          {"HASHTABLE_LOOKUP", implement<HashtableLookup, HashtableKernel>(), Category::Dense}};
}

}  // namespace hone
