#include "runtime/pack/pack.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/ranges.h>

#include "runtime/format/maps.hpp"
#include "runtime/pack/cells.hpp"
#include "runtime/storage/declaration.hpp"
#include "runtime/storage/entries.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/memory.hpp"

namespace tulle {
namespace {

/// Gives each position its first cell's values, or the filler if it has none.
Buffer spread_values(const Cells& cells, const Groups& groups, const Scalar& filler) {
  if (groups.is_identity()) return cells.values;
  Buffer values = Buffer::filled(filler, checked_product(groups.count(), cells.cell_size));
  visit_opaque(values.type(), [&, size = cells.cell_size]<class Value>(Value) {
    for_each_part(groups.count(), [&](Interval part) {
      for (std::int64_t position = part.begin; position < part.end; ++position) {
        const Interval group = groups[position];
        if (group.empty()) continue;
        const Value* cell = elements<Value>(cells.values) + (group.begin * size);
        for (std::int64_t k = 0; k < size; ++k) elements<Value>(values)[(position * size) + k] = cell[k];
      }
    });
  });
  return values;
}

void build_levels(const PackInput& input, Storage& storage) {
  const Cells cells = sort_into_cells(input);
  const int end = cells.first_level + static_cast<int>(cells.columns.size());
  storage.values = cells.values;
  Groups groups = cells.groups;
  for (int level = cells.first_level; level < end; ++level) {
    const int after_run = run_end(input.format, level);
    const LevelGeometry geometry =
        level_geometry(input.shape, input.format, level, input.level_sizes[level], groups.count());
    const auto run = std::span(cells.columns).subspan(level - cells.first_level, after_run - level);
    PackedLevel packed = scheme_of(geometry.level.kind).pack({geometry, storage, groups, run, after_run == end});
    storage.levels[level] = std::move(packed.buffers);
    groups = std::move(packed.groups);
  }
  storage.values = spread_values(cells, groups, input.filler);
}

std::string describe_cell(const Entries& entries, std::int64_t entry) {
  std::vector<std::int64_t> cell;
  cell.reserve(entries.coordinates.size());
  for (const Buffer& column : entries.coordinates) cell.push_back(column.integer(entry));
  return fmt::format("({})", fmt::join(cell, ", "));
}

[[noreturn]] void refuse_duplicate(const Entries& entries) {
  const Ranking ranking = rank_tuples(entries.coordinates, entries.values.size());
  std::int64_t entry = 0;
  while (ranking.firsts[ranking.ranks.integer(entry)] == entry) ++entry;
  fail("the entry {} is a duplicate", describe_cell(entries, entry));
}

/// For a format with a slot, `entries` has the slots after the dimensions. The result has the widths of the sort.
Storage pack_levels(const Shape& shape, const Entries& entries, const Format& format, Duplicates duplicates,
                    const Scalar& filler) {
  const Type type = entries.values.type();
  PackInput input{shape, format, {}, {}, entries.values, filler.cast(type), combiner(type, duplicates)};
  for (const Level& level : format.levels()) {
    const bool is_slot = level.expression.kind == ExpressionKind::slot;
    input.level_sizes.push_back(is_slot ? std::max<std::int64_t>(bounds_of(entries.coordinates.back()).greatest, -1) + 1
                                        : expression_size(level.expression, shape));
    input.columns.emplace_back(level.expression, shape, entries.coordinates);
  }
  Storage storage{shape, format, type, std::vector<LevelBuffers>(format.level_count())};
  try {
    if (format.is_dense()) {
      storage.values = place_densely(input);
    } else {
      build_levels(input, storage);
    }
  } catch (const DuplicateFound&) {
    refuse_duplicate(entries);
  }
  return storage;
}

/// Sorts and combines the entries of each row, and adds each one's rank in its row as a last coordinate.
Entries with_slots(const Shape& shape, const Entries& entries, const Format& format, Duplicates duplicates) {
  const int column = format.levels().back().expression.dimension;
  std::vector<Level> levels;
  for (int dimension = 0; dimension < format.order(); ++dimension) {
    if (dimension != column) levels.push_back({{.dimension = dimension}});
  }
  levels.push_back({{.dimension = column}, LevelKind::compressed});
  const Storage rows = pack_levels(shape, entries, Format(format.order(), std::move(levels)), duplicates, {});
  Entries slotted = unpack(rows);
  const Indices slots(
      slotted.coordinates.emplace_back(Buffer::allocate(index_type(shape[column]), rows.values.size())));
  const Groups groups(rows.levels.back().positions);
  for (std::int64_t row = 0; row < groups.count(); ++row) {
    for (std::int64_t slot = 0; slot < groups[row].size(); ++slot) slots.set(groups[row].begin + slot, slot);
  }
  return slotted;
}

/// Combines duplicates, drops what equals the implicit value, and checks that the rest equals the explicit one.
Entries explicit_entries(const Shape& shape, const Entries& entries, const Format& format, Duplicates duplicates,
                         const Scalar& expected) {
  const Format listed = coo.for_order(format.order());
  Entries distinct = unpack(pack_levels(shape, entries, listed, duplicates, {}));
  if (indices_unlike(distinct.values, expected).empty()) return distinct;
  distinct = without_value(distinct, format.implicit_value());
  const std::vector<std::int64_t> others = indices_unlike(distinct.values, expected);
  if (!others.empty()) {
    fail("the entry {} is {}, but the format has explicitVal = {}", describe_cell(distinct, others.front()),
         to_string(distinct.values[others.front()]), to_string(expected));
  }
  return distinct;
}

void check_entries(const Shape& shape, const Entries& entries) {
  if (entries.coordinates.size() != shape.size()) {
    fail("the entries have {} coordinates each, but the shape has {} dimensions", entries.coordinates.size(),
         shape.size());
  }
  for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
    const Buffer& column = entries.coordinates[dimension];
    if (column.size() != entries.values.size()) {
      fail("dimension {} has {} coordinates for {} values", dimension, column.size(), entries.values.size());
    }
    if (column.size() == 0) continue;
    if (!is_integer(column.type())) fail("coordinates must be integers, not {}", to_string(column.type()));
    const auto [least, greatest] = bounds_of(column);
    check_coordinate(least < 0 ? least : greatest, dimension, shape);
  }
}

}  // namespace

Entries without_value(const Entries& entries, const Scalar& value) {
  const std::vector<std::int64_t> kept = indices_unlike(entries.values, value);
  return std::ssize(kept) == entries.values.size() ? entries : select_entries(entries, kept);
}

Storage pack_in_bounds(const Shape& shape, Entries entries, const Format& format, Duplicates duplicates,
                       const Scalar& filler) {
  const Format ordered = format.for_order(static_cast<int>(shape.size()));
  check_declaration(shape, ordered, entries.values.type());
  const std::optional<Scalar>& explicit_value = ordered.explicit_value();
  if (explicit_value) entries = explicit_entries(shape, entries, ordered, duplicates, *explicit_value);
  if (find_level(ordered.levels(), ExpressionKind::slot)) entries = with_slots(shape, entries, ordered, duplicates);
  Storage storage = pack_levels(shape, entries, ordered, duplicates, filler);
  if (explicit_value) storage.values = Buffer::allocate(storage.type, 0);
  return with_index_widths(std::move(storage), ordered);
}

Storage pack(const Shape& shape, const Entries& entries, const Format& format, Duplicates duplicates) try {
  check_entries(shape, entries);
  return pack_in_bounds(shape, entries, format, duplicates, format.implicit_value());
} catch (const std::bad_alloc&) {
  fail_out_of_memory();
}

Storage empty_storage(const Shape& shape, const Format& format, Type type) {
  const Entries none{std::vector<Buffer>(shape.size(), Buffer(i64, nullptr, 0)), Buffer(type, nullptr, 0)};
  return pack(shape, none, format);
}

}  // namespace tulle
