// What the executor hands to a generated function.
#pragma once

#include <tulle/kernel/numbers.hpp>

namespace tulle::kernel {

union Argument {
  void* buffer;
  i64 size;
};

/// A thread's or a chunk's working memory, kept from task to task.
struct Scratch {
  /// The block numbered `block`, of at least `bytes`; null if memory ran out. A block is zero when new or grown,
  /// and otherwise as it was left.
  void* (*reserve)(Scratch* scratch, int block, i64 bytes);
  /// The largest extent that is worth a table with a slot for each coordinate.
  i64 table_limit;

  template <class T>
  TULLE_ANYWHERE T* of(int block, i64 count) {
    return static_cast<T*>(reserve(this, block, count * i64{sizeof(T)}));
  }
};

/// One chunk of a loop nest.
struct Task {
  const Argument* arguments;
  i64 begin;  ///< The chunk's range of the parallel loop.
  i64 end;
  i64* counts;  ///< The next position in each level of an assembled result.
  Scratch* scratch;
  bool divided_by_zero;
  bool out_of_memory;
  bool has_pattern;          ///< The result already holds its positions and coordinates.
  Scratch* notes = nullptr;  ///< The chunk's own, in which counting can leave something for computing.

  template <class T>
  TULLE_ANYWHERE T* buffer(int index) const {
    return static_cast<T*>(arguments[index].buffer);
  }
  TULLE_ANYWHERE i64 size(int index) const { return arguments[index].size; }
  template <class T>
  TULLE_ANYWHERE T* reserve(int block, i64 count) const {
    return scratch->of<T>(block, count);
  }
};

/// A digest can be read this many words past the end of any of its fibers.
inline constexpr int digest_margin = 4;

/// `result` holds the result's values, or this chunk's partial copy of them.
using Function = void (*)(Task& task, void* result);

/// A buffer whose elements are not adjacent, as in interleaved COO.
template <class T>
struct Strided {
  T* data;
  i64 stride;

  TULLE_ANYWHERE T& operator[](i64 index) const { return data[index * stride]; }
};

template <class T>
TULLE_INLINE Strided<T> strided(T* data, i64 stride) {
  return {data, stride};
}

}  // namespace tulle::kernel
