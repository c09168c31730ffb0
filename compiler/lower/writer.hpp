#pragma once

#include <cstdint>
#include <memory>

#include "compiler/lower/iteration.hpp"

namespace tulle::lower {

enum class Pass : std::uint8_t { count, compute };

/// Puts the values that a nest computes into its result.
class Writer {
 public:
  virtual ~Writer() = default;

  /// Wraps all that happens inside the nest's first `depth` loops.
  virtual void around(int /*depth*/, const Scope& /*scope*/, const ir::Builder::Body& inner) { inner(); }
  /// Comes just before the innermost loop. False if that loop is then no longer needed.
  virtual bool prepare(const LoopSite& /*site*/) { return true; }
  /// `value` is null while counting.
  virtual void write(const Scope& scope, const ir::Expr& value) = 0;
};

/// For a result whose positions are known beforehand: a dense one, or one that shares a pattern.
std::unique_ptr<Writer> make_locating_writer(const plan::Nest& nest, Output& output);
/// For a sparse result that is appended to, in order or not.
std::unique_ptr<Writer> make_appending_writer(const plan::Nest& nest, Pass pass, Output& output);

}  // namespace tulle::lower
