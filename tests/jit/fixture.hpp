#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <tulle/cache.hpp>

#include "compiler/jit/jit.hpp"
#include "tests/support/scratch_cache.hpp"

namespace tulle::tests {

namespace fs = std::filesystem;

inline std::string source_returning(int answer) {
  return fmt::format(R"(extern "C" int answer() {{ return {}; }})", answer);
}

template <class Signature>
Signature* function(const jit::Loaded& loaded, std::string_view name) {
  return reinterpret_cast<Signature*>(loaded.module->function(name));
}

/// Loads a function, checks its answer and unloads it.
inline CacheOutcome outcome_of(int answer, bool may_compile = true) {
  const jit::Loaded loaded = jit::load(source_returning(answer), may_compile);
  EXPECT_EQ(function<int()>(loaded, "answer")(), answer);
  return loaded.outcome;
}

/// Has a cache of its own.
class Jit : public testing::Test {
 protected:
  Jit() { unsetenv("TULLE_CACHE_BYTES"); }
  fs::path cache() const { return cache_.path(); }
  fs::path only_entry() const { return fs::directory_iterator(cache())->path(); }

 private:
  ScratchCache cache_;
};

}  // namespace tulle::tests
