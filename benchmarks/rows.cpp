#include "benchmarks/rows.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "benchmarks/variants.hpp"

namespace tulle::benchmarks {
namespace {

constexpr int rank = 32;
/// Beyond this many products, SpGEMM's results for all sides at once would not fit in memory.
constexpr std::int64_t most_products = 300'000'000;
/// Nobody would store a matrix in blocks that are emptier than this.
constexpr double least_block_fill = 0.4;

Shape with_width(std::int64_t rows, int width) { return width == 1 ? Shape{rows} : Shape{rows, width}; }

Problem product(Work work, const Tensor& matrix, Type type, int width) {
  const bool transposed = work == Work::spmv_transposed;
  Problem problem{work,
                  {convert(matrix, type), random_tensor(with_width(matrix.extent(transposed ? 0 : 1), width), type)},
                  Tensor(with_width(matrix.extent(transposed ? 1 : 0), width), dense, type)};
  if (work == Work::spmm_bias_relu) {
    // Negative, so that ReLU clips some of the short rows.
    for (float& bias : problem.operands.emplace_back(random_tensor({width}, f32)).values<float>()) bias *= -3;
  }
  return problem;
}

auto product_of(Work work, Type type, int width) {
  return [=](const Tensor& matrix) { return product(work, matrix, type, width); };
}

auto sampled(Work work, int width) {
  return [=](const Tensor& matrix) {
    const auto factor = [&](int dimension) { return random_tensor({matrix.extent(dimension), width}, f32); };
    Problem problem{work, {convert(matrix, f32), factor(0), factor(1)}, Tensor(matrix.shape(), csr, f32)};
    if (work == Work::sddmm_spmm) {
      problem.operands.push_back(factor(1));
      problem.result = Tensor({matrix.extent(0), width}, dense, f32);
    }
    return problem;
  };
}

/// A CSR matrix with each entry where `move` puts it. It is dropped if `move` returns false.
Tensor rearranged(const Tensor& matrix, const Shape& shape, const auto& move) {
  const Csr<double> a(matrix);
  std::vector<std::vector<std::int64_t>> coordinates(2);
  std::vector<double> values;
  for (int i = 0; i < a.rows; ++i) {
    for (int p = a.positions[i]; p < a.positions[i + 1]; ++p) {
      std::int64_t row = i;
      std::int64_t column = a.coordinates[p];
      if (!move(row, column)) continue;
      coordinates[0].push_back(row);
      coordinates[1].push_back(column);
      values.push_back(a.values[p]);
    }
  }
  return from_entries(shape, coordinates, values, csr, Duplicates::last);
}

/// A square matrix times itself, or another times its transpose.
std::optional<Problem> spgemm(const Tensor& a) {
  const auto transpose = [](std::int64_t& row, std::int64_t& column) { return std::swap(row, column), true; };
  const Tensor b = a.extent(0) == a.extent(1) ? a : rearranged(a, {a.extent(1), a.extent(0)}, transpose);
  const int* rows = Csr<double>(b).positions;
  std::int64_t products = 0;
  for (const int k : std::span(Csr<double>(a).coordinates, a.entry_count())) products += rows[k + 1] - rows[k];
  if (products > most_products) return std::nullopt;
  return Problem{Work::spgemm, {a, b}, Tensor({a.extent(0), a.extent(0)}, csr)};
}

/// Each term has its columns moved one further, so the patterns overlap in part.
auto sum_of(int terms) {
  return [=](const Tensor& a) {
    Problem problem{Work::sum, {a}, Tensor(a.shape(), csr)};
    const auto shift = [&](std::int64_t& /*row*/, std::int64_t& column) {
      return column = (column + 1) % a.extent(1), true;
    };
    while (std::ssize(problem.operands) < terms) {
      problem.operands.push_back(rearranged(problem.operands.back(), a.shape(), shift));
    }
    return problem;
  };
}

std::optional<Problem> triangles(const Tensor& a) {
  if (a.extent(0) != a.extent(1)) return std::nullopt;
  const auto below_diagonal = [](std::int64_t& row, std::int64_t& column) {
    if (row < column) std::swap(row, column);
    return row != column;
  };
  return Problem{Work::triangles, {rearranged(a, a.shape(), below_diagonal)}, scalar(0.0)};
}

/// The peers need whole blocks.
Tensor padded_to_blocks(const Tensor& a) {
  const auto padded = [&](int dimension) { return (a.extent(dimension) + block_size - 1) / block_size * block_size; };
  return Tensor(pack({padded(0), padded(1)}, unpack(a.storage()), csr));
}

auto blocked_product(Type type, int width) {
  return [=](const Tensor& a) -> std::optional<Problem> {
    const Tensor blocks = convert(padded_to_blocks(a), bsr(block_size, block_size));
    if (static_cast<double>(a.entry_count()) < least_block_fill * static_cast<double>(blocks.values().size())) {
      return {};
    }
    return product(Work::bsr_product, blocks, type, width);
  };
}

auto structured_product(int width) {
  // With the default 32 bits, the matrix would have as many bytes as a dense one.
  return
      [=](const Tensor& a) { return product(Work::dense_product, convert(a, "nm(2, 4), crdWidth = 8"), f32, width); };
}

Problem to_columns(const Tensor& a) { return {Work::csr_to_csc, {a}, Tensor(a.shape(), csc)}; }

Problem to_blocks(const Tensor& matrix) {
  const Tensor a = padded_to_blocks(matrix);
  return {Work::csr_to_bsr, {a}, Tensor(a.shape(), bsr(block_size, block_size))};
}

Problem from_shuffled_list(const Tensor& a) {
  const Tensor list = convert(a, coo).clone();
  // Equally seeded engines move all three arrays alike.
  const auto shuffle = [&](auto* array) { std::shuffle(array, array + a.entry_count(), std::mt19937()); };
  shuffle(data<int>(list.coordinates(0)));
  shuffle(data<int>(list.coordinates(1)));
  shuffle(data<double>(list));
  const Format unsorted =
      "map = (i, j) -> (i : compressed(nonunique, nonordered), j : singleton(nonunique, nonordered, soa))";
  return {Work::coo_to_csr,
          {view(a.shape(), unsorted, {list.coordinates(0), list.coordinates(1), list.values()})},
          Tensor(a.shape(), csr)};
}

Problem from_file(const Tensor& a) { return {Work::read_file, {a}, Tensor(a.shape(), csr)}; }

auto mttkrp(int mode) {
  return [=](const Tensor& t) -> std::optional<Problem> {
    if (t.order() != 3) return std::nullopt;
    Problem problem{Work::mttkrp, {t}, Tensor({t.extent(mode), rank}), mode};
    for (int other = 0; other < 3; ++other) {
      if (other != mode) problem.operands.push_back(random_tensor({t.extent(other), rank}, f64));
    }
    return problem;
  };
}

auto ttm(int width) {
  return [=](const Tensor& t) -> std::optional<Problem> {
    if (t.order() != 3) return std::nullopt;
    const Tensor result = width == 1 ? Tensor({t.extent(0), t.extent(1)}, dcsr)
                                     : Tensor({t.extent(0), t.extent(1), width},
                                              "map = (i, j, r) -> (i : compressed, j : compressed, r : dense)");
    return Problem{Work::ttm, {t, random_tensor(with_width(t.extent(2), width), f64)}, result};
  };
}

std::vector<Row> textbook_rows() {
  const std::string spmv = "y(i) = A(i,j) * x(j)";
  const std::string spmm = "C(i,k) = A(i,j) * B(j,k)";
  const std::string sddmm = "S(i,j) = pattern(A(i,j)) * X(i,k) * Y(j,k)";
  const std::string copy = "B(i,j) = A(i,j)";
  return {
      {"spmm-32", 2.5, spmm, product_of(Work::spmm, f32, 32)},
      {"spmm-128", 2.2, spmm, product_of(Work::spmm, f32, 128)},
      {"spmm-7", 2, spmm, product_of(Work::spmm, f32, 7)},
      {"spmm-100", 2, spmm, product_of(Work::spmm, f32, 100)},
      {"spmm-f64", 2, spmm, product_of(Work::spmm, f64, 32)},
      {"spmm-bias-relu", 2, "C(i,k) = max(sum[j](A(i,j) * B(j,k)) + b(k), 0)",
       product_of(Work::spmm_bias_relu, f32, 32)},
      {"spmv", 1.1, spmv, product_of(Work::spmv, f64, 1)},
      {"spmv-transposed", 1.1, "y(j) = A(i,j) * x(i)", product_of(Work::spmv_transposed, f64, 1)},
      {"tuned-spmv", 1.4, spmv, product_of(Work::spmv, f64, 1), Family::matrices, Call::tuned_values},
      {"tuned-pattern", 2, spmv, product_of(Work::spmv, f64, 1), Family::matrices, Call::tuned_pattern},
      {"sddmm-32", 2.5, sddmm, sampled(Work::sddmm, 32)},
      {"sddmm-128", 2, sddmm, sampled(Work::sddmm, 128)},
      {"spgemm", 2.2, spmm, spgemm},
      {"add", 2, "C(i,j) = A(i,j) + B(i,j)", sum_of(2)},
      {"csr-to-csc", 2, copy, to_columns},
      {"coo-to-csr", 2, copy, from_shuffled_list},
      {"csr-to-bsr", 2, copy, to_blocks},
      {"read-mtx", 1.3, "", from_file, Family::large_file, Call::read},
      {"mttkrp-0", 2, "M(i,r) = T(i,j,k) * U(j,r) * V(k,r)", mttkrp(0), Family::tensors},
      {"mttkrp-1", 2, "M(j,r) = T(i,j,k) * U(i,r) * V(k,r)", mttkrp(1), Family::tensors},
      {"mttkrp-2", 2, "M(k,r) = T(i,j,k) * U(i,r) * V(j,r)", mttkrp(2), Family::tensors},
      {"ttm", 2, "Y(i,j,r) = T(i,j,k) * U(k,r)", ttm(rank), Family::tensors},
      {"ttv", 2, "Y(i,j) = T(i,j,k) * v(k)", ttm(1), Family::tensors},
      {"bsr-spmv", 1.3, spmv, blocked_product(f64, 1)},
      {"bsr-spmm", 2, spmm, blocked_product(f32, 32)},
      {"2:4-1", 1.6, spmv, structured_product(1), Family::weights},
      {"2:4-256", 1.7, spmm, structured_product(256), Family::weights},
      {"sddmm-spmm", 2.2, sddmm + "; O(i,l) = S(i,j) * V(j,l)", sampled(Work::sddmm_spmm, 32)},
      {"triangles", 3, "s = pattern(L(i,j)) * pattern(L(i,k)) * pattern(L(j,k))", triangles},
      {"add-four", 3, "E(i,j) = A(i,j) + B(i,j) + C(i,j) + D(i,j)", sum_of(4)},
      {"first-spmv", 3, spmv, product_of(Work::spmv, f64, 1), Family::tiny, Call::cold},
      {"first-spmm", 3, spmm, product_of(Work::spmm, f32, 32), Family::tiny, Call::cold},
      {"first-spgemm", 3, spmm, spgemm, Family::tiny, Call::cold},
      {"first-from-disk", 10, spmm, product_of(Work::spmm, f32, 32), Family::tiny, Call::from_disk},
      {"tiny-bound", 1, spmv, product_of(Work::spmv, f64, 1), Family::tiny},
      {"tiny-embedded", 0.2, spmv, product_of(Work::spmv, f64, 1), Family::tiny, Call::embedded},
  };
}

}  // namespace

std::vector<Row> list_rows() {
  std::vector<Row> rows = textbook_rows();
  std::ranges::move(list_variants(rows), std::back_inserter(rows));
  return rows;
}

}  // namespace tulle::benchmarks
