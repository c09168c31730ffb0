#include "compiler/lower/arguments.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tulle::lower {
namespace {

/// Views are validated, so a signed buffer holds no negative index, and reads the same as an unsigned one.
Type index_type(int width) {
  if (width == 64) return i64;
  if (width == 32) return u32;
  return width == 16 ? u16 : u8;
}

}  // namespace

ir::Expr task() {
  static const ir::Expr parameter = ir::builtin("task", i64);
  return parameter;
}

ir::Expr result_pointer(Type type) {
  return ir::call(fmt::format("static_cast<{}*>", to_string(type)), type, {ir::builtin("result", type)});
}

ir::Expr Arguments::number_of(const Source& source) {
  extend(sources_, {source});
  return std::int64_t{std::ranges::find(sources_, source) - sources_.begin()};
}

ir::Expr Arguments::integer(const Source& source, const std::string& name) {
  const ir::Expr number = number_of(source);
  ir::Expr& fetched = fetched_[number->value.as<std::int64_t>()];
  if (!fetched) fetched = prologue_.let(name, ir::method(task(), "size", i64, {number}));
  return fetched;
}

ir::Expr Arguments::buffer(const plan::Operand& operand, const Source& source, const std::string& name, Type type,
                           const ir::Expr& stride) {
  const ir::Expr number = number_of(source);
  ir::Expr& fetched = fetched_[number->value.as<std::int64_t>()];
  if (fetched) return fetched;
  const std::string element = fmt::format("{}{}", &operand == &result_ ? "" : "const ", to_string(type));
  const ir::Expr pointer = ir::method(task(), fmt::format("buffer<{}>", element), type, {number});
  return fetched = stride ? prologue_.object(name, "const auto", ir::call("strided", type, {pointer, stride}))
                          : prologue_.object(name, "auto* const", pointer);
}

ir::Expr Arguments::extent(const plan::Index& index) {
  if (const auto fixed = fixed_.find(index.extent); fixed != fixed_.end()) return fixed->second;
  return integer({Source::Kind::extent, index.extent}, index.name + "_size");
}

ir::Expr Arguments::size(const plan::Variable& variable) {
  if (variable.part == plan::Variable::Part::mod) return variable.block;
  const ir::Expr whole = extent(variable.index);
  return variable.is_whole() ? whole : (whole + (variable.block - 1)) / variable.block;
}

ir::Expr Arguments::level_size(const plan::Operand& operand, int level) {
  return integer({Source::Kind::level_size, slots_.at(&operand), level}, fmt::format("{}_size{}", operand.name, level));
}

ir::Expr Arguments::positions(const plan::Operand& operand, int level) {
  const int slot = slots_.at(&operand);
  const std::string name = fmt::format("{}_positions{}", operand.name, level);
  const ir::Expr stride = operand.layout.strided_positions
                              ? integer({Source::Kind::position_stride, slot, level}, name + "_stride")
                              : ir::Expr();
  return buffer(operand, {Source::Kind::positions, slot, level}, name, index_type(operand.format().position_width()),
                stride);
}

ir::Expr Arguments::coordinates(const plan::Operand& operand, int level) {
  const int slot = slots_.at(&operand);
  const std::string name = fmt::format("{}_coordinates{}", operand.name, level);
  const ir::Expr stride = operand.layout.strided_coordinates
                              ? integer({Source::Kind::coordinate_stride, slot, level}, name + "_stride")
                              : ir::Expr();
  return buffer(operand, {Source::Kind::coordinates, slot, level}, name,
                index_type(operand.format().coordinate_width()), stride);
}

ir::Expr Arguments::coordinate_count(const plan::Operand& operand, int level) {
  return integer({Source::Kind::coordinate_count, slots_.at(&operand), level},
                 fmt::format("{}_count{}", operand.name, level));
}

ir::Expr Arguments::values(const plan::Operand& operand) {
  const Type type = operand.layout.type;
  const std::string name = operand.name + "_values";
  if (&operand != &result_) return buffer(operand, {Source::Kind::values, slots_.at(&operand)}, name, type);
  if (!result_values_) {
    result_values_ = prologue_.object(name, "auto* const", result_pointer(type));
  }
  return result_values_;
}

ir::Expr Arguments::value_stride(const plan::Operand& operand, int number) {
  return integer({Source::Kind::value_stride, slots_.at(&operand), number},
                 fmt::format("{}_stride{}", operand.name, number));
}

ir::Block Arguments::declared_before(ir::Block body) const {
  ir::Block block = ir::Builder(prologue_).finish();
  std::ranges::stable_partition(block, [](const ir::Stmt& stmt) { return stmt.type_name.empty(); });
  std::ranges::move(body, std::back_inserter(block));
  return block;
}

}  // namespace tulle::lower
