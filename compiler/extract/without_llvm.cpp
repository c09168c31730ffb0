// Stands in for the rest of this folder in a build with TULLE_WITH_LLVM=OFF.
#include "compiler/extract/extract.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::extract {

Extraction extract_kernels(const std::vector<std::string>& /*sources*/, const std::filesystem::path& /*build_folder*/) {
  fail("this Tulle was built without LLVM, so it cannot read C++; list the kernels in a manifest");
}

}  // namespace tulle::extract
