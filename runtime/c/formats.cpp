#include <algorithm>
#include <array>

#include "runtime/c/handles.hpp"
#include "runtime/c/values.hpp"
#include "runtime/format/kinds.hpp"

using namespace tulle;
using namespace tulle::c;

namespace {

static_assert(TULLE_RAGGED == static_cast<int>(last_level_kind));
static_assert(TULLE_SLOT == static_cast<int>(LevelExpression::Kind::slot));

// The fields of MLIR's level type. Its properties have the same bits as ours.
constexpr unsigned mlir_properties = TULLE_NONUNIQUE | TULLE_NONORDERED | TULLE_SOA;
constexpr std::array mlir_kinds = {
    TULLE_DENSE, TULLE_BATCH, TULLE_COMPRESSED, TULLE_SINGLETON, TULLE_LOOSE_COMPRESSED, TULLE_STRUCTURED};
constexpr int first_kind_bit = 16;
constexpr int n_shift = 32;
constexpr int m_shift = 40;
constexpr int max_group = 255;

Level level_from(const tulle_level& level) {
  if ((level.properties & ~(mlir_properties | TULLE_LOOSE)) != 0) fail("{} is no set of properties", level.properties);
  return {.expression = {enumerator(level.expression, LevelExpression::Kind::slot, "tulle_level_expression"),
                         level.dimension, level.block, level.subtracted},
          .kind = enumerator(level.kind, last_level_kind, "tulle_level_kind"),
          .unique = (level.properties & TULLE_NONUNIQUE) == 0,
          .ordered = (level.properties & TULLE_NONORDERED) == 0,
          .soa = (level.properties & TULLE_SOA) != 0,
          .n = level.n,
          .m = level.m,
          .loose = (level.properties & TULLE_LOOSE) != 0};
}

tulle_level level_to_c(const Level& level) {
  const auto bit = [](bool is_set, unsigned property) { return is_set ? property : 0; };
  return {.kind = static_cast<int>(level.kind),
          .dimension = level.expression.dimension,
          .expression = static_cast<int>(level.expression.kind),
          .block = level.expression.block,
          .subtracted = level.expression.subtracted,
          .properties = bit(!level.unique, TULLE_NONUNIQUE) | bit(!level.ordered, TULLE_NONORDERED) |
                        bit(level.soa, TULLE_SOA) | bit(level.loose, TULLE_LOOSE),
          .n = level.n,
          .m = level.m};
}

Format format_from(const tulle_encoding& encoding) {
  std::vector<Level> levels;
  for (const tulle_level& level : required_array(encoding.levels, encoding.level_count, "the array of levels")) {
    levels.push_back(level_from(level));
  }
  return Format(encoding.order, std::move(levels))
      .with_widths(encoding.position_width, encoding.coordinate_width)
      .with_explicit_value(scalar_from(encoding.explicit_value))
      .with_implicit_value(scalar_from(encoding.implicit_value).value_or(Scalar()));
}

std::uint64_t mlir_type(const tulle_level& level) {
  const auto kind = std::ranges::find(mlir_kinds, level.kind);
  if (kind == mlir_kinds.end() || (level.properties & ~mlir_properties) != 0 || std::min(level.n, level.m) < 0 ||
      std::max(level.n, level.m) > max_group) {
    fail("MLIR has no such level type");
  }
  return level.properties | (std::uint64_t{1} << (first_kind_bit + (kind - mlir_kinds.begin()))) |
         (static_cast<std::uint64_t>(level.n) << n_shift) | (static_cast<std::uint64_t>(level.m) << m_shift);
}

tulle_level with_mlir_type(tulle_level level, std::uint64_t type) {
  level.properties = type & mlir_properties;
  level.n = static_cast<int>((type >> n_shift) & max_group);
  level.m = static_cast<int>((type >> m_shift) & max_group);
  for (const tulle_level_kind kind : mlir_kinds) {
    level.kind = kind;
    if (mlir_type(level) == type) return level;
  }
  fail("{:#x} is no level type of MLIR", type);
}

const Format& format_in(const tulle_format* handle) { return required(handle, "the format").format; }

}  // namespace

tulle_format::tulle_format(Format format) : format(std::move(format)) {
  for (const Level& level : this->format.levels()) levels.push_back(level_to_c(level));
}

tulle_status tulle_format_parse(const char* text, tulle_format** format) {
  return hand_out(format, [&] { return Format(required_text(text, "the format's text")); });
}

tulle_status tulle_format_create(const tulle_encoding* encoding, tulle_format** format) {
  return hand_out(format, [&] { return format_from(required(encoding, "the encoding")); });
}

tulle_status tulle_format_for_order(const tulle_format* format, int order, tulle_format** ordered) {
  return hand_out(ordered, [&] { return format_in(format).for_order(order); });
}

void tulle_format_free(tulle_format* format) { delete format; }

tulle_status tulle_format_encoding(const tulle_format* format, tulle_encoding* encoding) {
  return answer(encoding, [&] {
    const Format& known = format_in(format);
    return tulle_encoding{known.order(),
                          known.level_count(),
                          format->levels.data(),
                          known.position_width(),
                          known.coordinate_width(),
                          known.explicit_value() ? to_c(*known.explicit_value()) : tulle_scalar(),
                          to_c(known.implicit_value())};
  });
}

tulle_status tulle_format_print(const tulle_format* format, char** text) {
  return hand_out_text(text, [&] { return to_string(format_in(format)); });
}

tulle_status tulle_format_equal(const tulle_format* a, const tulle_format* b, bool* equal) {
  return answer(equal, [&] { return format_in(a) == format_in(b); });
}

tulle_status tulle_format_to_levels(const tulle_format* format, const int64_t* cell, int64_t* coordinates) {
  return guarded([&] {
    const Format& known = format_in(format);
    std::ranges::copy(to_levels(known, required_array(cell, known.order(), "the cell")),
                      required_array(coordinates, known.level_count(), "the array of coordinates").begin());
  });
}

tulle_status tulle_format_to_dimensions(const tulle_format* format, const int64_t* coordinates, int64_t* cell) {
  return guarded([&] {
    const Format& known = format_in(format);
    std::ranges::copy(
        to_dimensions(known, required_array(coordinates, known.level_count(), "the array of coordinates")),
        required_array(cell, known.order(), "the cell").begin());
  });
}

tulle_status tulle_level_mlir_type(const tulle_level* level, uint64_t* type) {
  return answer(type, [&] { return mlir_type(required(level, "the level")); });
}

tulle_status tulle_level_set_mlir_type(uint64_t type, tulle_level* level) {
  return answer(level, [&] { return with_mlir_type(*level, type); });
}
