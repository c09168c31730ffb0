#include <nlohmann/json.hpp>

#include "tests/cli/command_line.hpp"

namespace tulle::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class TuneCommand : public CommandLine {
 protected:
  TuneCommand() { create("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 3\n1 1\n1 3\n2 2\n"); }

  const std::string spmv = "'y(i) = A(i,j) * x(j)' -i A=a.mtx --fill x=ones";
};

TEST_F(TuneCommand, SavesAPlanThatRunAndEmitFollow) {
  // Neither command would choose this format or type by itself.
  succeed("tune " + spmv + " --seconds 0 -f A=coo --keep A -t f32 --save plan.json");
  EXPECT_THAT(succeed("run " + spmv + " --plan plan.json"), HasSubstr("y: 2 f32"));
  succeed("emit 'y(i) = A(i,j) * x(j)' --plan plan.json --name spmv --out generated");
  EXPECT_THAT(contents("generated/spmv.h"), HasSubstr("A: f32, coo"));
}

TEST_F(TuneCommand, SavesItsWinnerAndStartsFromASavedPlan) {
  EXPECT_THAT(succeed("tune " + spmv + " --seconds 1000 --save plan.json"),
              AllOf(HasSubstr("us as given"), HasSubstr("calls to repay"), HasSubstr("explicitVal = 1"),
                    Not(HasSubstr("time ran out"))));
  EXPECT_THAT(succeed("run " + spmv + " --plan plan.json"), HasSubstr("y(0) = 2\n  y(1) = 1\n"));
  EXPECT_THAT(succeed("tune " + spmv + " --seconds 0 --plan plan.json --save again.json"), HasSubstr("time ran out"));
  EXPECT_EQ(contents("again.json"), contents("plan.json"));
}

TEST_F(TuneCommand, LeavesKeptAndPaddedOperandsAndResultsInTheirFormats) {
  EXPECT_THAT(succeed("tune " + spmv + " --seconds 1000 -f A=coo --keep A -f y=csr -t f32 --save plan.json"),
              Not(HasSubstr("A: ")));
  const nlohmann::json tensors = nlohmann::json::parse(contents("plan.json")).at("tensors");
  EXPECT_EQ(tensors["A"], nlohmann::json({{"format", "coo"}, {"type", "f32"}}));
  EXPECT_THAT(tensors["y"]["format"].get<std::string>(), HasSubstr("compressed"));
  EXPECT_THAT(succeed("tune 'n = pattern(A(i,j))' -i A=a.mtx -f 'A=bsr(2,2)' --seconds 1000"), Not(HasSubstr("A: ")));
}

TEST_F(TuneCommand, NamesWhatIsWrong) {
  expect_failure("tune " + spmv + " --keep y --save plan.json", 1, "--keep takes an operand, and y is none");
  expect_failure("tune 'y(i) = A(i,j) * x(j)' -i A=a.mtx --save plan.json", 1, "operand x");
  expect_failure("tune " + spmv + " --seconds -1", 2, "--seconds");
  expect_failure("tune " + spmv + " --seconds 0 --save missing/plan.json", 1, "missing/plan.json");
}

}  // namespace
}  // namespace tulle::tests
