#pragma once

#include <cstdint>
#include <vector>

#include "runtime/execute/launcher.hpp"

namespace tulle {

/// Builds a sparse result: each chunk counts its positions, and then fills them in from its own offset.
class Assembly {
 public:
  /// Counts, and gives `outline` buffers of the sizes found.
  Storage allocate(Storage outline, const Executable::Step& step, Launcher& launcher);
  /// May be repeated for as long as the operands keep their patterns.
  void fill(const Storage& result, const Executable::Step& step, Launcher& launcher);

 private:
  std::vector<std::int64_t> offsets_;  ///< For each chunk, then each level.
  std::vector<std::int64_t> cursors_;
};

}  // namespace tulle
