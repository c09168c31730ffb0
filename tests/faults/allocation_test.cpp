// Each allocation of a call fails in turn, in the host's allocator and in `operator new`.
#include <array>
#include <functional>

#include <tulle/files.hpp>

#include "tests/faults/heap.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using Action = std::function<void()>;

constexpr std::int64_t size = 12;

struct HostAllocator : std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    ledger.admit();
    ++ledger.live_blocks;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    --ledger.live_blocks;
    std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Ledger ledger;
};

/// A call, made afresh for each failure, with the tensors that it reads or writes.
struct Attempt {
  Action call;
  std::vector<Tensor> tensors;

  std::vector<Reals> cells() const {
    std::vector<Reals> all;
    for (const Tensor& tensor : tensors) {
      validate(tensor.storage());
      all.push_back(cells_of(tensor));
    }
    return all;
  }
};

enum class Failing : std::uint8_t { allocator_once, heap_once, heap_for_good };

void PrintTo(Failing way, std::ostream* out) {
  constexpr std::array names = {"allocator_once", "heap_once", "heap_for_good"};
  *out << names.at(static_cast<std::size_t>(way));
}

class Allocations : public testing::TestWithParam<Failing> {
 protected:
  /// A failure must be an `Error` that changes no tensor and leaks nothing, after which the same call succeeds.
  void fail_each(const std::function<Attempt()>& prepare) {
    const ContextScope scope({.threads = 2, .min_chunk_work = 0, .allocator = allocator_});
    const Attempt undisturbed = prepare();
    undisturbed.call();
    const std::vector<Reals> expected = undisturbed.cells();
    bool was_refused = true;
    for (std::int64_t spared = 0; was_refused && !HasFailure(); ++spared) {
      SCOPED_TRACE(testing::Message() << "after " << spared << " allocations");
      const std::int64_t held = heap.live_blocks + allocator_->ledger.live_blocks;
      was_refused = fail_after(spared, prepare(), expected);
      EXPECT_EQ(heap.live_blocks + allocator_->ledger.live_blocks, held);
    }
  }

  void TearDown() override { EXPECT_GT(failures_, 0); }

  static Tensor matrix(const Format& format, unsigned seed) {
    return tensor_of({size, size}, random_cells(size * size, 0.3, seed), format);
  }

 private:
  bool fail_after(std::int64_t spared, const Attempt& attempt, const std::vector<Reals>& expected) {
    const std::vector<Reals> before = attempt.cells();
    Ledger& ledger = GetParam() == Failing::allocator_once ? allocator_->ledger : heap;
    std::exception_ptr failure;
    ledger.refuse(spared, GetParam() == Failing::heap_for_good ? std::int64_t{1} << 60 : 1);
    try {
      attempt.call();
    } catch (...) {
      failure = std::current_exception();
    }
    const bool was_refused = ledger.relent();
    if (failure) {
      ++failures_;
      EXPECT_THAT([&] { std::rethrow_exception(failure); }, fails_with("out of memory"));
      EXPECT_EQ(attempt.cells(), before);
      attempt.call();
    }
    EXPECT_EQ(attempt.cells(), expected);
    return was_refused;
  }

  const std::shared_ptr<HostAllocator> allocator_ = std::make_shared<HostAllocator>();
  int failures_ = 0;
};

struct Program {
  std::string notation;
  Format operand;
  Format result;  ///< Of `R`. `S` has the operand's.
};

const std::vector<Program>& programs() {
  static const std::vector<Program> all = {{"R(i,k) = A(i,j) * A(j,k)", csr, csr},
                                           {"R(i,j) = A(i,j) + R(j,i)", coo, ell},
                                           {"R(i,j) = 2 * A(i,j) + 3 * R(i,j)", csr, csr},
                                           {"R(i,l) += A(j,i) * A(j,k) * R(k,l)", csr, dense},
                                           {"R(i,j) = R(j,i) + A(i,j); S(i,j) = A(i,j) * R(i,j)", dcsr, dense},
                                           {"R(i,j) = A(i,j) + 1; S(i,k) = A(j,i) * R(j,k)", dense, dense}};
  return all;
}

class KernelAllocations : public Allocations {
 protected:
  void fail_each_in_programs(const std::function<Action(const Kernel&, const Arguments&)>& make_call) {
    for (const auto& [notation, operand, result] : programs()) {
      SCOPED_TRACE(notation);
      const Kernel kernel = compile(notation);
      const auto prepare = [&] {
        Arguments arguments = {{"A", matrix(operand, 1)}, {"R", matrix(result, 2)}};
        if (kernel.parameters().size() > 2) arguments.push_back({"S", matrix(operand, 3)});
        Attempt attempt{make_call(kernel, arguments)};
        for (const Argument& argument : arguments) attempt.tensors.push_back(argument.tensor);
        return attempt;
      };
      fail_each(prepare);
    }
  }
};

TEST_P(KernelAllocations, FailCleanlyInACall) {
  fail_each_in_programs([](const Kernel& kernel, const Arguments& arguments) -> Action {
    return [=] { kernel(arguments, current_context()); };
  });
}

TEST_P(KernelAllocations, FailCleanlyInABindingThatIsThenCalledAgain) {
  fail_each_in_programs([](const Kernel& kernel, const Arguments& arguments) -> Action {
    return [binding = std::make_shared<Binding>(kernel.bind(arguments, current_context()))] { (*binding)(); };
  });
}

TEST_P(Allocations, FailCleanlyWithStridedResults) {
  const Kernel kernel = compile("R(i,j) = R(j,i) + A(i,j); S(i,j) = S(j,i) + R(i,j)");
  fail_each([&] {
    const auto by_columns = [](unsigned seed) {
      return view({size, size}, dense, Buffers{.values = matrix(dense, seed).values(), .value_strides = {1, size}});
    };
    const Arguments arguments = {{"A", matrix(csr, 1)}, {"R", by_columns(2)}, {"S", by_columns(3)}};
    return Attempt{[=] { kernel(arguments); }, {arguments[1].tensor, arguments[2].tensor}};
  });
}

TEST_P(Allocations, FailCleanlyInAnUpdateOfValues) {
  const Kernel kernel = compile("R(i,l) = A(i,j) * A(k,j) * A(k,l)");
  fail_each([&] {
    const Tensor a = matrix(csr, 1);
    const Tensor result({size, size}, csr);
    const auto binding = std::make_shared<Binding>(kernel.bind({{"R", result}, {"A", a}}, current_context()));
    (*binding)();
    a.values<double>()[0] = 7;
    return Attempt{[=] { binding->update_values(); }, {a, result}};
  });
}

TEST_P(Allocations, FailCleanlyInConversions) {
  for (const Format& format : {csc, bsr(2, 5), sell(4), dia, nm(2, 4)}) {
    const Tensor source = matrix(coo, 1);
    const Action call = [&] { convert(convert(prune(source, format).clone(), f32), dense); };
    fail_each([&] { return Attempt{call, {source}}; });
  }
}

TEST_P(Allocations, FailCleanlyInFiles) {
  const ScratchFolder folder;
  const Tensor source = tensor_of({2, 2}, {1, 0, 1, 1}, csr);
  for (const char* name : {"a.mtx.gz", "a.tns", "a.smtx", "a.npy", "a.json"}) {
    SCOPED_TRACE(name);
    const std::filesystem::path path = folder / name;
    const Action call = [&] {
      write(path, source);
      read(path);
    };
    fail_each([&] { return Attempt{call, {source}}; });
    EXPECT_EQ(cells_of(read(path)), cells_of(source));
    std::filesystem::remove(path);
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  }
}

const auto each_way = testing::Values(Failing::allocator_once, Failing::heap_once, Failing::heap_for_good);
INSTANTIATE_TEST_SUITE_P(Each, Allocations, each_way, testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Each, KernelAllocations, each_way, testing::PrintToStringParamName());

TEST(Binding, AllocatesNothingForADenseResult) {
  const Tensor a = tensor_of({200, 200}, random_cells(40000, 0.1, 1), csr);
  for (const char* notation :
       {"y(i) = A(i,j) * x(j)", "y(j) += A(i,j) * x(i)", "y(i) = A(i,j) * A(j,k) * x(k) - y(i)"}) {
    Binding step = compile(notation).bind({{"y", Tensor({200})}, {"A", a}, {"x", Tensor({200})}},
                                          {.threads = 2, .min_chunk_work = 0});
    const std::int64_t before = heap.allocations;
    step();
    step();
    EXPECT_EQ(heap.allocations, before) << notation;
  }
}

}  // namespace
}  // namespace tulle::tests
