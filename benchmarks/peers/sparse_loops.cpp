// Plain OpenMP loops that assemble a sorted sparse result, or intersect rows.
#include <algorithm>
#include <numeric>
#include <utility>

#include "benchmarks/peers/peers.hpp"

namespace tulle::benchmarks {
namespace {

constexpr int rows_per_chunk = 32;

/// `positions` holds each row's count one place after the row.
Storage allocate_like(const Tensor& model, const Buffer& positions, std::int64_t values_per_entry) {
  int* starts = data<int>(positions);
  std::partial_sum(starts, starts + positions.size(), starts);
  const int count = starts[positions.size() - 1];
  Storage storage = model.storage();
  storage.levels[1] = {positions, Buffer::allocate(i32, count)};
  storage.values = Buffer::allocate(f64, count * values_per_entry);
  return storage;
}

/// Counts and then fills each row through a dense workspace. `scatter(row, add)` calls `add(column, slot, value)`.
template <int ValuesPerEntry, class Scatter>
void accumulate_rows(const Tensor& result, const Scatter& scatter) {
  const auto rows = static_cast<int>(result.storage().level_size(0));
  const std::int64_t columns = result.storage().level_size(1);
  const Buffer counts = Buffer::filled(0, rows + 1);
#pragma omp parallel
  {
    std::vector<int> seen_in(columns, -1);
#pragma omp for schedule(dynamic, rows_per_chunk)
    for (int i = 0; i < rows; ++i) {
      int count = 0;
      scatter(i, [&](int j, int /*slot*/, double /*value*/) { count += std::exchange(seen_in[j], i) != i ? 1 : 0; });
      data<int>(counts)[i + 1] = count;
    }
  }
  result.replace(allocate_like(result, counts, ValuesPerEntry));
  const Csr<double> c(result);
#pragma omp parallel
  {
    std::vector<int> seen_in(columns, -1);
    std::vector<double> sums(columns * ValuesPerEntry);
#pragma omp for schedule(dynamic, rows_per_chunk)
    for (int i = 0; i < rows; ++i) {
      int end = c.positions[i];
      scatter(i, [&](int j, int slot, double value) {
        if (std::exchange(seen_in[j], i) != i) c.coordinates[end++] = j;
        sums[j * ValuesPerEntry + slot] += value;
      });
      std::sort(c.coordinates + c.positions[i], c.coordinates + end);
      for (long p = c.positions[i]; p < end; ++p) {
        double* entry = &sums[c.coordinates[p] * ValuesPerEntry];
        for (int s = 0; s < ValuesPerEntry; ++s) c.values[p * ValuesPerEntry + s] = std::exchange(entry[s], 0);
      }
    }
  }
}

void spgemm(Csr<double> a, Csr<double> b, const Tensor& result) {
  accumulate_rows<1>(result, [&](int i, const auto& add) {
    for (int p = a.positions[i]; p < a.positions[i + 1]; ++p) {
      const int k = a.coordinates[p];
      for (int q = b.positions[k]; q < b.positions[k + 1]; ++q) add(b.coordinates[q], 0, a.values[p] * b.values[q]);
    }
  });
}

void to_blocks(Csr<double> a, const Tensor& result) {
  accumulate_rows<block_size * block_size>(result, [&](int block_row, const auto& add) {
    for (int r = 0, i = block_row * block_size; r < block_size; ++r, ++i) {
      for (int p = a.positions[i]; p < a.positions[i + 1]; ++p) {
        add(a.coordinates[p] / block_size, r * block_size + a.coordinates[p] % block_size, a.values[p]);
      }
    }
  });
}

template <class Emit>
void merge_row(Csr<double> a, Csr<double> b, int i, Emit emit) {
  for (int p = a.positions[i], q = b.positions[i]; p < a.positions[i + 1] || q < b.positions[i + 1];) {
    const int from_a = p < a.positions[i + 1] ? a.coordinates[p] : a.columns;
    const int from_b = q < b.positions[i + 1] ? b.coordinates[q] : a.columns;
    const int j = std::min(from_a, from_b);
    emit(j, (from_a == j ? a.values[p++] : 0) + (from_b == j ? b.values[q++] : 0));
  }
}

Tensor merge(const Tensor& left, const Tensor& right) {
  const Csr<double> a(left);
  const Csr<double> b(right);
  const Buffer counts = Buffer::filled(0, a.rows + 1);
#pragma omp parallel for schedule(dynamic, std::max(1, a.rows / 64))
  for (int i = 0; i < a.rows; ++i) {
    int count = 0;
    merge_row(a, b, i, [&](int /*column*/, double /*value*/) { ++count; });
    data<int>(counts)[i + 1] = count;
  }
  Tensor result(allocate_like(left, counts, 1));
  const Csr<double> c(result);
#pragma omp parallel for schedule(dynamic, std::max(1, a.rows / 64))
  for (int i = 0; i < a.rows; ++i) {
    merge_row(a, b, i, [&, p = c.positions[i]](int j, double value) mutable {
      c.coordinates[p] = j;
      c.values[p++] = value;
    });
  }
  return result;
}

/// A stable counting sort by the outer coordinate. `entries(visit)` calls `visit(outer, inner, value)`.
template <class Entries>
Tensor bucket(const Tensor& model, const Entries& entries) {
  const Buffer counts = Buffer::filled(0, model.storage().level_size(0) + 1);
  entries([starts = data<int>(counts)](int outer, int /*inner*/, double /*value*/) { ++starts[outer + 1]; });
  Tensor result(allocate_like(model, counts, 1));
  const Csr<double> c(result);
  std::vector<int> next(c.positions, c.positions + counts.size());
  entries([&](int outer, int inner, double value) {
    c.coordinates[next[outer]] = inner;
    c.values[next[outer]++] = value;
  });
  return result;
}

/// CSR to CSC, or CSC to CSR.
Tensor reorder(const Tensor& matrix, const Tensor& model) {
  return bucket(model, [a = Csr<double>(matrix), size = matrix.storage().level_size(0)](const auto& visit) {
    for (int i = 0; i < size; ++i) {
      for (int p = a.positions[i]; p < a.positions[i + 1]; ++p) visit(a.coordinates[p], i, a.values[p]);
    }
  });
}

Tensor by_columns(const Tensor& list, const Tensor& model) {
  return bucket(model, [&, size = list.values().size()](const auto& visit) {
    const int* rows = data<int>(list.coordinates(0));
    const int* columns = data<int>(list.coordinates(1));
    const double* values = data<double>(list);
    for (std::int64_t p = 0; p < size; ++p) visit(columns[p], rows[p], values[p]);
  });
}

double triangles(Csr<double> lower) {
  long count = 0;
#pragma omp parallel reduction(+ : count)
  {
    std::vector<int> seen_in(lower.columns, -1);
#pragma omp for schedule(dynamic, rows_per_chunk)
    for (int i = 0; i < lower.rows; ++i) {
      for (int p = lower.positions[i]; p < lower.positions[i + 1]; ++p) seen_in[lower.coordinates[p]] = i;
      for (int p = lower.positions[i]; p < lower.positions[i + 1]; ++p) {
        const int j = lower.coordinates[p];
        for (int q = lower.positions[j]; q < lower.positions[j + 1]; ++q) count += seen_in[lower.coordinates[q]] == i;
      }
    }
  }
  return static_cast<double>(count);
}

}  // namespace

void add_sparse_loops(const Problem& problem, Sides& sides) {
  const std::vector<Tensor>& in = problem.operands;
  const auto side = [&](auto call) {
    const Tensor out = problem.result.clone();
    sides.push_back(make_side("loop", [=] { call(out); }, out));
  };
  const auto returning = [&](auto make) { side([=](const Tensor& out) { out.replace(make(out).storage()); }); };
  switch (problem.work) {
    case Work::spgemm: return side([=](const Tensor& out) { spgemm(Csr<double>(in[0]), Csr<double>(in[1]), out); });
    case Work::csr_to_bsr: return side([=](const Tensor& out) { to_blocks(Csr<double>(in[0]), out); });
    case Work::triangles: return side([=](const Tensor& out) { *data<double>(out) = triangles(Csr<double>(in[0])); });
    case Work::sum:
      return returning([=](const Tensor&) { return std::accumulate(&in[1], &in.back() + 1, in[0], merge); });
    case Work::csr_to_csc: return returning([=](const Tensor& out) { return reorder(in[0], out); });
    case Work::coo_to_csr:
      return returning([=, columns = Tensor(in[0].shape(), csc)](const Tensor& out) {
        return reorder(by_columns(in[0], columns), out);
      });
    default: return;
  }
}

}  // namespace tulle::benchmarks
