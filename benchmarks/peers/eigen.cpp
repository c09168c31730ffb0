#include <memory>

#include <Eigen/SparseCore>

#include "benchmarks/peers/peers.hpp"

namespace tulle::benchmarks {
namespace {

template <class T>
auto sparse_map(const Tensor& matrix) {
  const Csr<T> a(matrix);
  return Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor>>(a.rows, a.columns, a.positions[a.rows], a.positions,
                                                                   a.coordinates, a.values);
}

template <class T>
auto matrix_map(const Tensor& matrix) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<Matrix>(data<T>(matrix), matrix.extent(0), matrix.extent(1));
}

template <class T>
auto vector_map(const Tensor& vector) {
  return Eigen::Map<Eigen::VectorX<T>>(data<T>(vector), vector.extent(0));
}

template <class T>
void add_product(const Problem& problem, Sides& sides) {
  const Tensor out = problem.result.clone();
  const auto call = [=, a = sparse_map<T>(problem.operands[0]), b = problem.operands[1]] {
    if (problem.work == Work::spmv) {
      vector_map<T>(out).noalias() = a * vector_map<T>(b);
    } else if (problem.work == Work::spmv_transposed) {
      vector_map<T>(out).noalias() = a.transpose() * vector_map<T>(b);
    } else {
      auto c = matrix_map<T>(out);
      c.noalias() = a * matrix_map<T>(b);
      if (problem.work == Work::spmm) return;
      c = (c.rowwise() + vector_map<T>(problem.operands[2]).transpose()).cwiseMax(0);
    }
  };
  sides.push_back(make_side("Eigen", call, out));
}

template <int Order>
void add_assembly(const Problem& problem, Sides& sides, auto expression) {
  const auto result = std::make_shared<Eigen::SparseMatrix<double, Order>>();
  const auto exported = [=] {
    return view(problem.result.shape(), problem.result.format(),
                {Buffer(i32, result->outerIndexPtr(), result->outerSize() + 1),
                 Buffer(i32, result->innerIndexPtr(), result->nonZeros()),
                 Buffer(f64, result->valuePtr(), result->nonZeros())});
  };
  sides.push_back(make_exporting_side("Eigen", [=] { expression(*result); }, exported));
}

}  // namespace

void add_eigen(const Problem& problem, Sides& sides) {
  const auto in = [operands = problem.operands](int which) { return sparse_map<double>(operands[which]); };
  if (problem.work <= Work::spmm_bias_relu) {
    visit_real(problem, [&]<class T>(T /*zero*/) { add_product<T>(problem, sides); });
  } else if (problem.work == Work::sum && problem.operands.size() == 2) {
    add_assembly<Eigen::RowMajor>(problem, sides, [=](auto& c) { c = in(0) + in(1); });
  } else if (problem.work == Work::sum) {
    add_assembly<Eigen::RowMajor>(problem, sides, [=](auto& c) { c = in(0) + in(1) + in(2) + in(3); });
  } else if (problem.work == Work::csr_to_csc) {
    add_assembly<Eigen::ColMajor>(problem, sides, [=](auto& c) { c = in(0); });
  }
}

}  // namespace tulle::benchmarks
