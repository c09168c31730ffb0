#include <list>

#include <fmt/format.h>

#include "mpi/step.hpp"
#include "runtime/storage/values.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::mpi {

struct Kernel::State {
  Communicator communicator;
  int ranks_on_this_machine = 1;
  notation::Program program;
};

struct Binding::State {
  State(const Kernel::State& kernel, const Arguments& arguments, const Context& chosen)
      : communicator(kernel.communicator), context(sharing_cores(chosen, kernel.ranks_on_this_machine)) {
    const ContextScope scope(context);
    communicator.together([&] { number(kernel.program, arguments); });
    std::string outlines;
    Integers value_counts;
    for (const Distributed& tensor : tensors) {
      const bool exists = tensor.state().communicator.has_value();
      outlines += exists ? to_string(tensor.state().outline) + "; " : "unassigned; ";
      value_counts.push_back(exists ? value_count(tensor.local().storage()) : 0);
    }
    communicator.require_same("the kernel's tensors", outlines);
    value_counts = communicator.sums(std::move(value_counts));
    communicator.together([&] { stages = derive_stages(communicator, kernel.program, tensors, value_counts); });
    for (const Stage& stage : stages.list) steps.emplace_back(communicator, stages, stage);
  }

  void number(const notation::Program& program, const Arguments& arguments) {
    for (const auto& [name, tensor] : arguments) {
      program.tensor_number(name);
      const std::optional<Communicator>& own = tensor.state().communicator;
      if (own && !own->has_the_ranks_of(communicator)) fail("{} lives on other ranks than the kernel's", name);
    }
    for (const notation::TensorUse& tensor : program.tensors) {
      const auto count = std::ranges::count(arguments, tensor.name, &Argument::name);
      if (count != 1) fail("{} is {}", tensor.name, count == 0 ? "not passed" : "passed twice");
      tensors.push_back(std::ranges::find(arguments, tensor.name, &Argument::name)->tensor);
    }
  }

  Communicator communicator;
  Context context;
  std::vector<Distributed> tensors;  ///< In the program's order, which starts with the result.
  Stages stages;
  std::list<Step> steps;
};

void Binding::operator()() {
  const ContextScope scope(state_->context);
  for (Step& step : state_->steps) step.run();
}

void Kernel::operator()(const Arguments& arguments, const Context& context) const { bind(arguments, context)(); }

Binding Kernel::bind(const Arguments& arguments, const Context& context) const {
  auto bound = std::make_shared<Binding::State>(*state_, arguments, context);
  Distributed::State& result = bound->tensors.front().state();
  if (!result.communicator) result = bound->stages.tensors.at(state_->program.tensors.front().name).state();
  return Binding(std::move(bound));
}

std::string Kernel::explain(const Arguments& arguments) const {
  const Binding::State bound(*state_, arguments, {});
  std::string text;
  std::int64_t bytes = 0;
  for (const Step& step : bound.steps) bytes += step.explain(text);
  return fmt::format("{}bytes moved: {}\n", text, bytes);
}

Kernel compile(MPI_Comm communicator, std::string_view statement) {
  const Communicator ranks(communicator);
  ranks.require_same("the statement", std::string(statement));
  // The same text gives the same error on every rank.
  notation::Program program = notation::read_program(statement);
  if (program.statements.size() != 1) {
    fail("a distributed kernel is one statement, but this has {}; compile each alone", program.statements.size());
  }
  return Kernel(
      std::make_shared<Kernel::State>(Kernel::State{ranks, ranks.ranks_on_this_machine(), std::move(program)}));
}

}  // namespace tulle::mpi
