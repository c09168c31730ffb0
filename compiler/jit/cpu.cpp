#include "compiler/jit/clang.hpp"
#include "compiler/jit/linker.hpp"
#include "runtime/support/text_digest.hpp"

namespace tulle::jit {

Loaded load(const std::string& source, bool may_compile) {
  static const std::string digest = text_digest(describe_toolchain());
  return load_cached(source, {.digest = digest, .compile = [&] { return compile_object(source); }, .link = link_object},
                     may_compile);
}

}  // namespace tulle::jit
