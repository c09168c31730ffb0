#include <algorithm>
#include <numeric>

#include "tests/random/generator/draw.hpp"
#include "tests/support/buffers.hpp"

namespace tulle::tests {
namespace {

/// For each position of a rebuilt level, the one that it copies.
using Sources = std::vector<std::int64_t>;
constexpr std::int64_t gap = -1;

/// What the levels that share one array of positions allow.
struct Liberties {
  bool shuffle = false;
  bool duplicate = false;
};

Liberties liberties_of_run(std::span<const Level> levels) {
  Liberties liberties{.shuffle = !levels[0].ordered, .duplicate = !levels[0].unique};
  for (std::size_t next = 1; next < levels.size() && levels[next].kind == LevelKind::singleton; ++next) {
    liberties.shuffle &= !levels[next].ordered;
    liberties.duplicate = !levels[next].unique;
  }
  return liberties;
}

Sources draw_children(Dice& dice, std::int64_t begin, std::int64_t end, Liberties liberties) {
  Sources children;
  for (std::int64_t child = begin; child < end; ++child) {
    children.insert(children.end(), liberties.duplicate && dice.percent(25) ? 2 : 1, child);
  }
  if (liberties.shuffle) dice.shuffle(children);
  return children;
}

/// Rewrites `positions`, and returns the level's sources.
Sources rebuild_segments(Dice& dice, std::span<const Level> levels, const Sources& parents, Buffer& positions) {
  const bool loose = levels[0].kind == LevelKind::loose_compressed || levels[0].loose;
  const std::int64_t step = loose ? 2 : 1;
  std::vector<std::int64_t> bounds(loose ? 2 * parents.size() : parents.size() + 1);
  std::vector<std::size_t> order(parents.size());
  std::iota(order.begin(), order.end(), 0);
  if (loose) dice.shuffle(order);

  Sources sources;
  for (const std::size_t parent : order) {
    if (loose && dice.percent(30)) sources.push_back(gap);
    bounds[step * parent] = std::ssize(sources);
    if (const std::int64_t old = step * parents[parent]; parents[parent] != gap) {
      const Sources children =
          draw_children(dice, positions.integer(old), positions.integer(old + 1), liberties_of_run(levels));
      sources.insert(sources.end(), children.begin(), children.end());
    }
    bounds[step * parent + 1] = std::ssize(sources);
  }
  positions = buffer_of(bounds, positions.type());
  return sources;
}

Sources dense_children(const Sources& parents, std::int64_t size) {
  Sources sources;
  for (const std::int64_t parent : parents) {
    for (std::int64_t child = 0; child < size; ++child) sources.push_back(parent == gap ? gap : parent * size + child);
  }
  return sources;
}

Buffer gather(const Buffer& buffer, const Sources& sources, int in_gaps) {
  std::vector<Scalar> elements;
  for (const std::int64_t source : sources) elements.push_back(source == gap ? Scalar(in_gaps) : buffer[source]);
  return buffer_of(elements, buffer.type(), buffer.stride());
}

bool is_rigid(const Level& level) {
  return level.kind == LevelKind::batch || level.kind == LevelKind::structured ||
         level.expression.kind == LevelExpression::Kind::slot;
}

}  // namespace

Storage disarrange(Dice& dice, const Storage& storage) {
  const std::span<const Level> levels = storage.format.levels();
  if (std::ranges::any_of(levels, is_rigid)) return storage;
  Storage rebuilt = storage;
  Sources sources = {0};
  for (int level = 0; level < std::ssize(levels); ++level) {
    const LevelTraits& kind = traits(levels[level].kind);
    auto& [positions, coordinates] = rebuilt.levels[level];
    if (kind.full) sources = dense_children(sources, storage.level_size(level));
    if (kind.has_positions) sources = rebuild_segments(dice, levels.subspan(level), sources, positions);
    if (kind.has_coordinates) coordinates = gather(coordinates, sources, 0);
  }
  if (!storage.format.explicit_value()) rebuilt.values = gather(storage.values, sources, 77);
  return rebuilt;
}

}  // namespace tulle::tests
