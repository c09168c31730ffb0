#pragma once

#include <functional>

#include <tulle/mpi.hpp>

namespace tulle::benchmarks {

/// PETSc's `MatMult` on its own copy of `A`, a CSR matrix on MPI_COMM_WORLD. It reads `x` and writes `y` in place.
std::function<void()> petsc_product(const mpi::Distributed& y, const mpi::Distributed& A, const mpi::Distributed& x);

}  // namespace tulle::benchmarks
