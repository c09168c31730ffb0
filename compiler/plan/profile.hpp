// What the planner is told of a call.
#pragma once

#include <optional>
#include <vector>

#include "compiler/plan/support.hpp"

namespace tulle::plan {

/// What a plan's correctness depends on, for one of the program's tensors.
struct TensorSignature {
  std::optional<Layout> layout;  ///< Of a tensor that is read.
  Format operand_format;         ///< The same, with only the widths that were stated.
  std::optional<Format> format;  ///< Stated for a tensor that is written.
  std::optional<Type> type;
  bool is_output = false;
  bool operator==(const TensorSignature&) const = default;
};
using Signature = std::vector<TensorSignature>;

/// Rough sizes. They choose among plans that are all right.
struct Profile {
  std::vector<double> extents;              ///< By index.
  std::vector<std::vector<double>> counts;  ///< By tensor: the positions of each level, or nothing if unknown.
  /// False if the sizes are only typical; the plan must then also suit huge, nearly empty tensors.
  bool is_measured = false;
  bool is_for_gpu = false;  ///< A vector is then what a whole warp loads at once.
  int vector_bytes = 32;
  int vector_registers = 16;
  bool intersects_vectors = false;  ///< In one fast instruction.
  /// By index, the block sizes that divide its extent; empty unless measured.
  std::vector<std::vector<std::int64_t>> divisors;
  std::vector<int> without_empty_fibers;  ///< Tensors, by number.
  std::vector<Locality> localities;       ///< By tensor, or empty.
  // What emitted code knows without measuring, since the runtime holds each call to it.
  std::vector<int> stated_indices;  ///< Their extents are not just typical.
  bool has_narrow_extents = false;  ///< None is above 2^31.
  bool operator==(const Profile&) const = default;

  // Measured sizes are part of the key under which code is kept, so code may rely on these.
  bool knows_extent(const Index& index) const { return is_measured || contains(stated_indices, index.extent); }
  /// 0 unless its bucket holds just one extent.
  int exact_extent(const Index& index) const;
  bool divides(const Variable& blocked) const;

  void suit_gpu();

  double size(const Variable& variable) const;
  double cells(const Indices& indices) const;
  /// The chance that a coordinate is stored at `level`, under a parent that is.
  double density(const Access& access, int level) const;
  /// How many cells of `indices` are in `support`.
  double entries(const Support& support, const Indices& indices) const;
  /// The positions of each level of a tensor with this many entries.
  std::vector<double> level_counts(const Format& format, const Indices& indices, double entries) const;
};

inline constexpr int warp_size = 32;

inline constexpr double typical_extent = 4096;
inline constexpr double typical_dense_extent = 64;
inline constexpr double typical_fiber_length = 16;

/// Rounds up, so that a call's plan serves similar calls. Small extents keep what register tiles need to know.
double extent_bucket(std::int64_t extent);
double count_bucket(std::int64_t count);

}  // namespace tulle::plan
