#pragma once

#include <cstdint>
#include <vector>

#include <tulle/mpi.hpp>

/// The 7-point Laplacian on a cube of `side`^3 points. Each rank builds only its own rows.
inline tulle::mpi::Distributed stencil(MPI_Comm communicator, std::int64_t side) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &ranks);
  const std::int64_t points = side * side * side;
  const std::int64_t first = points * rank / ranks;
  const std::int64_t rows = (points * (rank + 1) / ranks) - first;

  tulle::Tensor part;
  tulle::mpi::collectively(communicator, [&] {
    std::vector<std::vector<std::int64_t>> cells(2);
    std::vector<double> values;
    for (std::int64_t point = first; point < first + rows; ++point) {
      const auto add = [&](std::int64_t column, double value) {
        cells[0].push_back(point - first);  // Rows count from this rank's first; columns are the whole matrix's.
        cells[1].push_back(column);
        values.push_back(value);
      };
      add(point, 6);
      for (const std::int64_t step : {std::int64_t{1}, side, side * side}) {
        if (point / step % side > 0) add(point - step, -1);
        if (point / step % side < side - 1) add(point + step, -1);
      }
    }
    part = tulle::from_entries({rows, points}, cells, values, tulle::csr);
  });
  return tulle::mpi::join(communicator, part);
}
