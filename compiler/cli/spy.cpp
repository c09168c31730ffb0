#include "compiler/cli/spy.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace tulle::cli {
namespace {

constexpr std::int64_t most_squares = 256;  ///< Along each side
constexpr double longer_side = 512;
constexpr double shortest_side = 64;
constexpr double narrowest_picture = 360;
constexpr double margin = 20;
constexpr double heading = 56;
constexpr double faintest = 0.35;

/// A file's name may hold markup, control characters, or bytes that are not UTF-8.
std::string as_xml_text(std::string_view text) {
  using Json = nlohmann::json;
  const std::string valid = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
  std::string escaped;
  for (const char c : valid) {
    if (c == '<' || c == '>' || c == '&') {
      escaped += fmt::format("&#{};", int{c});
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

/// One side of the picture: a dimension of the tensor, or a single square if it lacks that dimension.
struct Axis {
  Axis(const Shape& shape, const Entries& entries, std::size_t dimension)
      : coordinates(dimension < shape.size() ? &entries.coordinates[dimension] : nullptr),
        extent(coordinates != nullptr ? std::max<std::int64_t>(shape[dimension], 1) : 1),
        cells_per_square(((extent - 1) / most_squares) + 1),
        squares(((extent - 1) / cells_per_square) + 1) {}

  std::int64_t square_of(std::int64_t entry) const {
    return coordinates != nullptr ? coordinates->integer(entry) / cells_per_square : 0;
  }
  double pixels(const Axis& other) const {
    const double share = static_cast<double>(extent) / static_cast<double>(std::max(extent, other.extent));
    return std::round(std::max(longer_side * share, shortest_side));
  }

  const Buffer* coordinates;
  std::int64_t extent;
  std::int64_t cells_per_square;
  std::int64_t squares;
};

std::string draw_squares(const Axis& rows, const Axis& columns, std::int64_t entry_count) {
  std::vector<std::int64_t> counts(rows.squares * columns.squares);
  for (std::int64_t entry = 0; entry < entry_count; ++entry) {
    ++counts[(rows.square_of(entry) * columns.squares) + columns.square_of(entry)];
  }
  const double darkest = std::log1p(std::ranges::max(counts));
  std::string squares;
  for (std::int64_t square = 0; square < std::ssize(counts); ++square) {
    if (counts[square] == 0) continue;
    const double opacity = faintest + ((1 - faintest) * std::log1p(counts[square]) / darkest);
    squares += fmt::format("<rect x=\"{}\" y=\"{}\" width=\"1\" height=\"1\" opacity=\"{:.2g}\"/>\n",
                           square % columns.squares, square / columns.squares, opacity);
  }
  return squares;
}

}  // namespace

std::string spy_picture(std::string_view title, const Shape& shape, const Entries& entries) {
  const Axis rows(shape, entries, 0);
  const Axis columns(shape, entries, 1);
  const double width = columns.pixels(rows);
  const double height = rows.pixels(columns);
  return fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="sans-serif">
<title>{title}</title>
<rect width="100%" height="100%" fill="white"/>
<text x="{margin}" y="24" font-size="15" font-weight="bold">{title}</text>
<text x="{margin}" y="44" font-size="13" fill="#555">{shape}, {count} entries</text>
<g transform="translate({margin} {heading}) scale({2} {3})" fill="#14427a" shape-rendering="crispEdges">
{squares}</g>
<rect x="{margin}" y="{heading}" width="{4}" height="{5}" fill="none" stroke="#888"/>
</svg>
)svg",
      std::max(width, narrowest_picture) + (2 * margin), heading + height + margin,
      width / static_cast<double>(columns.squares), height / static_cast<double>(rows.squares), width, height,
      fmt::arg("title", as_xml_text(title)), fmt::arg("margin", margin), fmt::arg("heading", heading),
      fmt::arg("shape", fmt::to_string(fmt::join(shape, " x "))), fmt::arg("count", entries.values.size()),
      fmt::arg("squares", draw_squares(rows, columns, entries.values.size())));
}

}  // namespace tulle::cli
