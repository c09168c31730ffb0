// `compressed` and `loose_compressed`: a list of coordinates under each parent.
#include <algorithm>

#include "runtime/levels/level.hpp"
#include "runtime/levels/positions.hpp"

namespace tulle {
namespace {

/// Tells where a cell needs a position of its own, and does not join the cell before it.
class Boundaries {
 public:
  explicit Boundaries(std::span<const Buffer> run) : columns_(run.begin(), run.end()) {}

  bool before(Interval group, std::int64_t cell) const {
    return cell == group.begin ||
           std::ranges::any_of(columns_, [&](const Indices& column) { return column[cell] != column[cell - 1]; });
  }

 private:
  std::vector<Indices> columns_;
};

Groups count_fibers(const LevelInput& input, const Boundaries& boundaries) {
  Groups fibers = Groups::allocate(input.parents);
  std::int64_t count = 0;
  for (std::int64_t parent = 0; parent < input.parents; ++parent) {
    fibers.starts()[parent] = count;
    const Interval group = input.groups[parent];
    for (std::int64_t cell = group.begin; cell < group.end; ++cell) count += boundaries.before(group, cell) ? 1 : 0;
  }
  fibers.starts()[input.parents] = count;
  return fibers;
}

/// Every batch gets as many positions as the fullest needs.
PackedLevel fill_fibers(const LevelInput& input, const Boundaries& boundaries, const Groups& fibers) {
  const auto parents_of = [&](std::int64_t batch) {
    const std::int64_t count = input.parents / input.batches;
    return Interval{batch * count, (batch + 1) * count};
  };
  std::int64_t capacity = 0;
  for (std::int64_t batch = 0; batch < input.batches; ++batch) {
    capacity = std::max(capacity, fibers.start(parents_of(batch).end) - fibers.start(parents_of(batch).begin));
  }
  const Indices column(input.run.front());
  const Groups children = Groups::allocate(checked_product(capacity, input.batches));
  const Buffer coordinates = Buffer::allocate(column.type(), children.count());
  std::int64_t position = 0;
  const auto append = [&, written = Indices(coordinates)](std::int64_t cell, std::int64_t coordinate) {
    children.starts()[position] = cell;
    written.set(position++, coordinate);
  };
  for (std::int64_t batch = 0; batch < input.batches; ++batch) {
    const Interval parents = parents_of(batch);
    for (std::int64_t parent = parents.begin; parent < parents.end; ++parent) {
      const Interval group = input.groups[parent];
      for (std::int64_t cell = group.begin; cell < group.end; ++cell) {
        if (boundaries.before(group, cell)) append(cell, column[cell]);
      }
    }
    while (position < (batch + 1) * capacity) append(input.groups.start(parents.end), 0);
  }
  children.starts()[position] = column.size();
  return {{store_fibers(input, fibers), coordinates}, children};
}

class Compressed final : public LevelScheme {
 public:
  std::int64_t position_count(const LevelView& level) const override { return stored_position_count(level); }
  Interval children(const LevelView& level, std::int64_t parent) const override { return stored_fiber(level, parent); }

  PackedLevel pack(const LevelInput& input) const override {
    const Buffer& column = input.run.front();
    if (input.ends_cells && input.batches == 1) {
      return {{store_fibers(input, input.groups), column}, Groups::identity(column.size())};
    }
    const Boundaries boundaries(input.run);
    return fill_fibers(input, boundaries, count_fibers(input, boundaries));
  }
};

}  // namespace

const LevelScheme& compressed_scheme() {
  static const Compressed scheme;
  return scheme;
}

}  // namespace tulle
