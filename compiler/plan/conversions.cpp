#include "compiler/plan/conversions.hpp"

#include <algorithm>

#include "compiler/plan/formats.hpp"

namespace tulle::plan {
namespace {

/// The number of the loop that completes a level's coordinate.
std::ptrdiff_t known_at(const Variable& level, const Variables& nesting) {
  if (contains(nesting, level)) return std::ranges::find(nesting, level) - nesting.begin();
  return nesting.rend() - std::ranges::find(nesting.rbegin(), nesting.rend(), level.index, &Variable::index) - 1;
}

bool is_concordant(const Access& access, const Variables& nesting) {
  std::ptrdiff_t parent_known_at = -1;
  for (int level = 0; level < access.sparse_depth; ++level) {
    const Variable& variable = access.variables[level];
    const std::ptrdiff_t loop = known_at(variable, nesting);
    if (!access.kind(level).full && (!contains(nesting, variable) || loop <= parent_known_at)) return false;
    parent_known_at = std::max(parent_known_at, loop);
  }
  return true;
}

std::optional<Conversion> sparse_conversion(const AccessPtr& access, const Variables& nesting, const Profile& profile) {
  const Operand& operand = *access->operand;
  const bool suits_the_loops = is_readable(operand.format()) && is_concordant(*access, nesting);
  const bool is_required = access->is_scanned && !suits_the_loops;
  const bool is_walked_as_it_is = suits_the_loops && !access->is_scanned;
  // A first level that inner loops seek in again and again may be better dense.
  const bool is_sought = !access->kind(0).full && access->variables[0] != nesting[0];
  if (is_walked_as_it_is && !is_sought) return std::nullopt;
  Variables levels = nesting;
  std::erase_if(levels, [&](const Variable& variable) { return !contains(access->pattern_indices, variable.index); });
  const int sparse_depth = static_cast<int>(levels.size());
  const Indices trailing = without(indices_of(access->variables), access->pattern_indices);
  for (const Index& index : trailing) levels.push_back({index});
  const Format format =
      exact_format(access->indices, levels, sparse_depth, operand.entries() / profile.cells(trailing), profile);
  if (is_walked_as_it_is && !traits(format.level(0).kind).full) return std::nullopt;
  return Conversion{access, format.with_implicit_value(operand.format().implicit_value()), is_required};
}

/// Makes an array contiguous along its innermost index that no sparse operand decides, which can then be tiled.
/// Among arrays alone, one that already is may instead be made so along the outermost loop, for a tile around all.
std::optional<Conversion> transposition(const AccessPtr& access, const Variables& nesting, const Indices& sparse,
                                        const Profile& profile) {
  const Layout& layout = access->operand->layout;
  if (has_repeats(access->indices) || layout.format.explicit_value()) return std::nullopt;
  Variables tileable = nesting;
  std::erase_if(tileable, [&](const Variable& variable) {
    return !variable.is_whole() || !contains(access->indices, variable.index) || contains(sparse, variable.index);
  });
  const auto is_contiguous = [&](const Variable& variable) {
    return variable == access->variables.back() && layout.unit_last_stride;
  };
  if (tileable.empty()) return std::nullopt;
  const bool may_tile_outermost =
      sparse.empty() && tileable.front() == nesting.front() && nesting.size() > access->indices.size();
  const Variable& inner = is_contiguous(tileable.back()) && may_tile_outermost ? tileable.front() : tileable.back();
  if (is_contiguous(inner)) return std::nullopt;
  Variables levels;
  for (const Index& index : without(indices_of(access->variables), {inner.index})) levels.push_back({index});
  levels.push_back(inner);
  return Conversion{access, exact_format(access->indices, levels, 0, 0, profile)};
}

}  // namespace

std::vector<Conversion> possible_conversions(const TermPtr& body, const Variables& nesting, const Profile& profile) {
  const std::vector<AccessPtr> accesses = accesses_of(body);
  Indices sparse;
  for (const AccessPtr& access : accesses) extend(sparse, access->pattern_indices);
  std::vector<Conversion> conversions;
  for (const AccessPtr& access : accesses) {
    std::optional<Conversion> conversion = access->sparse_depth > 0 ? sparse_conversion(access, nesting, profile)
                                                                    : transposition(access, nesting, sparse, profile);
    if (conversion) conversions.push_back(std::move(*conversion));
  }
  return conversions;
}

}  // namespace tulle::plan
