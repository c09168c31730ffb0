#include <algorithm>
#include <map>
#include <numeric>

#include <tulle/view.hpp>

#include "tests/random/generator/draw.hpp"
#include "tests/support/buffers.hpp"
#include "tests/support/cells.hpp"

namespace tulle::tests {
namespace {

/// Small whole numbers keep most arithmetic exact. A few that are not finite show what absence annihilates.
Scalar draw_value(Dice& dice, Type type, bool with_non_finite) {
  if (type == boolean) return dice.percent(80);
  if (with_non_finite && dice.percent(15)) return Scalar::parse(dice.pick({"inf", "-inf", "nan"}));
  const int value = dice.between(is_integer(type) && !is_signed_integer(type) ? 0 : -3, 4);
  return is_complex(type) ? Scalar(std::complex<double>(value, dice.between(-2, 2))) : Scalar(value);
}

/// The cells to store, in any order and within the limit of an N:M format.
std::vector<Shape> draw_cells(Dice& dice, const TensorModel& model) {
  const Format& format = *model.format;
  const int density = format.is_dense() ? 100 : dice.pick({0, 10, 25, 25, 40, 40, 40, 60, 60, 85, 100});
  std::map<Shape, int> group_sizes;
  std::vector<Shape> cells;
  for (std::int64_t offset = 0; offset < cell_count(model.shape); ++offset) {
    if (!dice.percent(density)) continue;
    const Shape cell = coordinates_of(offset, model.shape);
    if (!format.is_dense() && format.levels().back().kind == LevelKind::structured) {
      const Level& level = format.levels().back();
      Shape group = cell;
      group[level.expression.dimension] /= level.m;
      if (++group_sizes[group] > level.n) continue;
    }
    cells.push_back(cell);
  }
  dice.shuffle(cells);
  return cells;
}

Storage draw_storage(Dice& dice, const TensorModel& model) {
  const bool with_non_finite = is_real(*model.type) && dice.percent(6);
  std::vector<std::vector<std::int64_t>> coordinates(model.shape.size());
  std::vector<Scalar> values;
  for (const Shape& cell : draw_cells(dice, model)) {
    for (std::size_t dimension = 0; dimension < cell.size(); ++dimension) {
      coordinates[dimension].push_back(cell[dimension]);
    }
    values.push_back(model.format->explicit_value().value_or(draw_value(dice, *model.type, with_non_finite)));
  }
  return from_entries(model.shape, coordinates, buffer_of(values, *model.type), *model.format).storage();
}

/// Moves the values into a padded array whose axes are in any order.
void scatter_values(Dice& dice, Storage& storage) {
  Shape sizes;
  int level = storage.format.level_count() - 1;
  for (; level >= 0 && traits(storage.format.level(level).kind).full; --level) {
    sizes.insert(sizes.begin(), storage.level_size(level));
  }
  sizes.insert(sizes.begin(), storage.position_count(level));
  std::vector<int> axes(sizes.size());
  std::iota(axes.begin(), axes.end(), 0);
  dice.shuffle(axes);

  Storage scattered = storage;
  scattered.value_strides.resize(sizes.size());
  std::int64_t span = dice.pick({1, 1, 2});
  for (const int axis : axes) {
    if (axis == 0 && level < 0) continue;
    scattered.value_strides[axis] = span;
    span *= std::max<std::int64_t>(sizes[axis], 1) + dice.between(0, 1);
  }
  scattered.values = Buffer::filled(Scalar(77).cast(storage.type), span);
  copy_values(storage, scattered);
  storage = scattered;
}

Buffer spread(const Buffer& indices, std::int64_t stride) {
  std::vector<std::int64_t> numbers(indices.size());
  for (std::int64_t i = 0; i < indices.size(); ++i) numbers[i] = indices.integer(i);
  return buffer_of(numbers, indices.type(), stride);
}

Tensor draw_view(Dice& dice, Storage storage) {
  if (!storage.format.explicit_value() && dice.percent(70)) scatter_values(dice, storage);
  for (LevelBuffers& level : storage.levels) {
    if (dice.percent(25)) level.positions = spread(level.positions, 2);
    if (dice.percent(25)) level.coordinates = spread(level.coordinates, 3);
  }
  if (storage.format.is_dense() && !storage.value_strides.empty()) {
    storage.value_strides.erase(storage.value_strides.begin());
  }
  return view(storage.shape, storage.format, Buffers{storage.levels, storage.values, storage.value_strides});
}

}  // namespace

Tensor draw_tensor(Dice& dice, const TensorModel& model) {
  const Storage storage = disarrange(dice, draw_storage(dice, model));
  validate(storage);
  // The pattern of a borrowed result could not change.
  const bool may_borrow = !model.is_written || storage.format.is_dense();
  return may_borrow && dice.percent(20) ? draw_view(dice, storage) : Tensor(storage);
}

}  // namespace tulle::tests
