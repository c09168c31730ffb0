#pragma once

#include <cstdint>
#include <vector>

#include <tulle/buffer.hpp>
#include <tulle/format.hpp>

namespace tulle {

struct LevelBuffers {
  Buffer positions;
  /// The levels of an interleaved COO run each have a strided slice of the one array.
  Buffer coordinates;
};

/// A tensor's contents. All positions have one width, and so have all coordinates.
struct Storage {
  Shape shape;
  Format format;  ///< Has an order. Its widths are the stated ones; the buffers' types give those in use.
  Type type = f64;
  std::vector<LevelBuffers> levels;
  Buffer values;  ///< Empty under `explicitVal`.
  /// Empty if `values` has one adjacent element for each position of the last level. Otherwise the offsets from
  /// `values.data()`, in elements: a step of the last level that is not full (0 if none is), then of each level below.
  std::vector<std::int64_t> value_strides;
  bool borrowed = false;
  /// For a tensor on a device, whose positions the host cannot read: the `position_count` of each level.
  std::vector<std::int64_t> device_counts;

  /// How many positions `level` has, padding and gaps included; level -1 is the root, with one. Constant time for
  /// every kind but `loose_compressed`.
  std::int64_t position_count(int level) const;
  /// How many coordinates `level` ranges over.
  std::int64_t level_size(int level) const;
};

/// The type of the coordinates that Tulle allocates for a tensor: of the stated width, or else one that its shape fits.
Type coordinate_type(const Shape& shape, const Format& format);

/// A tensor with no entries: the implicit value fills any dense part.
Storage empty_storage(const Shape& shape, const Format& format, Type type);

/// How entries with equal coordinates combine. On `bool`, `sum` and `max` are or; `product` and `min` are and.
enum class Duplicates : std::uint8_t { sum, product, min, max, last, error };

/// Entries in any order: an integer buffer for each dimension, and the values.
struct Entries {
  std::vector<Buffer> coordinates;
  Buffer values;
};

/// Builds any format from unordered entries, by counting. Time and memory follow the entries and the result, and
/// duplicates combine in the order given. The result is sorted and unique, and has the values' type.
Storage pack(const Shape& shape, const Entries& entries, const Format& format, Duplicates duplicates = Duplicates::sum);

/// The stored entries in storage order: stored zeros and duplicates are kept, padding is not.
Entries unpack(const Storage& storage);

/// The same stored entries in another format with the same implicit value.
Storage repack(const Storage& storage, const Format& format, Duplicates duplicates = Duplicates::sum);

/// The same buffers under `format`, which differs at most in widths and in properties that they satisfy. Index buffers
/// whose width is not the stated or default one are copied, and checked for overflow.
Storage with_index_widths(Storage storage, const Format& format);

/// Whether both have the same shape, positions and coordinates, whatever their widths and strides.
bool same_pattern(const Storage& a, const Storage& b);

/// Copies values between tensors of one pattern and type, whatever their strides.
void copy_values(const Storage& from, const Storage& to);

/// Throws unless the buffers are sized, bounded, ordered and unique as the format claims.
void validate(const Storage& storage);

}  // namespace tulle
