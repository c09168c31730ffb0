#include <chrono>
#include <optional>

#include "compiler/api/kernel_state.hpp"
#include "runtime/execute/execution.hpp"
#include "runtime/support/caret.hpp"

namespace tulle {
namespace {

/// A compiled plan and the tensors that it runs on.
class Call {
 public:
  Call(Kernel::State& kernel, const Arguments& arguments, const Context& context) {
    const api::Recipe& recipe = kernel.recipe;
    const std::vector<const Tensor*> tensors = recipe.number(arguments);
    std::vector<std::int64_t> extents = recipe.extents(tensors);
    const api::CallKey key = recipe.key(tensors, extents);
    check_complete(recipe, key, tensors, extents);
    found = kernel.find(key);
    const Executable& executable = found.compiled->executable;
    const auto tensors_at = [&](const std::vector<Executable::Port>& ports) {
      std::vector<Tensor> chosen;
      chosen.reserve(ports.size());
      for (const Executable::Port& port : ports) chosen.push_back(*tensors[port.tensor]);
      return chosen;
    };
    execution.emplace(executable, tensors_at(executable.inputs), tensors_at(executable.outputs), std::move(extents),
                      context);
  }

  api::Found found;
  std::optional<Execution> execution;

 private:
  static void check_complete(const api::Recipe& recipe, const api::CallKey& key, api::Tensors tensors,
                             std::span<const std::int64_t> extents) {
    const ShapeRules& rules = recipe.program.rules;
    for (std::size_t number = 0; number < tensors.size(); ++number) {
      if (tensors[number] != nullptr || !(recipe.is_read[number] || key.signature[number].is_output)) continue;
      fail_at(rules.notation, rules.tensors[number].offset, "no tensor is given for the {} {}",
              recipe.is_read[number] ? "operand" : "result", rules.tensors[number].name);
    }
    for (int index = 0; index < std::ssize(extents); ++index) known_extent(rules, extents, index);
  }
};

}  // namespace

struct Binding::State {
  std::shared_ptr<Kernel::State> kernel;
  Arguments arguments;
  Context context;
  std::unique_ptr<Call> call;
  double compile_milliseconds = 0;

  /// Leaves the binding as it was if the tensors do not fit.
  void bind(Arguments given) {
    const auto start = std::chrono::steady_clock::now();
    call = std::make_unique<Call>(*kernel, given, context);
    compile_milliseconds = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    arguments = std::move(given);
  }

  Execution& current() {
    if (!call->execution->is_current()) bind(arguments);
    return *call->execution;
  }
};

Binding::Binding(std::unique_ptr<State> state) : state_(std::move(state)) {}
Binding::Binding(Binding&& other) noexcept = default;
Binding& Binding::operator=(Binding&& other) noexcept = default;
Binding::~Binding() = default;

void Binding::operator()() { state_->current().run(); }

void Binding::update_values() { state_->current().update_values(); }

void Binding::rebind(const Arguments& arguments) {
  Arguments merged = state_->arguments;
  for (const Argument& argument : arguments) {
    std::erase_if(merged, [&](const Argument& old) { return old.name == argument.name; });
  }
  merged.insert(merged.end(), arguments.begin(), arguments.end());
  state_->bind(std::move(merged));
}

CacheOutcome Binding::cache_outcome() const { return state_->call->found.outcome; }

double Binding::compile_milliseconds() const { return state_->compile_milliseconds; }

Binding Kernel::bind(const Arguments& arguments, const Context& context) const {
  auto state = std::make_unique<Binding::State>(Binding::State{.kernel = state_, .context = context});
  state->bind(arguments);
  return Binding(std::move(state));
}

void Kernel::operator()(const Arguments& arguments, const Context& context) const {
  Call(*state_, arguments, context).execution->run();
}

}  // namespace tulle
