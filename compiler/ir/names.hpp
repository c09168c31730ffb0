#pragma once

#include <set>
#include <string>
#include <string_view>

namespace tulle::ir {

/// Whether generated code could not use `name` as its own: a keyword, a likely macro, or a name from the templates.
bool is_reserved(std::string_view name);

/// Hands out distinct identifiers that are safe in C++ and CUDA, each as close to its hint as it can be.
class Names {
 public:
  std::string claim(std::string_view hint);
  void release(const std::string& name) { taken_.erase(name); }

 private:
  std::set<std::string> taken_;
};

}  // namespace tulle::ir
