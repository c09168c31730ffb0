// Every rank runs every test, and compares its part of each result with what one process computes.
// `fails_with` does not serve here: it repeats a call that does not match, which would hang on one rank alone.
#include <fstream>
#include <random>

#include <gmock/gmock.h>
#include <tulle/mpi.hpp>
#include <tulle/view.hpp>

#include "tests/support/expectations.hpp"
#include "tests/support/scratch_folder.hpp"

namespace tulle::tests {
namespace {

using mpi::Distributed;
using mpi::replicated;
using mpi::Split;
using testing::HasSubstr;

constexpr std::int64_t n = 23;
MPI_Comm world = MPI_COMM_WORLD;
int rank = 0;
int ranks = 1;

/// Unequal ranges. Among more than two ranks, the second has none.
Split along(int dimension, std::int64_t extent = n) {
  Split split{dimension, {0}};
  for (int next = 1; next <= ranks; ++next) {
    split.bounds.push_back(next == 2 && ranks > 2 ? split.bounds.back() : extent * next / ranks);
  }
  return split;
}

/// Small integers, so that sums are exact in any order. A sparse format gets about one cell in six.
Tensor drawn(const Shape& shape, const Format& format = dense, Type type = f64) {
  static std::minstd_rand random;
  const Tensor cells(shape);
  const bool is_dense = format.for_order(cells.order()).is_dense();
  for (double& value : cells.values<double>()) value = is_dense || random() % 6 == 0 ? 1 + (random() % 5) : 0;
  return convert(Tensor(repack(prune(cells, shape.empty() ? dense : csf).storage(), format)), type);
}

std::int64_t sum_over_ranks(std::int64_t value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, world);
  return value;
}

void expect_part_of(const Tensor& whole, const Distributed& tensor) {
  ASSERT_EQ(tensor.shape(), whole.shape());
  const Tensor& part = tensor.local();
  EXPECT_EQ(part.type(), whole.type());
  EXPECT_NO_THROW(validate(part.storage()));
  const bool is_split = !tensor.split().is_replicated();
  if (part.format().level_count() == part.order()) {
    EXPECT_EQ(is_split ? sum_over_ranks(part.entry_count()) : part.entry_count(), whole.entry_count());
  }
  const Entries cells = unpack(convert(part, dense).storage());
  for (std::int64_t entry = 0; entry < cells.values.size(); ++entry) {
    Shape cell;
    for (const Buffer& column : cells.coordinates) cell.push_back(column.integer(entry));
    if (is_split) cell[tensor.split().dimension] += tensor.offset();
    ASSERT_EQ(to_string(cells.values[entry]), to_string(whole.at(cell))) << testing::PrintToString(cell);
  }
}

struct Given {
  std::string name;
  Tensor whole;
  Split split = along(0);
};

Distributed spread(const Tensor& whole, const Split& split = along(0)) {
  if (!whole.has_storage()) return {};
  Distributed part = mpi::redistribute(mpi::replicate(world, whole), split);
  if (!whole.format().is_dense()) return part;
  Distributed with_margins(world, whole.shape(), part.split(), whole.format(), whole.type());
  copy_values(part.local().storage(), with_margins.local().storage());
  return with_margins;
}

/// The result comes first. Calls a binding twice, with new values in between, and returns the explanation.
std::string expect_agreement(const std::string& statement, const std::vector<Given>& tensors) {
  SCOPED_TRACE(statement);
  Arguments alone;
  mpi::Arguments together;
  for (const auto& [name, whole, split] : tensors) {
    alone.push_back({name, whole.clone()});
    together.push_back({name, spread(whole, split)});
  }
  const mpi::Kernel kernel = mpi::compile(world, statement);
  const std::string explanation = kernel.explain(together);
  mpi::Binding distributed = kernel.bind(together);
  Binding single = compile(statement).bind(alone);
  for (int call = 0; call < 2; ++call) {
    single();
    distributed();
    expect_part_of(alone[0].tensor, together[0].tensor);
    for (std::size_t operand = 1; operand < tensors.size(); ++operand) {
      for (const Tensor& tensor : {alone[operand].tensor, together[operand].tensor.local()}) {
        for (double& value : tensor.type() == f64 ? tensor.values<double>() : std::span<double>()) value *= 2;
      }
    }
  }
  return explanation;
}

const std::string spmv = "y(i) = A(i,j) * x(j)";
const std::string transposed = "y(j) = A(i,j) * x(i)";

TEST(Products, MultiplyAVectorInEveryFormat) {
  for (const Format format : {"csr", "csc", "coo", "bsr(2,2)", "ell", "dense"}) {
    SCOPED_TRACE(to_string(format));
    expect_agreement(spmv, {{"y", Tensor({n})}, {"A", drawn({n, n}, format)}, {"x", drawn({n})}});
  }
}

TEST(Products, MultiplyAVectorUnderOtherSplits) {
  const Tensor A = drawn({n, n}, csr);
  const Tensor x = drawn({n});
  expect_agreement(spmv, {{"y", Tensor({n}), replicated}, {"A", A}, {"x", x, replicated}});
  expect_agreement(spmv, {{"y", Tensor({n}), {}}, {"A", A}, {"x", x, {}}});
  expect_agreement(spmv, {{"y", {}}, {"A", A, along(1)}, {"x", x}});
  expect_agreement(spmv, {{"y", Tensor({n})}, {"A", A, replicated}, {"x", x}});
  expect_agreement("x(i) = A(i,j) * x(j)", {{"x", x}, {"A", A}});
}

TEST(Products, ReduceASplitIndex) {
  const Tensor A = drawn({n, n}, csr);
  const Tensor x = drawn({n});
  EXPECT_THAT(expect_agreement(transposed, {{"y", Tensor({n})}, {"A", A}, {"x", x}}),
              HasSubstr("reduce-scatter of the slices along j that A touches"));
  EXPECT_THAT(expect_agreement(transposed, {{"y", Tensor({n}), replicated}, {"A", A}, {"x", x}}),
              HasSubstr("all-reduce"));
  expect_agreement("y(j) -= A(i,j) * x(i) + x(j)", {{"y", drawn({n})}, {"A", A}, {"x", x}});
  expect_agreement(transposed, {{"y", Tensor({n}, csf)}, {"A", A}, {"x", x}});
}

TEST(Products, MultiplyMatrices) {
  const Tensor A = drawn({n, n}, csr);
  const Tensor X = drawn({n, 4});
  const std::string product = "C(i,k) = A(i,j) * B(j,k)";
  const std::string touched = "the slices along j that A touches";
  EXPECT_THAT(expect_agreement(product, {{"C", {}}, {"A", A}, {"B", X}}), HasSubstr(touched));
  EXPECT_THAT(expect_agreement(product, {{"C", Tensor({n, n}, csr)}, {"A", A}, {"B", drawn({n, n}, csr)}}),
              HasSubstr(touched));
  EXPECT_THAT(expect_agreement("C(i,j) = A(i,j) * X(i,k) * Y(j,k)", {{"C", {}}, {"A", A}, {"X", X}, {"Y", X}}),
              HasSubstr(touched));
  expect_agreement("C(j,k) = A(i,j) * A(i,k)", {{"C", Tensor({n, n}, csr)}, {"A", A}});
}

TEST(Products, MakeAnMttkrpAlongEitherMode) {
  const std::vector<Given> tensors = {
      {"M", Tensor({n, 4})}, {"T", drawn({n, n, 5}, csf)}, {"B", drawn({n, 4})}, {"C", drawn({5, 4}), along(0, 5)}};
  expect_agreement("M(i,r) = T(i,j,k) * B(j,r) * C(k,r)", tensors);
  EXPECT_THAT(expect_agreement("M(j,r) = T(i,j,k) * B(i,r) * C(k,r)", tensors), HasSubstr("M(j,r): reduce-scatter"));
}

TEST(ElementWise, MovesNothingWhereTheSplitsAgree) {
  EXPECT_THAT(expect_agreement("C(i,j) = A(i,j) + select(j < i, B(i,j), A(i,j))",
                               {{"C", Tensor({n, n}, csr)}, {"A", drawn({n, n}, csr)}, {"B", drawn({n, n}, dcsr)}}),
              HasSubstr("bytes moved: 0\n"));
}

TEST(ElementWise, CutsAcrossASplit) {
  expect_agreement("C(i,j) = A(i,j) + A(j,i)", {{"C", {}}, {"A", drawn({n, n}, csr)}});
  expect_agreement("C(j,i) = X(i,j)", {{"C", Tensor({4, n}), along(0, 4)}, {"X", drawn({n, 4})}});
  expect_agreement("D(i,i) = x(i)", {{"D", Tensor({n, n}, csr)}, {"x", drawn({n})}});
}

TEST(Reductions, FoldByTheirOwnOperators) {
  const Tensor x = drawn({n});
  const Tensor W = drawn({n, n}, "csr, implicitVal = inf");
  expect_agreement("s = sqrt(sum[i](x(i) * x(i))) - max[i](-x(i))", {{"s", {}}, {"x", x}});
  expect_agreement("s = all[i](x(i) > 1) + prod[i](x(i))", {{"s", {}}, {"x", convert(x, i32)}});
  expect_agreement("s = x(i) * x(i)", {{"s", {}}, {"x", convert(x, f16)}});
  EXPECT_THAT(expect_agreement("e(j) = min[i](x(i) + W(i,j))", {{"e", Tensor({n})}, {"x", x}, {"W", W}}),
              HasSubstr("that W touches"));
}

TEST(Reductions, KeepTheSlicesThatAbsentCellsDoNotAnnihilate) {
  const std::vector<Given> tensors = {{"y", Tensor({n})}, {"A", drawn({n, n}, csr)}, {"x", drawn({n})}};
  for (const char* statement :
       {"y(i) = sum[j](A(i,j) + x(j))", "y(i) = min[j](A(i,j) * x(j))", "y(i) = A(i,j) * x(j) * j"}) {
    EXPECT_THAT(expect_agreement(statement, tensors), HasSubstr("every slice along j"));
  }
}

TEST(Reductions, OverAnotherSplitGatherNothing) {
  EXPECT_THAT(expect_agreement("y(i) = x(i) - sum[i](x(i))", {{"y", {}}, {"x", drawn({n})}}),
              testing::Not(HasSubstr("fetches")));
}

TEST(Explain, CountsOnlyTheSlicesThatEntriesTouch) {
  const Tensor band({200 * ranks, 200 * ranks}, csr);
  compile("A(i,j) = abs(i - j) <= 2")({{"A", band}});
  const Tensor A = prune(band);
  const Tensor x = drawn({A.extent(0)});
  const std::vector<Given> tensors = {{"y", x, {}}, {"A", A, Distributed(world, x.shape()).split()}, {"x", x, {}}};
  // Two values cross each boundary in each direction.
  const std::string bytes = "bytes moved: " + std::to_string((ranks - 1) * 4 * sizeof(double)) + "\n";
  EXPECT_THAT(expect_agreement(spmv, tensors), HasSubstr(bytes));
  EXPECT_THAT(expect_agreement(transposed, tensors), HasSubstr(bytes));
}

TEST(Bindings, FollowAPatternThatChangesOnOneRank) {
  const Distributed A(world, {n, n}, along(0), csr);
  const Tensor x = drawn({n});
  const Distributed y;
  mpi::Binding step = mpi::compile(world, spmv).bind({{"y", y}, {"A", A}, {"x", spread(x)}});
  step();
  const std::vector<double> one = {1};
  if (rank == 0) A.local().replace(from_entries(A.local().shape(), {{0}, {n - 1}}, one, csr).storage());
  step();
  EXPECT_EQ(mpi::gather(y).at({0}).as<double>(), x.at({n - 1}).as<double>());
}

TEST(Bindings, TakeEachRanksOwnBuffersOnAnyCommunicator) {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(world, 0, -rank, &reversed);
  {
    // Each rank has one row, which lists the column of the next rank twice, and every other element of `xs`.
    const int own = ranks - 1 - rank;
    std::vector<int> starts = {0, 2}, columns(2, (own + 1) % ranks);
    std::vector<double> values = {1, 2}, xs = {own + 1.0, -1}, ys = {0};
    const Format loose = "map = (i, j) -> (i : dense, j : compressed(nonunique, nonordered))";
    const Distributed A = mpi::join(reversed, view({1, ranks}, loose, {starts, columns, values}));
    const Distributed x = mpi::join(reversed, view({1}, dense, {.values = xs, .value_strides = {0, 2}}));
    const mpi::Arguments arguments = {{"y", mpi::join(reversed, view(ys))}, {"A", A}, {"x", x}};
    mpi::compile(reversed, spmv)(arguments);
    EXPECT_EQ(ys[0], 3 * (columns[0] + 1));
    mpi::compile(reversed, "y(i) = A(i,j) * A(j,k) * x(k)")(arguments);
    EXPECT_EQ(ys[0], 9 * ((own + 2) % ranks + 1));
    if (ranks > 1) {
      EXPECT_THAT(refusal_of([&] { mpi::compile(world, spmv)(arguments); }), HasSubstr("lives on other ranks"));
    }
  }
  MPI_Comm_free(&reversed);
}

/// Each rank writes its own copy of a file, so that one of them can be given another.
class Files : public testing::Test {
 protected:
  std::filesystem::path saved(const std::string& name, const Tensor& tensor) const {
    write(folder_ / name, tensor);
    return folder_ / name;
  }
  std::filesystem::path typed(const std::string& name, const std::string& text) const {
    std::ofstream(folder_ / name) << text;
    return folder_ / name;
  }
  static void expect_same_reading(const std::filesystem::path& path, const ReadOptions& options = {},
                                  const Split& split = {}) {
    SCOPED_TRACE(path.filename());
    expect_part_of(read(path, options), mpi::read(world, path, split, options));
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Files, ReadAsInOneProcess) {
  const Tensor A = drawn({n, 17}, csr);
  for (const char* name : {"a.mtx", "a.mtx.gz", "a.tns", "a.json", "a.npy"}) expect_same_reading(saved(name, A));
  expect_same_reading(saved("a.npy", A), {.format = dcsc, .type = f32}, {1});
  expect_same_reading(saved("a.mtx", A), {.format = coo}, replicated);
  expect_same_reading(saved("t.tns", drawn({4, n, 3}, csf)), {}, {1});
  expect_same_reading(saved("x.mtx", drawn({n})), {.order = 1}, along(0));
  expect_same_reading(typed("a.smtx", "2, 3, 3\n0 2 3\n0 2 1\n"));
  expect_same_reading(typed("s.mtx", "%%MatrixMarket matrix array real symmetric\n3 3\n1\n2\n% note\n3\n4\n5\n6"));
  expect_same_reading(
      typed("s.mtx", "%%MatrixMarket matrix coordinate real skew-symmetric\n3 3 3\n3 1 1\n2 1 2\n3 1 7\n"),
      {.duplicates = Duplicates::last});
}

TEST_F(Files, AreBalancedByEntries) {
  const Tensor square({100, 100});
  compile("L(i,j) = j <= i")({{"L", square}});
  const Distributed L = mpi::read(world, saved("lower.mtx", convert(square, csr)));
  EXPECT_NEAR(L.local().entry_count(), 5050.0 / ranks, 100);
}

TEST_F(Files, FailOnAllRanks) {
  const std::string header = "%%MatrixMarket matrix coordinate real general\n3 3 4\n1 1 1\n2 2 1\n3 3 1\n";
  const auto error_in = [&](const std::filesystem::path& path) { return refusal_of([&] { mpi::read(world, path); }); };
  EXPECT_THAT(error_in(typed("a.mtx", header + "3 4 1\n")), HasSubstr("a.mtx:6: coordinate 4 is out of range"));
  EXPECT_THAT(error_in(typed("a.mtx", header)), HasSubstr("announces 4 entries, but the file has 3"));
  const std::filesystem::path good = typed("a.mtx", header + "3 1 1\n");
  EXPECT_THAT(error_in(rank == ranks - 1 ? good.parent_path() / "b.mtx" : good),
              testing::AllOf(HasSubstr("rank " + std::to_string(ranks - 1)), HasSubstr("b.mtx: cannot read it")));
}

TEST(Errors, NameExtentsAndSplitsThatDoNotFit) {
  const Distributed A = spread(drawn({n, n}, csr));
  const mpi::Kernel kernel = mpi::compile(world, spmv);
  EXPECT_THAT(refusal_of([&] { kernel({{"y", {}}, {"A", A}, {"x", Distributed(world, {n + 1})}}); }),
              HasSubstr("index j has extent 23 in dimension 1 of A, but 24"));
  EXPECT_THAT(refusal_of([&] { kernel({{"y", {}}, {"A", A}}); }), HasSubstr("x is not passed"));
  EXPECT_THAT(refusal_of([&] { Distributed(world, {n}, {0, {0, 1}}); }), HasSubstr("bounds that rise from 0 to 23"));
  EXPECT_THAT(refusal_of([&] { mpi::compile(world, "a = 1; b = a"); }), HasSubstr("one statement"));
}

TEST(Errors, NameASplitThatWouldServe) {
  const Tensor J = drawn({n, 4}, jagged);
  expect_agreement("m(i) = min[j](J(i,j))", {{"m", Tensor({n})}, {"J", J}});
  const mpi::Arguments ragged = {{"y", Distributed(world, {n})}, {"A", spread(drawn({n, n}, csr))}, {"J", spread(J)}};
  EXPECT_THAT(refusal_of([&] { mpi::compile(world, "y(i) = sum[j,k](A(i,j) * J(j,k))")(ragged); }),
              HasSubstr("with the same bounds"));
  const std::string update = "D(i,i) += x(i)";
  const mpi::Arguments diagonal = {{"D", Distributed(world, {n, n})}, {"x", Distributed(world, {n})}};
  EXPECT_THAT(refusal_of([&] { mpi::compile(world, update)(diagonal); }), HasSubstr("replicate D"));
  expect_agreement(update, {{"D", drawn({n, n}), replicated}, {"x", drawn({n})}});
}

TEST(Errors, OfOneRankReachAll) {
  const bool is_last = rank == ranks - 1;
  std::vector<int> divisors = {is_last ? 0 : 1};
  const Distributed x = mpi::join(world, view(divisors));
  mpi::Binding divide = mpi::compile(world, "s = sum[i](6 / x(i))").bind({{"s", {}}, {"x", x}});
  EXPECT_THAT(refusal_of([&] { divide(); }), HasSubstr("by zero"));
  divisors[0] = 1;
  EXPECT_NO_THROW(divide());
  if (is_last) x.local().replace(Tensor({7}).storage());
  EXPECT_THAT(refusal_of([&] { mpi::gather(x); }), HasSubstr("replaced by one of another shape"));
  EXPECT_THAT(refusal_of([&] { divide(); }), HasSubstr("but 7 in dimension 0 of x"));
  if (ranks == 1) return;
  EXPECT_THAT(refusal_of([&] { mpi::join(world, Tensor({2, is_last ? 4 : 3})); }), HasSubstr("disagree on the tensor"));
  EXPECT_THAT(refusal_of([&] { mpi::compile(world, is_last ? spmv : transposed); }),
              HasSubstr("disagree on the statement"));
}

}  // namespace
}  // namespace tulle::tests

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &tulle::tests::rank);
  MPI_Comm_size(MPI_COMM_WORLD, &tulle::tests::ranks);
  GTEST_FLAG_SET(brief, tulle::tests::rank != 0);
  testing::InitGoogleMock(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
