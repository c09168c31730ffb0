#pragma once

namespace tulle {

/// Makes `fork` wait for as long as it lives. A child has no other threads to finish what they were doing, so each of
/// Tulle's shared locks, and all work in LLVM, is behind one of these. They may nest.
class ForkBarrier {
 public:
  ForkBarrier();
  ForkBarrier(const ForkBarrier&) = delete;
  ForkBarrier& operator=(const ForkBarrier&) = delete;
  ~ForkBarrier();
};

}  // namespace tulle
