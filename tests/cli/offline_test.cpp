#include "tests/cli/command_line.hpp"

namespace tulle::tests {
namespace {

using testing::HasSubstr;
using testing::Not;

class Offline : public CommandLine {
 protected:
  void expect_refused_manifest(std::string_view kernels, const std::string& message) const {
    create("m.json", fmt::format(R"({{"version": 1, "kernels": [{}]}})", kernels));
    expect_failure("emit --manifest m.json --out out", 1, message);
  }

  /// As GCC would build it, with flags that Clang does not know.
  void create_source(std::string_view text) const {
    create("user.cpp", text);
    create("compile_commands.json",
           fmt::format(R"([{{"directory": "{0}", "file": "user.cpp", "arguments": ["g++", "-std=c++20", "-Werror",
                           "-Wlogical-op", "-fconcepts-diagnostics-depth=2", "-fipa-pta", "-mindirect-branch=thunk",
                           "--param", "max-unroll-times=2", "-DVALUE=f32", "-I", "{1}/runtime/include",
                           "-I{1}/compiler/include", "-I{1}/templates/include", "-o", "user.o", "-c", "user.cpp"]}}])",
                       folder.path().string(), TULLE_SOURCE));
  }
};

TEST_F(Offline, EmitsTheSameBytesEachTime) {
  const std::string manifest = "emit --manifest '" TULLE_SOURCE "/tests/offline/kernels.json'";
  succeed(manifest + " --out first");
  succeed(manifest + " --out second --threads 7");
  EXPECT_THAT(contents("first/kernels.h"), HasSubstr("spgemm_c("));
  EXPECT_EQ(contents("first/kernels.h"), contents("second/kernels.h"));
  EXPECT_EQ(contents("first/kernels.cpp"), contents("second/kernels.cpp"));
}

TEST_F(Offline, NamesAKernelByDefault) {
  succeed("emit 's = x(i)' --out .");
  EXPECT_THAT(contents("compute.h"), HasSubstr("void compute("));
}

TEST_F(Offline, ListsAManifestsPlansAsDependencies) {
  create("my plan.json", succeed("explain 's = x(i)' --json"));
  create("m.json",
         R"json({"version": 1, "kernels": [{"name": "k", "program": "s = x(i)", "plan": "my plan.json"}]})json");
  succeed("emit --manifest m.json --name set --out . --depfile set.d");
  EXPECT_THAT(contents("set.d"), testing::ContainsRegex(R"(/set\.cpp:.*/m\.json.*/my\\ plan\.json)"));
}

TEST_F(Offline, TakesFormatsAndTypesFromAManifestsInputs) {
  create("a.mtx", "%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 2 3\n");
  create("m.json",
         R"m({"version": 1, "kernels": [{"name": "k", "program": "s = A(i,j)", "inputs": {"A": "a.mtx"}}]})m");
  succeed("emit --manifest m.json --out .");
  EXPECT_THAT(contents("m.h"), HasSubstr("A: i64, csr"));
}

TEST_F(Offline, NamesTheMistakeInAManifest) {
  const std::string sum = R"json("program": "s = x(i)")json";
  const auto named = [&](std::string_view name, std::string_view rest = "") {
    return fmt::format(R"({{"name": "{}", {}{}}})", name, sum, rest);
  };
  expect_refused_manifest(named("a") + ", {" + sum + "}", "m.json: kernel 2: it has no 'name'");
  expect_refused_manifest(named("a", R"(, "format": {})"), "unknown key 'format'");
  expect_refused_manifest(named("a", R"(, "formats": ["csr"])"), "'formats' must be an object of strings");
  expect_refused_manifest(named("a", R"(, "formats": {"z": "csr"})"), "kernel a: the program has no tensor z");
  expect_refused_manifest(named("a", R"(, "extents": {"i": 2.5})"), "2.5");
  expect_refused_manifest(named("a", R"(, "target": "fpga")"), "the target is 'fpga'");
  expect_refused_manifest(named("a", R"(, "plan": "none.json")"), "cannot read the plan none.json");
  expect_refused_manifest(named("a(); int b"), "cannot name a kernel");
  expect_refused_manifest(named("a") + "," + named("a_c"), "two kernels would each have a function a_c");
  expect_refused_manifest("{", "parse error");
  create("m.json", R"({"version": 2, "kernels": [], "more": 1})");
  expect_failure("emit --manifest m.json --out out", 1, "it has version 2, and this release reads 1");
  expect_failure("emit --manifest m.json --out out -t f32", 2, "excludes");
  expect_failure("emit --out out", 2, "EXPR or --manifest");
}

TEST_F(Offline, ExtractsUnderGccsFlags) {
  create_source(R"source(#include <tulle/kernel.hpp>
auto first = tulle::compile("s = x(i)", {{"x", tulle::VALUE}});
auto again = tulle::compile("s = x(i)", {{"x", tulle::f32}});
)source");
  EXPECT_EQ(succeed("extract user.cpp -p . --out out --depfile user.d"), "");
  EXPECT_THAT(contents("out/extracted.cpp"), HasSubstr("x is f32"));
  EXPECT_THAT(contents("out/extracted.cpp"), Not(HasSubstr("extracted_2")));
  EXPECT_THAT(contents("user.d"), HasSubstr("tulle/format.hpp"));
  expect_failure("extract user.cpp -p out --out out", 1, "there is no out/compile_commands.json");
  expect_failure("extract missing.cpp -p . --out out", 1, "missing.cpp");
}

TEST_F(Offline, ReportsEachCallThatItCannotExtract) {
  create_source(R"source(#include <tulle/tulle.hpp>
using namespace tulle;
template <int n> Kernel blocked() { return compile("s = A(i,j)", {{"A", bsr(n, 2)}}); }
void f(const char* text, Format format, Tensor y, Index i) {
  compile("y(i) = A(i,j) *\t\x20"
          "x(j) $ 2");
  compile("s = x(i)", {{"x", "csr, crdWidht = 8"}});
  compile(R"(s = x(i) + x(i,j))");
  compile("s = x(i)", {{"z", csr}});
  compile(text);
  compile("s = x(i)", {{"x", format}});
  y(i) = 1;
  Kernel (*indirect)(std::string_view, const std::vector<Declaration>&, const Options&) = compile;
  blocked<2>(), blocked<-1>();
}
)source");
  const Outcome outcome = tulle("extract user.cpp -p . --out out");
  EXPECT_EQ(outcome.status, 1);
  for (const char* line :
       {"user.cpp:6:17: error: unexpected character '$'", "user.cpp:7:36: error: invalid format",
        "user.cpp:8:25: error: ", "user.cpp:9:3: error: the program has no tensor z",
        "user.cpp:10:11: error: cannot extract this kernel: 'text'",
        "user.cpp:11:30: error: cannot extract this kernel: 'format'", "user.cpp:12:8: error: cannot extract",
        "user.cpp:13:91: error: cannot extract",
        "user.cpp:3:73: error: ", "user.cpp:14:17: note: in the instantiation of 'blocked<-1>'", "9 errors"}) {
    EXPECT_THAT(outcome.output, HasSubstr(line));
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));
}

}  // namespace
}  // namespace tulle::tests
