#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "compiler/cli/commands.hpp"
#include "compiler/cli/spy.hpp"
#include "runtime/files/output_files.hpp"
#include "runtime/pack/footprint.hpp"

namespace tulle::cli {
namespace {

/// A dense tensor's zeros are no entries.
Entries distinct_entries(const Tensor& tensor) {
  return unpack(convert(tensor, coo.with_implicit_value(tensor.format().implicit_value())).storage());
}

/// A row is all that has one coordinate in the first dimension. The entries are sorted.
std::string row_statistics(std::int64_t rows, const Buffer& coordinates) {
  std::vector<std::int64_t> lengths;
  for (std::int64_t entry = 0; entry < coordinates.size(); ++entry) {
    if (entry == 0 || coordinates.integer(entry) != coordinates.integer(entry - 1)) lengths.push_back(0);
    ++lengths.back();
  }
  std::ranges::sort(lengths);
  const std::int64_t empty = rows - std::ssize(lengths);
  const auto ranked = [&](std::int64_t rank) { return rank < empty ? 0 : lengths[rank - empty]; };
  return fmt::format("min {}, median {}, mean {:.4g}, max {}; {} empty", ranked(0), ranked(rows / 2),
                     static_cast<double>(coordinates.size()) / static_cast<double>(rows), ranked(rows - 1), empty);
}

std::vector<Format> presets_for(int order) {
  if (order < 2) return {dense, coo};
  return {dense, csr, csc, dcsr, dcsc, coo, csf, bsr(2, 2), bsr(4, 4), bsc(4, 4), nm(2, 4), jagged, ell, sell(8), dia};
}

}  // namespace

void show_info(const Source& source, const std::filesystem::path& picture) {
  const Tensor tensor = read_source(source, false);
  const Shape& shape = tensor.shape();
  const Entries entries = distinct_entries(tensor);
  if (!picture.empty()) {
    OutputFiles files;
    files.add(picture, spy_picture(source.path.filename().string(), shape, entries));
    files.commit();
  }
  double cells = 1;
  for (const std::int64_t extent : shape) cells *= static_cast<double>(extent);
  fmt::print("shape:    {}\n", shape.empty() ? "scalar" : fmt::to_string(fmt::join(shape, " x ")));
  fmt::print("type:     {}\n", to_string(tensor.type()));
  fmt::print("entries:  {} ({:.3g}% of the cells)\n", entries.values.size(),
             100 * static_cast<double>(entries.values.size()) / std::max(cells, 1.0));
  if (const Scalar& implicit = tensor.format().implicit_value(); !implicit.same_as(0)) {
    fmt::print("implicit: {}\n", to_string(implicit));
  }
  if (shape.size() > 1 && shape.front() > 0) {
    fmt::print("rows:     {}\n", row_statistics(shape.front(), entries.coordinates.front()));
  }
  fmt::print("bytes:\n");
  for (const Format& preset : presets_for(tensor.order())) {
    const std::optional<double> bytes = footprint(shape, entries, preset.for_order(tensor.order()));
    fmt::print("  {:<10}{:>16}\n", to_string(preset), bytes ? fmt::format("{:.15g}", *bytes) : "does not fit");
  }
}

}  // namespace tulle::cli
