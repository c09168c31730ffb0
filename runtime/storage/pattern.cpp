#include "runtime/storage/pattern.hpp"

#include "runtime/format/maps.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {

void interleave(std::span<LevelBuffers> run, Type type) {
  const std::int64_t count = run.front().coordinates.size();
  const Buffer all = Buffer::allocate(type, count * std::ssize(run));
  for (std::int64_t member = 0; member < std::ssize(run); ++member) {
    const Buffer slice = all.slice(member, count, std::ssize(run));
    copy_elements(run[member].coordinates, slice);
    run[member].coordinates = slice;
  }
}

Storage with_own_pattern(Storage storage) {
  for (int level = 0; level < storage.format.level_count(); ++level) {
    auto& [positions, coordinates] = storage.levels[level];
    positions = positions.copy_as(positions.type());
    if (!starts_interleaved_run(storage.format, level)) {
      coordinates = coordinates.copy_as(coordinates.type());
      continue;
    }
    const int end = run_end(storage.format, level);
    interleave(std::span(storage.levels).subspan(level, end - level), coordinates.type());
    level = end - 1;
  }
  return storage;
}

}  // namespace tulle
