#include "runtime/execute/frame.hpp"

#include <algorithm>

namespace tulle {

Storage Frame::outline(int slot) const {
  const Executable::Slot& description = executable.slots[slot];
  Storage storage{.format = description.layout.format, .type = description.layout.type};
  for (const int index : description.indices) storage.shape.push_back(extents[index]);
  storage.levels.resize(storage.format.level_count());
  return storage;
}

bool reads(const Executable::Step& step, int slot) {
  return std::ranges::any_of(step.arguments, [&](const Executable::Source& source) {
    return source.kind != Executable::Source::Kind::extent && source.slot == slot;
  });
}

}  // namespace tulle
