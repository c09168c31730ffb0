// Sources that a user's compiler builds, and that need only the runtime.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tulle/kernel.hpp>

#include "compiler/lower/lower.hpp"

namespace tulle::emit {

/// What becomes an `emitted::Program`.
struct OfflineProgram {
  struct Variant {
    std::string name;
    lower::Lowered lowered;
  };
  std::string notation;
  std::vector<Parameter> parameters;
  std::vector<Variant> variants;
  bool takes_any_results = false;
  std::string explanation;
};

using OfflinePrograms = std::vector<std::pair<std::string, OfflineProgram>>;

/// `stem`.h and `stem`.cpp or .cu, with C++ and C functions under each program's name.
std::vector<SourceFile> named_sources(std::string_view stem, const OfflinePrograms& programs);

/// `stem`.cpp, which offers each program to `compile` under its `request_digest`.
SourceFile extracted_source(std::string_view stem, const OfflinePrograms& programs);

}  // namespace tulle::emit
