#include "benchmarks/mpi/petsc.hpp"

#include <petscmat.h>

#include <memory>

namespace tulle::benchmarks {
namespace {

void check(PetscErrorCode status) { PetscCallAbort(PETSC_COMM_WORLD, status); }

struct Product {
  Product(const mpi::Distributed& y, const mpi::Distributed& A, const mpi::Distributed& x) {
    check(PetscInitializeNoArguments());
    const Tensor& part = A.local();
    const auto rows = static_cast<PetscInt>(part.extent(0));
    const Buffer starts = part.positions(1).copy_as(type_of<PetscInt>());
    const Buffer columns = part.coordinates(1).copy_as(type_of<PetscInt>());
    check(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE,
                                    starts.as<PetscInt>().data(), columns.as<PetscInt>().data(),
                                    part.values<double>().data(), &matrix));
    check(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, rows, PETSC_DECIDE, x.local().values<double>().data(), &input));
    check(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, rows, PETSC_DECIDE, y.local().values<double>().data(), &output));
  }
  Product(const Product&) = delete;
  Product& operator=(const Product&) = delete;
  ~Product() {
    check(VecDestroy(&output));
    check(VecDestroy(&input));
    check(MatDestroy(&matrix));
    check(PetscFinalize());
  }

  Mat matrix = nullptr;
  Vec input = nullptr;
  Vec output = nullptr;
};

}  // namespace

std::function<void()> petsc_product(const mpi::Distributed& y, const mpi::Distributed& A, const mpi::Distributed& x) {
  return [product = std::make_shared<Product>(y, A, x)] {
    check(MatMult(product->matrix, product->input, product->output));
  };
}

}  // namespace tulle::benchmarks
