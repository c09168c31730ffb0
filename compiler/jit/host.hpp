#pragma once

namespace tulle::jit {

/// The width and number of this CPU's vector registers.
struct VectorUnit {
  int bytes = 16;
  int registers = 16;
};
VectorUnit host_vector_unit();

}  // namespace tulle::jit
