#include <algorithm>
#include <utility>

#include "compiler/lower/values.hpp"
#include "compiler/lower/writer.hpp"

namespace tulle::lower {
namespace {

class LocatingWriter final : public Writer {
 public:
  LocatingWriter(const plan::Nest& nest, Output& output) : nest_(nest), output_(output) {}

  /// Loops that leave the cell the same add up on their own, so that the cell's chain of additions stays short.
  void around(int depth, const Scope& scope, const ir::Builder::Body& inner) override {
    const auto is_reduced = [&](const plan::Loop& loop) {
      return !plan::contains(nest_.result->indices, loop.variable.index);
    };
    const std::span inside = std::span(nest_.loops).subspan(depth);
    const bool is_tiled =
        std::ranges::any_of(nest_.loops, [](const plan::Loop& loop) { return loop.tile.has_value(); });
    if (subtotal_.node() != nullptr || nest_.pattern || is_tiled || inside.empty() ||
        !std::ranges::all_of(inside, is_reduced))
      return inner();
    // Unlike zero, negative zero leaves every number as it is, so the compiler drops its addition.
    const bool is_real_sum = nest_.accumulator == ir::Op::add && is_real(nest_.body->type);
    const Scalar start =
        is_real_sum ? Scalar(-0.0).cast(nest_.body->type) : notation::identity(*nest_.accumulator, nest_.body->type);
    subtotal_ = output_.code.var("subtotal", ir::constant(start));
    inner();
    write(scope, std::exchange(subtotal_, {}));
  }

  void write(const Scope& scope, const ir::Expr& value) override {
    if (subtotal_) return output_.code.assign(subtotal_, value, nest_.accumulator);
    const plan::Access& result = *nest_.result;
    const ir::Expr fiber =
        nest_.pattern ? scope.cursor(*nest_.pattern).sparse_positions.at(result.sparse_depth - 1) : ir::Expr(0);
    const ir::Expr position = position_below(fiber, result, result.sparse_depth, scope, output_.arguments);
    output_.code.assign(output_.arguments.values(*nest_.result->operand)[position], value, nest_.accumulator);
  }

 private:
  const plan::Nest& nest_;
  Output& output_;
  ir::Expr subtotal_;
};

}  // namespace

std::unique_ptr<Writer> make_locating_writer(const plan::Nest& nest, Output& output) {
  return std::make_unique<LocatingWriter>(nest, output);
}

}  // namespace tulle::lower
