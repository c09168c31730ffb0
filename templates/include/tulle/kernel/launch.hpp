// What the executor hands to a kernel on a GPU.
#pragma once

#include <tulle/kernel/task.hpp>

namespace tulle::kernel {

inline constexpr int threads_per_block = 128;
/// This many at once leave each thread 64 registers. Without a number, the assembler spills to reach 32.
inline constexpr int blocks_per_processor = 8;
inline constexpr int widest_load = 16;
/// Where tasks may cut fibers, a bound is a fiber and then, in this many bits, the share of it that comes before.
inline constexpr int cut_bits = 20;

/// In device memory, for what threads report.
struct Status {
  u64 arena_used;
  u32 divided_by_zero;
  u32 out_of_memory;
};

/// A kernel's one parameter is this, followed by its arguments. Each task goes to a warp, or to a part of one.
struct Launch {
  i64 tasks;
  const i64* bounds;  ///< Of the tasks' ranges of the parallel loop.
  void* result;
  i64* counts;  ///< For each task, then each level of an assembled result: written by counting, and read by filling.
  Status* status;
  u8* arena;  ///< For workspaces.
  u64 arena_bytes;
  bool is_counting;
  bool is_aligned;  ///< Every buffer of values starts where the widest load may, and has no strides.
};

/// Work between the steps, which one kernel does for all plans.
struct Chore {
  enum class Kind : u8 {
    paint,      ///< Sets `count` elements of `bytes` at `target` to `pattern`.
    narrow,     ///< Copies `count` integers from 64 bits at `source` to 32 at `target`.
    partition,  ///< Writes the bounds of `count` tasks to `target`.
    total,      ///< Writes to `totals` what each block's share of `target` adds up to.
    scan,       ///< Then replaces each element by the sum of those before it, or the greatest up to it.
  };

  /// An array of positions or coordinates; absent if `data` is null.
  struct Indices {
    const void* data;
    i64 stride;
    int bytes;
  };

  Kind kind;
  i64 count;
  void* target;
  const i64* source;
  int bytes;
  u64 pattern[2];

  // A partition gives each task an equal share of the fibers and their entries together.
  i64 extent;
  i64 fibers;
  Indices positions;
  Indices coordinates;  ///< Of the fibers.
  u32* has_cut;         ///< If given, long fibers may be cut, which sets this.

  i64 stride;
  bool takes_greatest;
  i64* totals;
};

}  // namespace tulle::kernel
