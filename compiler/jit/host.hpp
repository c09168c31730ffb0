#pragma once

namespace tulle::jit {

/// The width and number of this CPU's vector registers.
struct VectorUnit {
  int bytes = 16;
  int registers = 16;
  bool intersects = false;  ///< One instruction finds the lanes that two vectors have in common.
};
VectorUnit host_vector_unit();

}  // namespace tulle::jit
