#include <mutex>
#include <unordered_map>

#include <tulle/expression.hpp>

#include "compiler/embedded/spelling.hpp"
#include "runtime/support/fork_barrier.hpp"

namespace tulle {
namespace {

using embedded::AssignmentView;
using embedded::Factors;
using embedded::Spelling;

/// Far above the statements of one program. It bounds memory when a literal keeps changing.
constexpr std::size_t most_remembered_kernels = 1024;

Kernel remembered_kernel(const std::string& text) {
  const ForkBarrier barrier;
  static std::mutex mutex;
  static std::unordered_map<std::string, Kernel> kernels;
  const std::scoped_lock lock(mutex);
  if (const auto found = kernels.find(text); found != kernels.end()) return found->second;
  if (kernels.size() >= most_remembered_kernels) kernels.clear();
  // This only parses. Code is made by the call, outside the lock.
  return kernels.emplace(text, compile(text)).first->second;
}

void run(const Spelling& spelling, const Context& context) {
  remembered_kernel(spelling.text)(spelling.arguments, context);
}

void run(const AssignmentView& statement) {
  run(embedded::spell({&statement, 1}, Factors::tensors), current_context());
}

Spelling spelling_of(const Assignments& statements, Factors factors) {
  std::vector<AssignmentView> views;
  for (const auto& [result, symbol, value] : statements) views.push_back({&result, symbol, &value});
  return embedded::spell(views, factors);
}

}  // namespace

void Access::operator=(const Expression& value) const { run({this, "=", &value}); }
void Access::operator+=(const Expression& value) const { run({this, "+=", &value}); }
void Access::operator-=(const Expression& value) const { run({this, "-=", &value}); }

void evaluate(const Assignments& statements, const Context& context) {
  run(spelling_of(statements, Factors::tensors), context);
}

std::string to_string(const Assignments& statements) { return spelling_of(statements, Factors::literals).text; }

Arguments arguments_of(const Assignments& statements) { return spelling_of(statements, Factors::literals).arguments; }

Kernel compile(const Assignments& statements, const Options& options) {
  const Spelling spelling = spelling_of(statements, Factors::literals);
  std::vector<Declaration> declarations;
  for (const auto& [name, tensor] : spelling.arguments) {
    if (!tensor.is_inferred()) declarations.emplace_back(name, tensor.format(), tensor.type());
  }
  return compile(spelling.text, declarations, options);
}

}  // namespace tulle
