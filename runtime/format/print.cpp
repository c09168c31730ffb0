#include <fmt/ranges.h>

#include "runtime/format/description.hpp"
#include "runtime/format/maps.hpp"

namespace tulle {
namespace {

std::string print(const LevelExpression& expression) {
  std::string name = dimension_name(expression.dimension);
  switch (expression.kind) {
    case ExpressionKind::floordiv: return fmt::format("{} floordiv {}", name, expression.block);
    case ExpressionKind::mod: return fmt::format("{} mod {}", name, expression.block);
    case ExpressionKind::difference: return fmt::format("{} - {}", name, dimension_name(expression.subtracted));
    case ExpressionKind::slot: return "slot";
    case ExpressionKind::dimension: break;
  }
  return name;
}

std::string print(const Level& level) {
  std::string text = fmt::format("{} : {}", print(level.expression), traits(level.kind).name);
  if (level.m > 0) text += fmt::format("[{}, {}]", level.n, level.m);
  std::vector<std::string_view> properties;
  if (!level.unique) properties.emplace_back("nonunique");
  if (!level.ordered) properties.emplace_back("nonordered");
  if (level.soa) properties.emplace_back("soa");
  if (level.loose) properties.emplace_back("loose");
  return properties.empty() ? text : fmt::format("{}({})", text, fmt::join(properties, ", "));
}

std::string print_map(const Encoding& encoding) {
  if (const auto& preset = encoding.preset) {
    return preset->arguments.empty() ? preset->name
                                     : fmt::format("{}({})", preset->name, fmt::join(preset->arguments, ", "));
  }
  std::vector<std::string> dimensions(encoding.order);
  for (int dimension = 0; dimension < encoding.order; ++dimension) dimensions[dimension] = dimension_name(dimension);
  std::vector<std::string> levels;
  levels.reserve(encoding.levels.size());
  for (const Level& level : encoding.levels) levels.push_back(print(level));
  return fmt::format("map = ({}) -> ({})", fmt::join(dimensions, ", "), fmt::join(levels, ", "));
}

}  // namespace

std::string dimension_name(int dimension) {
  constexpr std::string_view letters = "ijklmn";
  return dimension < std::ssize(letters) ? std::string(1, letters[dimension]) : fmt::format("d{}", dimension);
}

std::string to_string(const Encoding& encoding) {
  std::string text = print_map(encoding);
  if (encoding.position_width != 0) text += fmt::format(", posWidth = {}", encoding.position_width);
  if (encoding.coordinate_width != 0) text += fmt::format(", crdWidth = {}", encoding.coordinate_width);
  if (encoding.explicit_value) text += ", explicitVal = " + to_string(*encoding.explicit_value);
  if (!encoding.implicit_value.same_as(0)) text += ", implicitVal = " + to_string(encoding.implicit_value);
  return text;
}

}  // namespace tulle
