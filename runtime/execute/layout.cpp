#include <tulle/executable.hpp>

namespace tulle {

Layout layout_of(const Storage& storage) {
  Layout layout{.format = storage.format,
                .type = storage.type,
                .strided_values = !storage.value_strides.empty(),
                .unit_last_stride = storage.value_strides.empty() || storage.value_strides.back() == 1};
  int position_width = 0;
  int coordinate_width = 0;
  for (int level = 0; level < storage.format.level_count(); ++level) {
    const LevelTraits& kind = traits(storage.format.level(level).kind);
    const auto& [positions, coordinates] = storage.levels[level];
    if (kind.has_positions) {
      position_width = 8 * static_cast<int>(size_of(positions.type()));
      layout.strided_positions |= positions.stride() != 1;
    }
    if (kind.has_coordinates) {
      coordinate_width = 8 * static_cast<int>(size_of(coordinates.type()));
      layout.strided_coordinates |= coordinates.stride() != 1;
    }
  }
  if (position_width != storage.format.position_width() || coordinate_width != storage.format.coordinate_width()) {
    layout.format = storage.format.with_widths(position_width, coordinate_width);
  }
  return layout;
}

}  // namespace tulle
