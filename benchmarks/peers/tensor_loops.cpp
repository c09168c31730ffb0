// Plain OpenMP loops over an order-3 CSF tensor.
#include <omp.h>

#include <algorithm>

#include "benchmarks/peers/peers.hpp"

namespace tulle::benchmarks {
namespace {

struct Csf {
  explicit Csf(const Tensor& tensor)
      : slices(static_cast<int>(tensor.coordinates(0).size())),
        i(data<int>(tensor.coordinates(0))),
        fibers(data<int>(tensor.positions(1))),
        j(data<int>(tensor.coordinates(1))),
        entries(data<int>(tensor.positions(2))),
        k(data<int>(tensor.coordinates(2))),
        values(data<double>(tensor)) {}

  int slices;
  const int* i;
  const int* fibers;
  const int* j;
  const int* entries;
  const int* k;
  const double* values;
};

void contract_fiber(const Csf& t, int fiber, const double* factor, double* __restrict out, auto rank) {
  std::fill_n(out, +rank, 0);
  for (int p = t.entries[fiber]; p < t.entries[fiber + 1]; ++p) {
    for (long r = 0; r < rank; ++r) out[r] += t.values[p] * factor[t.k[p] * rank + r];
  }
}

void ttm(const Csf& t, const double* factor, double* out, auto rank) {
#pragma omp parallel for
  for (int fiber = 0; fiber < t.fibers[t.slices]; ++fiber) contract_fiber(t, fiber, factor, out + fiber * rank, rank);
}

void add_product(double* __restrict out, const double* a, const double* b, long rank) {
  for (long r = 0; r < rank; ++r) out[r] += a[r] * b[r];
}

/// `u` and `v` are the factors of the two other modes, in order.
void mttkrp_slice(const Csf& t, int slice, int mode, const double* u, const double* v, double* out,
                  std::vector<double>& row) {
  const auto rank = std::ssize(row);
  for (int fiber = t.fibers[slice]; fiber < t.fibers[slice + 1]; ++fiber) {
    const long i = t.i[slice] * rank;
    const long j = t.j[fiber] * rank;
    if (mode < 2) {
      contract_fiber(t, fiber, v, row.data(), rank);
      add_product(out + (mode == 0 ? i : j), row.data(), u + (mode == 0 ? j : i), rank);
      continue;
    }
    for (long r = 0; r < rank; ++r) row[r] = u[i + r] * v[j + r];
    for (int p = t.entries[fiber]; p < t.entries[fiber + 1]; ++p) {
      double* __restrict target = out + t.k[p] * rank;
      for (long r = 0; r < rank; ++r) target[r] += t.values[p] * row[r];
    }
  }
}

/// Threads share the result in mode 0. Otherwise all but the first have a copy in `partials`.
void mttkrp(const Problem& problem, const Tensor& result, std::vector<double>& partials) {
  const Csf t(problem.operands[0]);
  const long size = result.values().size();
  double* out = data<double>(result);
  const int copies = problem.mode == 0 ? 0 : omp_get_max_threads() - 1;
  partials.resize(copies * size);
#pragma omp parallel
  {
    const int thread = omp_get_thread_num();
    double* own = thread > 0 && copies > 0 ? &partials[(thread - 1) * size] : out;
    if (own != out || thread == 0) std::fill_n(own, size, 0);
    std::vector<double> row(problem.width());
#pragma omp barrier
#pragma omp for schedule(dynamic, std::max(1, t.slices / 64))
    for (int slice = 0; slice < t.slices; ++slice) {
      mttkrp_slice(t, slice, problem.mode, data<double>(problem.operands[1]), data<double>(problem.operands[2]), own,
                   row);
    }
    for (int copy = 0; copy < copies; ++copy) {
#pragma omp for simd
      for (long cell = 0; cell < size; ++cell) out[cell] += partials[copy * size + cell];
    }
  }
}

}  // namespace

void add_tensor_loops(const Problem& problem, Sides& sides) {
  if (problem.work == Work::mttkrp) {
    const Tensor out = problem.result.clone();
    const auto call = [=, partials = std::vector<double>()]() mutable { mttkrp(problem, out, partials); };
    sides.push_back(make_side("loop", call, out));
  } else if (problem.work == Work::ttm) {
    const Tensor& factor = problem.operands[1];
    const long rank = factor.order() == 2 ? factor.extent(1) : 1;
    const Tensor out({problem.operands[0].coordinates(1).size() * rank});
    const auto call = [=, t = Csf(problem.operands[0])] {
      if (rank == 1) return ttm(t, data<double>(factor), data<double>(out), std::integral_constant<long, 1>());
      ttm(t, data<double>(factor), data<double>(out), rank);
    };
    sides.push_back(make_side("loop", call, out));
  }
}

}  // namespace tulle::benchmarks
