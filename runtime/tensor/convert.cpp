#include <algorithm>
#include <cmath>
#include <numeric>

#include <tulle/tensor.hpp>

#include "runtime/format/maps.hpp"
#include "runtime/levels/level.hpp"
#include "runtime/pack/pack.hpp"
#include "runtime/storage/declaration.hpp"
#include "runtime/storage/entries.hpp"
#include "runtime/support/memory.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {
namespace {

/// The same cells, each stored once.
Storage distinct(const Storage& storage) {
  return allows_duplicates(storage.format) ? repack(storage, coo.with_implicit_value(storage.format.implicit_value()))
                                           : storage;
}

Tensor without_implicit_values(const Storage& storage, const Format& format) {
  const Scalar& implicit = format.implicit_value();
  check_declaration(storage.shape, format, storage.type);
  const bool same_implicit = implicit.cast(storage.type).same_as(storage.format.implicit_value().cast(storage.type));
  const Entries all = unpack(same_implicit || storage.format.is_dense() ? distinct(storage) : repack(storage, dense));
  return Tensor(pack_in_bounds(storage.shape, without_value(all, implicit), format, Duplicates::sum, implicit));
}

/// Keeps the `n` entries of greatest magnitude under each parent of the last level; among equals, the first.
std::vector<std::int64_t> largest_in_groups(const Storage& grouped, int n) {
  const Buffer converted = grouped.values.copy_as(c128);
  const auto values = converted.as<const std::complex<double>>();
  const auto larger = [&](std::int64_t a, std::int64_t b) {
    const double left = std::abs(values[a]);
    const double right = std::abs(values[b]);
    return std::isnan(left) ? !std::isnan(right) : left > right;
  };
  const LevelView level = level_views(grouped).back();
  std::vector<std::int64_t> kept;
  for (std::int64_t parent = 0; parent < level.parents; ++parent) {
    const Interval group = level.children(parent);
    const auto first = std::ssize(kept);
    for (std::int64_t entry = group.begin; entry < group.end; ++entry) {
      kept.insert(std::upper_bound(kept.begin() + first, kept.end(), entry, larger), entry);
      if (std::ssize(kept) - first > n) kept.pop_back();
    }
  }
  return kept;
}

}  // namespace

Tensor convert(const Tensor& tensor, const Format& format) try {
  const Storage& storage = tensor.storage();
  const Format target = format.for_order(tensor.order());
  const bool same_implicit = target.implicit_value().same_as(storage.format.implicit_value());
  if (!target.is_dense() && (storage.format.is_dense() || !same_implicit)) {
    return without_implicit_values(storage, target);
  }
  Tensor result(repack(storage, target));
  return result.values().data() == storage.values.data() ? result.clone() : result;
} catch (const std::bad_alloc&) {
  fail_out_of_memory();
}

Tensor convert(const Tensor& tensor, Type type) try {
  const Format& format = tensor.format();
  check_declaration(tensor.shape(), format, type);
  Storage storage = (allows_duplicates(format) ? convert(tensor, format) : tensor.clone()).storage();
  storage.values = adjacent(storage.values, type);
  storage.type = type;
  return Tensor(std::move(storage));
} catch (const std::bad_alloc&) {
  fail_out_of_memory();
}

Tensor prune(const Tensor& tensor) try {
  return without_implicit_values(tensor.storage(), tensor.format());
} catch (const std::bad_alloc&) {
  fail_out_of_memory();
}

Tensor prune(const Tensor& tensor, const Format& format) try {
  const Format target = format.for_order(tensor.order());
  if (target.level_count() == 0 || target.levels().back().m == 0) {
    return without_implicit_values(tensor.storage(), target);
  }
  std::vector<Level> levels(target.levels().begin(), target.levels().end());
  for (Level& level : levels) {
    level = {level.expression, &level == &levels.back() ? LevelKind::compressed : LevelKind::dense};
  }
  const Format ungrouped = Format(tensor.order(), std::move(levels)).with_implicit_value(target.implicit_value());
  const Tensor grouped = without_implicit_values(tensor.storage(), ungrouped);
  const std::vector<std::int64_t> kept = largest_in_groups(grouped.storage(), target.levels().back().n);
  return Tensor(pack(tensor.shape(), select_entries(unpack(grouped.storage()), kept), target));
} catch (const std::bad_alloc&) {
  fail_out_of_memory();
}

}  // namespace tulle
