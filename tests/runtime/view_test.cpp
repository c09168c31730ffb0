#include "tests/runtime/expectations.hpp"

namespace tulle::tests {
namespace {

/// Looking cells up and converting walk a view in different ways, which must agree.
Reals viewed_cells(const Tensor& tensor) {
  Reals cells = cells_of(tensor);
  EXPECT_EQ(cells_of(convert(tensor, dense)), cells);
  return cells;
}

using Ints = std::vector<int>;

auto viewing(const Shape& shape, const Format& format, const std::vector<Ints>& indices, std::size_t value_count) {
  return [=] {
    const Reals values(value_count, 1);
    if (indices.size() == 1) view(shape, format, {indices[0], values});
    if (indices.size() == 2) view(shape, format, {indices[0], indices[1], values});
  };
}

TEST(Views, BorrowWithoutCopying) {
  const Ints positions = {0, 2, 3};
  const std::vector<std::uint16_t> columns = {0, 2, 1, 999};
  Reals values = {1, 2, 3, 999};
  const Tensor tensor = view({2, 3}, csr, {positions, columns, values});
  EXPECT_EQ(tensor.coordinates(1).data(), columns.data());
  EXPECT_EQ(tensor.values().size(), 3);
  const Tensor copy = tensor.clone();
  values[2] = 7;
  EXPECT_THAT(viewed_cells(tensor), ElementsAre(1, 0, 2, 0, 7, 0));
  EXPECT_EQ(copy.at({1, 1}), 3.0);
  EXPECT_TRUE(same_pattern(tensor.storage(), convert(tensor, csr).storage()));
  EXPECT_FALSE(same_pattern(tensor.storage(), tensor_of({2, 3}, {1, 0, 2, 0, 0, 3}, csr).storage()));
}

TEST(Views, KeepTheirOwnerAlive) {
  auto values = std::make_shared<Reals>(Reals{1, 2});
  const std::weak_ptr<Reals> watcher = values;
  std::optional<Tensor> tensor = view({2}, dense, {.values = *values, .owner = values});
  values.reset();
  EXPECT_EQ(tensor->at({1}), 2.0);
  EXPECT_FALSE(watcher.expired());
  tensor.reset();
  EXPECT_TRUE(watcher.expired());
}

TEST(Views, TakeAnyStrides) {
  Reals values = {1, 2, 3, 4, 5, 6};
  const auto strided = [&](const Shape& shape, const Integers& strides) {
    return view(shape, dense, {.values = values, .value_strides = strides});
  };
  EXPECT_THAT(viewed_cells(strided({2, 3}, {1, 2})), ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(viewed_cells(strided({2, 2}, {0, 5})), ElementsAre(1, 6, 1, 6));
  EXPECT_THAT(viewed_cells(view(Buffer(values).slice(5, 3, -2))), ElementsAre(6, 4, 2));
  EXPECT_TRUE(strided({2, 3}, {3, 1}).storage().value_strides.empty());
  EXPECT_THAT([&] { strided({2, 3}, {4, 1}); }, fails_with("reach elements 0 to 6, but there are 6 values"));
  EXPECT_THAT([&] { view({2, 2}, values); }, fails_with("expected 4 values, but there are 6"));

  const Reals rows = {10, 20, 30, 40, 50, 60};
  copy_values(view({2, 3}, rows).storage(), strided({2, 3}, {1, 2}).storage());
  EXPECT_THAT(values, ElementsAre(10, 40, 20, 50, 30, 60));
}

TEST(Views, TakeTransposedBlocks) {
  const Ints positions = {0, 1};
  const Ints columns = {1};
  const Reals values = {1, 2, 3, 4};
  const Tensor tensor = view({2, 4}, bsr(2, 2), {{{}, {positions, columns}, {}, {}}, values, {4, 1, 2}});
  EXPECT_THAT(viewed_cells(tensor), ElementsAre(0, 0, 1, 3, 0, 0, 2, 4));
}

TEST(Views, TakeCoordinateLists) {
  const Ints pairs = {0, 1, 1, 0};
  const Reals values = {5, 6};
  const Tensor interleaved =
      view({2, 2}, "map = (i, j) -> (i : compressed(nonunique), j : singleton)", {pairs, values});
  EXPECT_THAT(viewed_cells(interleaved), ElementsAre(0, 5, 6, 0));
  EXPECT_EQ(interleaved.clone().coordinates(1).stride(), 2);

  const Integers rows = {1, 0, 1};
  const Reals slabs = {1, 2, 3, 4, 5, 6};
  const Tensor hybrid =
      view({2, 2}, "map = (i, j) -> (i : compressed(nonunique, nonordered), j : dense)", {rows, slabs});
  EXPECT_THAT(viewed_cells(hybrid), ElementsAre(3, 4, 6, 8));
  EXPECT_EQ(hybrid.at({1, 1}), 8.0);
}

TEST(Views, TakeSciPysDiagonalsOfAnyLength) {
  const Ints offsets = {1, -7, 0};
  const Reals shorter = {9, 1, 9, 9, 2, 3};
  const Reals longer = {9, 1, 4, 9, 9, 9, 9, 9, 2, 3, 9, 9};
  EXPECT_THAT(viewed_cells(view({2, 3}, dia, {offsets, shorter})), ElementsAre(2, 1, 0, 0, 3, 0));
  EXPECT_THAT(viewed_cells(view({2, 3}, dia, {offsets, longer})), ElementsAre(2, 1, 0, 0, 3, 4));
  EXPECT_EQ(view({2, 3}, dia, {offsets, shorter}).at({1, 2}), 0.0);
}

TEST(Views, IgnoreGapsAndPadding) {
  const Ints bounds = {3, 4, 0, 2, 9, 9, 77};
  const Ints columns = {0, 1, -5, 1};
  const Reals values = {1, 2, 99, 3};
  const Tensor loose = view({3, 2}, "map = (i, j) -> (i : dense, j : loose_compressed)", {bounds, columns, values});
  EXPECT_THAT(viewed_cells(loose), ElementsAre(0, 3, 1, 2, 0, 0));

  const Tensor channels = view({3}, "map = (c) -> (c floordiv 2 : dense, c mod 2 : dense)", {values});
  EXPECT_THAT(viewed_cells(channels), ElementsAre(1, 2, 99));
}

TEST(Views, RefuseCorruptBuffers) {
  const Format unordered = "map = (i, j) -> (i : dense, j : compressed(nonordered))";
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 2, 1}, {0, 1}}, 2), fails_with("positions[2] is 1, after 2"));
  EXPECT_THAT(viewing({2, 3}, csr, {{1, 1, 2}, {0, 1}}, 2), fails_with("must start at 0"));
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 9, 2}, {0, 1}}, 2), fails_with("past the 2 coordinates"));
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 1, -1}, {0, 1}}, 2), fails_with("negative"));
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 1, 3}, {0, 1}}, 3), fails_with("expected 3 coordinates, but there are 2"));
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 2}, {0, 1}}, 2), fails_with("expected 3 positions, but there are 2"));
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 1, 2}, {0, 1}}, 1), fails_with("expected 2 values, but there are 1"));
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 1, 2}, {0, -1}}, 2),
              fails_with("coordinate -1 is out of range for dimension 1"));
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 1, 2}, {0, 3}}, 2), fails_with("coordinate 3 is out of range"));
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 2, 2}, {1, 0}}, 2), fails_with("say nonordered"));
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 2, 2}, {1, 1}}, 2), fails_with("say nonunique"));
  EXPECT_THAT(viewing({2, 3}, unordered, {{0, 3, 3}, {1, 0, 1}}, 3), fails_with("positions 0 and 2 both"));
  EXPECT_THAT(viewing({2, 3}, coo, {{1, 0}, {0, 0}}, 2), fails_with("level 0: coordinate 0 at position 1 follows 1"));
  EXPECT_THAT(viewing({2, 3}, coo, {{1, 1}, {2, 2}}, 2), fails_with("say nonunique"));
  EXPECT_THAT(viewing({2, 3}, jagged, {{0, 4, 5}}, 5), fails_with("a row has 4 entries"));
  EXPECT_THAT(viewing({4}, nm(2, 4), {{3, 1}}, 2), fails_with("follows 3"));
  EXPECT_THAT(viewing({4}, nm(2, 4), {{1, 4}}, 2), fails_with("coordinate 4 is out of range"));
  EXPECT_THAT(viewing({2, 3}, ell, {{2, 0, 1, -1}}, 4), fails_with("follows coordinate 2"));
  EXPECT_THAT(viewing({2, 3}, ell, {{2, 0, 2, -1}}, 4), fails_with("(0, 2) is a duplicate"));
  EXPECT_THAT(viewing({2, 3}, sell(2), {{0, 3}, {0, 1, 2}}, 3), fails_with("not a multiple of 2"));
  EXPECT_THAT(viewing({2, 3}, "csr, crdWidth = 16", {{0, 0, 1}, {0}}, 1), fails_with("have 32 bits"));
  EXPECT_THAT(viewing({2, 3}, csr, {{0, 0, 0}}, 0), fails_with("takes 3 buffers, not 2"));
}

TEST(Views, SkipTheChecksOnlyWhenTold) {
  const Ints positions = {0, 2};
  const Ints columns = {1, 0};
  const Reals values = {1, 2};
  const Tensor trusted = view({1, 2}, csr, {positions, columns, values}, Checks::sizes_only);
  EXPECT_THAT([&] { validate(trusted.storage()); }, fails_with("say nonordered"));
}

/// Enough entries for several tiles and threads, with empty rows between the others.
class LongViews : public testing::TestWithParam<Type> {
 protected:
  static constexpr int rows = 30'000;
  static constexpr int columns = 7;

  LongViews() {
    for (int row = 0; row < rows; ++row) {
      for (int column = row % 2; column < 2 * (row % 4); column += 2) {
        row_of.push_back(row);
        column_of.push_back(column);
      }
      starts.push_back(std::ssize(row_of));
    }
  }

  /// Whether both CSR and COO find the entries in order.
  bool is_in_order() const {
    const Buffer values = Buffer::filled(1.0, std::ssize(row_of));
    const auto passes = [&](const Format& format, const Integers& first) {
      const Buffer outer = Buffer(first).copy_as(GetParam());
      const Tensor raw =
          view({rows, columns}, format, {outer, Buffer(column_of).copy_as(GetParam()), values}, Checks::sizes_only);
      const Tensor checked = validate_in_any_order(raw);
      EXPECT_EQ(checked.values().data(), values.data());
      EXPECT_EQ(checked.format().level(1).ordered, checked.same_handle(raw));
      return checked.same_handle(raw);
    };
    const bool as_csr = passes(csr, starts);
    EXPECT_EQ(passes(coo, row_of), as_csr);
    return as_csr;
  }

  Integers starts = {0}, row_of, column_of;
};

TEST_P(LongViews, NoticeEachFault) {
  EXPECT_TRUE(is_in_order());
  const std::int64_t size = std::ssize(row_of);
  for (const std::int64_t around : {std::int64_t{4}, std::int64_t{2048}, size / 2, size - 4}) {
    for (std::int64_t at = around - 4; at < around + 4; ++at) {
      const std::int64_t own = column_of[at];
      if (at > 0) {
        column_of[at] = column_of[at - 1];
        const bool starts_row = row_of[at] != row_of[at - 1];
        const bool passes_next = at + 1 < size && row_of[at + 1] == row_of[at] && column_of[at] >= column_of[at + 1];
        EXPECT_EQ(is_in_order(), starts_row && !passes_next) << at;
      }
      for (const int outside : {-1, columns}) {
        column_of[at] = outside;
        EXPECT_THAT([&] { is_in_order(); }, fails_with("out of range")) << at;
      }
      column_of[at] = own;
    }
  }
  std::swap(starts[rows / 2 + 1], starts[rows / 2 + 2]);
  EXPECT_THAT([&] { is_in_order(); }, fails_with("must not decrease"));
}
INSTANTIATE_TEST_SUITE_P(Widths, LongViews, testing::Values(i32, i64, u32),
                         [](const auto& width) { return std::string(to_string(width.param)); });

TEST(Adapters, ShareBatchesWithPyTorch) {
  const Integers positions = {0, 2, 2, 0, 1, 2};
  const Integers columns = {0, 1, 1, 0};
  const Reals values = {1, 2, 3, 4};
  const Shape shape = {2, 2, 2};
  const Tensor joined = from_pytorch_batched(shape, csr, {positions, columns, values});
  const Tensor batched =
      view(shape, "map = (b, i, j) -> (b : batch, i : dense, j : compressed)", {positions, columns, values});
  for (const Tensor& tensor : {joined, batched}) {
    EXPECT_THAT(viewed_cells(tensor), ElementsAre(1, 2, 0, 0, 0, 3, 4, 0));
    const BatchedBuffers back = to_pytorch_batched(tensor);
    EXPECT_EQ(listed<std::int64_t>(back.positions), positions);
    EXPECT_EQ(back.positions.type(), i64);
    EXPECT_EQ(back.coordinates.data(), columns.data());
    EXPECT_EQ(back.values.data(), values.data());
  }
  EXPECT_THAT(viewed_cells(from_pytorch_batched(shape, csc, {positions, columns, values})),
              ElementsAre(1, 0, 2, 0, 0, 4, 3, 0));
  EXPECT_THAT([&] { to_pytorch_batched(convert(joined, coo)); }, fails_with("as in csr"));
}

TEST(Adapters, ShareUnevenBatchesWithPaddle) {
  const Ints positions = {0, 2, 3, 0, 0, 1};
  const Ints columns = {0, 1, 1, 0};
  const Reals values = {1, 2, 3, 4};
  const Tensor tensor = from_paddle_csr({2, 2, 2}, {positions, columns, values});
  EXPECT_THAT(viewed_cells(tensor), ElementsAre(1, 2, 0, 3, 0, 0, 4, 0));
  EXPECT_EQ(listed<int>(to_paddle_csr(tensor).positions), positions);
  EXPECT_EQ(to_paddle_csr(tensor).coordinates.data(), columns.data());
  EXPECT_EQ(from_paddle_csr({2, 2, 2}, {}).entry_count(), 0);
  EXPECT_THAT([&] { to_pytorch_batched(tensor); }, fails_with("batch 1 has 1 entries and batch 0 has 3"));
  EXPECT_THAT([&] { from_paddle_csr({3, 1, 2}, {positions, columns, values}); }, fails_with("batch 1 start at 3"));
}

TEST(Adapters, ViewJaggedRowsThatOverlap) {
  const Integers offsets = {3, 0, 1, 5};
  const Integers lengths = {1, 2, 1};
  const Integers too_long = {3, 2, 1};
  const Reals values = {1, 2, 3, 4, 5};
  const Tensor tensor = view_jagged({3, 2}, offsets, lengths, values);
  EXPECT_THAT(viewed_cells(tensor), ElementsAre(4, 0, 1, 2, 2, 0));
  EXPECT_EQ(tensor.entry_count(), 4);
  EXPECT_THAT([&] { view_jagged({3, 3}, offsets, too_long, values); },
              fails_with("expected 6 values, but there are 5"));
}

}  // namespace
}  // namespace tulle::tests
