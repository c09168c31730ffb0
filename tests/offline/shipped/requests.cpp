#include "tests/offline/shipped/requests.hpp"

#include <limits>

#include <tulle/tulle.hpp>

namespace tulle::tests {
namespace {

using namespace std::literals;

constexpr std::string_view sum_text = "s = x(i)";

Format narrow() { return csf.with_widths(16, 8).with_implicit_value(-std::numeric_limits<float>::infinity()); }

template <class T, bool is_sparse>
Kernel sum_of() {
  return compile(sum_text, {{"x", is_sparse ? nm(1, sizeof(T)) : dense, type_of<T>()}});
}

template <class T>
Kernel never_instantiated(const char* text) {
  return compile(text);
}

}  // namespace

std::vector<Kernel> sums() {
  const std::string text =
      "s = "
      "x(i)";
  const Format pattern_only = "csr, explicitVal = 1";
  const std::vector<Declaration> declarations = {{"x"s, pattern_only, std::nullopt}, Declaration("s", i64)};
  const Options options = {.outputs = {"s"}, .extents = {{"i", 2 + 2}}, .may_compile = false};
  const auto generic = [](auto zero) { return compile("s = x(i)"sv, {{"x", type_of<decltype(zero)>()}}); };
  return {sum_of<float, true>(), sum_of<std::int16_t, false>(), generic(std::uint8_t{}),
          compile(text, declarations, options), compile("s = x(i)", {{"x", narrow()}}, {})};
}

const Kernel update = compile("x(i) += p(i); t(i) = 2 * x(i); s = t(i)");

}  // namespace tulle::tests
