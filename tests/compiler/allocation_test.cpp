#include <algorithm>
#include <cstdlib>
#include <new>

#include "tests/compiler/tensors.hpp"

namespace {

thread_local std::int64_t allocations = 0;

}  // namespace

// Every allocation that Tulle makes comes with one of these, if only for its owner.
void* operator new(std::size_t bytes) {
  ++allocations;
  void* const memory = std::malloc(std::max<std::size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace tulle::tests {
namespace {

TEST(Binding, AllocatesNothingForADenseResult) {
  const Tensor a = tensor_of({200, 200}, random_cells(40000, 0.1, 1), csr);
  for (const char* notation :
       {"y(i) = A(i,j) * x(j)", "y(j) += A(i,j) * x(i)", "y(i) = A(i,j) * A(j,k) * x(k) - y(i)"}) {
    Binding step = compile(notation).bind({{"y", Tensor({200})}, {"A", a}, {"x", Tensor({200})}},
                                          {.threads = 2, .min_chunk_work = 0});
    const std::int64_t before = allocations;
    step();
    step();
    EXPECT_EQ(allocations, before) << notation;
  }
}

}  // namespace
}  // namespace tulle::tests
