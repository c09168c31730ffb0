#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <tulle/runtime.hpp>

namespace tulle::benchmarks {

// clang-format off
enum class Work : std::uint8_t {
  spmv, spmv_transposed, spmm, spmm_bias_relu, sddmm, sddmm_spmm, spgemm, sum, triangles,
  csr_to_csc, coo_to_csr, csr_to_bsr, bsr_product, dense_product, mttkrp, ttm, read_file, compile
};
// clang-format on

constexpr int block_size = 4;

/// One row's work on one input. rows.cpp says what the operands are.
struct Problem {
  Work work = Work::spmv;
  std::vector<Tensor> operands;
  Tensor result;  ///< Its shape, format and type.
  int mode = 0;   ///< The dimension that MTTKRP keeps.
  std::filesystem::path file;

  /// The columns of a dense result.
  int width() const { return result.order() < 2 ? 1 : static_cast<int>(result.shape().back()); }
};

/// One way to do the work.
struct Side {
  std::string name;
  /// Does the work that many times, and returns the seconds that took.
  std::function<double(int calls)> time;
  /// Of the last call. A side that writes into an operand's pattern may give just the values; a compiler gives nothing.
  std::function<Tensor()> result;
  bool is_yardstick = false;  ///< It measures the machine, and is no peer.
};
using Sides = std::vector<Side>;

/// For a call whose result takes work to turn into a tensor, which is not timed.
template <class Call>
Side make_exporting_side(std::string name, Call call, std::function<Tensor()> result) {
  const auto time = [call](int calls) mutable {
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0; done < calls; ++done) call();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  return {std::move(name), time, std::move(result)};
}

/// For a call that writes into `result`, or replaces its contents.
template <class Call>
Side make_side(std::string name, Call call, const Tensor& result) {
  return make_exporting_side(std::move(name), call, [result] { return result; });
}

template <class T>
T* data(const Buffer& buffer) {
  return static_cast<T*>(buffer.data());
}
template <class T>
T* data(const Tensor& tensor) {
  return data<T>(tensor.values());
}

/// The arrays of a CSR, CSC or BSR matrix. Every side reads the same ones, and every input has 32-bit indices.
template <class T>
struct Csr {
  explicit Csr(const Tensor& matrix)
      : rows(static_cast<int>(matrix.extent(0))),
        columns(static_cast<int>(matrix.extent(1))),
        positions(data<int>(matrix.positions(1))),
        coordinates(data<int>(matrix.coordinates(1))),
        values(data<T>(matrix)) {}

  int rows;
  int columns;
  int* positions;
  int* coordinates;
  T* values;
};

/// Calls `visitor` with a zero of the problem's real type.
template <class Visitor>
void visit_real(const Problem& problem, const Visitor& visitor) {
  problem.result.type() == f32 ? visitor(0.0F) : visitor(0.0);
}

}  // namespace tulle::benchmarks
