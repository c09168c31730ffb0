// Chooses the types of positions and coordinates, and narrows to them.
#include <algorithm>
#include <climits>

#include "runtime/format/maps.hpp"
#include "runtime/storage/pattern.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/values/arrays.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

Type choose_type(int stated_width, std::int64_t greatest, bool is_signed) {
  switch (stated_width) {
    case 8: return is_signed ? i8 : u8;
    case 16: return is_signed ? i16 : u16;
    case 32: return is_signed || index_type(greatest) == i32 ? i32 : u32;
    case 64: return i64;
    default: return index_type(greatest);
  }
}

std::size_t width_of(Type type) { return size_of(type) * CHAR_BIT; }

void narrow_positions(Storage& storage) {
  const Format& format = storage.format;
  std::int64_t greatest = 0;
  for (int level = 0; level < format.level_count(); ++level) {
    const Buffer& positions = storage.levels[level].positions;
    if (positions.size() == 0) continue;
    const bool ascends = !is_loose(format.level(level)) && !is_batched(format);
    greatest = std::max(greatest, ascends ? positions.integer(positions.size() - 1) : bounds_of(positions).greatest);
  }
  const Type type = choose_type(format.position_width(), greatest, false);
  if (greatest > bounds_of(type).greatest) fail("position {} does not fit posWidth = {}", greatest, width_of(type));
  for (int level = 0; level < format.level_count(); ++level) {
    Buffer& positions = storage.levels[level].positions;
    if (!traits(format.level(level).kind).has_positions) continue;
    if (!is_integer(positions.type()) || size_of(positions.type()) != size_of(type)) {
      positions = positions.copy_as(type);
    }
  }
}

/// The greatest value of an unsigned type is taken where it marks padding.
void check_coordinates_fit(const Storage& storage, int level, Type type) {
  const bool padded = find_level(storage.format.levels(), ExpressionKind::slot).has_value();
  Bounds allowed = bounds_of(type);
  if (padded) allowed = {-1, allowed.greatest - (is_signed_integer(type) ? 0 : 1)};
  if (storage.level_size(level) <= allowed.greatest &&
      !find_level(storage.format.levels(), ExpressionKind::difference)) {
    return;
  }
  const Bounds found = bounds_of(storage.levels[level].coordinates);
  if (found.least >= allowed.least && found.greatest <= allowed.greatest) return;
  fail("coordinate {} does not fit crdWidth = {} (level {} has size {})",
       found.greatest > allowed.greatest ? found.greatest : found.least, width_of(type), level,
       storage.level_size(level));
}

/// Padding has every bit set, which widening an unsigned type would not keep.
Buffer with_signed_padding(const Buffer& coordinates) {
  Buffer result = coordinates.copy_as(i64);
  std::ranges::replace(result.as<std::int64_t>(), bounds_of(coordinates.type()).greatest, std::int64_t{-1});
  return result;
}

/// Gives the levels of one run the width of `type`, and one array if their format asks for it.
void narrow_run(Storage& storage, int first, int end, Type type) {
  const std::span<LevelBuffers> run = std::span(storage.levels).subspan(first, end - first);
  const bool interleaves = starts_interleaved_run(storage.format, first);
  const auto serves = [&](const LevelBuffers& level) {
    const Buffer& coordinates = level.coordinates;
    return is_integer(coordinates.type()) && size_of(coordinates.type()) == size_of(type) &&
           (!interleaves || coordinates.stride() == end - first);
  };
  if (std::ranges::all_of(run, serves)) return;
  for (int level = first; level < end; ++level) {
    Buffer& coordinates = storage.levels[level].coordinates;
    if (find_level(storage.format.levels(), ExpressionKind::slot) && !is_signed_integer(coordinates.type())) {
      coordinates = with_signed_padding(coordinates);
    }
    check_coordinates_fit(storage, level, type);
    if (!interleaves) coordinates = adjacent(coordinates, type);
  }
  if (interleaves) interleave(run, type);
}

}  // namespace

Type coordinate_type(const Shape& shape, const Format& format) {
  const Format ordered = format.for_order(static_cast<int>(shape.size()));
  std::int64_t greatest = 0;
  for (const Level& level : ordered.levels()) {
    if (traits(level.kind).has_coordinates) greatest = std::max(greatest, expression_size(level.expression, shape));
  }
  const bool is_signed = find_level(ordered.levels(), ExpressionKind::difference).has_value();
  return choose_type(format.coordinate_width(), greatest, is_signed);
}

Storage with_index_widths(Storage storage, const Format& format) {
  storage.format = format.for_order(static_cast<int>(storage.shape.size()));
  ensure(std::ssize(storage.levels) == storage.format.level_count(), "new widths keep the levels");
  narrow_positions(storage);
  const Type type = coordinate_type(storage.shape, storage.format);
  for (int level = 0; level < storage.format.level_count(); ++level) {
    if (!traits(storage.format.level(level).kind).has_coordinates) continue;
    const int end = run_end(storage.format, level);
    narrow_run(storage, level, end, type);
    level = end - 1;
  }
  return storage;
}

}  // namespace tulle
