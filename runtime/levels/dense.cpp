// `dense` and `batch`: every coordinate under every parent, and no buffers.
#include "runtime/levels/level.hpp"

namespace tulle {
namespace {

class Dense final : public LevelScheme {
 public:
  std::int64_t position_count(const LevelView& level) const override {
    return checked_product(level.parents, level.size);
  }

  Interval children(const LevelView& level, std::int64_t parent) const override {
    return {parent * level.size, (parent + 1) * level.size};
  }

  PackedLevel pack(const LevelInput& input) const override {
    const Groups children = Groups::allocate(checked_product(input.parents, input.size));
    const Indices column(input.run.front());
    for (std::int64_t parent = 0; parent < input.parents; ++parent) {
      split_by_coordinate(input.groups[parent], column, input.size, children.starts() + (parent * input.size));
    }
    children.starts()[children.count()] = column.size();
    return {{}, children};
  }
};

}  // namespace

void split_by_coordinate(Interval group, const Indices& column, std::int64_t length, std::int64_t* starts) {
  std::int64_t cell = group.begin;
  for (std::int64_t coordinate = 0; coordinate < length; ++coordinate) {
    starts[coordinate] = cell;
    while (cell < group.end && column[cell] == coordinate) ++cell;
  }
}

const LevelScheme& dense_scheme() {
  static const Dense scheme;
  return scheme;
}

}  // namespace tulle
