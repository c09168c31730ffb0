#include <cmath>
#include <limits>
#include <set>

#include <tulle/tune.hpp>

#include "compiler/tune/agreement.hpp"
#include "compiler/tune/layouts.hpp"
#include "compiler/tune/operand.hpp"
#include "compiler/tune/zeros.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

auto changes(const std::string& part) { return Field(&Candidate::changes, HasSubstr(part)); }
auto rejected(const std::string& part, const std::string& reason) {
  return Contains(AllOf(changes(part), Field(&Candidate::rejection, HasSubstr(reason))));
}

/// Searches to the end, so that no outcome depends on the machine's speed.
Tuning tune_fully(const std::string& notation, const Arguments& arguments, TuneOptions options = {}) {
  options.seconds = infinity;
  Tuning tuning = tune(notation, arguments, options);
  EXPECT_TRUE(tuning.is_complete);
  EXPECT_THAT(tuning.rejected, Each(Field(&Candidate::rejection, Not(HasSubstr("differs")))));
  return tuning;
}

/// The result `R` by a candidate's plan.
Tensor follow(const std::string& notation, const Candidate& candidate, Arguments operands) {
  const Kernel kernel = compile(notation, {}, {.plan = candidate.plan});
  operands.push_back({"R", Tensor()});
  kernel(in_formats_of(kernel, operands));
  return operands.back().tensor;
}

/// 4 x 4 blocks along the diagonal of an 8 x 8 matrix.
Tensor two_blocks(bool with_hole) {
  Reals cells(64);
  for (int cell = with_hole ? 1 : 0; cell < 64; ++cell) cells[cell] = cell / 32 == cell % 8 / 4 ? 1 + cell % 3 : 0;
  return tensor_of({8, 8}, cells, csr);
}

Tensor counting(std::int64_t size) {
  Reals cells(size);
  for (std::int64_t at = 0; at < size; ++at) cells[at] = static_cast<double>(at + 1);
  return tensor_of({size}, cells);
}

TEST(Tune, RanksCandidatesWhosePlansAllGiveTheSameValues) {
  const Arguments operands = {{"A", two_blocks(false)}, {"x", counting(8)}};
  const Reals expected = cells_of(evaluate(spmv_notation, operands));
  const Tensor result({8});
  std::size_t reports = 0;
  const Tuning tuning = tune_fully(spmv_notation, {operands[0], operands[1], {"R", result}},
                                   {.progress = [&](const Candidate&, const Candidate&) { ++reports; }});

  EXPECT_EQ(reports, tuning.ranked.size() + tuning.rejected.size());
  EXPECT_TRUE(std::ranges::is_sorted(tuning.ranked, {}, &Candidate::call_seconds));
  for (const char* change : {"bsr(4, 4)", "sell(8)", "csc", "crdWidth = 8", "R loops"}) {
    EXPECT_THAT(tuning.ranked, Contains(changes(change)));
  }
  EXPECT_THAT(tuning.ranked, Not(Contains(changes("explicitVal"))));
  for (const Candidate& candidate : tuning.ranked) {
    EXPECT_EQ(cells_of(follow(spmv_notation, candidate, operands)), expected) << candidate.changes;
    const double saved = tuning.baseline.call_seconds - candidate.call_seconds;
    ASSERT_EQ(candidate.calls_to_repay.has_value(), saved > 0);
    if (saved > 0) {
      EXPECT_NEAR(*candidate.calls_to_repay, candidate.conversion_seconds / saved + 0.5, 0.501);
    }
  }
  EXPECT_EQ(cells_of(result), Reals(8));
  tuning.kernel(tuning.arguments);
  EXPECT_EQ(cells_of(result), expected);
}

TEST(Tune, AddsZerosOnlyIfPromisedFiniteValues) {
  const Tensor A = two_blocks(true);
  const Tuning strict = tune_fully(spmv_notation, {{"A", A}, {"x", counting(8)}});
  EXPECT_THAT(strict.rejected, rejected("bsr(4, 4)", "more zeros"));
  const Tensor infinite_at_the_hole = tensor_of({8}, {infinity, 1, 1, 1, 1, 1, 1, 1});
  for (const Candidate& candidate : strict.ranked) {
    EXPECT_EQ(cells_of(follow(spmv_notation, candidate, {{"A", A}, {"x", infinite_at_the_hole}}))[0], 6)
        << candidate.changes;
  }

  EXPECT_THAT(tune_fully(spmv_notation, {{"A", A}, {"x", counting(8)}}, {.finite = true}).ranked,
              Contains(changes("bsr(4, 4)")));
  const Tuning false_promise =
      tune(spmv_notation, {{"A", A}, {"x", infinite_at_the_hole}}, {.seconds = infinity, .finite = true});
  EXPECT_THAT(false_promise.rejected, rejected("bsr(4, 4)", "its result R differs"));
}

TEST(Tune, KeepsTheFormatAndEntriesOfASparseResult) {
  const std::string scaled = "R(i,j) = A(i,j) * x(j)";
  const Arguments operands = {{"A", two_blocks(true)}, {"x", counting(8)}};
  const Tensor expected = evaluate(scaled, operands);
  const Tuning tuning = tune_fully(scaled, operands, {.finite = true});
  EXPECT_THAT(tuning.rejected, rejected("bsr(4, 4)", "more zeros"));
  for (const Candidate& candidate : tuning.ranked) {
    const Tensor result = follow(scaled, candidate, operands);
    EXPECT_EQ(result.format(), csr) << candidate.changes;
    EXPECT_TRUE(same_pattern(result.storage(), expected.storage())) << candidate.changes;
  }
}

TEST(Tune, KnowsWhichProgramsNoticeStoredZeros) {
  const auto ignores = [](const char* text) { return tuning::ignores_stored_zeros(notation::read_program(text), "A"); };
  EXPECT_TRUE(ignores("y(i) = max(sum[j](A(i,j) * x(j)), 0)"));
  EXPECT_TRUE(ignores("y(i) = pattern(M(i,j)) * A(i,j)"));
  EXPECT_FALSE(ignores("y(i) = pattern(A(i,j))"));
  EXPECT_FALSE(ignores("y(i) = min[j in A(i,j)](A(i,j))"));
  EXPECT_FALSE(ignores("B(i,j) = 2 * A(i,j); y(i) = pattern(B(i,j))"));
  EXPECT_FALSE(ignores("y(i) = A(i,j) / x(j)"));
  EXPECT_FALSE(ignores("y(i) = A(i,j) * log(x(j))"));
  EXPECT_FALSE(ignores("y(i) = A(i,j) * pow(x(j), -1)"));
  EXPECT_FALSE(ignores("y(i) = A(i,j) * inf"));
}

TEST(Tune, KeepsTheImplicitValueAndDropsEqualValues) {
  const std::string step = "R(j) = min[i](d(i) + W(i,j))";
  const Arguments operands = {{"d", counting(2)},
                              {"W", tensor_of({2, 2}, {infinity, 5, 5, infinity}, "csr, implicitVal = inf")}};
  const Tuning tuning = tune_fully(step, operands, {.finite = true});
  EXPECT_THAT(tuning.ranked, Contains(changes("explicitVal = 5")));
  for (const Candidate& candidate : tuning.ranked) {
    EXPECT_EQ(cells_of(follow(step, candidate, operands)), Reals({7, 6})) << candidate.changes;
  }
}

TEST(Tune, StartsEachCallFromTheGivenOperands) {
  const Tensor y = counting(8);
  const Tuning tuning = tune_fully("y(i) += A(i,j) * x(j)", {{"y", y}, {"A", two_blocks(false)}, {"x", counting(8)}},
                                   {.declarations = {{"A", csr}}});
  EXPECT_GT(tuning.ranked.size(), 1U);
  EXPECT_THAT(tuning.ranked, Not(Contains(changes("A:"))));
  EXPECT_EQ(cells_of(y), cells_of(counting(8)));
}

TEST(Tune, VariesTilesThreadsAndFusion) {
  const Arguments operands = {{"A", two_blocks(false)}, {"B", tensor_of({8, 64}, random_cells(512, 1, 1))}};
  const Tuning tuning =
      tune_fully("Z(i,k) = A(i,j) * B(j,k); R(i,k) = max(Z(i,k), 0)", operands,
                 {.declarations = {{"A", csr}, {"B", dense}}, .context = {.threads = 2, .min_chunk_work = 0}});
  for (const char* change : {"tile of k", "parallel: none", "fused: none"}) {
    EXPECT_THAT(tuning.ranked, Contains(changes(change)));
  }
}

TEST(Tune, BuildsNothingHuge) {
  constexpr std::int64_t huge = 1'000'000'000'000;
  const Reals values = {1, 2, 3};
  const Tensor A = from_entries({huge, huge}, {{0, 5, huge - 1}, {7, huge - 1, 0}}, values, dcsr);
  const Tuning tuning = tune_fully("R = A(i,j) * A(i,j)", {{"A", A}});
  for (const char* format : {"A: csr", "A: ell", "A: sell(8)", "A: dense"}) {
    EXPECT_THAT(tuning.rejected, rejected(format, "too much memory"));
  }

  constexpr std::int64_t size = 4096;
  std::vector<std::vector<std::int64_t>> hub(2, std::vector<std::int64_t>(size));
  for (std::int64_t column = 0; column < size; ++column) hub[1][column] = column;
  const tuning::OpenOperand star(from_entries({size, size}, hub, Buffer::filled(1.0, size), csr), true);
  EXPECT_THAT([&] { star.check_footprint(ell); }, fails_with("too much memory"));
  EXPECT_THAT([&] { star.check_footprint(dia); }, fails_with("too much memory"));
  EXPECT_THAT([&] { star.check_footprint(nm(2, 4)); }, fails_with("do not fit"));
  star.check_footprint(csc);
}

TEST(Tune, NarrowsTheCoordinatesOfAWideMatrixInPanels) {
  constexpr std::int64_t width = 100'000;
  const Reals values = {1, 2, 3};
  const Arguments operands = {{"A", from_entries({2, width}, {{0, 0, 1}, {1, width - 1, 70'000}}, values, csr)},
                              {"x", counting(width)}};
  const Tuning tuning = tune_fully(spmv_notation, operands);
  EXPECT_THAT(tuning.ranked, Contains(changes("j mod 32768 : compressed), crdWidth = 16")));
  EXPECT_THAT(tuning.ranked, Not(Contains(changes("csr, crdWidth = 16"))));
}

TEST(Tune, ListsEveryCombinationOfKindsOrdersAndWidths) {
  // Three kinds at each of two levels, or a singleton under either of the two that list coordinates; in two orders.
  EXPECT_EQ(tuning::every_layout(2).size(), (3 * 3 + 2) * 2);
  std::set<std::string> listed;
  for (const Format& format : tuning::OpenOperand(two_blocks(true), false).every_format()) {
    listed.insert(to_string(format.for_order(2)));
  }
  for (const Format& layout : {csr, csc, dcsr, dcsc, coo, sell(4), bsr(2, 2)}) {
    for (const int positions : {8, 16, 32, 64}) {
      for (const int coordinates : {8, 16, 32, 64}) {
        EXPECT_THAT(listed, Contains(to_string(layout.for_order(2).with_widths(positions, coordinates))));
      }
    }
  }
  const Tuning tuning = tune_fully("R = x(i) * x(i)", {{"x", tensor_of({4}, {0, 1, 0, 2}, csr)}}, {.exhaustive = true});
  EXPECT_THAT(tuning.ranked, Contains(AllOf(changes("loose_compressed"), changes("posWidth = 64, crdWidth = 16"))));
}

TEST(Tune, TimesTheBaselineWhateverTheBudget) {
  const Arguments operands = {{"A", two_blocks(false)}, {"x", counting(8)}};
  const Tuning tuning = tune(spmv_notation, operands, {.seconds = 0});
  EXPECT_FALSE(tuning.is_complete);
  ASSERT_EQ(tuning.ranked.size(), 1U);
  EXPECT_EQ(tuning.ranked[0].plan, compile(spmv_notation).plan(operands));
  EXPECT_THAT([&] { tune(spmv_notation, operands, {.seconds = -1}); }, fails_with("0 seconds or more"));
  EXPECT_THAT([&] { tune(spmv_notation, {operands[0]}); }, fails_with("no tensor is given for the operand x"));
}

TEST(Tune, AcceptsRoundingAndNothingElse) {
  const auto agree = [](const Reals& a, const Reals& b, const Format& format = dense, Type type = f64) {
    return tuning::agree(tensor_of({3}, a, format, type), tensor_of({3}, b, format, type), f64);
  };
  EXPECT_TRUE(agree({1, 0, infinity}, {1 + 1e-12, 1e-12, infinity}));
  EXPECT_TRUE(agree({1, 2, std::nan("")}, {1, 2, std::nan("")}));
  EXPECT_TRUE(agree({1, 2, 3}, {1, 2, 3.00001}, dense, f32));
  EXPECT_FALSE(agree({1, 2, 3}, {1, 2, 3.00001}));
  EXPECT_FALSE(agree({1, 2, 3}, {1, 2, 3.00001}, dense, c128));
  EXPECT_FALSE(agree({1, 2, 3}, {1, 2, std::nan("")}));
  EXPECT_FALSE(agree({1, 2, infinity}, {1, 2, -infinity}));
  EXPECT_FALSE(agree({1, 2, 1e15}, {1, 2, 1e15 + 1}, dense, i64));
  EXPECT_FALSE(agree({1, 0, 2}, {1, 2, 0}, csr));
}

}  // namespace
}  // namespace tulle::tests
