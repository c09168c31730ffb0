#include "compiler/api/profiling.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/jit/host.hpp"
#include "compiler/plan/locality.hpp"
#include "runtime/values/indices.hpp"

namespace tulle::api {
namespace {

/// Each statement has its own indices, but those that subscript one dimension of a tensor have one extent.
void share_greatest(const ShapeRules& rules, std::vector<double>& buckets) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const ShapeRules::Subscript& to : rules.subscripts) {
      for (const ShapeRules::Subscript& from : rules.subscripts) {
        if (from.tensor != to.tensor || from.dimension != to.dimension) continue;
        changed |= buckets[to.index] < buckets[from.index];
        buckets[to.index] = std::max(buckets[to.index], buckets[from.index]);
      }
    }
  }
}

/// Indices of sparse operands are typically long, and the others short.
std::vector<double> bucketed_extents(const ShapeRules& rules, const plan::Signature& signature,
                                     std::span<const std::int64_t> extents) {
  const auto is_sparse = [](const plan::TensorSignature& tensor) {
    return tensor.layout && !tensor.layout->format.is_dense();
  };
  std::vector<double> buckets(
      extents.size(), std::ranges::any_of(signature, is_sparse) ? plan::typical_dense_extent : plan::typical_extent);
  for (const ShapeRules::Subscript& subscript : rules.subscripts) {
    if (is_sparse(signature[subscript.tensor])) buckets[subscript.index] = plan::typical_extent;
  }
  if (std::ranges::count(extents, unknown_extent) > 0) share_greatest(rules, buckets);
  for (std::size_t index = 0; index < extents.size(); ++index) {
    if (extents[index] != unknown_extent) buckets[index] = plan::extent_bucket(extents[index]);
  }
  return buckets;
}

std::vector<std::vector<std::int64_t>> dividing_blocks(const plan::Signature& signature,
                                                       std::span<const std::int64_t> extents) {
  std::vector<std::vector<std::int64_t>> divisors;
  for (const plan::TensorSignature& tensor : signature) {
    for (const Level& level : tensor.layout ? tensor.layout->format.levels() : std::span<const Level>()) {
      if (level.expression.kind != LevelExpression::Kind::mod) continue;
      divisors.resize(extents.size());
      for (std::size_t index = 0; index < extents.size(); ++index) {
        if (extents[index] % level.expression.block == 0) extend(divisors[index], {level.expression.block});
      }
    }
  }
  return divisors;
}

/// Looking takes a pass over the positions, which only pays for tensors whose upper levels a sparse result may share.
bool has_no_empty_fibers(const Storage& storage) {
  const auto is_compressed = [](const Level& level) {
    return traits(level.kind).has_positions && traits(level.kind).appendable;
  };
  if (storage.borrowed || storage.values.is_on_device() || storage.format.order() < 3 ||
      !std::ranges::all_of(storage.format.levels().subspan(1), is_compressed))
    return false;
  return std::ranges::all_of(storage.levels | std::views::drop(1), [](const LevelBuffers& level) {
    const Indices positions(level.positions);
    bool rises = true;
    for (std::int64_t parent = 1; parent < positions.size(); ++parent) {
      rises &= positions[parent - 1] < positions[parent];
    }
    return rises;
  });
}

std::vector<double> bucketed_counts(const Storage& storage) {
  std::vector<double> counts(storage.format.level_count());
  for (int level = 0; level < std::ssize(counts); ++level) {
    counts[level] = plan::count_bucket(storage.position_count(level));
  }
  return counts;
}

}  // namespace

plan::Profile profile_of(const Interface& program, const plan::Signature& signature, Tensors tensors,
                         std::span<const std::int64_t> extents) {
  plan::Profile profile{.extents = bucketed_extents(program.rules, signature, extents),
                        .is_measured = std::ranges::count(extents, unknown_extent) == 0};
  profile.counts.resize(tensors.size());
  for (int number = 0; number < std::ssize(tensors); ++number) {
    if (!program.is_read[number]) continue;
    profile.is_measured &= tensors[number] != nullptr;
    if (tensors[number] == nullptr) continue;
    profile.counts[number] = bucketed_counts(tensors[number]->storage());
    if (has_no_empty_fibers(tensors[number]->storage())) profile.without_empty_fibers.push_back(number);
  }
  if (!profile.is_measured) return profile;

  profile.divisors = dividing_blocks(signature, extents);
  std::vector<const Storage*> storages;
  storages.reserve(tensors.size());
  for (const Tensor* tensor : tensors) storages.push_back(tensor != nullptr ? tensor->shared_storage().get() : nullptr);
  profile.localities = plan::sample_locality(storages);
  static const jit::VectorUnit host = jit::host_vector_unit();
  profile.vector_bytes = host.bytes;
  profile.vector_registers = host.registers;
  profile.intersects_vectors = host.intersects;
  return profile;
}

}  // namespace tulle::api
