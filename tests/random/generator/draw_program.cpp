#include <algorithm>
#include <array>
#include <limits>

#include "tests/random/generator/draw.hpp"
#include "tests/random/generator/rules.hpp"
#include "tests/support/cells.hpp"
#include "tests/support/types.hpp"

namespace tulle::tests {
namespace {

constexpr std::array comparisons = {Op::less, Op::less_equal, Op::greater, Op::greater_equal, Op::equal, Op::not_equal};
constexpr std::string_view statement_indices = "ijkl";
constexpr std::string_view reduction_indices = "pq";
/// The dense evaluator visits every combination of a statement's indices.
constexpr std::int64_t most_iterations = 600000;

class ProgramDrawer {
 public:
  explicit ProgramDrawer(Dice& dice) : dice_(dice), is_multilinear_(dice.percent(35)) {
    const int kind = dice.between(1, 100);
    if (kind <= 60) palette_ = {kind <= 40 ? f64 : f32};
    while (std::ssize(palette_) < (kind <= 80 ? 1 : 3)) palette_.push_back(dice.pick(all_types));
    draw_extents();
  }

  ProgramModel draw() && {
    for (int count = dice_.pick({1, 1, 1, 1, 2, 2, 3}); count > 0; --count) add_statement(count == 1);
    for (TensorModel& model : program_.tensors) {
      if (model.format) model.format = draw_format(dice_, model, *model.type);
    }
    return std::move(program_);
  }

 private:
  /// Few distinct extents let tensors be used again, transposed and on their diagonals.
  void draw_extents() {
    const auto small = [&] { return dice_.percent(10) ? dice_.pick({0, 1, 1, 1}) : dice_.between(2, 8); };
    Shape extents;
    do {
      const std::array choices = {small(), small(), dice_.percent(35) ? small() : dice_.pick({9, 13, 16, 19, 33, 70})};
      extents.clear();
      for (const char index : Indices(statement_indices) + Indices(reduction_indices)) {
        program_.extents[index] = dice_.pick(choices);
        extents.push_back(std::max<std::int64_t>(program_.extents[index], 1));
      }
    } while (cell_count(extents) > most_iterations);
  }

  Indices draw_indices(Indices scope, int count) {
    dice_.shuffle(scope);
    scope.resize(std::min<std::size_t>(count, scope.size()));
    if (!scope.empty() && scope.size() < 4 && dice_.percent(7)) {
      const char repeated = dice_.pick(scope);
      scope.insert(scope.begin() + dice_.between(0, static_cast<int>(scope.size())), repeated);
    }
    return scope;
  }

  /// A stated format is a placeholder until all of the tensor's uses are known.
  Node new_access(const Indices& indices) {
    const auto number = static_cast<int>(program_.tensors.size());
    TensorModel model{.name = "T" + std::to_string(number), .format = dense, .type = dice_.pick(palette_)};
    for (const char index : indices) model.shape.push_back(program_.extents[index]);
    model.is_input = model.is_read = true;
    program_.tensors.push_back(model);
    return {.op = Op::access, .indices = indices, .tensor = number};
  }

  std::optional<Node> access_again(int tensor, const Indices& scope) {
    Node access{.op = Op::access, .tensor = tensor};
    for (const std::int64_t extent : program_.tensors[tensor].shape) {
      Indices fitting = scope;
      std::erase_if(fitting, [&](char index) { return program_.extents[index] != extent; });
      if (fitting.empty()) return std::nullopt;
      const Indices unused = without(fitting, access.indices);
      access.indices += dice_.pick(unused.empty() ? fitting : unused);
    }
    return access;
  }

  int any_tensor() { return dice_.between(0, static_cast<int>(program_.tensors.size()) - 1); }

  Node draw_access(const Indices& scope) {
    std::optional<Node> again;
    if (!program_.statements.empty() && dice_.percent(45)) {
      again = access_again(dice_.pick(program_.statements).result.tensor, scope);
    } else if (!program_.tensors.empty() && dice_.percent(20)) {
      again = access_again(any_tensor(), scope);
    }
    if (again) program_.tensors[again->tensor].is_read = true;
    return again ? *again : new_access(draw_indices(scope, dice_.pick({0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 4})));
  }

  Node draw_literal() {
    if (dice_.percent(75)) return {.number = static_cast<double>(dice_.between(0, 3))};
    return {.number = dice_.pick({0.5, 2.0, 2.5, std::numeric_limits<double>::infinity()}), .is_real_literal = true};
  }

  Node draw_index(const Indices& scope) { return {.op = Op::index, .indices = {dice_.pick(scope)}}; }

  Node draw_leaf(const Indices& scope) {
    if (dice_.percent(is_multilinear_ ? 92 : 76)) return draw_access(scope);
    if (dice_.percent(50)) return draw_literal();
    if (is_multilinear_ || dice_.percent(60)) return {Op::pattern, {draw_access(scope)}};
    return draw_index(scope);
  }

  Node draw_condition(const Indices& scope, int depth) {
    if (depth > 0 && dice_.percent(25)) {
      const auto part = [&] {
        return dice_.percent(50) ? draw_condition(scope, depth - 1) : draw_node(scope, depth - 1);
      };
      if (dice_.percent(25)) return {Op::logical_not, {part()}};
      return {dice_.pick({Op::both, Op::either}), {part(), part()}};
    }
    if (dice_.percent(35)) return {dice_.pick(comparisons), {draw_index(scope), draw_index(scope)}};
    return {dice_.pick(comparisons), {draw_node(scope, depth), draw_leaf(scope)}};
  }

  Node draw_reduction(const Indices& scope, int depth) {
    Indices bound = without(Indices(reduction_indices), scope);
    if (bound.empty()) return draw_leaf(scope);
    if (dice_.percent(80)) bound.resize(1);
    const Op op = dice_.pick({Op::sum_over, Op::sum_over, Op::sum_over, Op::max_over, Op::max_over, Op::min_over,
                              Op::min_over, Op::product_over, Op::any_over, Op::all_over});
    const auto access_with_bound = [&] {
      Indices indices = bound + draw_indices(scope, dice_.pick({0, 1, 1, 1})).substr(0, 2);
      dice_.shuffle(indices);
      return new_access(indices);
    };
    Node reduction{op, {draw_node(scope + bound, depth)}, bound};
    if (dice_.percent(30)) reduction.operands.push_back(access_with_bound());
    if (Node& body = reduction.operands[0]; !without(bound, subscripts(body)).empty()) {
      const Node user = reduction.operands.size() > 1 ? reduction.operands[1] : access_with_bound();
      body =
          dice_.percent(30) && body.op == Op::literal ? user : Node{dice_.pick({Op::multiply, Op::add}), {user, body}};
    }
    return reduction;
  }

  /// Mostly nonzero, since an integer division by zero ends the test.
  Node draw_divisor(const Indices& scope, int depth) {
    if (dice_.percent(30)) return {.number = dice_.pick({2.0, 3.0})};
    if (dice_.percent(is_real(palette_.front()) ? 60 : 10)) return draw_node(scope, depth);
    return {Op::add, {{Op::abs, {draw_node(scope, depth)}}, {.number = 1}}};
  }

  Node draw_node(const Indices& scope, int depth) {
    if (depth == 0 || dice_.percent(15)) return draw_leaf(scope);
    const auto operand = [&] { return draw_node(scope, depth - 1); };
    const int kind = dice_.between(1, is_multilinear_ ? 52 : 100);
    if (kind <= 32) return {Op::multiply, {operand(), operand()}};
    if (kind <= 50) return {dice_.pick({Op::add, Op::add, Op::subtract}), {operand(), operand()}};
    if (kind <= 52) return {Op::negate, {operand()}};
    if (kind <= 57) return {Op::divide, {operand(), draw_divisor(scope, depth - 1)}};
    if (kind <= 72) return draw_reduction(scope, depth - 1);
    if (kind <= 79) return {dice_.pick({Op::min, Op::max}), {operand(), operand()}};
    if (kind <= 83) return {dice_.pick({Op::abs, Op::abs, Op::conj, Op::real, Op::imag}), {operand()}};
    if (kind <= 88) return {dice_.pick({Op::sqrt, Op::exp, Op::exp, Op::log, Op::tanh}), {operand()}};
    if (kind <= 90) return {Op::pow, {operand(), dice_.percent(70) ? draw_literal() : draw_leaf(scope)}};
    if (kind <= 95) return {Op::select, {draw_condition(scope, depth - 1), operand(), operand()}};
    if (kind <= 99) return draw_condition(scope, depth - 1);
    return {Op::multiply, {{.number = 300}, operand()}};
  }

  /// A tensor that is read first, so that the statement works in place.
  std::optional<Node> draw_input_as_result(const Indices& scope) {
    if (program_.tensors.empty()) return std::nullopt;
    const int tensor = any_tensor();
    return program_.tensors[tensor].is_input ? access_again(tensor, scope) : std::nullopt;
  }

  Node draw_new_result(const Indices& indices, bool is_last) {
    const Node result = new_access(indices);
    TensorModel& model = program_.tensors.back();
    model.is_input = model.is_read = false;
    model.is_passed = is_last || dice_.percent(25);
    if (dice_.percent(model.is_passed ? 25 : 70)) model.format.reset();
    // Only among plain reals does the manual settle which type a later statement sees.
    const bool is_plain = palette_.size() == 1 && palette_.front() == f64;
    if (!model.format && (model.is_passed ? is_last : is_plain)) model.type.reset();
    return result;
  }

  void add_statement(bool is_last) {
    const Indices scope(statement_indices.substr(0, dice_.pick({1, 2, 2, 2, 3, 3, 3, 3, 4})));
    Statement statement{.value = draw_node(scope, dice_.pick({0, 1, 1, 1, 2, 2, 2, 2, 3, 3}))};
    const Indices used = free_indices(statement.value);
    const Indices indices = draw_indices(dice_.percent(92) ? used : scope, dice_.pick({0, 1, 1, 2, 2, 2, 2, 3, 4}));
    if (dice_.percent(15)) statement.update = dice_.pick({Op::add, Op::add, Op::subtract});

    const std::optional<Node> in_place = dice_.percent(18) ? draw_input_as_result(scope) : std::nullopt;
    statement.result = in_place           ? *in_place
                       : statement.update ? new_access(indices)
                                          : draw_new_result(indices, is_last);
    program_.tensors[statement.result.tensor].is_written = true;

    const Indices summed = without(used, statement.result.indices);
    // A name that stands only on its own would be an order-0 tensor.
    if (!with_explicit_sums(statement.value, summed) || !without(summed, subscripts(statement.value)).empty()) {
      statement.value = {Op::sum_over, {statement.value}, summed};
    }
    program_.statements.push_back(statement);
  }

  Dice& dice_;
  bool is_multilinear_;  ///< Sums of products have the most fast paths, and so get programs of their own.
  std::vector<Type> palette_;
  ProgramModel program_;
};

}  // namespace

ProgramModel draw_program(Dice& dice) { return ProgramDrawer(dice).draw(); }

}  // namespace tulle::tests
