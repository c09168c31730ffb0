#include "compiler/plan/planner.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>
#include <utility>

#include "compiler/plan/arithmetic_type.hpp"
#include "compiler/plan/formats.hpp"
#include "compiler/plan/interpret.hpp"
#include "compiler/plan/scheduler.hpp"
#include "compiler/plan/statements.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::plan {
namespace {

using notation::Statement;

/// Substitution stops before a term passes this size, which a long program could otherwise grow without bound.
constexpr int max_fused_terms = 128;
constexpr double min_expansion = 2;
constexpr std::size_t max_tried_fusions = 8;

int size_of_term(const TermPtr& term) {
  int size = 0;
  for_each_term(term, [&](const TermPtr& /*part*/) { ++size; });
  return size;
}

/// Whether the scheduler can factor the term back out of a consumer that would recompute it.
bool is_sum_of_products(const TermPtr& term) {
  if (term->applies(Op::cast) || term->applies(Op::pattern) || term->applies(Op::multiply) || term->reduces(Op::add)) {
    return std::ranges::all_of(term->operands, is_sum_of_products);
  }
  return term->operands.empty();
}

Indices indices_written(const Statement& statement) {
  Indices indices;
  for (const notation::IndexUse& index : statement.result.indices) indices.push_back({index.name, index.extent});
  return indices;
}

class Planner {
 public:
  Planner(const notation::Program& program, const Signature& signature, const Profile& profile, const Choices& choices)
      : program_(program),
        signature_(signature),
        profile_(profile),
        choices_(choices),
        scheduler_(profile, choices.schedules) {}

  /// The stored intermediates that might be better fused.
  std::vector<std::string> doubtful;

  Plan run() {
    for (int tensor = 0; tensor < std::ssize(signature_); ++tensor) {
      if (program_.tensors[tensor].is_read) add_input(tensor);
    }
    std::span<const Statement> rest = program_.statements;
    for (const Statement& statement : program_.statements) add_statement(statement, rest = rest.subspan(1));
    plan_.steps = scheduler_.steps_for(plan_.outputs);
    plan_.is_for_gpu = profile_.is_for_gpu;
    check_choices_were_used();
    return std::move(plan_);
  }

 private:
  void add_input(int tensor) {
    const notation::TensorUse& use = program_.tensors[tensor];
    Operand input{
        use.is_written ? use.name + ".old" : use.name, *signature_[tensor].layout, {}, profile_.counts[tensor]};
    if (!profile_.localities.empty()) input.locality = profile_.localities[tensor];
    input.has_no_empty_fibers = contains(profile_.without_empty_fibers, tensor);
    Indices indices(input.format().order());
    for (const ShapeRules::Subscript& subscript : program_.rules.subscripts) {
      if (subscript.tensor == tensor) {
        indices[subscript.dimension] = {std::to_string(subscript.dimension), subscript.index};
      }
    }
    for (const Index& index : indices) input.extents.push_back(index.extent);
    if (std::optional<Layout> rows = layout_as_rows(input.layout)) {
      input.stored = std::exchange(input.layout, std::move(*rows));
      if (!input.counts.empty()) input.counts = {profile_.size({indices[0]}), input.entries()};
    }
    if (input.counts.empty() && !indices.empty()) {
      const double entries = profile_.cells(indices) * std::pow(typical_fiber_length / typical_extent,
                                                                std::max<double>(std::ssize(indices) - 1, 1));
      input.counts = profile_.level_counts(input.format(), indices, entries);
    }
    const OperandPtr operand = std::make_shared<const Operand>(std::move(input));
    environment_[use.name] = definition_of(operand);
    plan_.inputs.push_back({tensor, operand, signature_[tensor].operand_format});
  }

  void add_statement(const Statement& statement, std::span<const Statement> later) {
    const std::string& tensor = statement.result.tensor;
    const int number = program_.tensor_number(tensor);
    TensorSignature stated = signature_[number];
    const Uses uses = uses_of(tensor, later);
    stated.is_output &= !uses.is_overwritten;
    const std::string name = uses.is_overwritten ? fmt::format("{}.v{}", tensor, ++versions_[tensor]) : tensor;
    Statement whole = statement;
    if (statement.update && has_repeats(indices_written(statement))) {
      Statement diagonal;
      std::tie(diagonal, whole) = split_diagonal_update(statement, name + ".diagonal");
      define(diagonal.result.tensor, diagonal, {.type = types_of(statement, stated).arithmetic}, {});
    }
    const std::optional<Port> port = define(name, whole, stated, uses);
    if (stated.is_output || stated.format) {
      (stated.is_output ? plan_.outputs : plan_.stated_intermediates).push_back({number, port->operand, port->format});
    } else if (stated.type) {
      plan_.typed_intermediates[number] = *stated.type;
    }
  }

  StatementTypes types_of(const Statement& statement, const TensorSignature& stated) const {
    return choose_types(without_update(statement).value, stated.type,
                        [&](const std::string& tensor) { return environment_.at(tensor).value->type; });
  }

  /// Gives the tensor its new definition, and says where it is stored if it has a format of its own.
  std::optional<Port> define(const std::string& name, const Statement& statement, const TensorSignature& stated,
                             const Uses& uses) {
    const StatementTypes types = types_of(statement, stated);
    Definition definition = interpret(statement, environment_, types.arithmetic, profile_);
    const Indices indices = definition.parameters;
    const Scalar implicit =
        stated.format ? implicit_value(name, *stated.format, types.result) : Scalar(0).cast(types.result);
    TermPtr& value = definition.value;
    const bool is_copied = value->type == types.result || value->type == boolean;
    value = make_cast(is_copied ? value : make_cast(value, types.arithmetic), types.result);
    for (const TermPtr& domain : definition.domains) value = make_masked(domain, value, implicit);

    // A result is jagged only if its format says so, whether or not it is ever stored.
    if (!definition.domains.empty() && !is_ragged(infer_format(indices, *value, profile_))) definition.domains.clear();

    Definition& defined = environment_[statement.result.tensor];
    const bool has_format = stated.format || stated.is_output || has_repeats(indices);
    if (!has_format && value->is_constant()) value = make_apply(Op::densify, {value});
    if (is_fused(name, value, uses, has_format)) {
      plan_.fused.push_back(name);
      defined = std::move(definition);
      return std::nullopt;
    }
    Assignment assignment{name, indices, value,
                          stated.format ? *stated.format : infer_format(indices, *value, profile_)};
    if (const std::optional<Scalar> background = assignment.background()) {
      assignment.value = with_fill(value, *background);
    }
    if (!has_format) {
      assignment.keeps_support = true;
      defined = {indices, scheduler_.compute_exactly(assignment), definition.domains};
      return std::nullopt;
    }
    const OperandPtr operand = scheduler_.compute(assignment);
    defined = definition_of(operand);
    return Port{0, operand, *assignment.format};
  }

  static Scalar implicit_value(const std::string& name, const Format& format, Type type) {
    const Scalar value = format.implicit_value().cast(type);
    if (!is_real(type) && !is_complex(type) && !value.same_as(format.implicit_value())) {
      fail("the implicit value of {}, {}, does not fit its type, {}", name, to_string(format.implicit_value()),
           to_string(type));
    }
    return value;
  }

  bool is_fused(const std::string& name, const TermPtr& value, const Uses& uses, bool has_format) {
    const bool can_fuse = !has_format && uses.count > 0 && !uses.of_pattern && size_of_term(value) <= max_fused_terms;
    if (!choices_.fused) {
      const bool recomputes_nothing = uses.count == 1 && (!uses.repeat_cells || is_sum_of_products(value));
      const bool may_be_computed_once = uses.statements == 1 && !uses.repeat_cells;
      if (can_fuse && !recomputes_nothing && (may_be_computed_once || is_an_expansion(value))) doubtful.push_back(name);
      return can_fuse && recomputes_nothing;
    }
    const bool is_wanted = contains(*choices_.fused, name);
    if (is_wanted && !can_fuse) {
      fail("the plan cannot fuse {}: that takes a short statement whose values are used, with no format and no caller",
           name);
    }
    return is_wanted;
  }

  /// Whether it has far more entries than its operands, so that computing only those in use may be cheaper.
  bool is_an_expansion(const TermPtr& value) const {
    double operands = 0;
    for (const AccessPtr& access : accesses_of(value)) operands += access->operand->entries();
    return profile_.entries(*value->support, value->free) > min_expansion * operands;
  }

  void check_choices_were_used() const {
    for (const std::string& name : choices_.fused.value_or(std::vector<std::string>{})) {
      if (!contains(plan_.fused, name)) fail("the plan fuses {}, which no statement assigns", name);
    }
    for (const Schedule& wanted : choices_.schedules) {
      const auto follows_it = [&](const Step& step) { return step.schedule && step.schedule->result == wanted.result; };
      if (std::ranges::none_of(plan_.steps, follows_it)) {
        fail("the plan has a step for {}, which nothing needs", wanted.result);
      }
    }
  }

  const notation::Program& program_;
  const Signature& signature_;
  const Profile& profile_;
  const Choices& choices_;
  Scheduler scheduler_;
  Environment environment_;
  std::map<std::string, int> versions_;
  Plan plan_;
};

}  // namespace

Plan choose_plan(const notation::Program& program, const Signature& signature, const Profile& profile,
                 const Choices& choices) {
  Planner planner(program, signature, profile, choices);
  Plan best = planner.run();
  if (!choices.schedules.empty()) return best;
  for (const std::string& name : planner.doubtful | std::views::take(max_tried_fusions)) {
    Choices fusing{.fused = best.fused};
    fusing.fused->push_back(name);
    try {
      Plan other = Planner(program, signature, profile, fusing).run();
      if (other.cost() < best.cost()) best = std::move(other);
    } catch (const InternalError&) {
      throw;
    } catch (const Error&) {
      continue;  // It made a later statement too long to fuse.
    }
  }
  return best;
}

}  // namespace tulle::plan
