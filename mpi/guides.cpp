#include "mpi/guides.hpp"

#include "compiler/notation/parts.hpp"
#include "compiler/plan/formats.hpp"

namespace tulle::mpi {
namespace {

using namespace notation;

/// An expression is absent, with the value `fill`, wherever all of `guides` are.
struct Absence {
  std::vector<Expr> guides;
  Scalar fill;
};

bool uses_as_value(const Expr& expr, const std::string& index) {
  return any_part(expr,
                  [&](const Expr& part) { return part.kind == Expr::Kind::index && part.indices[0].name == index; });
}

/// Follows the operators' identities and annihilators, as the compiler does.
class GuideSearch {
 public:
  GuideSearch(const Stages& stages, const Stage& stage, const std::string& index)
      : stages_(stages), stage_(stage), index_(index) {}

  std::optional<Absence> run() const {
    const auto& [result, update, value] = stage_.statement;
    if (!contains(index_names(result), index_)) return within_its_reduction(value);
    const Outline& outline = stages_.outline(result);
    const bool is_whole_everywhere = outline.format.is_dense() && (!stage_.combiner || outline.split.is_replicated());
    if (update || is_whole_everywhere) return std::nullopt;
    return filled_with(absence_of(value), stage_.combiner ? identity(*stage_.combiner, stages_.arithmetic)
                                                          : outline.format.implicit_value());
  }

 private:
  static std::optional<Absence> filled_with(std::optional<Absence> absence, const Scalar& value) {
    return absence && absence->fill.same_as(value) ? absence : std::nullopt;
  }

  std::optional<Absence> within_its_reduction(const Expr& expr) const {
    if (expr.kind == Expr::Kind::reduce && contains(index_names(expr), index_)) return absence_of(expr);
    for (const Expr& operand : expr.operands) {
      if (auto absence = within_its_reduction(operand)) return absence;
    }
    return std::nullopt;
  }

  std::optional<Absence> if_guide(const Expr& access, const Scalar& fill) const {
    if (stages_.outline(access).format.is_dense() || !is_aligned(stages_, stage_, access) ||
        !contains(index_names(access), index_)) {
      return std::nullopt;
    }
    return Absence{{access}, fill.cast(stages_.arithmetic)};
  }

  std::optional<Absence> absence_of(const Expr& expr) const {
    if (expr.kind == Expr::Kind::access) {
      const Outline& outline = stages_.outline(expr);
      return if_guide(expr, outline.format.implicit_value().cast(outline.type));
    }
    if (expr.kind == Expr::Kind::reduce) {
      const Scalar nothing = identity(expr.op, stages_.arithmetic);
      const auto domain = expr.operands.size() > 1 ? if_guide(expr.operands[1], nothing) : std::nullopt;
      return domain ? domain : filled_with(absence_of(expr.operands[0]), nothing);
    }
    if (expr.applies(Op::pattern)) return if_guide(expr.operands[0], 0);
    return expr.kind == Expr::Kind::apply && !expr.applies(Op::select) ? absence_of_operation(expr) : std::nullopt;
  }

  std::optional<Absence> absence_of_operation(const Expr& expr) const {
    std::vector<Expr> guides;
    std::vector<Scalar> fills;
    for (int position = 0; position < std::ssize(expr.operands); ++position) {
      const std::optional<Absence> absence = absence_of(expr.operands[position]);
      if (!absence) continue;
      if (annihilates(expr.op, position, absence->fill)) {
        fills.assign(expr.operands.size(), Scalar(1).cast(stages_.arithmetic));
        fills[position] = absence->fill;
        guides = absence->guides;
        break;
      }
      fills.push_back(absence->fill);
      guides.insert(guides.end(), absence->guides.begin(), absence->guides.end());
    }
    const std::optional<Scalar> fill = fills.size() == expr.operands.size() ? fold(expr.op, fills) : std::nullopt;
    return fill ? std::optional(Absence{guides, fill->cast(stages_.arithmetic)}) : std::nullopt;
  }

  const Stages& stages_;
  const Stage& stage_;
  const std::string& index_;
};

}  // namespace

bool is_aligned(const Stages& stages, const Stage& stage, const Expr& access) {
  return !stage.index.empty() && stages.split_index(access) == stage.index &&
         stages.outline(access).split.bounds == stage.bounds;
}

Guides find_guides(const Stages& stages, const Stage& stage) {
  const std::vector<Expr> accesses = accesses_of(stage.statement);
  Guides guides;
  for (const Expr& access : accesses) {
    const std::string index = stages.split_index(access);
    // Narrowing an index renumbers it, which its value and a ragged row's length would not survive.
    const auto is_ragged_along_it = [&](const Expr& other) {
      return plan::is_ragged(stages.outline(other).format) && contains(index_names(other), index);
    };
    if (index.empty() || index == stage.index || uses_as_value(stage.statement.value, index) ||
        std::ranges::any_of(accesses, is_ragged_along_it)) {
      continue;
    }
    if (auto absence = GuideSearch(stages, stage, index).run()) guides[index] = std::move(absence->guides);
  }
  return guides;
}

}  // namespace tulle::mpi
