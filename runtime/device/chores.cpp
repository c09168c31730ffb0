#include "runtime/device/chores.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/format/maps.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

using kernel::Chore;

/// Enough to fill a GPU; each thread then takes several elements.
constexpr std::int64_t max_blocks = 2048;
constexpr std::int64_t elements_per_scanning_thread = 8;

Chore::Indices indices_of(const Buffer& buffer) {
  return {buffer.address(), buffer.stride(), static_cast<int>(size_of(buffer.type()))};
}

}  // namespace

Chores::Chores(const Queue& queue, const Executable& executable)
    : queue_(queue), executable_(executable), kernel_(kernel(0)) {
  const auto assembles = [](const Executable::Step& step) { return step.kind == Executable::Step::Kind::assembled; };
  if (std::ranges::any_of(executable.steps, assembles)) totals_ = queue.allocate(i64, max_blocks);
}

void* Chores::kernel(int number) const {
  void* const found = executable_.find_kernel(number);
  if (found == nullptr) fail("CUDA cannot load an emitted kernel: it may not have been compiled for this GPU");
  return found;
}

void Chores::run(Chore chore, std::int64_t threads) const {
  queue_.launch(kernel_, std::min(threads, max_blocks * kernel::threads_per_block), &chore);
}

void Chores::paint(const Buffer& values, const Scalar& value) const {
  Chore chore{.kind = Chore::Kind::paint,
              .count = values.size(),
              .target = values.address(),
              .bytes = static_cast<int>(size_of(values.type()))};
  std::memcpy(chore.pattern, value.data(), chore.bytes);
  if (chore.pattern[0] == 0 && chore.pattern[1] == 0) queue_.clear(values);
  else run(chore, chore.count);
}

Buffer Chores::narrowed(const Buffer& integers) const {
  Buffer result = queue_.allocate(i32, integers.size());
  run({Chore::Kind::narrow, integers.size(), result.address(), static_cast<const std::int64_t*>(integers.address())},
      integers.size());
  return result;
}

bool Chores::partition(const Buffer& bounds, std::int64_t extent, const Storage* guide, bool may_cut) const {
  Chore chore{.kind = Chore::Kind::partition,
              .count = bounds.size() - 1,
              .target = bounds.address(),
              .extent = extent,
              .fibers = extent};
  const auto lists_fibers = [&](int level) {
    return level < guide->format.level_count() && traits(guide->format.level(level).kind).has_positions &&
           !is_loose(guide->format.level(level));
  };
  const bool lists_rows = guide != nullptr && lists_fibers(0) && traits(guide->format.level(0).kind).has_coordinates;
  if (lists_rows) {
    chore.fibers = guide->position_count(0);
    chore.coordinates = indices_of(guide->levels[0].coordinates);
  }
  if (guide != nullptr && (lists_rows || is_full(guide->format.level(0))) && lists_fibers(1))
    chore.positions = indices_of(guide->levels[1].positions);
  const Buffer flag = may_cut ? queue_.zeros(u32, 1) : Buffer();
  chore.has_cut = static_cast<std::uint32_t*>(flag.address());
  run(chore, bounds.size());
  std::uint32_t has_cut = 0;
  queue_.copy(flag, {u32, &has_cut, 1});
  return has_cut != 0;
}

void Chores::scan(const Buffer& elements, bool takes_greatest) const {
  for (const Chore::Kind kind : {Chore::Kind::total, Chore::Kind::scan}) {
    run({.kind = kind,
         .count = elements.size(),
         .target = elements.address(),
         .stride = elements.stride(),
         .takes_greatest = takes_greatest,
         .totals = static_cast<std::int64_t*>(totals_.address())},
        (elements.size() / elements_per_scanning_thread) + 1);
  }
}

}  // namespace tulle
