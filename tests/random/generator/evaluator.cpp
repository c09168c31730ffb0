#include "tests/random/generator/evaluator.hpp"

#include <algorithm>
#include <array>

#include "tests/random/generator/rules.hpp"
#include "tests/support/cells.hpp"

namespace tulle::tests {
namespace {

using enum Presence;

constexpr std::int64_t unbound = -1;

class StatementEvaluator {
 public:
  StatementEvaluator(const ProgramModel& program, const std::vector<DenseTensor>& tensors, Type type)
      : program_(&program), tensors_(&tensors), type_(type), arithmetic_(type) {
    coordinates_.fill(unbound);
  }

  bool may_fail() const { return arithmetic_.may_fail(); }

  DenseTensor run(const Statement& statement) {
    const TensorModel& model = program_->tensors[statement.result.tensor];
    const Indices indices = free_indices(statement.result);
    Node value = *with_explicit_sums(statement.value, without(free_indices(statement.value), indices));
    DenseTensor result{std::vector(cell_count(model.shape), unreached_cell(model))};
    if (statement.update) {
      value = {*statement.update, {statement.result, value}};
      result = (*tensors_)[statement.result.tensor];
    }
    for_each_cell(indices, value, [&] { result.cells[offset(statement.result)] = store(evaluate(value), model); });
    // A diagonal lies among zeros, so any other implicit value of the expression must be stored.
    const bool is_diagonal = indices.size() < statement.result.indices.size();
    for (Cell& cell : result.cells) {
      cell.presence =
          is_diagonal && cell.presence == absent && cell.value != 0.0L ? unknown : presence_once_stored(cell, model);
    }
    return result;
  }

 private:
  static Cell unreached_cell(const TensorModel& model) {
    if (!model.format) return Cell::uncertain();
    return Cell::exactly(value_of(model.format->implicit_value()), unknown);
  }

  /// A format may store more than the expression makes present, and never less.
  static Presence presence_once_stored(const Cell& cell, const TensorModel& model) {
    if (model.format && model.format->is_dense()) return present;
    const bool keeps_exactly = !model.format && !model.is_passed && !model.shape.empty();
    return cell.presence == present || (cell.presence == absent && keeps_exactly) ? cell.presence : unknown;
  }

  Cell store(const Cell& cell, const TensorModel& model) const {
    if (!model.type) return cell;
    const bool wraps = is_integer(type_) && is_integer(*model.type);
    return wraps ? Arithmetic(*model.type).load(cell) : stored_as(cell, *model.type);
  }

  std::int64_t offset(const Node& access) const {
    std::int64_t offset = 0;
    for (const char index : access.indices) {
      offset = offset * program_->extents.at(index) + std::max<std::int64_t>(coordinates_[index], 0);
    }
    return offset;
  }

  const Cell& cell_at(const Node& access) const { return (*tensors_)[access.tensor].cells[offset(access)]; }

  /// Whether a ragged index among `indices` is past the end of its row in a jagged operand of `node`.
  bool is_past_row(const Node& node, const Indices& indices) const {
    if (node.op != Op::access) {
      return std::ranges::any_of(node.operands, [&](const Node& operand) { return is_past_row(operand, indices); });
    }
    const DenseTensor& tensor = (*tensors_)[node.tensor];
    const auto is_bound = [&](int dimension) { return coordinates_[node.indices[dimension]] != unbound; };
    return !tensor.ragged_path.empty() && indices.find(node.indices[tensor.ragged_path.back()]) != Indices::npos &&
           std::ranges::all_of(tensor.ragged_path, is_bound) &&
           (tensor.cells.empty() || cell_at(node).presence == absent);
  }

  template <class Visit>
  void for_each_cell(const Indices& indices, const Node& body, const Visit& visit) {
    Shape shape;
    for (const char index : indices) shape.push_back(program_->extents.at(index));
    for (std::int64_t cell = 0; cell < cell_count(shape); ++cell) {
      const std::vector<std::int64_t> coordinates = coordinates_of(cell, shape);
      for (std::size_t i = 0; i < indices.size(); ++i) coordinates_[indices[i]] = coordinates[i];
      if (!is_past_row(body, indices)) visit();
    }
    for (const char index : indices) coordinates_[index] = unbound;
  }

  static bool has_common_factor(const Node& node, const Indices& summed) {
    const auto is_or_has_one = [&](const Node& factor) {
      return !without(summed, free_indices(factor)).empty() || has_common_factor(factor, summed);
    };
    return node.op == Op::multiply && std::ranges::any_of(node.operands, is_or_has_one);
  }

  Cell reduce(const Node& reduction) {
    const Indices all_indices = subscripts(reduction);
    std::vector<Cell> terms;
    for_each_cell(reduction.indices, reduction, [&] {
      const Presence visited = reduction.operands.size() > 1 ? cell_at(reduction.operands[1]).presence : present;
      if (is_past_row(reduction, all_indices)) {
        // It picks the rows for a ragged index from outside, to which the manual gives no meaning.
        terms.push_back(Cell::uncertain());
      } else if (visited != absent) {
        const Cell term = evaluate(reduction.operands[0]);
        terms.push_back(visited == present ? term : Cell::uncertain());
      }
    });
    // Taking a factor out of an empty sum multiplies zero by it, which is NaN if it is infinite.
    if (terms.empty() && reduction.op == Op::sum_over && has_common_factor(reduction.operands[0], reduction.indices)) {
      return Cell::uncertain();
    }
    Cell total = arithmetic_.reduce(reduction.op, terms);
    if (reduction.operands.size() > 1) total.presence = unknown;
    return total;
  }

  Cell evaluate(const Node& node) {
    if (is_reduction(node.op)) return reduce(node);
    if (node.op == Op::access) return arithmetic_.load(cell_at(node));
    if (node.op == Op::literal) return arithmetic_.load(Cell::exactly(node.number, literal));
    if (node.op == Op::index) return Cell::exactly(static_cast<long double>(coordinates_[node.indices[0]]), present);
    if (node.op == Op::pattern) {
      const Presence stored = cell_at(node.operands[0]).presence;
      return stored == unknown ? Cell::uncertain() : Cell::exactly(stored == present ? 1 : 0, stored);
    }
    std::array<Cell, 3> operands;
    std::ranges::transform(node.operands, operands.begin(), [&](const Node& operand) { return evaluate(operand); });
    return arithmetic_.apply(node.op, std::span(operands).first(node.operands.size()));
  }

  const ProgramModel* program_;
  const std::vector<DenseTensor>* tensors_;
  Type type_;
  Arithmetic arithmetic_;
  std::array<std::int64_t, 128> coordinates_{};
};

std::vector<int> ragged_path(const Format& format) {
  std::vector<int> path;
  for (const Level& level : format.levels()) {
    if (level.expression.kind != LevelExpression::Kind::dimension) break;
    path.push_back(level.expression.dimension);
    if (level.kind == LevelKind::ragged) return path;
  }
  return {};
}

}  // namespace

DenseTensor densify(const Tensor& tensor) {
  const Cell implicit = Cell::exactly(value_of(tensor.format().implicit_value().cast(tensor.type())), absent);
  DenseTensor dense{std::vector(cell_count(tensor.shape()), implicit), ragged_path(tensor.format())};
  const Entries entries = unpack(tensor.storage());
  for (std::int64_t entry = 0; entry < entries.values.size(); ++entry) {
    std::int64_t offset = 0;
    for (int d = 0; d < tensor.order(); ++d) offset = offset * tensor.extent(d) + entries.coordinates[d].integer(entry);
    Cell& cell = dense.cells[offset];
    const Value total = value_of(entries.values[entry]) + (cell.presence == present ? cell.value : 0);
    cell = Cell::exactly(tensor.type() == boolean && total != 0.0L ? 1 : total, present);
  }
  return dense;
}

Evaluation evaluate_densely(const ProgramModel& program, const std::vector<Tensor>& tensors) {
  Evaluation evaluation;
  std::vector<Type> types;
  for (std::size_t t = 0; t < tensors.size(); ++t) {
    evaluation.tensors.push_back(program.tensors[t].is_input ? densify(tensors[t]) : DenseTensor());
    types.push_back(program.tensors[t].type.value_or(boolean));
  }
  for (const Statement& statement : program.statements) {
    const int result = statement.result.tensor;
    const Type type = arithmetic_type(statement, types);
    StatementEvaluator evaluator(program, evaluation.tensors, type);
    evaluation.tensors[result] = evaluator.run(statement);
    evaluation.may_fail |= evaluator.may_fail();
    types[result] = program.tensors[result].type.value_or(type);
  }
  return evaluation;
}

}  // namespace tulle::tests
