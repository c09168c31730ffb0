// Questions about a format's levels, and the maps between dimensions and levels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <tulle/format.hpp>

namespace tulle {

using ExpressionKind = LevelExpression::Kind;

inline bool is_full(const Level& level) { return traits(level.kind).full; }
inline bool is_loose(const Level& level) { return level.loose || traits(level.kind).loose; }

/// The first level whose expression is of that kind.
std::optional<int> find_level(std::span<const Level> levels, ExpressionKind kind);
/// How many full levels come before the first that is not.
int leading_full_levels(const Format& format);
/// The first of the full levels at the end, or the level count if the last is not full.
int first_block_level(const Format& format);
/// One past the last of the levels that share the positions of `level`.
int run_end(const Format& format, int level);
/// Whether `level` starts a run of singletons whose coordinates lie interleaved in one array.
bool starts_interleaved_run(const Format& format, int level);
/// Whether positions restart in each batch.
bool is_batched(const Format& format);
/// Whether a cell may be stored more than once.
bool allows_duplicates(const Format& format);

/// `format` with other levels, and the same order, widths and values.
Format with_levels(const Format& format, std::vector<Level> levels);
/// `format` with a dense level for each batch level.
Format without_batches(const Format& format);

/// How many coordinates an expression other than a slot ranges over, and the first of them.
std::int64_t expression_size(const LevelExpression& expression, const Shape& shape);
std::int64_t expression_start(const LevelExpression& expression, const Shape& shape);

/// `to_dimensions`, without allocating.
void find_cell(std::span<const Level> levels, std::span<const std::int64_t> level_coordinates,
               std::span<std::int64_t> cell);

}  // namespace tulle
