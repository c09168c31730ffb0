#include "mpi/stages.hpp"

#include <numeric>
#include <tuple>

#include "compiler/notation/parts.hpp"
#include "compiler/notation/single_assignment.hpp"
#include "compiler/plan/arithmetic_type.hpp"
#include "compiler/plan/formats.hpp"
#include "mpi/formats.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::mpi {
namespace {

using namespace notation;

bool reduces(const Expr& expr) { return expr.kind == Expr::Kind::reduce; }

bool mentions(const Expr& expr, const std::string& index) {
  return any_part(expr, [&](const Expr& part) { return contains(index_names(part), index); });
}

/// The operator that gives `expr` from its values on separate ranges of `index`, if there is one.
std::optional<Op> combiner_of(const Expr& expr, const std::string& index) {
  if (reduces(expr)) {
    const bool folds_alike = contains(index_names(expr), index) || combiner_of(expr.operands[0], index) == expr.op;
    return folds_alike ? std::optional(expr.op) : std::nullopt;
  }
  const bool is_linear = expr.applies(Op::multiply) || expr.applies(Op::negate);
  const auto is_summed = [&](const Expr& factor) { return combiner_of(factor, index) == Op::add; };
  return is_linear && std::ranges::any_of(expr.operands, is_summed) ? std::optional(Op::add) : std::nullopt;
}

template <class Predicate>
Expr* outermost_reduction(Expr& expr, const Predicate& holds) {
  if (reduces(expr) && holds(expr)) return &expr;
  for (Expr& operand : expr.operands) {
    if (Expr* found = outermost_reduction(operand, holds)) return found;
  }
  return nullptr;
}

class Derivation {
 public:
  Derivation(const Communicator& communicator, const Program& program) : communicator_(communicator), names_(program) {}

  Stages run(const Program& program, const std::vector<Distributed>& arguments, const Integers& value_counts) && {
    std::vector<const Shape*> shapes(arguments.size());
    for (std::size_t number = 0; const TensorUse& tensor : program.tensors) {
      if (arguments[number].state().communicator) {
        shapes[number] = &arguments[number].shape();
        stages_.tensors.emplace(tensor.name, arguments[number]);
        weights_[tensor.name] = static_cast<double>(value_counts[number]);
      } else if (tensor.is_read) {
        fail("the operand {} has not been assigned yet", tensor.name);
      }
      ++number;
    }
    const Integers extents = infer_extents(program.rules, shapes, {});
    for (int index = 0; index < std::ssize(extents); ++index) {
      const std::string& name = program.rules.indices[index].name;
      if (extents[index] == unknown_extent) fail("no tensor fixes the extent of {}; give the result a shape", name);
      stages_.extents[name] = extents[index];
    }

    Statement statement = program.statements.front();
    Names bound = index_names(statement.result);
    bind_once(statement.value, bound, {});
    const auto stated = exists(statement.result) ? std::optional(stages_.outline(statement.result).type) : std::nullopt;
    const auto type_of_tensor = [&](const std::string& name) { return stages_.tensors.at(name).local().type(); };
    const plan::StatementTypes types = plan::choose_types(statement.value, stated, type_of_tensor);
    stages_.arithmetic = types.arithmetic;
    result_ = statement.result.tensor;
    if (!stated) planned_[result_] = outline_for(statement, types.result);
    derive(std::move(statement));
    return std::move(stages_);
  }

 private:
  /// Renames the indices of reductions that an earlier one, or the result, has too.
  void bind_once(Expr& expr, Names& bound, std::map<std::string, std::string> renaming) {
    for (IndexUse& index : expr.indices) {
      if (reduces(expr)) {
        bound.push_back(renaming[index.name] = contains(bound, index.name) ? names_.take(index.name) : index.name);
        stages_.extents[bound.back()] = stages_.extents.at(index.name);
      }
      if (renaming.contains(index.name)) index.name = renaming.at(index.name);
    }
    for (Expr& operand : expr.operands) bind_once(operand, bound, renaming);
  }

  bool exists(const Expr& access) const { return stages_.tensors.contains(access.tensor); }
  const Outline& outline(const Expr& access) const {
    return exists(access) ? stages_.outline(access) : planned_.at(access.tensor);
  }

  /// The result first, if it has its split already.
  std::vector<Expr> split_accesses(const Statement& statement) const {
    std::vector<Expr> accesses = {statement.result};
    collect_accesses(statement.value, accesses);
    std::erase_if(accesses,
                  [&](const Expr& access) { return !exists(access) || outline(access).split.is_replicated(); });
    return accesses;
  }

  /// The format is the one that the compiler infers at typical sizes, and so is the same on every rank.
  Outline outline_for(const Statement& statement, Type type) const {
    Outline result{.type = type};
    for (const IndexUse& index : statement.result.indices) result.shape.push_back(stages_.extents.at(index.name));
    std::vector<Declaration> declarations = {{statement.result.tensor, type}};
    for (const Expr& access : accesses_in(statement.value)) {
      if (std::ranges::count(declarations, access.tensor, &Declaration::name) != 0) continue;
      declarations.emplace_back(access.tensor, outline(access).format, outline(access).type);
    }
    const std::string text = to_string(statement);
    const tulle::Kernel planned = tulle::compile(text, {}, {.plan = tulle::compile(text, declarations).plan()});
    result.format = planned.parameters().front().format.value().with_widths(0, 0);
    return result;
  }

  /// Keeps as much as it can where it is: first, by cutting least across a split; then, by moving least along one.
  Stage choose_index(const Statement& statement) const {
    const std::vector<Expr> accesses = split_accesses(statement);
    const auto cost = [&](const Expr& leader) {
      const std::string index = stages_.split_index(leader);
      double recut = 0;
      double moved = 0;
      for (const Expr& access : accesses) {
        const bool agrees = stages_.split_index(access) == index;
        if (!agrees && mentions(access, index)) recut += weights_.at(access.tensor) + 1;
        if (!agrees || outline(access).split.bounds != outline(leader).split.bounds)
          moved += weights_.at(access.tensor);
      }
      return std::tuple(recut, moved);
    };
    // What remains of a statement once its value is in one tensor runs where the result is.
    const bool only_moves = statement.value.kind == Expr::Kind::access && exists(statement.result);
    if (accesses.empty() || (only_moves && outline(statement.result).split.is_replicated())) return {statement};
    const Expr& leader = only_moves ? accesses.front() : *std::ranges::min_element(accesses, {}, cost);
    return {statement, stages_.split_index(leader), outline(leader).split.bounds};
  }

  void derive(Statement whole) {
    Stage stage = choose_index(whole);
    Statement& statement = stage.statement;
    Names split_indices;
    for (const Expr& access : split_accesses(statement)) split_indices.push_back(stages_.split_index(access));
    // A reduction over a split that has nothing to do with this one would otherwise gather its operands.
    const auto is_apart = [&](const Expr& reduction) {
      return !mentions(reduction, stage.index) && without(split_indices, index_names(reduction)) != split_indices;
    };
    if (Expr* apart = outermost_reduction(statement.value, is_apart))
      return derive_through_temporary(statement, *apart);

    const auto is_partial = [&](const Expr& reduction) { return combiner_of(reduction, stage.index).has_value(); };
    Expr* const partial = outermost_reduction(statement.value, is_partial);
    if (partial != nullptr && (partial != &statement.value || !takes_partials(statement))) {
      return derive_through_temporary(statement, *partial);
    }
    if (partial != nullptr) stage.combiner = partial->op;
    if (!exists(statement.result)) create_result(stage);
    const Split& split = outline(statement.result).split;
    const bool is_aligned = stages_.split_index(statement.result) == stage.index && split.bounds == stage.bounds;
    if (partial == nullptr && !is_aligned) return derive_through_temporary(statement, statement.value);
    stages_.list.push_back(std::move(stage));
  }

  /// Whether partial results can be folded straight into the statement's.
  bool takes_partials(const Statement& statement) const {
    if (statement.result.tensor != result_) return true;
    const Names subscripts = index_names(statement.result);
    return !statement.update && is_row_major(outline(statement.result).format) &&
           outline(statement.result).type == stages_.arithmetic && united({}, subscripts) == subscripts;
  }

  void create_result(const Stage& stage) {
    const Expr& result = stage.statement.result;
    Outline created = planned_.at(result.tensor);
    const Names subscripts = index_names(result);
    if (stage.index.empty()) {
      created.split = replicated;
    } else if (!stage.combiner) {
      created.split = {static_cast<int>(std::ranges::find(subscripts, stage.index) - subscripts.begin()), stage.bounds};
    } else if (created.split == Split() && !subscripts.empty() && created.shape[0] == stage.bounds.back()) {
      created.split.bounds = stage.bounds;
    }
    const Integers& bounds = created.split.bounds;
    if (!bounds.empty() && on_blocks(bounds, created) != bounds) created.format = format_for_slices(created.format);
    if (stage.combiner && !is_row_major(created.format)) {
      // What a rank does not store must leave the others' values as they are.
      created.format = csf.with_implicit_value(identity(*stage.combiner, created.type));
    }
    const Distributed& tensor = stages_.tensors[result.tensor] = allocate(communicator_, created);
    double& weight = weights_[result.tensor];
    for (const Expr& access : accesses_in(stage.statement.value)) weight += weights_.at(access.tensor);
    if (tensor.local().format().is_dense()) {
      weight = std::accumulate(created.shape.begin(), created.shape.end(), 1.0, std::multiplies());
    }
  }

  /// Computes `part` of the statement first, and then the rest.
  void derive_through_temporary(Statement& statement, Expr& part) {
    const Names subscripts = free_indices(part);
    for (const Expr& access : accesses_in(part)) {
      if (subscripts.empty() || !plan::is_ragged(outline(access).format)) continue;
      fail(
          "a ragged tensor cannot be computed on apart from its result; split {} and {} along the same index, with "
          "the same bounds, or replicate both",
          access.tensor, result_);
    }
    const Expr temporary = access(names_.take("t"), subscripts);
    Statement first{temporary, std::nullopt, std::exchange(part, temporary)};
    Outline& planned = planned_[temporary.tensor] = outline_for(first, stages_.arithmetic);
    // A dense temporary would give a sparse result every cell.
    if (!subscripts.empty() && planned.format.is_dense() && !outline(statement.result).format.is_dense()) {
      const auto is_sparse = [&](const Expr& access) { return !outline(access).format.is_dense(); };
      if (std::ranges::any_of(accesses_in(first.value), is_sparse))
        planned.format = csf.for_order(planned.format.order());
    }
    planned.split = split_for(subscripts, statement);
    derive(std::move(first));
    derive(std::move(statement));
  }

  /// Where the rest of a statement would like the sums of partial results to arrive.
  Split split_for(const Names& subscripts, const Statement& rest) const {
    if (outline(rest.result).split.is_replicated() && !rest.result.indices.empty()) return replicated;
    for (const Expr& access : split_accesses(rest)) {
      const auto found = std::ranges::find(subscripts, stages_.split_index(access));
      if (found != subscripts.end())
        return {static_cast<int>(found - subscripts.begin()), outline(access).split.bounds};
    }
    return {};
  }

  const Communicator& communicator_;
  FreshNames names_;
  std::string result_;
  Stages stages_;
  std::map<std::string, double> weights_;   ///< About how many values each tensor stores on all ranks.
  std::map<std::string, Outline> planned_;  ///< Of results that do not exist yet. A split is only a wish.
};

}  // namespace

std::string Stages::split_index(const Expr& access) const {
  const Split& split = outline(access).split;
  return split.is_replicated() ? "" : access.indices[split.dimension].name;
}

std::vector<Expr> accesses_of(const Statement& statement) {
  std::vector<Expr> accesses = accesses_in(statement.value);
  accesses.push_back(statement.result);
  return accesses;
}

Stages derive_stages(const Communicator& communicator, const Program& program,
                     const std::vector<Distributed>& arguments, const Integers& value_counts) {
  return Derivation(communicator, program).run(program, arguments, value_counts);
}

}  // namespace tulle::mpi
