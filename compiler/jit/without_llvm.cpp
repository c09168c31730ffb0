// Stands in for the files that need LLVM, in a build with TULLE_WITH_LLVM=OFF.
#include "compiler/jit/jit.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::jit {

Loaded load(const std::string& /*source*/, bool /*may_compile*/) {
  fail("this Tulle was built without LLVM, so it can emit and explain a CPU kernel, but not run one");
}

}  // namespace tulle::jit
