#include <map>
#include <memory_resource>

#include <tulle/device.hpp>

#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

template <class T>
Buffer uploaded(const std::vector<T>& elements) {
  return to_device(view(elements)).values();
}

TEST(DeviceTensors, ViewsBorrowTheHostsPointersAndAreChecked) {
  const Buffer positions = uploaded<int>({0, 2, 3, 99});
  const Buffer columns = uploaded<int>({0, 2, 1});
  const Buffer values = uploaded<double>({1, 2, 3});
  const Tensor a = view({2, 3}, csr, {positions, columns, values});
  EXPECT_EQ(a.coordinates(1).address(), columns.address());
  const Buffer cells = uploaded<double>({10, 20, 30, 40});
  const Tensor y = view({2}, cells.slice(0, 2, 2));
  Binding step =
      compile("y(i) += A(i,j) * x(j)", {}, cuda).bind({{"y", y}, {"A", a}, {"x", tensor_of({3}, {1, 10, 100})}});
  step();
  step();
  EXPECT_EQ(cells_of(to_host(view(cells))), (Reals{412, 20, 90, 40}));
  EXPECT_THAT([&] { view({2, 2}, csr, {positions, columns, values}); },
              fails_with("coordinate 2 is out of range for dimension 1 of size 2"));

  const Tensor list = view({2, 3}, coo, {uploaded<int>({0, 0, 1}), columns, values});
  EXPECT_EQ(cells_of(to_host(list)), (Reals{1, 0, 2, 0, 3, 0}));
}

TEST(DeviceTensors, ABorrowedSparseResultKeepsItsPattern) {
  const Tensor a = to_device(tensor_of({2, 2}, {1, 0, 2, 3}, csr));
  const Buffer values = uploaded<double>({0, 0, 0});
  const Tensor result = view({2, 2}, csr, {a.positions(1), a.coordinates(1), values});
  compile("R(i,j) = 2 * A(i,j)", {}, cuda)({{"R", result}, {"A", a}});
  EXPECT_EQ(cells_of(to_host(view(values))), (Reals{2, 4, 6}));
  EXPECT_THAT([&] { compile("R(i,j) = A(j,i)", {}, cuda)({{"R", result}, {"A", a}}); },
              fails_with("pattern would change"));
}

TEST(DeviceTensors, AreRefusedByTheCpu) {
  const Tensor x = to_device(tensor_of({2}, {1, 2}));
  EXPECT_THAT([&] { x.at({0}); }, fails_with("to_host"));
  EXPECT_THAT([&] { convert(x, f32); }, fails_with("to_host"));
  EXPECT_EQ(cells_of(to_host(x.clone())), (Reals{1, 2}));
  EXPECT_THAT([&] { compile("R(i) = x(i)")({{"R", Tensor()}, {"x", x}}); },
              testing::AnyOf(fails_with("target is the CPU"), fails_with("without LLVM")));
}

TEST(DeviceTensors, DivisionByZeroIsAnError) {
  const Tensor x = to_device(tensor_of({2}, {1, 0}, dense, i32));
  EXPECT_THAT([&] { compile("R(i) = 6 / x(i)", {}, cuda)({{"R", Tensor()}, {"x", x}}); }, fails_with("by zero"));
}

class CountingAllocator final : public std::pmr::memory_resource {
 public:
  int allocations = 0;
  std::map<void*, std::shared_ptr<void>> live;

 private:
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    ++allocations;
    const std::shared_ptr<void> memory = current_device()->allocate(bytes);
    return live.emplace(memory.get(), memory).first->first;
  }
  void do_deallocate(void* memory, std::size_t /*bytes*/, std::size_t /*alignment*/) override { live.erase(memory); }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

TEST(DeviceTensors, ABindingTakesTheHostsMemoryOnlyOnce) {
  const auto allocator = std::make_shared<CountingAllocator>();
  {
    const Tensor y = to_device(Tensor({2}));
    const Arguments arguments = {{"y", y}, {"A", to_device(tensor_of({2, 2}, {1, 0, 2, 3}, csr))}};
    Binding step = compile("y(i) = A(i,j) * A(j,k)", {}, cuda).bind(arguments, {.device_allocator = allocator});
    step();
    const int first = allocator->allocations;
    EXPECT_GT(first, 0);
    step();
    EXPECT_EQ(allocator->allocations, first);
    EXPECT_EQ(cells_of(to_host(y)), (Reals{1, 17}));
  }
  EXPECT_TRUE(allocator->live.empty());
}

}  // namespace
}  // namespace tulle::tests
