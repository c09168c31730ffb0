// Unions and intersections of fibers. Built for the portable fallbacks, for this processor, and for AVX2.
#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <vector>

#include <gtest/gtest.h>
#include <tulle/kernel/fiber_set.hpp>
#include <tulle/kernel/unite.hpp>

namespace tulle::kernel {
namespace {

/// Its blocks have no byte to spare, so that a sanitizer sees any overrun.
struct ExactScratch : Scratch {
  explicit ExactScratch(i64 table_limit = 0) : Scratch{reserve_block, table_limit} {}

  static void* reserve_block(Scratch* scratch, int number, i64 bytes) {
    std::vector<u8>& block = static_cast<ExactScratch*>(scratch)->blocks[number];
    if (std::ssize(block) < bytes) block = std::vector<u8>(bytes);
    return block.data();
  }

  std::map<int, std::vector<u8>> blocks;
};

template <class T>
struct Rows {
  std::vector<u32> positions = {0};
  std::vector<u32> coordinates;
  std::vector<T> values;

  /// The first and the last coordinate are likelier than others, and so are low ones, where rows then overlap.
  Rows(const std::vector<int>& lengths, u32 extent, std::mt19937& engine) {
    for (const int length : lengths) {
      std::set<u32> row;
      for (int drawn = 0; drawn < length; ++drawn) {
        const u32 low = engine() % std::min<u32>(extent, 3 * length);
        row.insert(engine() % 8 == 0 ? extent - 1 - low : low);
      }
      for (const u32 coordinate : row) {
        coordinates.push_back(coordinate);
        values.push_back(T(1 + engine() % 9));
      }
      positions.push_back(coordinates.size());
    }
  }
};

std::vector<int> lengths_up_to(int most, int rows, std::mt19937& engine) {
  std::vector<int> lengths(rows);
  for (int& length : lengths) length = static_cast<int>(engine() % (most + 1));
  return lengths;
}

/// Each operand's value is a decimal digit of the result's.
template <class T, int... Number>
void check_union(int rows, int longest, u32 extent) {
  std::mt19937 engine(rows + longest);
  const std::vector<Rows<T>> operands = {Rows<T>(lengths_up_to(longest >> Number, rows, engine), extent, engine)...};
  const i64 begin = rows / 7;
  std::vector<i64> expected_ends(rows + 1);
  std::vector<std::pair<u32, f64>> expected;
  for (i64 row = begin; row < rows; ++row) {
    std::map<u32, f64> sums;
    for (f64 weight = 1; const Rows<T>& each : operands) {
      for (u32 at = each.positions[row]; at < each.positions[row + 1]; ++at)
        sums[each.coordinates[at]] += weight * each.values[at];
      weight *= 10;
    }
    expected.insert(expected.end(), sums.begin(), sums.end());
    expected_ends[row + 1] = std::ssize(expected);
  }

  ExactScratch scratch;
  ExactScratch notes;
  Task task{.scratch = &scratch, .notes = &notes};
  Union united(task, sizeof...(Number), begin, rows, extent);
  ASSERT_EQ(count_union(united, Fibers(operands[Number].positions.data(), operands[Number].coordinates.data())...),
            std::ssize(expected));
  ASSERT_TRUE(united.open_notes(0));
  std::vector<i64> ends(rows + 1);
  std::vector<u32> coordinates(expected.size());
  std::vector<std::pair<u32, f64>> found;
  Spread<T> spreads[] = {Spread(united, Number, operands[Number].values.data(), operands[Number].positions[begin],
                                operands[Number].positions[rows])...};
  united.for_fibers([&](i64 row, i64 /*from*/, i64 to) { ends[row + 1] = to; });
  united.append(coordinates.data(), 0, [&](i64 from, i64 to) {
    for (Spread<T>& spread : spreads) spread.read(from, to);
    for (i64 at = from; at < to; ++at) {
      f64 sum = 0;
      for (int number = sizeof...(Number); number-- > 0;)
        sum = (10 * sum) + (united.has(number, at) ? spreads[number].at(at - from) : 0);
      found.emplace_back(coordinates[at], sum);
    }
  });
  EXPECT_EQ(ends, expected_ends);
  EXPECT_EQ(found, expected);
}

TEST(Unions, HoldEachEntryOfAnyOperandOnce) {
  for (const auto& [rows, longest] : {std::pair{0, 0}, {1, 1}, {40, 0}, {3000, 2}, {700, 40}, {5, 9000}}) {
    SCOPED_TRACE(testing::Message() << rows << " rows of up to " << longest);
    check_union<f64, 0, 1>(rows, longest, 1);
    check_union<f64, 0, 1>(rows, longest, (1 << 25) - 1);
    check_union<f32, 0, 1, 2>(rows, longest, 1 << 14);
    check_union<i16, 0, 1, 2, 3, 4, 5, 6, 7>(rows, longest, (1 << 19) - 1);
  }
}

TEST(Unions, EndAtEveryPlaceInAStep) {
  for (int rows = 1; rows < 3 * merge_step; ++rows) check_union<f64, 0, 1>(rows, 3, 50);
}

TEST(FiberSets, CountWhatTheyShareWithAnotherFiber) {
  constexpr u32 extent = 500;
  std::mt19937 engine(1);
  const Rows<f32> rows(lengths_up_to(100, 120, engine), extent, engine);
  const u32* const coordinates = rows.coordinates.data();
  for (const i64 table_limit : {0U, extent}) {
    ExactScratch scratch(table_limit);
    Task task{.scratch = &scratch};
    FiberSet set(task, 0, extent, coordinates);
    for (auto held = rows.positions.begin(); held + 1 != rows.positions.end(); ++held) {
      set.cover(held[0], held[1]);
      const auto is_held = [&](u32 own) {
        return std::binary_search(coordinates + held[0], coordinates + held[1], own);
      };
      for (auto other = rows.positions.begin(); other + 1 != rows.positions.end(); ++other) {
        ASSERT_EQ(set.count(coordinates, other[0], other[1]),
                  std::count_if(coordinates + other[0], coordinates + other[1], is_held));
      }
    }
  }
}

}  // namespace
}  // namespace tulle::kernel
