// The GPU's side of the executor.
#pragma once

#include <tulle/kernel/arithmetic.hpp>
#include <tulle/kernel/launch.hpp>

namespace tulle::kernel {

/// Where part `part` of `parts` nearly equal ones starts.
__device__ inline i64 share_of(i64 whole, i64 part, i64 parts) {
  return whole / parts * part + whole % parts * part / parts;
}

__device__ inline i64 index_at(Chore::Indices indices, i64 at) {
  at *= indices.stride;
  if (indices.bytes == 4) return static_cast<const u32*>(indices.data)[at];
  if (indices.bytes == 8) return static_cast<const i64*>(indices.data)[at];
  return indices.bytes == 2 ? static_cast<const u16*>(indices.data)[at] : static_cast<const u8*>(indices.data)[at];
}

__device__ inline i64 bound_of(const Chore& chore, i64 task) {
  constexpr i64 shares_of_a_long_fiber = 2;
  if (task == 0) return 0;
  i64 fiber = share_of(chore.fibers, task, chore.count);
  if (chore.positions.data != nullptr) {
    const auto start_of = [&](i64 number) { return number + index_at(chore.positions, number); };
    const i64 passed = share_of(start_of(chore.fibers), task, chore.count);
    fiber = 0;
    for (i64 end = chore.fibers; fiber < end;) {
      const i64 middle = fiber + (end - fiber) / 2;
      if (start_of(middle) < passed) fiber = middle + 1;
      else end = middle;
    }
    if (chore.has_cut != nullptr) {
      const i64 length = start_of(fiber) > passed && fiber > 0 ? start_of(fiber) - start_of(fiber - 1) : 0;
      if (length <= shares_of_a_long_fiber * (start_of(chore.fibers) / chore.count + 1)) return fiber << cut_bits;
      *chore.has_cut = 1;
      return ((fiber - 1) << cut_bits) + ((passed - start_of(fiber - 1)) << cut_bits) / length;
    }
  }
  if (fiber == chore.fibers) return chore.extent;
  return chore.coordinates.data != nullptr ? index_at(chore.coordinates, fiber) : fiber;
}

__device__ inline void paint_element(const Chore& chore, i64 at) {
  const u64 bits = chore.pattern[0];
  if (chore.bytes == 1) static_cast<u8*>(chore.target)[at] = u8(bits);
  else if (chore.bytes == 2) static_cast<u16*>(chore.target)[at] = u16(bits);
  else if (chore.bytes == 4) static_cast<u32*>(chore.target)[at] = u32(bits);
  else if (chore.bytes == 8) static_cast<Complex<u32>*>(chore.target)[at] = {u32(bits), u32(bits >> 32)};
  else static_cast<Complex<u64>*>(chore.target)[at] = {bits, chore.pattern[1]};
}

/// Each thread has its own run of the elements, none of which is negative.
__device__ inline void total_or_scan(const Chore& chore, i64 thread, i64 threads) {
  __shared__ i64 own_totals[threads_per_block];
  __shared__ i64 earlier_totals[threads_per_block];
  const auto join = [&](i64 a, i64 b) { return chore.takes_greatest ? max(a, b) : a + b; };
  i64* const elements = static_cast<i64*>(chore.target);
  const i64 begin = share_of(chore.count, thread, threads);
  const i64 end = share_of(chore.count, thread + 1, threads);
  const int own = int(threadIdx.x);
  i64 total = 0;
  for (i64 at = begin; at < end; ++at) total = join(total, elements[at * chore.stride]);
  i64 earlier = 0;
  if (chore.kind == Chore::Kind::scan) {
    for (i64 block = own; block < blockIdx.x; block += threads_per_block) earlier = join(earlier, chore.totals[block]);
  }
  own_totals[own] = total;
  earlier_totals[own] = earlier;
  __syncthreads();
  i64 running = 0;
  for (int other = 0; other < threads_per_block; ++other) {
    running = join(running, join(earlier_totals[other], other < own ? own_totals[other] : 0));
  }
  if (chore.kind == Chore::Kind::total) {
    if (own == threads_per_block - 1) chore.totals[blockIdx.x] = join(running, total);
    return;
  }
  for (i64 at = begin; at < end; ++at) {
    const i64 before = running;
    running = join(running, elements[at * chore.stride]);
    elements[at * chore.stride] = chore.takes_greatest ? running : before;
  }
}

__device__ inline void do_chore(const Chore& chore) {
  const i64 thread = i64(blockIdx.x) * threads_per_block + threadIdx.x;
  const i64 threads = i64(gridDim.x) * threads_per_block;
  if (chore.kind == Chore::Kind::total || chore.kind == Chore::Kind::scan) return total_or_scan(chore, thread, threads);
  for (i64 at = thread; at < chore.count + (chore.kind == Chore::Kind::partition); at += threads) {
    if (chore.kind == Chore::Kind::paint) paint_element(chore, at);
    else if (chore.kind == Chore::Kind::narrow) static_cast<i32*>(chore.target)[at] = i32(chore.source[at]);
    else static_cast<i64*>(chore.target)[at] = bound_of(chore, at);
  }
}

}  // namespace tulle::kernel
