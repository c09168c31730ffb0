#include "benchmarks/inputs.hpp"

#include <algorithm>
#include <future>
#include <random>

namespace tulle::benchmarks {
namespace {

namespace fs = std::filesystem;

class Pattern {
 public:
  explicit Pattern(Shape shape) : shape_(std::move(shape)), coordinates_(shape_.size()) {}

  template <class... Coordinates>
  void add(Coordinates... cell) {
    auto list = coordinates_.begin();
    ((list++)->push_back(cell), ...);
  }
  Tensor tensor() const {
    return from_entries(shape_, coordinates_, Buffer::filled(1.0, std::ssize(coordinates_[0])),
                        shape_.size() == 2 ? csr : csf, Duplicates::last);
  }

 private:
  Shape shape_;
  std::vector<std::vector<std::int64_t>> coordinates_;
};

Tensor with_values(const Tensor& tensor, const Buffer& values) {
  Storage storage = tensor.storage();
  storage.values = values;
  return Tensor(storage);
}

Tensor with_random_values(const Tensor& tensor) {
  return with_values(tensor, random_tensor({tensor.values().size()}, f64).values());
}

/// The 27-point stencil on a row of cubes, with a dense block of values for each pair of neighbours.
Tensor stencil(int side, int block, int cubes = 1) {
  const int nodes = cubes * side * side * side;
  Pattern pattern(Shape(2, std::int64_t{nodes} * block));
  for (int node = 0; node < nodes; ++node) {
    for (int offset = 0; offset < 27; ++offset) {
      const int x = node / side / side + offset / 9 - 1;
      const int y = node / side % side + offset / 3 % 3 - 1;
      const int z = node % side + offset % 3 - 1;
      if (std::min({x, y, z}) < 0 || x >= cubes * side || std::max(y, z) >= side) continue;
      for (int cell = 0; cell < block * block; ++cell) {
        pattern.add(node * block + cell / block, ((x * side + y) * side + z) * block + cell % block);
      }
    }
  }
  return with_random_values(pattern.tensor());
}

/// Entries at uniformly random cells of a matrix or an order-3 tensor.
Tensor scattered(const Shape& shape, std::int64_t entries) {
  Pattern pattern(shape);
  std::mt19937_64 engine;
  const auto draw = [&](int dimension) { return static_cast<std::int64_t>(engine() % shape[dimension]); };
  for (std::int64_t entry = 0; entry < entries; ++entry) {
    shape.size() == 2 ? pattern.add(draw(0), draw(1)) : pattern.add(draw(0), draw(1), draw(2));
  }
  return pattern.tensor();
}

/// A power-law graph, with the quadrant probabilities 0.57, 0.19, 0.19 and 0.05.
Tensor rmat(int scale, int edges_per_vertex) {
  Pattern pattern(Shape(2, std::int64_t{1} << scale));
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
  return pattern.tensor();
}

/// Two random entries in every four.
Tensor two_of_four(int rows, int columns) {
  Pattern pattern({rows, columns});
  std::minstd_rand engine;
  for (int group = 0; group < rows * columns; group += 4) {
    const int first = static_cast<int>(engine() % 4);
    const int second = (first + 1 + static_cast<int>(engine() % 3)) % 4;
    for (const int slot : {first, second}) pattern.add(group / columns, group % columns + slot);
  }
  return pattern.tensor();
}

Input lazy(std::string name, Family family, bool is_real, const std::function<Tensor()>& make) {
  const auto load = [make] {
    const Tensor own = make();
    const bool is_pattern = std::ranges::all_of(own.values<const double>(), [](double value) { return value == 1; });
    return std::pair(with_random_values(own), is_pattern);
  };
  const auto loaded = std::async(std::launch::deferred, load).share();
  return {std::move(name), family, is_real, [loaded] { return loaded.get().first; },
          [loaded] { return loaded.get().second; }};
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
  inputs.push_back(lazy("weights-2048", Family::weights, false, [] { return two_of_four(2048, 2048); }));
  inputs.push_back(lazy("stencil-50", Family::large_file, false, [] { return stencil(50, 1); }));
  inputs.push_back(lazy("tridiagonal-10", Family::tiny, false, [] {
    Pattern pattern({10, 10});
    for (int cell = 0; cell < 100; ++cell) {
      if (std::abs(cell / 10 - cell % 10) <= 1) pattern.add(cell / 10, cell % 10);
    }
    return pattern.tensor();
  }));
  return inputs;
}

std::vector<Input> list_scaled_inputs(int scale) {
  const std::int64_t vertices = std::int64_t{scale} << 16;
  return {
      lazy("block-fem", Family::matrices, false, [=] { return stencil(12, 4, scale); }),
      lazy("random-graph", Family::matrices, false, [=] { return scattered({vertices, vertices}, 8 * vertices); }),
      lazy("random-tensor", Family::tensors, false, [=] { return scattered({vertices / 16, 64, 2048}, 8 * vertices); }),
      lazy("weights", Family::weights, false, [=] { return two_of_four(512 * scale, 2048); }),
      lazy("stencil", Family::large_file, false, [=] { return stencil(24, 1, scale); }),
  };
}

Tensor with_ones(const Tensor& tensor) { return with_values(tensor, Buffer::filled(1.0, tensor.values().size())); }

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
