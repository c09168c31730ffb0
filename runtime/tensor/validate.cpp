#include "runtime/tensor/validate.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

#include <fmt/ranges.h>
#include <tulle/adapters.hpp>

#include "runtime/levels/positions.hpp"
#include "runtime/storage/declaration.hpp"
#include "runtime/storage/values.hpp"
#include "runtime/storage/walk.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/memory.hpp"
#include "runtime/tensor/survey.hpp"

namespace tulle {
namespace {

void check_aligned(const Buffer& buffer, std::string_view what) {
  const std::size_t alignment = visit_type(buffer.type(), []<class T>(T) { return alignof(T); });
  if (buffer.size() > 0 && reinterpret_cast<std::uintptr_t>(buffer.data()) % alignment != 0) {
    fail("the {} are not aligned to {} bytes", what, alignment);
  }
}

/// Checks that the positions, or the coordinates, of all levels are integers of one width.
void check_index_type(const Storage& storage, Buffer LevelBuffers::* member, bool LevelTraits::* is_stored,
                      std::string_view what, std::size_t width) {
  for (int level = 0; level < storage.format.level_count(); ++level) {
    const Buffer& buffer = storage.levels[level].*member;
    const LevelTraits& kind = traits(storage.format.level(level).kind);
    if (!(kind.*is_stored)) {
      if (buffer.size() > 0) fail("level {}: a {} level has no {}", level, kind.name, what);
      continue;
    }
    if (!is_integer(buffer.type())) {
      fail("level {}: {} must be integers, not {}", level, what, to_string(buffer.type()));
    }
    check_aligned(buffer, what);
    const std::size_t found = size_of(buffer.type()) * CHAR_BIT;
    if (width != 0 && found != width) {
      fail("level {}: the {} have {} bits, but the format or another level gives them {}", level, what, found, width);
    }
    width = found;
  }
}

/// Later buffers of a batched tensor are cut into equal parts, so they cannot have spare elements.
void check_length(const LevelView& level, std::string_view what, std::int64_t found, std::int64_t needed) {
  if (found < needed || (level.batches > 1 && found != needed)) {
    fail("level {}: expected {} {}, but there are {}", level.index, needed, what, found);
  }
}

void check_each_level(const Storage& storage, bool reads_positions) {
  std::int64_t parents = 1;
  for (int index = 0; index < storage.format.level_count(); ++index) {
    const LevelView level = level_view(storage, index, parents);
    if (traits(level.level.kind).has_positions) {
      check_length(level, "positions", level.positions.size(), positions_size(level));
      if (reads_positions && !has_plain_positions(level)) check_positions(level);
    }
    parents = level.scheme->position_count(level);
    if (parents < 0) fail("level {}: the last position is {}, which is negative", index, parents);
    if (level.lists_coordinates) check_length(level, "coordinates", level.coordinates.size(), parents);
    if (level.batches > 1 && parents % level.batches != 0) {
      fail("level {}: {} coordinates do not divide among {} batches", index, parents, level.batches);
    }
  }
}

void check_index_buffers(const Storage& storage, bool reads_positions) {
  const Format format = storage.format.for_order(static_cast<int>(storage.shape.size()));
  check_declaration(storage.shape, format, storage.type);
  if (!storage.format.has_order() || std::ssize(storage.levels) != format.level_count()) {
    fail("the format has {} levels, but buffers are given for {}", format.level_count(), storage.levels.size());
  }
  check_index_type(storage, &LevelBuffers::positions, &LevelTraits::has_positions, "positions",
                   format.position_width());
  check_index_type(storage, &LevelBuffers::coordinates, &LevelTraits::has_coordinates, "coordinates",
                   format.coordinate_width());
  check_each_level(storage, reads_positions);
}

void check_bounds(const LevelView& level, Interval fiber) {
  if (!level.lists_coordinates) {
    if (fiber.size() > level.size && level.level.expression.kind != ExpressionKind::slot) {
      fail("level {}: a row has {} entries, but its dimension has size {}", level.index, fiber.size(), level.size);
    }
    return;
  }
  // A diagonal may miss the matrix.
  if (level.level.expression.kind == ExpressionKind::difference) return;
  for (std::int64_t position = fiber.begin; position < fiber.end; ++position) {
    const std::int64_t coordinate = level.coordinates[position];
    if ((coordinate >= 0 && coordinate < level.size) || is_padding(level, coordinate)) continue;
    if (level.level.expression.kind == ExpressionKind::dimension) {
      fail("coordinate {} is out of range for dimension {} of size {} (level {}, position {})", coordinate,
           level.level.expression.dimension, level.size, level.index, position);
    }
    fail("coordinate {} is out of range for level {} of size {} (position {})", coordinate, level.index, level.size,
         position);
  }
}

/// The first level of `run` in which two positions differ, or its length.
std::size_t first_difference(std::span<const LevelView> run, std::int64_t a, std::int64_t b) {
  std::size_t member = 0;
  while (member < run.size() && run[member].coordinates[a] == run[member].coordinates[b]) ++member;
  return member;
}

[[noreturn]] void refuse_repeat(const LevelView& level, std::int64_t first, std::int64_t second) {
  fail("level {}: positions {} and {} both have coordinate {}, but the level is unique; say nonunique", level.index,
       first, second, level.coordinates[first]);
}

void check_order(std::span<const LevelView> run, Interval fiber) {
  for (std::int64_t position = fiber.begin + 1; position < fiber.end; ++position) {
    const std::size_t member = first_difference(run, position - 1, position);
    if (member == run.size()) {
      if (run.back().level.unique) refuse_repeat(run.back(), position - 1, position);
    } else if (const LevelView& level = run[member];
               level.level.ordered && level.coordinates[position] < level.coordinates[position - 1]) {
      fail("level {}: coordinate {} at position {} follows {}, but the level is ordered; sort it or say nonordered",
           level.index, level.coordinates[position], position, level.coordinates[position - 1]);
    }
  }
}

void check_unordered_distinct(std::span<const LevelView> run, Interval fiber) {
  std::vector<std::int64_t> positions(fiber.size());
  std::iota(positions.begin(), positions.end(), fiber.begin);
  std::ranges::stable_sort(positions, [&](std::int64_t a, std::int64_t b) {
    const std::size_t member = first_difference(run, a, b);
    return member < run.size() && run[member].coordinates[a] < run[member].coordinates[b];
  });
  const auto repeat = std::ranges::adjacent_find(
      positions, [&](std::int64_t a, std::int64_t b) { return first_difference(run, a, b) == run.size(); });
  if (repeat != positions.end()) refuse_repeat(run.back(), repeat[0], repeat[1]);
}

void check_run(Walker& walker, std::span<const LevelView> run) {
  const bool is_list = run.front().lists_coordinates;
  const bool hides_repeats =
      run.back().level.unique && !std::ranges::all_of(run, [](const LevelView& level) { return level.level.ordered; });
  walker.for_each_fiber(run.front().index, walker.root(), [&](Interval fiber) {
    for (const LevelView& level : run) {
      if (!is_full(level.level)) check_bounds(level, fiber);
    }
    if (is_list) check_order(run, fiber);
    if (is_list && hides_repeats) check_unordered_distinct(run, fiber);
  });
}

bool claims_order(const LevelView& level) { return level.level.ordered || level.level.unique; }

/// The slots of a row are not adjacent, so their order is checked on the entries.
void check_slots(const Storage& storage) {
  const Level& last = storage.format.levels().back();
  const int column = last.expression.dimension;
  if (last.unique) pack(storage.shape, unpack(storage), coo, Duplicates::error);
  if (!last.ordered) return;
  Shape rows = storage.shape;
  rows[column] = 1;
  const Buffer buffer =
      Buffer::filled(std::int64_t{0}, std::reduce(rows.begin(), rows.end(), std::int64_t{1}, checked_product));
  const std::span<std::int64_t> latest = buffer.as<std::int64_t>();
  Walker(storage).for_each_entry([&](std::span<const std::int64_t> cell, std::int64_t position) {
    std::int64_t row = 0;
    for (int axis = 0; axis < std::ssize(cell); ++axis) row = axis == column ? row : (row * rows[axis]) + cell[axis];
    if (cell[column] < latest[row]) {
      fail("the entry ({}) at position {} follows coordinate {}, but its level is ordered; sort it or say nonordered",
           fmt::join(cell, ", "), position, latest[row]);
    }
    latest[row] = cell[column];
  });
}

/// Throws at any fault, except that with `forgives_disorder` it may return false for entries that are out of order.
bool check_contents(const Storage& storage, bool forgives_disorder) try {
  check_index_buffers(storage, true);
  check_value_sizes(storage);
  Walker walker(storage);
  bool is_as_claimed = true;
  for (int level = 0; level < storage.format.level_count(); level = run_end(storage.format, level)) {
    const auto run = std::span(walker.levels()).subspan(level, run_end(storage.format, level) - level);
    if (is_full(run.front().level) && run.size() == 1) continue;
    const Soundness found = survey(storage, run);
    if (found == Soundness::ascending || (found == Soundness::bounded && std::ranges::none_of(run, claims_order)))
      continue;
    if (found == Soundness::bounded && forgives_disorder) is_as_claimed = false;
    else check_run(walker, run);
  }
  if (find_level(storage.format.levels(), ExpressionKind::slot)) check_slots(storage);
  return is_as_claimed;
} catch (const std::bad_alloc&) {
  fail_out_of_memory();
}

}  // namespace

void check_level_sizes(const Storage& storage) { check_index_buffers(storage, false); }

void check_value_sizes(const Storage& storage) {
  if (storage.format.explicit_value()) return;
  const Buffer& values = storage.values;
  const std::int64_t count = value_count(storage);
  if (values.type() != storage.type) {
    fail("the values are {}, but the tensor is {}", to_string(values.type()), to_string(storage.type));
  }
  check_aligned(values, "values");
  if (storage.value_strides.empty()) {
    if (values.size() < count) fail("expected {} values, but there are {}", count, values.size());
    return;
  }
  const std::vector<std::int64_t> extents = value_extents(storage);
  if (storage.value_strides.size() != extents.size()) fail("the value strides do not match the levels");
  Interval reach;
  for (std::size_t axis = 0; axis < extents.size() && count > 0; ++axis) {
    const std::int64_t span = checked_product(extents[axis] - 1, storage.value_strides[axis]);
    std::int64_t& side = span < 0 ? reach.begin : reach.end;
    if (__builtin_add_overflow(side, span, &side)) fail("the value strides reach past any memory");
  }
  const std::int64_t last = (values.size() - 1) * values.stride();
  const bool inside = reach.begin >= std::min<std::int64_t>(last, 0) && reach.end <= std::max<std::int64_t>(last, 0);
  if (count > 0 && (values.size() == 0 || !inside)) {
    fail("the value strides reach elements {} to {}, but there are {} values", reach.begin, reach.end, values.size());
  }
}

void validate(const Storage& storage) { check_contents(storage, false); }

Format in_any_order(const Format& format) {
  std::vector<Level> levels(format.levels().begin(), format.levels().end());
  for (Level& level : levels) {
    if (traits(level.kind).has_coordinates && level.m == 0) level.unique = level.ordered = false;
  }
  return with_levels(format, std::move(levels));
}

Tensor validate_in_any_order(const Tensor& tensor) {
  if (check_contents(tensor.storage(), true)) return tensor;
  Storage relaxed = tensor.storage();
  relaxed.format = in_any_order(relaxed.format);
  return Tensor(std::move(relaxed));
}

}  // namespace tulle
