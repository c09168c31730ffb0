// The compiler defines `compile` too, and a program that links it gets that one. So this file holds nothing else.
#include "runtime/kernel/offers.hpp"
#include "runtime/kernel/request_digest.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {

Kernel compile(std::string_view notation, const std::vector<Declaration>& declarations, const Options& options) {
  if (const auto kernel = emitted::find_offer(request_digest(notation, declarations, options))) return *kernel;
  fail(
      "no kernel was extracted for '{}' with these declarations and options: link what `tulle extract` writes, or "
      "link tulle::compiler",
      notation);
}

}  // namespace tulle
