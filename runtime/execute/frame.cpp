#include "runtime/execute/frame.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/support/fail.hpp"

namespace tulle {

Storage Frame::outline(int slot) const {
  const Executable::Slot& description = executable.slots[slot];
  Storage storage{.format = description.layout.format, .type = description.layout.type};
  for (const int index : description.indices) storage.shape.push_back(extents[index]);
  storage.levels.resize(storage.format.level_count());
  return storage;
}

std::int64_t value_count(const Storage& storage) {
  if (!storage.format.is_dense()) return storage.position_count(storage.format.level_count() - 1);
  if (std::ranges::count(storage.shape, 0) != 0) return 0;
  std::int64_t count = 1;
  for (int level = 0; level < storage.format.level_count(); ++level) count = times_level_size(count, storage, level);
  return count;
}

std::int64_t times_level_size(std::int64_t count, const Storage& storage, int level) {
  if (__builtin_mul_overflow(count, storage.level_size(level), &count)) {
    fail("the dense levels of a {} tensor cannot fit in memory", fmt::join(storage.shape, " x "));
  }
  return count;
}

}  // namespace tulle
