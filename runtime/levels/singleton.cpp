// `singleton`: one coordinate for each position of the level above.
#include "runtime/levels/level.hpp"

namespace tulle {
namespace {

class Singleton final : public LevelScheme {
 public:
  std::int64_t position_count(const LevelView& level) const override { return level.parents; }
  Interval children(const LevelView& /*level*/, std::int64_t parent) const override { return {parent, parent + 1}; }

  PackedLevel pack(const LevelInput& input) const override {
    if (input.groups.is_identity()) return {{.coordinates = input.run.front()}, input.groups};
    const Indices column(input.run.front());
    const Buffer coordinates = Buffer::allocate(column.type(), input.parents);
    const std::int64_t filler = input.padded ? -1 : 0;
    for_each_part(input.parents, [&, written = Indices(coordinates)](Interval part) {
      for (std::int64_t parent = part.begin; parent < part.end; ++parent) {
        const Interval group = input.groups[parent];
        written.set(parent, group.empty() ? filler : column[group.begin]);
      }
    });
    return {{.coordinates = coordinates}, input.groups};
  }
};

}  // namespace

const LevelScheme& singleton_scheme() {
  static const Singleton scheme;
  return scheme;
}

}  // namespace tulle
