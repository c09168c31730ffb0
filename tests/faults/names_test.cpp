// Users' names and texts in generated code.
#include <regex>
#include <set>

#include <fmt/format.h>

#include "compiler/jit/jit.hpp"
#include "compiler/jit/nvrtc.hpp"
#include "tests/support/emitted_files.hpp"
#include "tests/support/nvrtc.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using Words = std::vector<std::string>;

/// A program over the indices {0}, {1} and {2}. Between them, these use most of the templates.
struct Outline {
  std::string notation;
  std::vector<Declaration> declarations;

  Kernel with(const Words& indices, Target target) const {
    return compile(fmt::format(fmt::runtime(notation), indices[0], indices[1], indices[2]), declarations,
                   {.target = target});
  }
};

const std::vector<Outline>& outlines() {
  static const std::vector<Outline> all = {
      {"R({0},{2}) = A({0},{1}) * B({1},{2})", {{"A", csr}, {"B", csr}}},
      {"R({0},{2}) = tanh(sum[{1}](A({0},{1}) * B({1},{2})))", {{"A", csr, f32}, {"B", f16}}},
      {"R({0},{1}) = A({0},{1}) * B({0},{2}) * B({1},{2})", {{"A", coo}}},
      {"R({0}) = max[{1},{2}](A({0},{1}) * B({1},{2}) / C({0},{2}))",
       {{"A", csr, i32}, {"B", dcsr, i8}, {"C", csr, i8}}}};
  return all;
}

Words matches(const std::string& text, const char* pattern) {
  const std::regex regex(pattern);
  const std::set<std::string> found(std::sregex_token_iterator(text.begin(), text.end(), regex, 1), {});
  return {found.begin(), found.end()};
}

/// Names the indices after each function, type and keyword that the program's own source uses.
void try_own_words(const Outline& outline, Target target, const std::function<void(const std::string&)>& build) {
  const std::string source = outline.with({"i", "j", "k"}, target).source();
  Words words = matches(std::regex_replace(source, std::regex("(//|#).*"), ""), R"([ (<]([A-Za-z]\w*)[(<>{.])");
  ASSERT_GT(words.size(), 6);
  words.insert(words.end(), {"spare", "another"});
  for (auto first = words.begin(); words.end() - first >= 3; first += 3) {
    const Words indices(first, first + 3);
    EXPECT_NO_THROW(build(outline.with(indices, target).source()))
        << fmt::format("{} with {}", outline.notation, fmt::join(indices, " "));
  }
}

TEST(Names, MayBeAnyWordOfTheirOwnSource) {
  for (const Outline& outline : outlines()) {
    try_own_words(outline, Target::cpu, [](const std::string& source) { jit::load(source); });
  }
}

TEST(Names, MayBeAnyWordOfTheirOwnCudaSource) {
  if (const auto reason = why_nvrtc_is_missing()) GTEST_SKIP() << *reason;
  const auto build = [](const std::string& source) { jit::compile_cubin(source, 80); };
  try_own_words(outlines()[1], Target::cuda, build);
  build(outlines()[1].with({"threadIdx", "__global__", "lane_sums"}, Target::cuda).source());
}

TEST(Names, MayJoinIntoThoseOfTheTemplates) {
  const Tensor a = tensor_of({2, 2}, {1, 2, 0, 3}, csr);
  for (const std::string name : {"bits", "atomically", "do_chore", "run_task", "lane_sums", "skipped", "NULL", "_"}) {
    const Tensor result;
    compile(fmt::format("{0}(i,k) = A(i,j) * A(j,k)", name))({{name, result}, {"A", a}});
    EXPECT_EQ(cells_of(result), (Reals{1, 8, 0, 9})) << name;
  }
}

class EmittedNames : public testing::Test {
 protected:
  void add(const Kernel& kernel, const std::string& name) const { emit_into(folder_.path(), kernel, name); }
  Outcome build(std::string_view flags) const {
    return shell(folder_.path(), fmt::format("{} -std=gnu++20 {} all.cpp", TULLE_COMPILE_EMITTED, flags));
  }

 private:
  ScratchFolder folder_;
};

TEST_F(EmittedNames, MayBeMacrosOrTheTemplatesFunctions) {
  add(compile("y(i) = x(i)"), "plain");
  Words macros = matches(build("-E -dM").output, R"(#define ([A-Za-z]\w*[a-z]\w*) )");
  ASSERT_THAT(macros, testing::Contains("errno"));
  macros.insert(macros.end(), {"EOF", "NULL", "__FILE__", "TULLE_LAMBDA"});
  std::string notation;
  for (const std::string& macro : macros) notation += fmt::format("s += {0}({0})\n", macro);
  add(compile(notation), "macros");
  for (const char* name : {"add", "search", "kernel"}) add(compile("result(i) = task(i) + 1"), name);
  const Outcome outcome = build("-fsyntax-only -Wall -Werror");
  EXPECT_EQ(outcome.status, 0) << outcome.output;
}

TEST(Injection, IsRefusedWhereverTextComesIn) {
  const std::string spmv = "y(i) = A(i,j) * x(j)";
  for (const std::string text : {"a\"); f(\"", "a\n#include <x>", "a\\", "a)plan\"", "a*/", "a?\?/", "../a"}) {
    const auto expect_refusal = [&](const std::string& notation, const std::vector<Declaration>& declarations,
                                    const Options& options, const std::string& name = "k") {
      EXPECT_NE(refusal_of([&] { compile(notation, declarations, options).emit(name); }), "") << text;
    };
    expect_refusal(spmv + " * " + text, {}, {});
    expect_refusal(spmv, {{text, csr}}, {});
    expect_refusal(spmv, {}, {.outputs = {text}});
    expect_refusal(spmv, {}, {.extents = {{text, 3}}});
    expect_refusal(spmv, {}, {}, text);
    EXPECT_NE(refusal_of([&] { Format("map = (" + text + ") -> (" + text + " : dense)"); }), "") << text;
  }
}

TEST(Injection, IsRefusedInEveryStringOfAPlan) {
  const std::string notation = "S(i,j) = 2 * A(i,j); R(i,k) = S(i,j) * B(j,k)";
  const std::string plan = compile(notation, {{"A", csc}, {"B", csr}, {"R", csr}}).plan();
  compile(notation, {}, {.plan = plan}).emit("k");
  for (std::size_t open = plan.find('"'), close = 0; open != std::string::npos; open = plan.find('"', close + 1)) {
    close = plan.find('"', open + 1);
    const std::string edited = std::string(plan).insert(close, R"(\n#error)");
    EXPECT_NE(refusal_of([&] { compile(notation, {}, {.plan = edited}).emit("k"); }), "") << edited;
  }
}

}  // namespace
}  // namespace tulle::tests
