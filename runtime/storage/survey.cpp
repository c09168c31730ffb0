#include "runtime/storage/survey.hpp"

#include <algorithm>
#include <atomic>
#include <climits>
#include <type_traits>

#include "runtime/format/maps.hpp"

#ifdef __x86_64__
#define TULLE_WIDEST_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define TULLE_WIDEST_VECTORS
#endif

namespace tulle {
namespace {

/// These passes are several times quicker than those that `chunk_count` is meant for.
constexpr std::int64_t elements_per_unit = 4;

/// Of numbers from the second on: whether one is negative or over a limit, and how many do not rise by some step.
struct Tally {
  bool out_of_range = false;
  std::int64_t stalls = 0;
};

/// For numbers in range, each test is the sign of a difference, which vectorises on every processor.
template <class Index>
[[gnu::always_inline]] inline Tally tally_of(const Index* numbers, std::int64_t size, Index limit, Index step) {
  using Bits = std::make_unsigned_t<Index>;
  constexpr int sign = (CHAR_BIT * sizeof(Index)) - 1;
  Bits signs = 0;
  Bits stalls = 0;
#pragma omp simd reduction(| : signs) reduction(+ : stalls)
  for (std::int64_t at = 1; at < size; ++at) {
    const Bits number = numbers[at];
    signs |= number | (limit - number);
    stalls += (number - numbers[at - 1] - step) >> sign;
  }
  return {signs >> sign != 0, static_cast<std::int64_t>(stalls)};
}

TULLE_WIDEST_VECTORS Tally tally(const std::int32_t* numbers, std::int64_t size, std::int64_t limit, int step) {
  return tally_of<std::int32_t>(numbers, size, std::min<std::int64_t>(limit, INT32_MAX), step);
}

TULLE_WIDEST_VECTORS Tally tally(const std::int64_t* numbers, std::int64_t size, std::int64_t limit, int step) {
  return tally_of<std::int64_t>(numbers, size, limit, step);
}

/// A tile, with the element before it.
template <class Index>
class Window {
 public:
  const Index* load(const Indices& indices, Interval tile) {
    return indices.load({tile.begin - 1, tile.end}, scratch_.data());
  }

 private:
  std::array<Index, tile_size + 1> scratch_;
};

/// Adds up `count(tile, zero of the type to load)` over the elements from the second to `size`.
template <class Count>
Tally total(Type type, std::int64_t size, const Count& count) {
  std::atomic<bool> out_of_range = false;
  std::atomic<std::int64_t> stalls = 0;
  const int chunks = chunk_count(size / elements_per_unit);
  for_each_chunk(chunks, [&](int chunk) {
    Tally sum;
    for_each_tile(Interval{1, size}.part(chunk, chunks), [&](Interval tile) {
      const Tally part = type == i32 ? count(tile, std::int32_t{}) : count(tile, std::int64_t{});
      sum = {sum.out_of_range || part.out_of_range, sum.stalls + part.stalls};
    });
    if (sum.out_of_range) out_of_range = true;
    stalls += sum.stalls;
  });
  return {out_of_range, stalls};
}

Tally tally_all(const Indices& numbers, std::int64_t size, std::int64_t limit, int step) {
  return total(numbers.type(), size, [&]<class Index>(Interval tile, Index) {
    Window<Index> window;
    return tally(window.load(numbers, tile), tile.size() + 1, limit, step);
  });
}

/// The stalls are the entries that do not follow the one before in lexicographic order.
Tally tally_tuples(std::span<const LevelView> run, std::int64_t size) {
  const bool is_narrow =
      std::ranges::all_of(run, [](const LevelView& level) { return level.coordinates.type() == i32; });
  return total(is_narrow ? i32 : i64, size, [&]<class Index>(Interval tile, Index) {
    Window<Index> window;
    Tile<Index> rises{};
    Tally sum;
    for (auto level = run.rbegin(); level != run.rend(); ++level) {
      const Index* numbers = window.load(level->coordinates, tile);
      sum.out_of_range |= tally(numbers, tile.size() + 1, level->size - 1, 0).out_of_range;
#pragma omp simd
      for (std::int64_t at = 0; at < tile.size(); ++at) {
        rises[at] = (numbers[at + 1] > numbers[at]) | ((numbers[at + 1] == numbers[at]) & rises[at]);
      }
    }
    sum.stalls = std::count(rises.begin(), rises.begin() + tile.size(), 0);
    return sum;
  });
}

/// How many fibers start with a stall, which is no fault.
std::int64_t stalls_between_fibers(const LevelView& level, std::int64_t size) {
  const auto count = [&]<class Index>(Interval tile, Index) {
    Window<Index> window;
    const Index* starts = window.load(level.positions, tile);
    Tally sum;
    const Indices coordinates = level.coordinates;
    for (std::int64_t fiber = 1; fiber <= tile.size(); ++fiber) {
      const std::int64_t at = std::clamp<std::int64_t>(starts[fiber], 1, size - 1);
      const bool is_new = (starts[fiber] > starts[fiber - 1]) & (starts[fiber] < size);
      sum.stalls += is_new & (coordinates[at] <= coordinates[at - 1]);
    }
    return sum;
  };
  return total(level.positions.type(), level.parents, count).stalls;
}

bool is_plain(const LevelView& level) {
  return traits(level.level.kind).has_positions && !level.loose && level.batches == 1 && level.unit == 1;
}

}  // namespace

bool has_plain_positions(const LevelView& level) {
  if (!is_plain(level) || level.positions[0] != 0) return false;
  const std::int64_t limit = level.lists_coordinates ? level.coordinates.size() : INT64_MAX;
  const Tally found = tally_all(level.positions, level.parents + 1, limit, 0);
  return !found.out_of_range && found.stalls == 0;
}

Soundness survey(std::span<const LevelView> run) {
  const LevelView& head = run.front();
  const bool is_list =
      is_plain(head) && head.lists_coordinates && head.level.expression.kind != ExpressionKind::difference;
  if (!is_list || (run.size() > 1 && head.parents > 1)) return Soundness::doubtful;
  const std::int64_t size = head.positions[head.parents];
  if (size == 0) return Soundness::ascending;
  const auto starts_in_range = [](const LevelView& level) {
    return level.coordinates[0] >= 0 && level.coordinates[0] < level.size;
  };
  if (!std::ranges::all_of(run, starts_in_range)) return Soundness::doubtful;
  const Tally found = run.size() > 1 ? tally_tuples(run, size) : tally_all(head.coordinates, size, head.size - 1, 1);
  if (found.out_of_range) return Soundness::doubtful;
  const bool ascends =
      found.stalls == 0 || (found.stalls < head.parents && found.stalls == stalls_between_fibers(head, size));
  return ascends ? Soundness::ascending : Soundness::bounded;
}

}  // namespace tulle
