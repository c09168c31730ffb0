#include <tulle/tensor.hpp>

#include <algorithm>
#include <ranges>

#include <tulle/device.hpp>

#include "runtime/pack/combine.hpp"
#include "runtime/storage/declaration.hpp"
#include "runtime/storage/pattern.hpp"
#include "runtime/storage/values.hpp"
#include "runtime/storage/walk.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/memory.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {
namespace {

/// Adds up the entries that have given coordinates in every level but a slot.
class CellSearch {
 public:
  CellSearch(const Storage& storage, std::span<const std::int64_t> cell)
      : storage_(storage), levels_(level_views(storage)), wanted_(to_levels(storage.format, cell)) {
    descend(0, 0);
  }

  Scalar value() const { return total_.value_or(storage_.format.implicit_value().cast(storage_.type)); }

 private:
  void descend(std::size_t index, std::int64_t parent) {
    if (index == levels_.size()) return add(value_at(storage_, parent));
    const LevelView& level = levels_[index];
    const Interval found = candidates(level, level.children(parent));
    for (std::int64_t position = found.begin; position < found.end; ++position) {
      const bool matches = !level.lists_coordinates ||
                           (level.coordinates[position] == wanted_[index] && !is_padding(level, wanted_[index]));
      if (matches) descend(index + 1, position);
    }
  }

  Interval candidates(const LevelView& level, Interval fiber) const {
    const std::int64_t wanted = wanted_[level.index];
    if (level.level.expression.kind == ExpressionKind::slot || !level.level.ordered) return fiber;
    if (!level.lists_coordinates) return {fiber.begin + wanted, std::min(fiber.begin + wanted + 1, fiber.end)};
    const auto first_from = [&](std::int64_t coordinate) {
      Interval rest = fiber;
      while (!rest.empty()) {
        const std::int64_t middle = rest.begin + (rest.size() / 2);
        rest = level.coordinates[middle] < coordinate ? Interval{middle + 1, rest.end} : Interval{rest.begin, middle};
      }
      return rest.begin;
    };
    return {first_from(wanted), first_from(wanted + 1)};
  }

  void add(const Scalar& value) {
    if (total_) {
      combiner(storage_.type, Duplicates::sum)(const_cast<void*>(total_->data()), value.data());
    } else {
      total_ = value;
    }
  }

  const Storage& storage_;
  std::vector<LevelView> levels_;
  std::vector<std::int64_t> wanted_;
  std::optional<Scalar> total_;
};

}  // namespace

Tensor::Tensor() : state_(std::make_shared<State>(State{.inferred = true})) {}

Tensor::Tensor(const Shape& shape, const Format& format, Type type) : Tensor(empty_storage(shape, format, type)) {}

Tensor::Tensor(Storage storage) : state_(std::make_shared<State>()) { replace(std::move(storage)); }

Tensor Tensor::clone() const try {
  if (!has_storage()) return {};
  if (is_on_device(*this)) return to_device(*this);
  Storage copy = with_own_pattern(storage());
  if (!copy.format.explicit_value()) copy.values = Buffer::allocate(copy.type, value_count(copy));
  copy.value_strides.clear();
  copy.borrowed = false;
  copy_values(storage(), copy);
  return Tensor(std::move(copy));
} catch (const std::bad_alloc&) {
  fail_out_of_memory();
}

std::int64_t Tensor::extent(int dimension) const {
  if (dimension < 0 || dimension >= order()) fail("a tensor of order {} has no dimension {}", order(), dimension);
  return shape()[dimension];
}

std::int64_t Tensor::entry_count() const { return count_entries(storage()); }

const Buffer& Tensor::positions(int level) const {
  const LevelTraits& kind = traits(format().level(level).kind);
  if (!kind.has_positions) fail("level {} is {}, and has no positions", level, kind.name);
  return storage().levels[level].positions;
}

const Buffer& Tensor::coordinates(int level) const {
  const LevelTraits& kind = traits(format().level(level).kind);
  if (!kind.has_coordinates) fail("level {} is {}, and has no coordinates", level, kind.name);
  return storage().levels[level].coordinates;
}

Scalar Tensor::item() const {
  if (order() != 0) fail("item() needs a tensor of order 0, not {}", order());
  return values()[0];
}

Scalar Tensor::at(const std::vector<std::int64_t>& coordinates) const {
  if (coordinates.size() != shape().size()) {
    fail("{} coordinates were given for a tensor of order {}", coordinates.size(), order());
  }
  for (int dimension = 0; dimension < order(); ++dimension) {
    check_coordinate(coordinates[dimension], dimension, shape());
  }
  return CellSearch(storage(), coordinates).value();
}

const Storage& Tensor::storage() const {
  if (!has_storage()) fail("the tensor {}has not been assigned yet", name().empty() ? "" : name() + " ");
  return *state_->storage;
}

void Tensor::replace(Storage storage) const { state_->storage = std::make_shared<const Storage>(std::move(storage)); }

Tensor Tensor::named(std::string name) const {
  state_->name = std::move(name);
  return *this;
}

Tensor scalar(const Scalar& value) {
  return Tensor(Storage{{}, dense.for_order(0), value.type(), {}, Buffer::filled(value, 1)});
}

Tensor from_entries(const Shape& shape, const std::vector<std::vector<std::int64_t>>& coordinates, const Buffer& values,
                    const Format& format, Duplicates duplicates) {
  return Tensor(pack(shape, {{coordinates.begin(), coordinates.end()}, values}, format, duplicates));
}

}  // namespace tulle
