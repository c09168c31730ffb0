// The one function of the C API that needs the compiler.
#include "runtime/c/handles.hpp"
#include "runtime/c/values.hpp"

using namespace tulle;
using namespace tulle::c;

namespace {

static_assert(TULLE_CUDA == static_cast<int>(Target::cuda));

std::vector<Declaration> declarations_from(const tulle_options& given) {
  std::vector<Declaration> declarations;
  for (const auto& [name, format, type] :
       required_array(given.declarations, given.declaration_count, "the array of declarations")) {
    declarations.emplace_back(std::string(required_text(name, "a declaration's name")), format_of(format),
                              optional_type_from(type));
  }
  return declarations;
}

Options options_from(const tulle_options& given) {
  Options options{.target = enumerator(given.target, Target::cuda, "tulle_target"),
                  .plan = given.plan != nullptr ? given.plan : "",
                  .may_compile = !given.forbid_compiling};
  for (const char* name : required_array(given.outputs, given.output_count, "the array of outputs")) {
    options.outputs.emplace_back(required_text(name, "an output's name"));
  }
  for (const auto& [index, extent] : required_array(given.extents, given.extent_count, "the array of extents")) {
    options.extents.emplace_back(required_text(index, "an index's name"), extent);
  }
  return options;
}

}  // namespace

tulle_status tulle_compile(const char* notation, const tulle_options* options, tulle_kernel** kernel) {
  return hand_out(kernel, [&] {
    const tulle_options given = options != nullptr ? *options : tulle_options();
    return compile(required_text(notation, "the notation"), declarations_from(given), options_from(given));
  });
}
