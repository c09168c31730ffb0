#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "compiler/api/recipe.hpp"
#include "compiler/jit/jit.hpp"

namespace tulle {
namespace api {

/// A plan, ready to run.
struct Compiled {
  Executable executable;
  std::shared_ptr<const jit::Module> module;
};

struct Found {
  std::shared_ptr<const Compiled> compiled;
  CacheOutcome outcome = CacheOutcome::memory;
};

}  // namespace api

struct Kernel::State {
  explicit State(api::Recipe recipe) : recipe(std::move(recipe)) {}

  /// Plans and compiles, unless a recent call had the same key.
  api::Found find(const api::CallKey& key);

  const api::Recipe recipe;

 private:
  std::mutex mutex_;
  std::list<std::pair<api::CallKey, std::shared_ptr<const api::Compiled>>> recent_;  ///< The latest first.
};

}  // namespace tulle
