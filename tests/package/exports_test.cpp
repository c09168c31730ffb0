// The libraries export the functions that the public headers declare, and no others.
#include <regex>
#include <set>
#include <sstream>

#include "tests/package/outside.hpp"

namespace tulle::tests {
namespace {

using Names = std::set<std::string>;

class Exports : public Outside {
 protected:
  /// The first group of `pattern` in each line of a command's output, or the whole line if it does not match.
  Names names_in(const std::string& command, const std::string& pattern) const {
    Names names;
    const std::regex expression(pattern);
    std::istringstream lines(succeed(command));
    for (std::string line; std::getline(lines, line);) {
      std::smatch match;
      names.insert(std::regex_search(line, match, expression) ? match.str(1) : line);
    }
    return names;
  }

  /// Functions, and classes with their members, by their unqualified names.
  Names symbols(const std::string& files) const {
    return names_in(fmt::format("cd \"$build\" && nm -C --defined-only --extern-only {}", files),
                    R"(^\w+ \w (?:typeinfo for )?(?:tulle::(?:emitted::)?)?(\w+))");
  }

  Names declared(const std::string& part) const {
    return names_in(
        fmt::format(R"(cd "$source/{}/include" && grep -rhE '^[a-zA-Z].*\(|^(class|struct) \w+ [:{{]')", part),
        R"((\w+)(?:\(| [:{]))");
  }
};

TEST_F(Exports, AreDeclaredInPublicHeaders) {
  Names allowed = declared("runtime");
  allowed.merge(declared("compiler"));
  allowed.insert({"TULLE_RUNTIME", "TULLE_COMPILER"});
  for (const char* library : {"-D lib/libtulle_runtime.so", "-D lib/libtulle_compiler.so"}) {
    EXPECT_TRUE(symbols(library).contains("compile"));
    for (const std::string& name : symbols(library)) EXPECT_TRUE(allowed.contains(name)) << name << " is private";
  }
}

TEST_F(Exports, HaveEveryPublicFunction) {
  for (const std::string part : {"runtime", "compiler"}) {
    const Names defined = symbols(fmt::format("$(find {} -name 'libtulle_*.a') | grep ' T '", part));
    const Names exported = symbols(fmt::format("-D lib/libtulle_{}.so", part));
    EXPECT_TRUE(defined.contains("compile"));
    for (const std::string& name : declared(part)) {
      EXPECT_TRUE(exported.contains(name) || !defined.contains(name))
          << name << " is not in " << part << "/exports.map";
    }
  }
}

}  // namespace
}  // namespace tulle::tests
