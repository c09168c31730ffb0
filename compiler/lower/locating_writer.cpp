#include "compiler/lower/values.hpp"
#include "compiler/lower/writer.hpp"

namespace tulle::lower {
namespace {

class LocatingWriter final : public Writer {
 public:
  LocatingWriter(const plan::Nest& nest, Output& output) : nest_(nest), output_(output) {}

  void write(const Scope& scope, const ir::Expr& value) override {
    const plan::Access& result = *nest_.result;
    const ir::Expr fiber =
        nest_.pattern ? scope.cursor(*nest_.pattern).sparse_positions.at(result.sparse_depth - 1) : ir::Expr(0);
    const ir::Expr position = position_below(fiber, result, result.sparse_depth, scope, output_.arguments);
    output_.code.assign(output_.arguments.values(*nest_.result->operand)[position], value, nest_.accumulator);
  }

 private:
  const plan::Nest& nest_;
  Output& output_;
};

}  // namespace

std::unique_ptr<Writer> make_locating_writer(const plan::Nest& nest, Output& output) {
  return std::make_unique<LocatingWriter>(nest, output);
}

}  // namespace tulle::lower
