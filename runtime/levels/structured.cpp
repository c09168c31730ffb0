// `structured[n, m]`: exactly n of the m coordinates under each parent.
#include <fmt/ranges.h>

#include "runtime/levels/level.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

[[noreturn]] void refuse_overfull(const LevelInput& input, std::int64_t parent, std::int64_t entries) {
  std::vector<std::int64_t> coordinates(input.index + 1);
  for (int level = input.index - 1; level >= 0; --level) {
    coordinates[level] = parent % input.tensor.level_size(level);
    parent /= input.tensor.level_size(level);
  }
  fail("the group of {} that starts at ({}) has {} entries, but structured[{}, {}] holds {}; prune keeps the largest",
       input.level.m, fmt::join(to_dimensions(input.tensor.format, coordinates), ", "), entries, input.level.n,
       input.level.m, input.level.n);
}

/// All the cells of a group, or those that are left when just enough implicit values have been dropped.
void choose_cells(const LevelInput& input, std::int64_t parent, std::vector<std::int64_t>& kept) {
  const Interval group = input.groups[parent];
  const Storage& tensor = input.tensor;
  std::int64_t excess = group.size() - input.level.n;
  kept.clear();
  for (std::int64_t cell = group.begin; cell < group.end; ++cell) {
    if (excess > 0 && tensor.values[cell].same_as(tensor.format.implicit_value().cast(tensor.type))) {
      --excess;
    } else {
      kept.push_back(cell);
    }
  }
  if (excess > 0) refuse_overfull(input, parent, std::ssize(kept));
}

class Structured final : public LevelScheme {
 public:
  std::int64_t position_count(const LevelView& level) const override {
    return checked_product(level.parents, level.level.n);
  }

  Interval children(const LevelView& level, std::int64_t parent) const override {
    return {parent * level.level.n, (parent + 1) * level.level.n};
  }

  // A short group is padded at its lowest free coordinates. A dropped cell joins the position before it, where it
  // either follows that position's own cell, and is ignored, or gives padding the implicit value that it has anyway.
  PackedLevel pack(const LevelInput& input) const override {
    const Indices column(input.run.front());
    const Groups children = Groups::allocate(checked_product(input.parents, input.level.n));
    const Buffer coordinates = Buffer::allocate(column.type(), children.count());
    for_each_part(input.parents, [&, written = Indices(coordinates)](Interval part) {
      std::vector<std::int64_t> kept;
      for (std::int64_t parent = part.begin; parent < part.end; ++parent) {
        choose_cells(input, parent, kept);
        std::int64_t padding = input.level.n - std::ssize(kept);
        std::int64_t position = parent * input.level.n;
        auto next = kept.begin();
        for (std::int64_t coordinate = 0; padding > 0 || next != kept.end(); ++coordinate) {
          const bool stored = next != kept.end() && column[*next] == coordinate;
          if (!stored && padding == 0) continue;
          children.starts()[position] = next != kept.end() ? *next : input.groups[parent].end;
          written.set(position++, coordinate);
          next += stored ? 1 : 0;
          padding -= stored ? 0 : 1;
        }
      }
    });
    children.starts()[children.count()] = column.size();
    return {{.coordinates = coordinates}, children};
  }
};

}  // namespace

const LevelScheme& structured_scheme() {
  static const Structured scheme;
  return scheme;
}

}  // namespace tulle
