#include <nlohmann/json.hpp>
#include <tulle/runtime.hpp>

#include "tests/cli/command_line.hpp"

namespace tulle::tests {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Programs : public CommandLine {
 protected:
  Programs() {
    create("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 1\n1 3 2\n2 2 3\n");
    create("x.mtx", "%%MatrixMarket matrix array real general\n3 1\n1\n10\n100\n");
  }

  std::vector<double> values_in(const std::string& name) const {
    const Tensor tensor = read(folder / name, {.format = dense, .type = f64});
    return {tensor.values<double>().begin(), tensor.values<double>().end()};
  }

  const std::string spmv = "'y(i) = A(i,j) * x(j)' -i A=a.mtx -i x=x.mtx";
};

TEST_F(Programs, WriteTheResult) {
  EXPECT_EQ(succeed("run " + spmv + " -o y=y.npy --threads 2"), "");
  EXPECT_THAT(values_in("y.npy"), ElementsAre(201, 30));
}

TEST_F(Programs, SummariseAResultThatIsNotWritten) {
  EXPECT_THAT(succeed("run " + spmv), AllOf(HasSubstr("y: 2 f64"), HasSubstr("y(0) = 201"), HasSubstr("y(1) = 30")));
  EXPECT_THAT(succeed("run 'B(j,i) = A(i,j)' -i A=a.mtx -f B=csr"), HasSubstr("B(2,0) = 2"));
  EXPECT_EQ(succeed("run 's = A(i,j)' -i A=a.mtx"), "s = 6\n");
}

TEST_F(Programs, ReportAMissAndThenADiskHit) {
  for (const char* outcome : {"miss", "disk"}) {
    succeed("run 'C(i,k) = A(i,j) * B(j,k)' -i A=a.mtx --fill B=random -d k=32 --repeat 3 --report r.json");
    const auto report = nlohmann::json::parse(contents("r.json"));
    EXPECT_EQ(report["cache"], outcome);
    EXPECT_GT(report["compile_ms"], 0);
    EXPECT_GT(report["run_us"], 0);
  }
  EXPECT_THAT(succeed("cache info"), HasSubstr("entries: 1\n"));
  EXPECT_THAT(succeed("cache clear"), HasSubstr("removed 1 "));
  EXPECT_THAT(succeed("cache info"), HasSubstr("entries: 0\n"));
}

TEST_F(Programs, RepeatAnUpdateFromTheSameOperands) {
  succeed("run 'y(i) += A(i,j)' -i A=a.mtx --fill y=ones --repeat 5 -o y=y.npy");
  EXPECT_THAT(values_in("y.npy"), ElementsAre(4, 4));
}

TEST_F(Programs, KeepEachNamedResult) {
  succeed("run 't(i) = A(i,j); u(i) = t(i) * 2; v(i) = u(i) + 1' -i A=a.mtx -o t=t.npy -o v=v.npy");
  EXPECT_THAT(values_in("t.npy"), ElementsAre(3, 3));
  EXPECT_THAT(values_in("v.npy"), ElementsAre(7, 7));
}

TEST_F(Programs, TakeTypesForOneTensorOrAll) {
  EXPECT_THAT(succeed("run " + spmv + " -t f32"), HasSubstr("y: 2 f32"));
  EXPECT_THAT(succeed("run " + spmv + " -t i8 -t y=i64"), AllOf(HasSubstr("y: 2 i64"), HasSubstr("y(0) = 201")));
  EXPECT_THAT(succeed("run 'y(i) = A(i,j) * x(j)' -i A=a.mtx -t A=f32 --fill x=ones"), HasSubstr("y: 2 f32"));
}

TEST_F(Programs, FillEachNameWithItsOwnRepeatableValues) {
  const std::string fills = " --fill a=random --fill b=random -s b=50";
  EXPECT_EQ(succeed("run 's = sum[i](a(i) != b(i) && a(i) >= 0 && a(i) < 1)'" + fills), "s = 50\n");
  EXPECT_EQ(succeed("run 's = a(i) * b(i)'" + fills), succeed("run 's = a(i) * b(i)'" + fills));
}

TEST_F(Programs, TakeTheShapeOfAnEmptyTensorFile) {
  create("empty.tns", "");
  succeed("run 'y(k) = T(i,j,k)' -i T=empty.tns -s T=4x5x2 -o y=y.npy");
  EXPECT_THAT(values_in("y.npy"), ElementsAre(0, 0));
}

TEST_F(Programs, ExplainTheSums) {
  EXPECT_THAT(succeed("explain 'y(i) = A(i,j) * x(j) + b(i)' -f A=csr"), HasSubstr("sum[j](A(i,j) * x(j)) + b(i)"));
}

TEST_F(Programs, LoadInputsInThePlansFormats) {
  const std::string copy = "'B(i,j) = A(i,j)' -i A=a.mtx";
  create("plan.json", succeed("explain " + copy + " -f A=csc -t f32 --json"));
  const std::string planned = succeed("run " + copy + " --plan plan.json");
  EXPECT_EQ(planned, succeed("run " + copy + " -f A=csc -t f32"));
  EXPECT_NE(planned, succeed("run " + copy));
}

TEST_F(Programs, EmitFilesOrPrintTheSource) {
  succeed("emit 'y(i) = Matrix(i,j) * x(j)' -f Matrix=csr --name spmv --out generated");
  EXPECT_THAT(contents("generated/spmv.h"), HasSubstr("spmv"));
  EXPECT_THAT(contents("generated/spmv.cpp"), HasSubstr("Matrix"));
  EXPECT_THAT(succeed("emit 'y(i) = Matrix(i,j) * x(j)' -f Matrix=csr"), HasSubstr("Matrix"));
}

TEST_F(Programs, NameTheCauseOfAnError) {
  create("bad.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 oops 1\n");
  expect_failure("run 'y(i) = A(i,j) * ' -i A=a.mtx -o y=y.npy", 1, "^");
  expect_failure("run 'y(i) = A(j,i) * x(j)' -i A=a.mtx -i x=x.mtx -o y=y.npy", 1,
                 "index j has extent 2 in dimension 0 of A, but 3 in dimension 0 of x");
  expect_failure("run 'y(i) = A(i,j)' -i A=missing.mtx -o y=y.npy", 1, "missing.mtx");
  expect_failure("run 'y(i) = A(i,j)' -i A=bad.mtx -o y=y.npy", 1, "bad.mtx:3");
  expect_failure("run 'y(i) = A(i,j) * x(j)' -i A=a.mtx", 1, "-i x=FILE");
  expect_failure("run " + spmv + " -f B=csr", 1, "no tensor B");
  expect_failure("run " + spmv + " -f A=cssr", 1, "cssr");
  expect_failure("run " + spmv + " -o A=b.mtx", 1, "A is not a result");
  expect_failure("run " + spmv + " -d j=many", 1, "many");
  expect_failure("run " + spmv + " --plan missing.json", 1, "missing.json");
  expect_failure("run " + spmv + " --plan .", 1, "the plan . is a folder");
  expect_failure("tune 'y(i) = A(i,j) * x(j)' -i A=a.mtx", 1, "-i x=FILE");
}

TEST_F(Programs, WriteAllOutputsOrNone) {
  create("t.npy", "as it was");
  const std::string program = "run 't(i) = A(i,j); u(i) = t(i) * 2' -i A=a.mtx -o t=t.npy";
  expect_failure(program + " -o u=nowhere/u.npy", 1, "nowhere/u.npy");
  expect_failure(program + " --report nowhere/r.json", 1, "nowhere/r.json");
  EXPECT_EQ(contents("t.npy"), "as it was");
}

TEST_F(Programs, WriteThroughLinksOnlyOnSuccess) {
  namespace fs = std::filesystem;
  create("old.txt", "as it was");
  fs::permissions(folder / "old.txt", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("old.txt", folder / "t.mtx");
  fs::create_symlink("new.txt", folder / "u.mtx");
  const std::string program = "run 't(i) = A(i,j); u(i) = t(i) * 2' -i A=a.mtx -o t=t.mtx -o u=u.mtx";
  expect_failure(program + " --report nowhere/r.json", 1, "nowhere/r.json");
  expect_failure(program + " --report old.txt", 1, "two outputs");
  EXPECT_EQ(contents("old.txt"), "as it was");

  create("log", "earlier lines\n");
  succeed(program + " --report /dev/stdout >> log");
  EXPECT_THAT(contents("log"), testing::AllOf(testing::StartsWith("earlier lines"), HasSubstr("run_us")));
  for (const char* link : {"t.mtx", "u.mtx"}) EXPECT_TRUE(fs::is_symlink(folder / link));
  for (const char* target : {"old.txt", "new.txt"}) EXPECT_THAT(contents(target), HasSubstr("MatrixMarket"));
  EXPECT_EQ(fs::status(folder / "old.txt").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Programs, TellMisuseFromErrors) {
  expect_failure("", 2, "--help");
  expect_failure("frobnicate", 2, "frobnicate");
  expect_failure("cache empty", 2, "empty");
  expect_failure("run", 2, "EXPR");
  expect_failure("run " + spmv + " --fast", 2, "--fast");
  expect_failure("run " + spmv + " -o y.npy", 2, "NAME=FILE");
  expect_failure("run " + spmv + " -i A=a.mtx", 2, "repeats");
  expect_failure("run " + spmv + " --fill z=zeros", 2, "ones or random");
  expect_failure("run " + spmv + " --repeat 0", 2, "--repeat");
  EXPECT_THAT(succeed("run --help"), HasSubstr("--fill"));
}

}  // namespace
}  // namespace tulle::tests
