#include <limits>
#include <random>

#include "tests/runtime/expectations.hpp"
#include "tests/support/buffers.hpp"

namespace tulle::tests {
namespace {

constexpr std::int64_t trillion = 1'000'000'000'000;

/// Unsorted, with duplicates, and with values whose sums are exact.
Entries random_entries(const Shape& shape, std::int64_t count, std::mt19937_64& random) {
  const auto column = [&](std::int64_t limit, Type type) {
    Integers numbers(std::ranges::count(shape, 0) > 0 ? 0 : count);
    for (std::int64_t& number : numbers) number = static_cast<std::int64_t>(random() % limit);
    return Buffer(numbers).copy_as(type);
  };
  Entries entries{.values = column(9, f64)};
  for (const std::int64_t extent : shape) entries.coordinates.push_back(column(extent, i64));
  return entries;
}

void expect_holds(const Storage& storage, const Nonzeros& expected) {
  SCOPED_TRACE(to_string(storage.format) + " " + testing::PrintToString(storage.shape));
  EXPECT_NO_THROW(validate(storage));
  EXPECT_EQ(nonzeros_of(unpack(storage)), expected);
}

std::vector<Format> formats_of_order_3() {
  std::vector<Format> formats = {dense,     csr,       csc,      dcsr,   dcsc, coo,     csf,
                                 bsr(2, 3), bsc(4, 1), nm(3, 3), jagged, ell,  sell(2), dia};
  for (const char* levels : {
           "k : dense, j floordiv 2 : dense, i : dense, j mod 2 : dense",
           "i : batch, j : dense, k : compressed",
           "j : batch, i : batch, k : loose_compressed",
           "i : batch, j : compressed, k : compressed",
           "i : batch, j : compressed(nonunique), k : singleton",
           "i : batch, j : compressed, k : dense",
           "i : compressed(nonunique), j : dense, k : compressed(nonordered)",
           "k : loose_compressed(nonunique), i : singleton(nonunique), j : singleton",
           "i : compressed, j : ragged(loose), k : ragged",
           "i floordiv 3 : compressed, k : dense, i mod 3 : compressed, j : dense",
           "i : dense, j : dense, slot : dense, k : singleton",
           "k : dense, slot : ragged, j : dense, i : singleton",
           "i - k : compressed(nonunique), j : singleton(soa), k : compressed",
       }) {
    formats.emplace_back(std::string("map = (i, j, k) -> (") + levels + ")");
  }
  return formats;
}

TEST(Pack, ConvertsBetweenAllFormats) {
  std::mt19937_64 random(1);
  const std::vector<Format> formats = formats_of_order_3();
  for (const Shape& shape : std::vector<Shape>{{3, 5, 7}, {1, 1, 1}, {0, 2, 2}, {2, 0, 2}, {2, 2, 0}, {4, 2, 6}}) {
    for (const int count : {0, 3, 40}) {
      const Entries entries = random_entries(shape, count, random);
      const Nonzeros expected = nonzeros_of(entries);
      for (const Format& from : formats) {
        const Tensor tensor(pack(shape, entries, from.with_widths(0, count == 3 ? 8 : 0)));
        expect_holds(tensor.clone().storage(), expected);
        EXPECT_EQ(tensor.entry_count(), unpack(tensor.storage()).values.size());
        for (const auto& [cell, value] : expected) EXPECT_EQ(tensor.at(cell), value) << to_string(from);
        for (int turn = 0; turn < 3; ++turn) {
          expect_holds(repack(tensor.storage(), formats[random() % formats.size()]), expected);
        }
      }
    }
  }
}

TEST(Pack, SortsManyEntriesInParallel) {
  std::mt19937_64 random(2);
  for (const Shape& shape : std::vector<Shape>{{900, 700}, {3, 70'000}, {70'000, 3}, {40'000, 2'000'000}}) {
    const Entries entries = random_entries(shape, 20'000, random);
    const Nonzeros expected = nonzeros_of(entries);
    const Storage rows = pack(shape, entries, csr);
    expect_holds(rows, expected);
    expect_holds(pack(shape, entries, dcsc), expected);
    for (const Format& format : {csc, coo, bsr(3, 2), bsc(2, 2)}) expect_holds(repack(rows, format), expected);
    expect_holds(repack(repack(rows, csc.with_widths(64, 64)), csr), expected);
  }
}

TEST(Pack, CostsFollowTheEntries) {
  std::mt19937_64 random(3);
  for (const Shape& shape :
       std::vector<Shape>{{trillion, trillion}, {1 << 22, 1 << 22, 1 << 22}, {2, trillion, 3, trillion}}) {
    const Entries entries = random_entries(shape, 10, random);
    const Storage list = pack(shape, entries, coo);
    expect_holds(list, nonzeros_of(entries));
    expect_holds(repack(list, csf), nonzeros_of(entries));
  }
  EXPECT_EQ(Tensor({trillion, trillion}, dcsr).coordinates(1).type(), i64);
  EXPECT_THAT([] { Tensor({trillion, trillion}, csr); }, fails_with("cannot fit in memory"));
}

TEST(Pack, CombinesDuplicatesInOrder) {
  const Reals values = {2, 7, 5, 3};
  for (const Format& format : {dense, csr, coo, bsr(2, 2), ell}) {
    const auto with = [&](Duplicates rule) {
      return from_entries({2, 2}, {{1, 0, 1, 1}, {0, 0, 0, 0}}, values, format, rule);
    };
    EXPECT_THAT(cells_of(with(Duplicates::sum)), ElementsAre(7, 0, 10, 0));
    EXPECT_THAT(cells_of(with(Duplicates::product)), ElementsAre(7, 0, 30, 0));
    EXPECT_THAT(cells_of(with(Duplicates::min)), ElementsAre(7, 0, 2, 0));
    EXPECT_THAT(cells_of(with(Duplicates::max)), ElementsAre(7, 0, 5, 0));
    EXPECT_THAT(cells_of(with(Duplicates::last)), ElementsAre(7, 0, 3, 0));
    EXPECT_THAT([&] { with(Duplicates::error); }, fails_with("the entry (1, 0) is a duplicate"));
  }
}

TEST(Pack, TakesEveryTypeAndWidth) {
  for (const Type type : all_types) {
    for (const int position_width : {8, 16, 32, 64}) {
      for (const int coordinate_width : {8, 16, 32, 64}) {
        const Tensor tensor = from_entries({2, 256}, {{1, 0, 1}, {255, 3, 255}}, buffer_of(Reals{1, 1, 1}, type, 2),
                                           dcsr.with_widths(position_width, coordinate_width));
        EXPECT_EQ(size_of(tensor.positions(1).type()) * 8, position_width);
        EXPECT_EQ(size_of(tensor.coordinates(0).type()) * 8, coordinate_width);
        EXPECT_THAT(listed(tensor.coordinates(1)), ElementsAre(3, 255));
        EXPECT_THAT(listed(tensor.values()), ElementsAre(1, type == boolean ? 1 : 2));
      }
    }
  }
}

TEST(Pack, RefusesWhatDoesNotFit) {
  const Reals one = {1};
  const Reals many(300, 1);
  const auto packing = [&](std::int64_t column, const char* format) {
    return [&one, column, format] { from_entries({2, 400}, {{0}, {column}}, one, format); };
  };
  EXPECT_THAT(packing(-2, "csr"), fails_with("coordinate -2 is out of range for dimension 1 of size 400"));
  EXPECT_THAT(packing(400, "csr"), fails_with("coordinate 400 is out of range"));
  EXPECT_THAT(packing(300, "csr, crdWidth = 8"), fails_with("coordinate 300 does not fit crdWidth = 8"));
  EXPECT_THAT(packing(255, "ell, crdWidth = 8"), fails_with("coordinate 255 does not fit crdWidth = 8"));
  EXPECT_THAT(packing(128, "dia, crdWidth = 8"), fails_with("coordinate 128 does not fit crdWidth = 8"));
  EXPECT_THAT([&] { convert(view(many), "csr, posWidth = 8"); }, fails_with("position 300 does not fit posWidth = 8"));
  EXPECT_THAT([] { Tensor({2}, "csr, implicitVal = inf", i32); },
              fails_with("implicitVal = inf is not a value of i32"));
}

TEST(Pack, LaysOutPaddedFormats) {
  const Reals cells = {1, 0, 2, 0, 0, 0, 0, 3, 0};
  const Tensor slots = tensor_of({3, 3}, cells, ell);
  EXPECT_THAT(listed(slots.coordinates(2)), ElementsAre(0, -1, 1, 2, -1, -1));
  EXPECT_THAT(listed(slots.values()), ElementsAre(1, 0, 3, 2, 0, 0));
  EXPECT_EQ(slots.entry_count(), 3);

  const Tensor slices = tensor_of({3, 3}, cells, sell(2));
  EXPECT_THAT(listed(slices.positions(1)), ElementsAre(0, 4, 6));
  EXPECT_THAT(listed(slices.coordinates(3)), ElementsAre(0, -1, 2, -1, 1, -1));

  const Tensor diagonals = tensor_of({3, 3}, cells, dia);
  EXPECT_THAT(listed(diagonals.coordinates(0)), ElementsAre(-1, 0, 2));
  EXPECT_THAT(listed(diagonals.values()), ElementsAre(0, 3, 0, 1, 0, 0, 0, 0, 2));
  EXPECT_EQ(diagonals.entry_count(), 6);

  const Tensor rows = tensor_of({3, 3}, cells, jagged);
  EXPECT_THAT(listed(rows.positions(1)), ElementsAre(0, 3, 3, 5));
  EXPECT_THAT(listed(rows.values()), ElementsAre(1, 0, 2, 0, 3));

  const Tensor batches = tensor_of({3, 3}, cells, "map = (i, j) -> (i : batch, j : compressed)");
  EXPECT_THAT(listed(batches.positions(1)), ElementsAre(0, 2, 0, 0, 0, 1));
  EXPECT_THAT(listed(batches.values()), ElementsAre(1, 2, 0, 0, 3, 0));
}

TEST(Pack, PadsAndChecksStructuredGroups) {
  const Tensor padded = tensor_of({10}, {0, 0, 0, 4, 0, 0, 0, 0, 0, 5}, nm(2, 4));
  EXPECT_THAT(listed(padded.coordinates(1)), ElementsAre(0, 3, 0, 1, 0, 1));
  EXPECT_THAT(listed(padded.values()), ElementsAre(0, 4, 0, 0, 0, 5));

  const Reals cells = {0, 0, 0, 0, 0, 1, 0, 2, 0, 0, 3, 0, 4, -6, 0, 5};
  EXPECT_THAT(listed(repack(view({12}, std::span(cells).first(12)).storage(), nm(2, 4)).values),
              ElementsAre(0, 0, 1, 2, 3, 0));
  EXPECT_THAT([&] { tensor_of({2, 8}, cells, nm(2, 4)); },
              fails_with("the group of 4 that starts at (1, 4) has 3 entries"));
  EXPECT_THAT(listed(prune(view({2, 8}, cells), nm(2, 4)).values()), ElementsAre(0, 0, 1, 2, 0, 3, -6, 5));
}

TEST(Pack, StoresNoExplicitValues) {
  const Reals values = {1, 0, 1};
  const Tensor pattern = from_entries({4}, {{3, 1, 0}}, values, "csr, explicitVal = 1");
  EXPECT_EQ(pattern.values().size(), 0);
  EXPECT_THAT(listed(pattern.coordinates(0)), ElementsAre(0, 3));
  EXPECT_THAT(cells_of(pattern), ElementsAre(1, 0, 0, 1));
  EXPECT_THAT([&] { from_entries({4}, {{3, 1, 3}}, values, "csr, explicitVal = 1"); },
              fails_with("the entry (3) is 2, but the format has explicitVal = 1"));
}

TEST(Convert, KeepsEveryCell) {
  const Reals values = {0, 4};
  const Tensor distances = from_entries({2, 2}, {{0, 1}, {0, 0}}, values, "csr, implicitVal = inf");
  for (const char* format : {"dense", "csc", "bsr(2, 2), implicitVal = inf", "coo, implicitVal = 4"}) {
    EXPECT_THAT(cells_of(convert(distances, format)), ElementsAre(0, infinity, 4, infinity)) << format;
  }
  EXPECT_EQ(convert(distances, f16).at({0, 1}), infinity);
  EXPECT_THAT([&] { convert(distances, i32); }, fails_with("implicitVal = inf"));
}

TEST(Convert, KeepsStoredZerosUntilTheyArePruned) {
  const Reals values = {0, 4};
  const Tensor stored = convert(from_entries({2, 2}, {{0, 1}, {0, 0}}, values, csr), coo);
  EXPECT_EQ(stored.entry_count(), 2);
  EXPECT_EQ(prune(stored).entry_count(), 1);
  EXPECT_EQ(prune(stored).format(), coo);
}

}  // namespace
}  // namespace tulle::tests
