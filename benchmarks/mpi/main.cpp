// mpirun -n RANKS --bind-to none tulle-bench-mpi SIDE SECONDS [FILE]
// SpMV on a stencil of SIDE^3 points: its memory, its traffic and, for SECONDS, its time. It also reads the matrix from
// FILE, which it first writes if there is none.
#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>

#include <fmt/core.h>

#include "benchmarks/memory.hpp"
#include "benchmarks/mpi/petsc.hpp"
#include "examples/mpi/stencil.hpp"
#include "runtime/support/fail.hpp"

namespace {
double bytes_received = 0;
}

/// Counts, through MPI's profiling interface, what it is really asked to carry.
extern "C" int MPI_Neighbor_alltoallv(const void* from, const int* sent, const int* sent_at, MPI_Datatype sent_type,
                                      void* to, const int* received, const int* received_at, MPI_Datatype type,
                                      MPI_Comm graph) {
  int sources = 0, destinations = 0, is_weighted = 0, size = 0;
  MPI_Dist_graph_neighbors_count(graph, &sources, &destinations, &is_weighted);
  MPI_Type_size(type, &size);
  bytes_received += size * std::accumulate(received, received + sources, 0.0);
  return PMPI_Neighbor_alltoallv(from, sent, sent_at, sent_type, to, received, received_at, type, graph);
}

namespace tulle::benchmarks {
namespace {

using namespace std::chrono_literals;

constexpr const char* spmv = "y(i) = A(i,j) * x(j)";
constexpr double megabyte = 1e6;
constexpr int calls_in_a_turn = 5;
MPI_Comm world = MPI_COMM_WORLD;
int rank = 0;
int ranks = 1;

double over_ranks(MPI_Op op, double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, op, world);
  return value;
}

void report(std::string_view what, double value, std::string_view unit) {
  if (rank == 0) fmt::print("{:<40}{:>12.3f} {}\n", what, value, unit);
}

struct Problem {
  explicit Problem(std::int64_t side) : A(stencil(world, side)), x(vector()), y(vector()) {
    // Small integers, so that every side must give the same bits.
    for (std::int64_t row = x.offset(); double& value : x.local().values<double>())
      value = static_cast<double>(row++ % 97);
  }
  mpi::Distributed vector() const { return {world, {A.shape()[0]}, A.split()}; }
  mpi::Arguments arguments() const { return {{"y", y}, {"A", A}, {"x", x}}; }

  mpi::Distributed A, x, y;
};

void measure_traffic(const Problem& problem, std::int64_t side) {
  const mpi::Kernel kernel = mpi::compile(world, spmv);
  mpi::Binding product = kernel.bind(problem.arguments());
  bytes_received = 0;
  product();
  const double total = over_ranks(MPI_SUM, bytes_received);
  // A plane crosses each boundary in each direction, if no part is thinner than that.
  const auto predicted = static_cast<double>(2 * side * side * (ranks - 1) * sizeof(double));
  report("received by one rank, at most", over_ranks(MPI_MAX, bytes_received) / megabyte, "MB");
  report("received by all", total / megabyte, "MB");
  report("  predicted by the partition", predicted / megabyte, "MB");
  const bool is_explained = kernel.explain(problem.arguments()).ends_with(fmt::format("moved: {:.0f}\n", total));
  if (!is_explained || (side >= ranks && total != predicted))
    fail("MPI carried {} bytes, unlike the prediction", total);
}

void measure_footprint(const Problem& problem) {
  const Memory memory = measure_memory({problem.A.local(), problem.x.local()}, [&] {
    const mpi::Distributed y;
    mpi::compile(world, spmv)({{"y", y}, {"A", problem.A}, {"x", problem.x}});
    return y.local();
  });
  report("one rank's parts of A, x and y, at most", over_ranks(MPI_MAX, memory.data_bytes) / megabyte, "MB");
  report("  at the peak of binding and multiplying", over_ranks(MPI_MAX, memory.peak_bytes) / megabyte, "MB");
}

void measure_reading(const Problem& problem, const std::filesystem::path& path) {
  if (over_ranks(MPI_MIN, std::filesystem::exists(path) ? 1 : 0) == 0) {
    const Tensor whole = mpi::gather(problem.A);
    mpi::collectively(world, [&] {
      if (rank == 0) write(path, whole);
    });
  }
  const Memory memory = measure_memory({}, [&] { return mpi::read(world, path).local(); });
  report("one rank's peak in reading A", over_ranks(MPI_MAX, memory.peak_bytes) / megabyte, "MB");
}

/// MPI's own barrier would spin, and take a core from the rank that runs the threads.
void sleep_until_all_arrive() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(world, &request);
  for (int is_done = 0; is_done == 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(20ms);
}

struct Side {
  std::string name;
  std::function<void()> call;
  std::vector<double> seconds;

  void take_turn() {
    MPI_Barrier(world);
    call();
    const double start = MPI_Wtime();
    for (int count = 0; count < calls_in_a_turn; ++count) call();
    seconds.push_back((MPI_Wtime() - start) / calls_in_a_turn);
    sleep_until_all_arrive();
  }
};

/// The sides take turns, and each is given its median. Rank 0 runs the threads, on the whole matrix.
void measure_time(const Problem& problem, double budget) {
  const Tensor expected(problem.y.shape());
  Binding threaded = compile(spmv).bind({{"y", expected}, {"A", mpi::gather(problem.A)}, {"x", mpi::gather(problem.x)}},
                                        {.threads = ranks});
  threaded();
  std::vector<Side> sides = {{"Tulle, ranks", mpi::compile(world, spmv).bind(problem.arguments(), {.threads = 1})}};
#ifdef TULLE_HAS_PETSC
  sides.push_back({"PETSc MatMult, ranks", petsc_product(problem.y, problem.A, problem.x)});
#endif
  for (const Side& side : sides) {
    std::ranges::fill(problem.y.local().values<double>(), 0);
    side.call();
    const Tensor y = mpi::gather(problem.y);
    if (!std::ranges::equal(y.values<double>(), expected.values<double>())) fail("{} is wrong", side.name);
  }
  sides.push_back({"Tulle, as many threads", [&] { rank == 0 ? threaded() : void(); }});
  const double end = MPI_Wtime() + budget;
  do {
    for (Side& side : sides) side.take_turn();
  } while (over_ranks(MPI_MAX, MPI_Wtime() - end) < 0);
  for (Side& side : sides) {
    std::ranges::sort(side.seconds);
    report(side.name, 1e3 * side.seconds[side.seconds.size() / 2], "ms");
  }
}

void run(const std::vector<std::string>& words) {
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
  if (words.size() < 2) fail("usage: tulle-bench-mpi SIDE SECONDS [FILE]");
  const std::int64_t side = std::stoll(words[0]);
  const Problem problem(side);
  measure_traffic(problem, side);
  measure_footprint(problem);
  if (words.size() > 2) measure_reading(problem, words[2]);
  if (std::stod(words[1]) > 0) measure_time(problem, std::stod(words[1]));
}

}  // namespace
}  // namespace tulle::benchmarks

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  try {
    tulle::benchmarks::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
