#include "compiler/plan/access.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "runtime/format/maps.hpp"

namespace tulle::plan {

std::string Variable::name() const {
  return is_whole() ? index.name : fmt::format("{}{}{}", index.name, part == Part::floordiv ? '/' : '%', block);
}

std::string Access::path_to(int depth) const {
  if (is_scanned) return key;
  std::string path = operand->pattern_owner.empty() ? operand->name : operand->pattern_owner;
  for (const Variable& variable : std::span(variables).first(depth)) path += " " + variable.name();
  return path;
}

AccessPtr make_access(OperandPtr operand, Indices indices) {
  Access access{std::move(operand), std::move(indices)};
  const std::string& name = access.operand->name;
  access.key = access.indices.empty() ? name : fmt::format("{}({})", name, names_of(access.indices, ","));
  const Format& format = access.operand->format();
  for (const Level& level : format.levels()) {
    access.variables.push_back(
        {access.indices[level.expression.dimension], level.expression.kind, level.expression.block});
    if (!traits(level.kind).full) access.sparse_depth = access.level_count();
  }
  access.is_scanned = !is_walkable(format);
  if (follows_dimensions(format)) {
    access.pattern_indices = indices_of(std::span(access.variables).first(access.sparse_depth));
  } else {
    access.sparse_depth = access.level_count();
    extend(access.pattern_indices, access.indices);
  }
  return std::make_shared<const Access>(std::move(access));
}

std::int64_t block_cells(const Access& access) {
  double cells = 1;
  for (const Variable& level : std::span(access.variables).subspan(access.sparse_depth)) {
    cells *= level.part == Variable::Part::mod ? static_cast<double>(level.block) : 0;
  }
  return static_cast<std::int64_t>(std::min(cells, 0x1p62));
}

bool follows_dimensions(const Format& format) {
  return std::ranges::none_of(format.levels(), [](const Level& level) {
    return level.expression.kind == Variable::Part::slot || level.expression.kind == Variable::Part::difference;
  });
}

bool is_readable(const Format& format) {
  return follows_dimensions(format) && (format.is_dense() || !is_batched(format));
}

bool is_walkable(const Format& format) {
  for (int number = 0; number < format.level_count(); ++number) {
    const Level& level = format.level(number);
    const bool run_continues = run_end(format, number) > number + 1;
    if (!level.ordered || (!level.unique && !run_continues)) return false;
  }
  return is_readable(format);
}

bool is_array(const Format& format) { return format.is_dense() && is_walkable(format) && !format.explicit_value(); }

Indices indices_of(std::span<const Variable> variables) {
  Indices indices;
  for (const Variable& variable : variables) {
    if (!contains(indices, variable.index)) indices.push_back(variable.index);
  }
  return indices;
}

std::string names_of(const Indices& indices, std::string_view separator) {
  std::string names;
  for (const Index& index : indices) names.append(names.empty() ? "" : separator).append(index.name);
  return names;
}

}  // namespace tulle::plan
