#include "compiler/plan/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compiler/plan/lanes.hpp"
#include "compiler/plan/twins.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::plan {
namespace {

constexpr double min_tiled_extent = 2;
constexpr double min_tiled_block = 3;
constexpr int max_tile_width = 512;
/// The registers that a tile of accumulators leaves for broadcasts, masks and loads.
constexpr int spare_registers = 3;
/// A tile that is neither reduced nor held across an inner loop gains nothing from more vectors than this.
constexpr int streaming_vectors = 4;
constexpr int max_vectors = 16;
/// A panel of wider tiles would have few entries of each sparse fiber.
constexpr int max_vectors_over_fibers = 8;
constexpr std::size_t narrowest_vector_bytes = 16;

/// A tile that gathers reads as many rows at once as it has lanes.
constexpr int transposing_vectors = 2;

/// What a tile computes, which a store can then round to a narrower real.
const TermPtr& before_rounding(const Nest& nest, const Profile& profile) {
  const TermPtr& body = nest.body;
  const bool rounds = body->applies(Op::cast) && is_real(body->type) && is_real(body->body()->type) &&
                      size_of(body->type) < size_of(body->body()->type);
  return rounds && !nest.accumulator && !profile.is_for_gpu ? body->body() : body;
}

class Tiler {
 public:
  Tiler(const Nest& nest, const std::optional<TileWidths>& wanted, const Profile& profile)
      : nest_(nest), wanted_(wanted), profile_(profile) {}

  /// Whether any of the loops, or any inside them, got a tile. `owner` is null for the nest's own loops.
  bool tile(std::vector<Loop>& loops, const Term* owner) {
    const TermPtr& body = owner != nullptr ? owner->body() : before_rounding(nest_, profile_);
    bool is_tiled_inside = false;
    Inside inside;
    // One for each row of a block that is accumulated. A complex product takes a second while it is formed.
    std::int64_t held_tiles = is_complex(body->type) ? 2 : 1;
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
      for (Reduction& reduction : loop->reductions) is_tiled_inside |= tile(reduction.loops, reduction.term.get());
      inside.has_reductions |= !loop->reductions.empty();
      if (!loop->reductions.empty()) suit_twins(loop->reductions[0].loops[0], inside);
      const int n = loop == loops.rbegin() + 1 && owner != nullptr ? entries_of_group(*loop, loops.back(), *owner) : 0;
      if (!is_tiled_inside && is_desired(loop->variable) && (n > 0 || can_tile(*loop, body, owner, inside))) {
        const int most = n > 0 ? streaming_vectors : most_vectors(inside, owner != nullptr, held_tiles);
        const bool gathers = n == 0 && !Lanes{loop->variable, body->type}.compute(body);
        loop->tile = shape(loop->variable, body->type, gathers ? transposing_vectors : most, n);
        is_tiled_inside = true;
      }
      inside.has_loops = true;
      if (!loop->reductions.empty() && loop->reductions[0].loops[0].is_driven())
        inside.narrow_to(max_vectors_over_fibers);
      if (owner == nullptr) suit_twins(*loop, inside);
      inside.is_sparse |= loop->is_driven();
      const Variable& variable = loop->variable;
      const bool is_held =
          nest_.accumulator && variable.part == Variable::Part::mod && contains(nest_.result->indices, variable.index);
      if (is_held) held_tiles = std::min<std::int64_t>(held_tiles * variable.block, max_vectors);
    }
    return is_tiled_inside;
  }

  TileWidths widths;

 private:
  /// What a loop encloses.
  struct Inside {
    bool has_loops = false;
    bool has_reductions = false;
    bool is_sparse = false;
    int most_vectors = max_vectors;

    bool is_empty() const { return !has_loops && !has_reductions; }
    void narrow_to(int vectors) { most_vectors = std::min(most_vectors, vectors); }
  };

  void suit_twins(const Loop& loop, Inside& inside) const {
    inside.narrow_to(vectors_suiting_twins(loop, profile_).value_or(max_vectors));
  }

  bool is_desired(const Variable& variable) const {
    return wanted_ ? wanted_->contains(variable.name())
                   : profile_.size(variable) >= (variable.is_whole() ? min_tiled_extent : min_tiled_block);
  }

  bool has_tiles(Type type, Op reducer) const {
    return type == f32 || type == f64 || (is_complex(type) && reducer == Op::add && !profile_.is_for_gpu);
  }

  bool can_tile(const Loop& loop, const TermPtr& body, const Term* owner, const Inside& inside) const {
    const Variable& variable = loop.variable;
    const auto decides_entries = [&](const AccessPtr& access) {
      return contains(access->pattern_indices, variable.index);
    };
    const bool is_dense = variable.is_whole()
                              ? std::ranges::none_of(accesses_of(body), decides_entries)
                              : variable.part == Variable::Part::mod && inside.is_empty() && !profile_.is_for_gpu;
    // Strides pay in a transposition, whose inner loop goes along the rows, and in storing what a reduction gave.
    const bool may_stride = owner == nullptr && !nest_.accumulator && !profile_.is_for_gpu && is_real(body->type);
    const bool may_gather = may_stride && inside.has_loops && !inside.has_reductions && !inside.is_sparse;
    const bool may_scatter = may_stride && inside.has_reductions && nest_.write == Write::located;
    if (!has_tiles(body->type, owner != nullptr ? owner->op : nest_.accumulator.value_or(Op::add)) || !is_dense ||
        !std::ranges::all_of(loop.visits, &Visit::is_full) ||
        !Lanes{variable, body->type, profile_.is_for_gpu, may_gather}.compute(body)) {
      return false;
    }
    if (owner != nullptr) return !owner->folds_skipped();
    if (nest_.write == Write::workspace && (variable.is_whole() || block_cells(*nest_.result) == 1)) return false;
    // A part of a vector that was just stored is slow to load again.
    const bool updates_part = nest_.accumulator && !variable.is_whole() &&
                              contains(nest_.result->indices, variable.index) &&
                              variable.block * size_of(body->type) % profile_.vector_bytes != 0;
    if (updates_part && !wanted_) return false;
    return nest_.write != Write::collected &&
           (is_contiguous(*nest_.result, variable) || (may_scatter && is_strided(*nest_.result, variable)));
  }

  /// The N of N:M, if the two loops walk such groups and a tile can take the entries of several; otherwise 0.
  int entries_of_group(const Loop& groups, const Loop& entries, const Term& owner) const {
    const Visit* driver = entries.only_sparse_visit();
    if (driver == nullptr || profile_.is_for_gpu || groups.variable.index != entries.variable.index ||
        !profile_.divides(entries.variable) || (owner.type != f32 && owner.type != f64) || owner.folds_skipped()) {
      return 0;
    }
    const Access& access = *driver->access;
    const Layout& layout = access.operand->layout;
    const auto n = static_cast<int>(access.level(driver->level).n);
    const bool are_simple =
        groups.reductions.empty() && entries.reductions.empty() && std::ranges::all_of(groups.visits, &Visit::is_full);
    const bool lies_in_order = driver->level + 1 == access.level_count() && driver->level > 0 &&
                               access.variables[driver->level - 1] == groups.variable && !layout.strided_values &&
                               !layout.strided_coordinates &&
                               std::ranges::count(access.indices, groups.variable.index) == 1;
    const bool fits = n > 0 && narrowest_vector_bytes % (n * size_of(owner.type)) == 0;
    return fits && lies_in_order && are_simple && !entries.may_be_full &&
                   owner.body()->support->key == where_stored(driver->access)->key &&
                   Lanes{.variable = {groups.variable.index}, .type = owner.type, .grouped = &access}.compute(
                       owner.body())
               ? n
               : 0;
  }

  int most_vectors(const Inside& inside, bool reduces, std::int64_t held_tiles) const {
    if (profile_.is_for_gpu) return 1;
    if (inside.is_empty()) return reduces ? max_vectors : streaming_vectors;
    return static_cast<int>(
        std::clamp<std::int64_t>((profile_.vector_registers - spare_registers) / held_tiles, 1, inside.most_vectors));
  }

  Tile shape(const Variable& variable, Type type, int most, int n) {
    const int lanes = profile_.vector_bytes / static_cast<int>(size_of(type));
    const double extent = profile_.size(variable) * std::max(n, 1);
    const double vectors = std::ceil(extent / lanes);
    int width = lanes * static_cast<int>(std::ceil(vectors / std::ceil(vectors / most)));
    if (extent > max_tile_width) width = lanes * static_cast<int>(std::bit_floor(static_cast<unsigned>(most)));
    if (wanted_) width = wanted_->at(variable.name());
    if (width < 1 || width > max_tile_width) fail("a tile has 1 to {} elements, not {}", max_tile_width, width);
    widths[variable.name()] = width;
    if (!profile_.knows_extent(variable.index) || extent > max_tile_width)
      return {.type = type, .width = width, .n = n};
    return {type, extent < width ? 0 : width, static_cast<int>(extent) % width, 0, n};
  }

  const Nest& nest_;
  const std::optional<TileWidths>& wanted_;
  const Profile& profile_;
};

}  // namespace

TileWidths choose_tiles(Nest& nest, const std::optional<TileWidths>& wanted, const Profile& profile) {
  Tiler tiler(nest, wanted, profile);
  for (Reduction& reduction : nest.prologue) tiler.tile(reduction.loops, reduction.term.get());
  tiler.tile(nest.loops, nullptr);
  for (const auto& [loop, width] : wanted.value_or(TileWidths{})) {
    if (tiler.widths.contains(loop)) continue;
    fail(
        "loop {} cannot have a tile: that takes a dense loop of real or complex arithmetic on adjacent values, with no "
        "other tile inside it",
        loop);
  }
  return tiler.widths;
}

}  // namespace tulle::plan
