// Descriptors are small, and are left to the end of the process.
#include "benchmarks/gpu/cusparse.hpp"

#include <cusparse.h>

#include <tulle/device.hpp>

#include "runtime/support/fail.hpp"

namespace tulle::benchmarks {
namespace {

constexpr cusparseOperation_t as_it_is = CUSPARSE_OPERATION_NON_TRANSPOSE;

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) fail("cuSPARSE failed: {}", cusparseGetErrorString(status));
}

cusparseHandle_t handle() {
  static cusparseHandle_t made = nullptr;
  if (made == nullptr) check(cusparseCreate(&made));
  return made;
}

cudaDataType type_of(const Tensor& tensor) { return tensor.type() == f32 ? CUDA_R_32F : CUDA_R_64F; }

cusparseSpMatDescr_t sparse(const Tensor& a) {
  cusparseSpMatDescr_t made = nullptr;
  check(cusparseCreateCsr(&made, a.extent(0), a.extent(1), a.values().size(), a.positions(1).address(),
                          a.coordinates(1).address(), a.values().address(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_BASE_ZERO, type_of(a)));
  return made;
}

cusparseDnVecDescr_t vector(const Tensor& x) {
  cusparseDnVecDescr_t made = nullptr;
  check(cusparseCreateDnVec(&made, x.extent(0), x.values().address(), type_of(x)));
  return made;
}

cusparseDnMatDescr_t matrix(const Tensor& b) {
  cusparseDnMatDescr_t made = nullptr;
  check(cusparseCreateDnMat(&made, b.extent(0), b.extent(1), b.extent(1), b.values().address(), type_of(b),
                            CUSPARSE_ORDER_ROW));
  return made;
}

/// `invoke(function, last)` calls any of the three with the operation's arguments, and then `last`.
template <class Invoke>
void add_call(std::vector<Call>& calls, const Invoke& invoke, auto* measure, auto* preprocess, auto* compute) {
  std::size_t bytes = 0;
  const cusparseStatus_t status = invoke(measure, &bytes);
  if (status == CUSPARSE_STATUS_NOT_SUPPORTED) return;
  check(status);
  const std::shared_ptr<void> scratch = current_device()->allocate(bytes + 1);
  check(invoke(preprocess, scratch.get()));
  calls.emplace_back([=] { check(invoke(compute, scratch.get())); });
}

}  // namespace

std::vector<Call> cusparse_spmv(const Tensor& a, const Tensor& x, const Tensor& y) {
  std::vector<Call> calls;
  for (const cusparseSpMVAlg_t algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    const auto invoke = [=, left = sparse(a), right = vector(x), out = vector(y), one = Scalar(1).cast(a.type()),
                         zero = Scalar(0).cast(a.type())](auto* function, auto last) {
      return function(handle(), as_it_is, one.data(), left, right, zero.data(), out, type_of(a), algorithm, last);
    };
    add_call(calls, invoke, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV);
  }
  return calls;
}

std::vector<Call> cusparse_spmm(const Tensor& a, const Tensor& b, const Tensor& c) {
  std::vector<Call> calls;
  for (const cusparseSpMMAlg_t algorithm : {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}) {
    const auto invoke = [=, left = sparse(a), right = matrix(b), out = matrix(c), one = Scalar(1).cast(a.type()),
                         zero = Scalar(0).cast(a.type())](auto* function, auto last) {
      return function(handle(), as_it_is, as_it_is, one.data(), left, right, zero.data(), out, type_of(a), algorithm,
                      last);
    };
    add_call(calls, invoke, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM);
  }
  return calls;
}

std::vector<Call> cusparse_sddmm(const Tensor& x, const Tensor& y, const Tensor& s) {
  const auto invoke = [=, left = matrix(x), right = matrix(y), out = sparse(s), one = Scalar(1).cast(s.type()),
                       zero = Scalar(0).cast(s.type())](auto* function, auto last) {
    return function(handle(), as_it_is, CUSPARSE_OPERATION_TRANSPOSE, one.data(), left, right, zero.data(), out,
                    type_of(s), CUSPARSE_SDDMM_ALG_DEFAULT, last);
  };
  std::vector<Call> calls;
  add_call(calls, invoke, cusparseSDDMM_bufferSize, cusparseSDDMM_preprocess, cusparseSDDMM);
  return calls;
}

}  // namespace tulle::benchmarks
