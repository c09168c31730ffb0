#include <tulle/adapters.hpp>

#include <algorithm>
#include <climits>

#include "runtime/format/maps.hpp"
#include "runtime/storage/declaration.hpp"
#include "runtime/storage/values.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/values/arrays.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

enum class Counts : std::uint8_t { equal, any };

/// A format that is a batch of matrices with one compressed level.
struct Batching {
  int level = 0;  ///< The compressed one.
  std::int64_t batches = 1;
  std::int64_t rows = 0;

  Batching(const Shape& shape, const Format& format) : level(leading_full_levels(format)) {
    const Level plain{level < format.level_count() ? format.level(level).expression : LevelExpression(),
                      LevelKind::compressed};
    if (level == 0 || first_block_level(format) != level + 1 || format.level(level) != plain || is_batched(format)) {
      fail("expected dense levels around one sorted, unique compressed level, as in csr, not '{}'", to_string(format));
    }
    check_declaration(shape, format, c128);
    for (int above = 0; above + 1 < level; ++above) {
      batches = checked_product(batches, expression_size(format.level(above).expression, shape));
    }
    rows = expression_size(format.level(level - 1).expression, shape);
  }
};

void check_count(Counts counts, std::int64_t batch, std::int64_t count, std::int64_t first_count) {
  if (counts == Counts::equal && count != first_count) {
    fail("batch {} has {} entries and batch 0 has {}, but PyTorch's batches must have equally many", batch, count,
         first_count);
  }
}

void check_integers(const Buffer& buffer, std::string_view what, std::int64_t count) {
  if (buffer.size() != count) fail("expected {} {}, but there are {}", count, what, buffer.size());
  if (count > 0 && !is_integer(buffer.type())) fail("{} must be integers, not {}", what, to_string(buffer.type()));
}

Buffer running_positions(const Batching& batching, const BatchedBuffers& buffers, Counts counts) {
  const auto [level, batches, rows] = batching;
  const std::int64_t entries = buffers.coordinates.size();
  Buffer running = Buffer::filled(std::int64_t{0}, checked_product(batches, rows) + 1);
  // Paddle leaves the arrays of an empty tensor unallocated.
  if (buffers.positions.size() == 0 && entries == 0) return running;
  check_integers(buffers.positions, "positions", checked_product(batches, rows + 1));
  const Indices restarting(buffers.positions);
  auto* next = elements<std::int64_t>(running);
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    const std::int64_t first = batch * (rows + 1);
    const std::int64_t base = *next;
    if (restarting[first] != 0) fail("the positions of batch {} start at {}, not at 0", batch, restarting[first]);
    check_count(counts, batch, restarting[first + rows], restarting[rows]);
    for (std::int64_t at = first + 1; at <= first + rows; ++at) {
      if (restarting[at] < restarting[at - 1] || restarting[at] > entries - base) {
        fail("positions[{}] is {}, which decreases or lies past the {} coordinates", at, restarting[at], entries);
      }
      *++next = base + restarting[at];
    }
  }
  return running;
}

Tensor from_batches(const Shape& shape, const Format& format, const BatchedBuffers& buffers, Counts counts,
                    Checks checks) {
  const Format ordered = format.for_order(static_cast<int>(shape.size()));
  const Batching batching(shape, ordered);
  const int stated = ordered.position_width();
  const Type type = stated == CHAR_BIT * sizeof(std::int64_t) ? i64 : index_type(buffers.coordinates.size());
  Buffers whole{std::vector<LevelBuffers>(ordered.level_count()), buffers.values};
  whole.levels[batching.level] = {adjacent(running_positions(batching, buffers, counts), type), buffers.coordinates};
  return view(shape, ordered, std::move(whole), checks);
}

BatchedBuffers to_batches(const Storage& storage, Counts counts) {
  const auto [level, batches, rows] = Batching(storage.shape, storage.format);
  const Indices running(storage.levels[level].positions);
  const Buffer& coordinates = storage.levels[level].coordinates;
  const Type needed = index_type(std::max(coordinates.size(), storage.level_size(level)));
  const Type type = size_of(coordinates.type()) == size_of(i64) ? i64 : needed;
  const Buffer positions = Buffer::allocate(type, checked_product(batches, rows + 1));
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    const std::int64_t base = running[batch * rows];
    check_count(counts, batch, running[(batch + 1) * rows] - base, running[rows]);
    for (std::int64_t row = 0; row <= rows; ++row) {
      Indices(positions).set((batch * (rows + 1)) + row, running[(batch * rows) + row] - base);
    }
  }
  return {positions, adjacent(coordinates, type), position_values(storage)};
}

}  // namespace

Tensor from_pytorch_batched(const Shape& shape, const Format& format, const BatchedBuffers& buffers, Checks checks) {
  return from_batches(shape, format, buffers, Counts::equal, checks);
}

BatchedBuffers to_pytorch_batched(const Tensor& tensor) {
  const Format& format = tensor.format();
  if (!is_batched(format)) return to_batches(tensor.storage(), Counts::equal);
  const auto width = static_cast<int>(CHAR_BIT * size_of(tensor.coordinates(leading_full_levels(format)).type()));
  return to_batches(repack(tensor.storage(), without_batches(format).with_widths(0, width)), Counts::equal);
}

Tensor from_paddle_csr(const Shape& shape, const BatchedBuffers& buffers, Checks checks) {
  return from_batches(shape, csr, buffers, Counts::any, checks);
}

BatchedBuffers to_paddle_csr(const Tensor& tensor) {
  if (!std::ranges::equal(tensor.format().levels(), csr.for_order(tensor.order()).levels())) {
    fail("Paddle takes csr, not '{}'; convert the tensor first", to_string(tensor.format()));
  }
  return to_batches(tensor.storage(), Counts::any);
}

Tensor view_jagged(const Shape& shape, const Buffer& offsets, const Buffer& lengths, const Buffer& values,
                   Checks checks) {
  const Format tight = jagged.for_order(static_cast<int>(shape.size()));
  const std::int64_t rows = shape.front();
  check_integers(lengths, "lengths", rows);
  // PyTorch keeps one more offset than it has rows.
  check_integers(offsets, "offsets", offsets.size() == rows ? rows : rows + 1);
  const Buffer bounds = Buffer::allocate(i64, 2 * rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t offset = offsets.integer(row);
    const std::int64_t length = lengths.integer(row);
    if (offset < 0 || length < 0 || length > bounds_of(i64).greatest - offset) {
      fail("row {} cannot have the offset {} and the length {}", row, offset, length);
    }
    Indices(bounds).set(2 * row, offset);
    Indices(bounds).set((2 * row) + 1, offset + length);
  }
  std::vector<Level> levels(tight.levels().begin(), tight.levels().end());
  levels[1].loose = true;
  return view(shape, with_levels(tight, std::move(levels)), {bounds, values}, checks);
}

}  // namespace tulle
