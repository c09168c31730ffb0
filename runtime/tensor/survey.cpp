#include "runtime/tensor/survey.hpp"

#include <algorithm>
#include <atomic>
#include <type_traits>
#include <utility>

#include "runtime/format/maps.hpp"
#include "runtime/support/vectors.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {
namespace {

constexpr int vector_lanes = 8;
/// Longer than the usual tile, so that adding up the lanes of a vector costs little.
constexpr std::int64_t window_size = 2048;

/// Of numbers from the second on: whether one is negative or over a limit, and how many are no greater than the last.
struct Tally {
  bool out_of_range = false;
  std::int64_t stalls = 0;
};

template <class Index>
[[gnu::always_inline]] inline Tally tally_of(const Index* numbers, std::int64_t size, Index limit) {
  // Each width takes the test that AVX2 has instructions for.
  using Bits = std::make_unsigned_t<Index>;
  Bits greatest = 0;
  Bits signs = 0;
  Index rises = 0;
#pragma omp simd reduction(max : greatest) reduction(| : signs) reduction(+ : rises)
  for (std::int64_t at = 1; at < size; ++at) {
    const Bits number = numbers[at];
    if constexpr (sizeof(Index) == sizeof(std::int64_t)) signs |= number | (limit - number);
    else greatest = greatest > number ? greatest : number;
    rises += numbers[at] > numbers[at - 1] ? 1 : 0;
  }
  return {static_cast<Index>(signs) < 0 || std::cmp_greater(greatest, limit), size - 1 - rises};
}

template <class Index>
Tally tally(const Index* numbers, std::int64_t size, std::int64_t limit) {
  const auto own_limit = static_cast<Index>(std::min<std::int64_t>(limit, std::numeric_limits<Index>::max()));
  return with_widest_vectors([=](auto /*bytes*/) { return tally_of(numbers, size, own_limit); });
}

/// Some elements, with the one before them.
template <class Index>
class Window {
 public:
  const Index* load(const Indices& indices, Interval part) {
    return indices.load({part.begin - 1, part.end}, scratch_.data());
  }

 private:
  std::array<Index, window_size + 1> scratch_;
};

/// Adds up `count(window, zero of the type to load)` over the elements from the second to `size`. Each thread has its
/// own copy of `count`, and gives it consecutive windows.
template <class Count>
Tally total(Type type, std::int64_t size, const Count& count) {
  std::atomic<bool> out_of_range = false;
  std::atomic<std::int64_t> stalls = 0;
  for_each_part<vector_lanes>(size - 1, [&](Interval part) {
    Count own = count;
    Tally sum;
    for (std::int64_t begin = part.begin; begin < part.end; begin += window_size) {
      const Interval window{begin + 1, std::min(begin + window_size, part.end) + 1};
      const Tally found = type == i32 ? own(window, std::int32_t{}) : own(window, std::int64_t{});
      sum = {sum.out_of_range || found.out_of_range, sum.stalls + found.stalls};
    }
    if (sum.out_of_range) out_of_range = true;
    stalls += sum.stalls;
  });
  return {out_of_range, stalls};
}

/// A stall at the start of a fiber is no fault, and is taken back while its coordinates are in the cache.
template <class Position>
Tally tally_fibers(const LevelView& level, const Position* starts, std::int64_t size) {
  const Position* next = nullptr;
  return total(level.coordinates.type(), size, [=, &level]<class Index>(Interval part, Index) mutable {
    Window<Index> window;
    const Index* numbers = window.load(level.coordinates, part);
    Tally found = tally(numbers, part.size() + 1, level.size - 1);
    const Position* start = next != nullptr ? next : std::lower_bound(starts, starts + level.parents, part.begin);
    for (; *start < part.end; ++start) {
      const Index* before = numbers + (*start - part.begin);
      found.stalls -= (start[0] != start[-1]) & (before[1] <= before[0]);
    }
    next = start;
    return found;
  });
}

Tally tally_fibers(const LevelView& level, const Buffer& positions, std::int64_t size) {
  const Buffer starts = adjacent(positions, positions.type() == i32 ? i32 : i64);
  return starts.type() == i32 ? tally_fibers(level, elements<std::int32_t>(starts), size)
                              : tally_fibers(level, elements<std::int64_t>(starts), size);
}

/// The stalls are the entries that do not follow the one before in lexicographic order.
Tally tally_tuples(std::span<const LevelView> run, std::int64_t size) {
  const auto is_narrow = [](const LevelView& level) { return level.coordinates.type() == i32; };
  return total(std::ranges::all_of(run, is_narrow) ? i32 : i64, size, [&]<class Index>(Interval part, Index) {
    Window<Index> window;
    std::array<Index, window_size> rises;
    std::fill_n(rises.begin(), part.size(), 0);
    Tally found;
    for (auto level = run.rbegin(); level != run.rend(); ++level) {
      const Index* numbers = window.load(level->coordinates, part);
      found.out_of_range |= tally(numbers, part.size() + 1, level->size - 1).out_of_range;
#pragma omp simd
      for (std::int64_t at = 0; at < part.size(); ++at) {
        rises[at] = (numbers[at + 1] > numbers[at]) | ((numbers[at + 1] == numbers[at]) & rises[at]);
      }
    }
    found.stalls = std::count(rises.begin(), rises.begin() + part.size(), 0);
    return found;
  });
}

bool is_plain(const LevelView& level) {
  return traits(level.level.kind).has_positions && !level.loose && level.batches == 1 && level.unit == 1;
}

}  // namespace

bool has_plain_positions(const LevelView& level) {
  if (!is_plain(level) || level.positions[0] != 0) return false;
  if (level.lists_coordinates && level.positions[level.parents] > level.coordinates.size()) return false;
  const auto count = [&]<class Index>(Interval part, Index) {
    Window<Index> window;
    return Tally{.out_of_range = falls(window.load(level.positions, part), part.size() + 1)};
  };
  return !total(level.positions.type(), level.parents + 1, count).out_of_range;
}

Soundness survey(const Storage& storage, std::span<const LevelView> run) {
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
  const Tally found =
      run.size() > 1 ? tally_tuples(run, size) : tally_fibers(head, storage.levels[head.index].positions, size);
  if (found.out_of_range) return Soundness::doubtful;
  return found.stalls == 0 ? Soundness::ascending : Soundness::bounded;
}

}  // namespace tulle
