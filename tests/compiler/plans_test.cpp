#include <algorithm>

#include <nlohmann/json.hpp>

#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

class Plans : public testing::Test {
 protected:
  Kernel with(const Json& edited) const { return compile(notation, {}, {.plan = edited.dump()}); }

  void expect_right(const Kernel& kernel) const {
    const Tensor c;
    kernel({operands[0], operands[1], {"C", c}}, {.threads = 2, .min_chunk_work = 0});
    EXPECT_EQ(cells_of(c), matrix_product(a, b, 40)) << kernel.explain(operands);
  }

  void expect_refusal(const Json::json_pointer& where, const Json& value, const std::string& message) const {
    Json edited = plan;
    edited[where] = value;
    EXPECT_THAT([&] { with(edited).explain(operands); }, fails_with(message));
  }

  const std::string notation = "C(i,k) = A(i,j) * B(j,k)";
  const Reals a = random_cells(30 * 40, 0.1, 1);
  const Reals b = random_cells(40 * 50, 0.1, 2);
  const Arguments operands = {{"A", tensor_of({30, 40}, a, csr)}, {"B", tensor_of({40, 50}, b, csr)}};
  const Json plan = Json::parse(compile(notation).plan(operands));
};

TEST_F(Plans, RoundTrip) {
  EXPECT_EQ(Json::parse(with(plan).plan(operands)), plan);
  EXPECT_EQ(with(plan).source(operands), compile(notation).source(operands));
}

TEST_F(Plans, OfVersionOneStillOpen) {
  expect_right(with(Json::parse(R"json({
    "version": 1,
    "program": "C(i,k) = sum[j](A(i,j) * B(j,k))",
    "tensors": {"A": {"format": "csr", "type": "f64"}, "B": {"format": "csr", "type": "f64"}, "C": {"format": "csr", "type": "f64"}},
    "outputs": ["C"],
    "fused": [],
    "steps": [{"result": "C", "loops": ["i", "j", "k"], "convert": [], "write": "workspace", "tiles": {}, "parallel": "i"}]
  })json")));
}

TEST_F(Plans, AreObeyedInEveryLoopOrderWithAndWithoutConversions) {
  std::vector<std::string> loops = {"i", "j", "k"};
  do {
    for (const bool may_convert : {true, false}) {
      Json edited = plan;
      edited["steps"][0] = {{"result", "C"}, {"loops", loops}};
      if (!may_convert) edited["steps"][0]["convert"] = Json::array();
      EXPECT_EQ(Json::parse(with(edited).plan(operands))["steps"][0]["loops"], loops);
      expect_right(with(edited));
    }
  } while (std::ranges::next_permutation(loops).found);
}

TEST_F(Plans, MaySplitAnIndexOrLeaveAReductionToATemporary) {
  for (const auto& loops : {Json{"i/4", "j/3", "i%4", "j%3", "k"}, Json{"i", "k"}}) {
    Json edited = plan;
    edited["steps"][0] = {{"result", "C"}, {"loops", loops}};
    EXPECT_THAT(with(edited).explain(operands), HasSubstr("temporary"));
    expect_right(with(edited));
  }
}

TEST_F(Plans, MayCollectInsteadOfAssembling) {
  Json edited = plan;
  edited["steps"][0]["write"] = "collected";
  EXPECT_THAT(with(edited).explain(operands), HasSubstr("collected"));
  expect_right(with(edited));
}

TEST_F(Plans, AreRefusedWithTheReason) {
  expect_refusal("/version"_json_pointer, 99, "it has version 99");
  expect_refusal("/program"_json_pointer, "C(i,k) = A(i,k) + B(i,k)", "made for another program");
  expect_refusal("/fused"_json_pointer, {"C"}, "cannot fuse C");
  expect_refusal("/tensors/A/format"_json_pointer, "csc", "A has the format csr, but the kernel was compiled for csc");
  expect_refusal("/steps/0/loops"_json_pointer, {"i", "j"}, "the loops lack k");
  expect_refusal("/steps/0/loops"_json_pointer, {"i", "j", "k", "z"}, "'z' is not a loop");
  expect_refusal("/steps/0/loops"_json_pointer, {"i%4", "i/4", "j", "k"}, "each index needs one loop");
  expect_refusal("/steps/0/loops"_json_pointer, 7, "malformed");
  expect_refusal("/steps/0/write"_json_pointer, "located", "write can be 'workspace' or 'collected'");
  expect_refusal("/steps/0/parallel"_json_pointer, "j", "parallel can be 'i' or null");
  expect_refusal("/steps/0/tiles"_json_pointer, {{"k", 8}}, "loop k cannot have a tile");
  expect_refusal("/steps/0/convert"_json_pointer, {"A(i,j)"}, "no use for a conversion");
  expect_refusal("/steps/0/paralel"_json_pointer, "i", "unknown key 'paralel'");
  expect_refusal("/steps/1"_json_pointer, {{"result", "D"}, {"loops", Json::array()}},
                 "a step for D, which nothing needs");
}

TEST(Planning, ASavedPlanKeepsTheTypeOfAnIntermediate) {
  const std::string notation = "T(i) = x(i) / 3; R(i) = T(i) * x(i)";
  const Tensor result;
  compile(notation, {}, {.plan = compile(notation, {{"T", f16}}).plan()})({{"x", tensor_of({1}, {1})}, {"R", result}});
  EXPECT_EQ(cells_of(result), Reals{1365.0 / 4096});
}

TEST(Planning, ConvertsAnOperandThatTheLoopsCannotWalk) {
  EXPECT_THAT(compile("C(i,j) = A(i,j) + B(j,i)", {{"A", csr}, {"B", csr}, {"C", csr}}).explain(),
              HasSubstr("convert B to"));
}

TEST(Planning, SearchesAnOperandThatIsRarelyProbed) {
  const Arguments operands = {{"M", tensor_of({300, 300}, random_cells(90000, 0.002, 1), csr)},
                              {"A", tensor_of({300, 300}, random_cells(90000, 0.5, 2), csr)}};
  EXPECT_THAT(compile("C(i,j) = M(i,j) * A(j,i)").explain(operands), testing::Not(HasSubstr("convert A")));
}

TEST(Planning, CutsInsideAFewLongRows) {
  const Arguments operands = {{"A", tensor_of({25, 4000}, random_cells(100000, 0.5, 1), csr)}, {"x", Tensor({4000})}};
  EXPECT_THAT(compile("y(i) = A(i,j) * x(j)").explain(operands),
              HasSubstr("parallel: j, balanced by the entries of A(i,j), with partial results"));
}

}  // namespace
}  // namespace tulle::tests
