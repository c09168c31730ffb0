// Views of Eigen's matrices. Nothing else in Tulle needs Eigen.
#pragma once

#include <cstdint>
#include <type_traits>

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <tulle/view.hpp>

namespace tulle {
namespace detail {

template <class T>
Buffer borrow(T* data, std::int64_t size) {
  return {type_of<T>(), const_cast<std::remove_const_t<T>*>(data), size, 1, {}, !std::is_const_v<T>};
}

template <class Matrix>
using PlainEigen = std::remove_cvref_t<Matrix>;

/// A temporary may be viewed if it only refers to memory, as a block or a map does.
template <class Matrix>
concept OutlivesCall =
    std::is_lvalue_reference_v<Matrix> || !std::is_same_v<PlainEigen<Matrix>, typename PlainEigen<Matrix>::PlainObject>;

}  // namespace detail

/// Borrows a matrix, an array, a map or a block with its strides. One that is a vector at compile time has order 1.
template <detail::OutlivesCall Matrix, class Plain = detail::PlainEigen<Matrix>>
  requires std::is_base_of_v<Eigen::DenseBase<Plain>, Plain> && ((Plain::Flags & Eigen::DirectAccessBit) != 0)
Tensor view(Matrix&& matrix) {
  const std::int64_t reach =
      ((matrix.rows() - 1) * matrix.rowStride()) + ((matrix.cols() - 1) * matrix.colStride()) + 1;
  const Buffer values = detail::borrow(matrix.data(), matrix.size() == 0 ? 0 : reach);
  if constexpr (Plain::IsVectorAtCompileTime) {
    return view({matrix.size()}, dense, {.values = values, .value_strides = {matrix.innerStride()}});
  } else {
    return view({matrix.rows(), matrix.cols()}, dense,
                {.values = values, .value_strides = {matrix.rowStride(), matrix.colStride()}});
  }
}

/// Borrows a sparse matrix or a map of one as `csr` or `csc`. One that is not compressed has gaps between its rows or
/// columns, and becomes `loose_compressed` with a copy of its positions.
template <detail::OutlivesCall Matrix, class Plain = detail::PlainEigen<Matrix>>
  requires std::is_base_of_v<Eigen::SparseCompressedBase<Plain>, Plain> && (!Plain::IsVectorAtCompileTime)
Tensor view(Matrix&& matrix, Checks checks = Checks::all) {
  using Position = typename Plain::StorageIndex;
  const std::int64_t outer = matrix.outerSize();
  const Position* starts = matrix.outerIndexPtr();
  Buffer positions = detail::borrow(starts, outer + 1);
  std::vector<Level> levels{{{.dimension = Plain::IsRowMajor ? 0 : 1}},
                            {{.dimension = Plain::IsRowMajor ? 1 : 0}, LevelKind::compressed}};
  if (!matrix.isCompressed()) {
    levels.back().kind = LevelKind::loose_compressed;
    positions = Buffer::allocate(type_of<Position>(), 2 * outer);
    const std::span<Position> bounds = positions.as<Position>();
    for (std::int64_t fiber = 0; fiber < outer; ++fiber) {
      bounds[2 * fiber] = starts[fiber];
      bounds[(2 * fiber) + 1] = starts[fiber] + matrix.innerNonZeroPtr()[fiber];
    }
  }
  return view({matrix.rows(), matrix.cols()}, Format(2, std::move(levels)),
              {positions, detail::borrow(matrix.innerIndexPtr(), starts[outer]),
               detail::borrow(matrix.valuePtr(), starts[outer])},
              checks);
}

}  // namespace tulle
