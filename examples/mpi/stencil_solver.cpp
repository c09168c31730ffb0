// Solves Poisson's equation on a cube by conjugate gradients: mpirun -n 4 stencil_solver [SIDE]
#include <iostream>
#include <string>

#include "stencil.hpp"

using namespace tulle;

namespace {

double solve(std::int64_t side, std::ostream& log) {
  MPI_Comm world = MPI_COMM_WORLD;
  const mpi::Distributed A = stencil(world, side);
  const auto vector = [&] { return mpi::Distributed(world, {A.shape()[0]}, A.split()); };
  const auto number = [&] { return mpi::Distributed(world, {}); };
  const auto value = [](const mpi::Distributed& scalar) -> double& { return scalar.local().values<double>()[0]; };
  const auto bind = [&](const char* statement, const mpi::Arguments& arguments) {
    return mpi::compile(world, statement).bind(arguments);
  };
  const mpi::Distributed x = vector(), r = vector(), p = vector(), q = vector();
  const mpi::Distributed alpha = number(), beta = number(), pq = number(), rr = number(), error = number();

  // With the sums of A's rows on the right, the solution is 1 everywhere.
  bind("r(i) = A(i,j)", {{"r", r}, {"A", A}})();
  const mpi::Kernel product = mpi::compile(world, "q(i) = A(i,j) * p(j)");
  log << product.explain({{"q", q}, {"A", A}, {"p", p}});

  mpi::Binding multiply = product.bind({{"q", q}, {"A", A}, {"p", p}});
  mpi::Binding find_curvature = bind("pq = p(i) * q(i)", {{"pq", pq}, {"p", p}, {"q", q}});
  mpi::Binding find_residual = bind("rr = r(i) * r(i)", {{"rr", rr}, {"r", r}});
  mpi::Binding step_x = bind("x(i) += alpha * p(i)", {{"x", x}, {"alpha", alpha}, {"p", p}});
  mpi::Binding step_r = bind("r(i) -= alpha * q(i)", {{"r", r}, {"alpha", alpha}, {"q", q}});
  mpi::Binding turn = bind("p(i) = r(i) + beta * p(i)", {{"p", p}, {"r", r}, {"beta", beta}});

  int steps = 0;
  for (find_residual(); value(rr) > 1e-20 && steps < 20 * side; ++steps) {
    turn();
    multiply();
    find_curvature();
    const double previous = value(rr);
    value(alpha) = previous / value(pq);
    step_x();
    step_r();
    find_residual();
    value(beta) = value(rr) / previous;
  }
  bind("error = max[i](abs(x(i) - 1))", {{"error", error}, {"x", x}})();
  log << steps << " steps, largest error " << value(error) << '\n';
  return value(error);
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::ostream silent(nullptr);
  const double error = solve(argc > 1 ? std::stoll(argv[1]) : 64, rank == 0 ? std::cout : silent);
  MPI_Finalize();
  return error < 1e-8 ? 0 : 1;
}
