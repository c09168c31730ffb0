#include "benchmarks/inputs.hpp"

#include <algorithm>
#include <future>
#include <random>

namespace tulle::benchmarks {
namespace {

namespace fs = std::filesystem;

class Pattern {
 public:
  void add(std::int64_t row, std::int64_t column) {
    coordinates_[0].push_back(row);
    coordinates_[1].push_back(column);
  }
  Tensor matrix(std::int64_t size) const {
    return from_entries({size, size}, coordinates_, Buffer::filled(1.0, std::ssize(coordinates_[0])), csr);
  }

 private:
  std::vector<std::vector<std::int64_t>> coordinates_{2};
};

/// The 27-point stencil on a cube, with a dense block for each pair of neighbours.
Tensor stencil(int side, int block) {
  Pattern pattern;
  const int nodes = side * side * side;
  for (int node = 0; node < nodes; ++node) {
    for (int offset = 0; offset < 27; ++offset) {
      const int x = node / side / side + offset / 9 - 1;
      const int y = node / side % side + offset / 3 % 3 - 1;
      const int z = node % side + offset % 3 - 1;
      if (std::min({x, y, z}) < 0 || std::max({x, y, z}) >= side) continue;
      for (int cell = 0; cell < block * block; ++cell) {
        pattern.add(node * block + cell / block, ((x * side + y) * side + z) * block + cell % block);
      }
    }
  }
  return pattern.matrix(std::int64_t{nodes} * block);
}

/// A power-law graph, with the quadrant probabilities 0.57, 0.19, 0.19 and 0.05.
Tensor rmat(int scale, int edges_per_vertex) {
  Pattern pattern;
  std::minstd_rand engine;
  for (int edge = 0; edge < edges_per_vertex << scale; ++edge) {
    int row = 0;
    int column = 0;
    for (int bit = 0; bit < scale; ++bit) {
      const auto percent = engine() % 100;
      row = 2 * row + (percent >= 76 ? 1 : 0);
      column = 2 * column + ((percent >= 57 && percent < 76) || percent >= 95 ? 1 : 0);
    }
    pattern.add(row, column);
  }
  return pattern.matrix(std::int64_t{1} << scale);
}

/// Two random entries in every four.
Tensor two_of_four(int size) {
  Pattern pattern;
  std::minstd_rand engine;
  for (int group = 0; group < size * size; group += 4) {
    const int first = static_cast<int>(engine() % 4);
    const int second = (first + 1 + static_cast<int>(engine() % 3)) % 4;
    for (const int slot : {first, second}) pattern.add(group / size, group % size + slot);
  }
  return pattern.matrix(size);
}

Tensor with_random_values(const Tensor& tensor) {
  Storage storage = tensor.storage();
  storage.values = random_tensor({storage.values.size()}, f64).values();
  return Tensor(storage);
}

Input lazy(std::string name, Family family, bool is_real, const std::function<Tensor()>& make) {
  const auto tensor = std::async(std::launch::deferred, [make] { return with_random_values(make()); }).share();
  return {std::move(name), family, is_real, [tensor] { return tensor.get(); }};
}

void add_files(const fs::path& folder, Family family, std::vector<Input>& inputs) {
  if (!fs::is_directory(folder)) return;
  std::vector<fs::path> paths(fs::directory_iterator(folder), {});
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    const std::string file = path.filename();
    inputs.push_back(lazy(file.substr(0, file.find('.')), family, true, [path] { return read(path, {.type = f64}); }));
  }
}

}  // namespace

std::vector<Input> list_inputs(const fs::path& data) {
  std::vector<Input> inputs;
  if (!data.empty()) {
    add_files(data / "matrices", Family::matrices, inputs);
    add_files(data / "tensors", Family::tensors, inputs);
  }
  inputs.push_back(lazy("stencil-64", Family::matrices, false, [] { return stencil(64, 1); }));
  inputs.push_back(lazy("rmat-18", Family::matrices, false, [] { return rmat(18, 16); }));
  inputs.push_back(lazy("block-fem-24", Family::matrices, false, [] { return stencil(24, 4); }));
  inputs.push_back(lazy("weights-2048", Family::weights, false, [] { return two_of_four(2048); }));
  inputs.push_back(lazy("stencil-50", Family::large_file, false, [] { return stencil(50, 1); }));
  inputs.push_back(lazy("tridiagonal-10", Family::tiny, false, [] {
    Pattern pattern;
    for (int cell = 0; cell < 100; ++cell) {
      if (std::abs(cell / 10 - cell % 10) <= 1) pattern.add(cell / 10, cell % 10);
    }
    return pattern.matrix(10);
  }));
  return inputs;
}

Tensor random_tensor(const Shape& shape, Type type) {
  static std::minstd_rand engine;
  Tensor tensor(shape, dense, type);
  const auto draw = [] { return 0.5 + static_cast<double>(engine()) / std::minstd_rand::max(); };
  if (type == f32) {
    std::ranges::generate(tensor.values<float>(), draw);
  } else {
    std::ranges::generate(tensor.values<double>(), draw);
  }
  return tensor;
}

}  // namespace tulle::benchmarks
