#include "compiler/cli/summary.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace tulle::cli {
namespace {

constexpr std::int64_t most_entries_shown = 10;

/// Row-major for a dense tensor, which is not worth unpacking; otherwise in storage order.
std::vector<Shape> first_cells(const Tensor& tensor, std::int64_t count) {
  std::vector<Shape> cells(count, Shape(tensor.order()));
  const bool is_dense = tensor.format().is_dense();
  const Entries entries = is_dense ? Entries() : unpack(tensor.storage());
  for (std::int64_t entry = 0; entry < count; ++entry) {
    std::int64_t offset = entry;
    for (int d = tensor.order() - 1; d >= 0; offset /= tensor.extent(d--)) {
      cells[entry][d] = is_dense ? offset % tensor.extent(d) : entries.coordinates[d].integer(entry);
    }
  }
  return cells;
}

}  // namespace

std::string summary(std::string_view name, const Tensor& tensor) {
  if (tensor.order() == 0) return fmt::format("{} = {}\n", name, to_string(tensor.item()));
  const std::int64_t count = tensor.entry_count();
  std::string text = fmt::format("{}: {} {}, {} stored, {}\n", name, fmt::join(tensor.shape(), "x"),
                                 to_string(tensor.type()), count, to_string(tensor.format()));
  for (const Shape& cell : first_cells(tensor, std::min(count, most_entries_shown))) {
    text += fmt::format("  {}({}) = {}\n", name, fmt::join(cell, ","), to_string(tensor.at(cell)));
  }
  if (count > most_entries_shown) text += fmt::format("  and {} more\n", count - most_entries_shown);
  return text;
}

}  // namespace tulle::cli
