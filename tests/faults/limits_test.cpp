// Programs and tensors at each limit work, and those past it are refused, in little memory.
#include "runtime/support/limits.hpp"

#include <sys/resource.h>

#include <fstream>

#include <fmt/format.h>
#include <tulle/files.hpp>
#include <tulle/tulle.hpp>

#include "runtime/support/memory.hpp"
#include "runtime/support/threads.hpp"
#include "tests/support/child.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using namespace limits;

/// `count` copies of the pattern, in which {0} is the copy's number and {1} the next.
std::string repeated(int count, std::string_view pattern, std::string_view separator = "") {
  std::string text;
  for (int number = 0; number < count; ++number) {
    text += fmt::format(fmt::runtime(pattern), number, number + 1).append(number + 1 < count ? separator : "");
  }
  return text;
}

std::string nested(int depth) { return "R(i) = " + repeated(depth - 1, "abs(") + "x(i)" + repeated(depth - 1, ")"); }
std::string long_sum(int operands) { return "R(i) = " + repeated(operands - 1, "x(i)", " + "); }
std::string long_program(int statements) { return "R(i) = x(i); " + repeated(statements - 1, "R(i) += 1", "; "); }
std::string many_indices(int count) { return "R = " + repeated(count, "x(i{0})", " * "); }
std::string high_order(int order) { return fmt::format("R({0}) = 2 * x({0})", repeated(order, "i{0}", ",")); }

/// Runs in a process whose address space can hardly grow.
void expect_out_of_memory(const std::function<void()>& action) {
  constexpr rlim_t spare_bytes = 16 << 20;
  const auto capped = [&] {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit cap{(pages * sysconf(_SC_PAGESIZE)) + spare_bytes, RLIM_INFINITY};
    ASSERT_EQ(setrlimit(RLIMIT_AS, &cap), 0);
    const ContextScope scope({.threads = 1});
    EXPECT_THAT(action, fails_with("out of memory"));
  };
  EXPECT_EQ(status_of(in_child(capped)), 0);
}

class Limits : public testing::Test {
 protected:
  auto reading(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name) << text;
    return [path = folder / name] { read(path); };
  }

  ScratchFolder folder;
  const Tensor x = tensor_of({3}, {-1, 0, 2}, csr);
};

TEST_F(Limits, ProgramsThatReachThemRun) {
  EXPECT_EQ(cells_of(evaluate(nested(max_depth), {{"x", x}})), (Reals{1, 0, 2}));
  EXPECT_EQ(cells_of(evaluate(long_sum(max_operands), {{"x", x}})),
            (Reals{1 - max_operands, 0, 2 * (max_operands - 1)}));
  EXPECT_EQ(cells_of(evaluate(long_program(max_statements), {{"x", x}}))[1], max_statements - 1);
  EXPECT_EQ(evaluate(many_indices(max_indices), {{"x", tensor_of({2}, {3, -1})}}).item(), std::pow(2, max_indices));
  Shape shape(max_subscripts, 1);
  shape.back() = 2;
  EXPECT_EQ(cells_of(evaluate(high_order(max_subscripts), {{"x", tensor_of(shape, {3, 4}, csf)}})), (Reals{6, 8}));
  EXPECT_EQ(cells_of(evaluate(nested(1) + std::string(max_notation_bytes - nested(1).size(), ' '), {{"x", x}})),
            cells_of(x));
}

TEST_F(Limits, APlanLoadsThoughItsExplicitSumsPassThem) {
  const std::string notation = "R = " + repeated(max_depth - 1, "-") + "x(i)";
  const std::string plan = compile(notation).plan();
  EXPECT_EQ(compile(notation, {}, {.plan = plan}).plan(), plan);
}

TEST_F(Limits, ProgramsThatPassThemAreRefused) {
  for (const int excess : {1, 100'000}) {
    const auto expect_refusal = [&](std::string (*program)(int), int limit, std::string_view what) {
      EXPECT_THAT([&] { compile(program(limit + excess)); }, fails_with(fmt::format("at most {} {}", limit, what)));
    };
    expect_refusal(nested, max_depth, "deep");
    expect_refusal(long_sum, max_operands, "operands");
    expect_refusal(long_program, max_statements, "statements");
    expect_refusal(high_order, max_subscripts, "indices");
  }
  EXPECT_THAT([] { compile(many_indices(max_indices + 1)); }, fails_with("at most 64 indices"));
  EXPECT_THAT([] { compile(std::string(max_notation_bytes + 1, '(')); }, fails_with("at most 4194304 bytes"));
  EXPECT_THAT([] { compile("s = 1", {}, {.plan = std::string(100'000, '[')}); }, fails_with("nests more than 16"));
  EXPECT_THAT([] { compile("s = 1", {}, {.plan = std::string(max_json_bytes + 1, ' ')}); }, fails_with("more than"));
}

TEST_F(Limits, ExpressionsThatPassThemAreRefused) {
  const Index i;
  Expression sum = x(i);
  Expression deep = x(i);
  for (int term = 0; term < 100'000; ++term) sum = std::move(sum) + x(i);
  for (int level = 0; level < max_depth; ++level) deep = abs(deep);
  const Tensor result;
  EXPECT_THAT([&] { result(i) = sum; }, fails_with("at most 256 operands"));
  EXPECT_THAT([&] { result(i) = deep; }, fails_with("at most 256 deep"));
}

TEST_F(Limits, TensorsOfTheGreatestOrderWork) {
  const std::string dimensions = repeated(max_order, "d{0}", ",");
  const Format split(fmt::format("map = ({}) -> ({}, {})", dimensions,
                                 repeated(max_order, "d{0} floordiv 2 : dense", ","),
                                 repeated(max_order, "d{0} mod 2 : compressed", ",")));
  const Tensor tensor = tensor_of(Shape(max_order, 1), {5}, split);
  for (const char* name : {"a.tns", "a.npy", "a.json"}) {
    write(folder / name, tensor);
    EXPECT_EQ(cells_of(read(folder / name)), Reals{5}) << name;
  }
}

TEST_F(Limits, TensorsOfAGreaterOrderAreRefused) {
  const auto too_many = fails_with("at most 64 dimensions");
  for (const int order : {max_order + 1, 100'000}) {
    EXPECT_THAT([&] { Tensor(Shape(order, 1)); }, too_many);
    EXPECT_THAT([&] { Format(fmt::format("map = ({}) -> ()", repeated(order, "d{0}", ","))); }, too_many);
    EXPECT_THAT(reading("a.tns", repeated(order + 1, "1 ") + repeated(order, "\n")), too_many);
  }
  EXPECT_THAT([] { csf.for_order(std::numeric_limits<int>::max()); }, too_many);
  EXPECT_THAT([] { Format(std::numeric_limits<int>::max(), {}); }, too_many);
  EXPECT_THAT(reading("a.json", std::string(100'000, '[')), fails_with("a.json:1: it nests more than 16"));
}

TEST_F(Limits, ThreadsAreCapped) { EXPECT_EQ(thread_count(1'000'000), max_threads); }

TEST_F(Limits, WhatPassesACapOnMemoryIsAnError) {
  constexpr int count = 3'000'000;
  const auto json = reading("a.json", R"({"values": [)" + repeated(count / 3, "[1,1]", ",") + "]}");
  const auto wide_line = reading("a.smtx", repeated(count, "1 "));
  const Tensor ones = view(Buffer::filled(std::int8_t{1}, 4 * count));
  expect_out_of_memory([] { Tensor({1 << 24}); });
  expect_out_of_memory([&] { convert(ones, csr); });
  expect_out_of_memory(json);
  expect_out_of_memory(wide_line);
}

TEST_F(Limits, MemoryIsThatOfTheTightestControlGroup) {
  const auto create = [&](const std::filesystem::path& name, std::string_view text) {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  };
  create("proc/self/cgroup", "4:memory:/old\n0::/outer/inner\n");
  create("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  create("sys/fs/cgroup/outer/memory.max", "2000\n");
  EXPECT_EQ(usable_memory(folder.path()), 2000);
  create("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
  EXPECT_EQ(usable_memory(folder.path()), 1000);
}

}  // namespace
}  // namespace tulle::tests
