// `ragged`: the coordinates from 0 up to each parent's own length.
#include "runtime/levels/level.hpp"
#include "runtime/levels/positions.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

class Ragged final : public LevelScheme {
 public:
  std::int64_t position_count(const LevelView& level) const override { return stored_position_count(level); }
  Interval children(const LevelView& level, std::int64_t parent) const override { return stored_fiber(level, parent); }

  PackedLevel pack(const LevelInput& input) const override {
    const Indices column(input.run.front());
    const Groups fibers = Groups::allocate(input.parents);
    fibers.starts()[0] = 0;
    for (std::int64_t parent = 0; parent < input.parents; ++parent) {
      const Interval group = input.groups[parent];
      const std::int64_t length = group.empty() ? 0 : column[group.end - 1] + 1;
      if (length >= bounds_of(i64).greatest - fibers.start(parent)) fail("the ragged rows cannot fit in memory");
      fibers.starts()[parent + 1] = fibers.start(parent) + length;
    }
    const Groups children = Groups::allocate(fibers.start(input.parents));
    for (std::int64_t parent = 0; parent < input.parents; ++parent) {
      split_by_coordinate(input.groups[parent], column, fibers[parent].size(),
                          children.starts() + fibers.start(parent));
    }
    children.starts()[children.count()] = column.size();
    return {{.positions = store_fibers(input, fibers)}, children};
  }
};

}  // namespace

const LevelScheme& ragged_scheme() {
  static const Ragged scheme;
  return scheme;
}

}  // namespace tulle
