#include "compiler/plan/unrolling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tulle::plan {
namespace {

/// Two multiply-adds start each cycle and take four, so this many vectors of totals keep them busy.
constexpr int busy_accumulators = 8;
constexpr int max_ways = 4;
/// A group of a few terms costs less than a mispredicted end of their loop, even if some of it is padding.
constexpr double min_trips_for_two_ways = 1.3;
constexpr double min_trips_for_all_ways = 2.5;
/// A predictor learns all the ends of so few, and the plain loop compiles in half the time.
constexpr double max_learnt_entries = 512;
/// Skipping through a longer run of equal coordinates beats reading them all.
constexpr double max_scanned_run = 20;
/// Interleaving tiles pays once a fiber has this many entries for each way, and for each vector.
constexpr double entries_per_tile_way = 3;
constexpr double min_trips_sharing_sums = 4;
constexpr double max_vectors_sharing_sums = 8;
constexpr double min_vectorised_trips = 16;
constexpr double min_costly_trips = 4;
constexpr int max_jammed_rows = 256;
constexpr int scatter_unroll = 4;
constexpr double min_unrolled_scatter = 12;
constexpr std::int64_t max_interleaved_copies = 4;
/// The most copies of a body that unrolling blocks may make.
constexpr std::int64_t max_unrolled_copies = 64;

class Unroller {
 public:
  Unroller(const Nest& nest, const Profile& profile) : nest_(nest), profile_(profile) {
    int loops = 0;
    for_each_loop(nest, [&](const Loop& /*loop*/) { is_deep_ = ++loops > 1; });
    for_each_term(nest.body, [&](const TermPtr& term) {
      is_costly_ |= notation::describe(term->op).family == notation::Family::transcendental;
    });
  }

  /// Gives the copies of the innermost body that the loops' unrolling makes; 0 if one of them stays a loop.
  std::int64_t unroll(std::span<Loop> loops, const Term* owner, int vectors) const {
    if (loops.empty()) return 1;
    Loop& loop = loops.front();
    const bool is_cut = nest_.parallel && nest_.parallel->variable == loop.variable;
    loop.fills_block = loop.variable.part == Variable::Part::mod && profile_.divides(loop.variable);
    loop.is_short =
        loop.is_driven() && trips_of(loop, profile_) < (is_costly_ ? min_costly_trips : min_vectorised_trips);
    for (Visit& visit : loop.visits) visit.scans_for_runs = has_short_runs(visit);
    if (loop.tile) {
      if (loop.fills_block) loop.tile->extent = static_cast<int>(loop.variable.block);
      if (loop.variable.is_whole() && !is_cut && is_deep_)
        loop.tile->extent = profile_.exact_extent(loop.variable.index);
      vectors = loop.tile->vectors(profile_);
    }
    std::int64_t copies = unroll(loops.subspan(1), owner, vectors);
    for (Reduction& reduction : loop.reductions) {
      const std::int64_t inner = unroll(reduction.loops, reduction.term.get(), vectors);
      copies = std::min(copies, inner) == 0 ? 0 : copies + inner;
    }
    loop.shares_lane_sums = !profile_.is_for_gpu && !merges(loop) && starts_with_short_dot(loop) &&
                            trips_of(loop, profile_) >= min_trips_sharing_sums;
    if (const std::int64_t trips = constant_trips(loop); trips > 0 && !loop.shares_lane_sums) {
      if (copies == 0 || copies * trips > max_unrolled_copies) return 0;
      loop.unroll = static_cast<int>(trips);
      return copies * (loop.tile ? vectors : trips);
    }
    if (loop.tile) return loop.tile->extent > 0 ? copies * (vectors + 1) : 0;
    if (merges(loop) || profile_.is_for_gpu) return 0;
    if (vectors == 0) loop.jam = rows_stored_together(loop);
    if (copies > 0 && copies <= max_interleaved_copies) unroll_innermost(loop, owner, vectors);
    return 0;
  }

 private:
  bool has_short_runs(const Visit& visit) const {
    const Operand& operand = *visit.access->operand;
    return visit.how == Visit::How::drives && visit.finds_runs() && visit.level == 0 && !profile_.is_for_gpu &&
           !operand.layout.strided_coordinates && operand.entries() > max_learnt_entries &&
           operand.counts[0] <= max_scanned_run * profile_.size(visit.access->variables[0]);
  }

  /// The last block may have fewer.
  std::int64_t constant_trips(const Loop& loop) const {
    if (const Visit* driver = loop.sole_driver()) return driver->access->level(driver->level).n;
    return loop.variable.part == Variable::Part::mod && !loop.is_driven() && (loop.fills_block || !profile_.is_for_gpu)
               ? loop.variable.block
               : 0;
  }

  /// Whether adding up the lanes of a tile is much of what a trip does.
  bool starts_with_short_dot(const Loop& loop) const {
    if (loop.reductions.empty()) return false;
    const auto& [term, loops, repeats] = loop.reductions[0];
    return term->op == Op::add && loops.size() == 1 && loops[0].tile &&
           profile_.size(loops[0].variable) * static_cast<double>(size_of(term->type)) <=
               max_vectors_sharing_sums * profile_.vector_bytes;
  }

  /// Formats of slots and diagonals store a matrix by columns of equal length, whole or in slices.
  static int rows_stored_together(const Loop& loop) {
    const Visit* driver = loop.reductions.empty() ? nullptr : loop.reductions[0].loops[0].sole_driver();
    if (driver == nullptr || loop.is_driven() || !driver->access->operand->stored ||
        driver->access->variables[0] != loop.variable) {
      return 1;
    }
    const std::int64_t slice = driver->access->operand->stored->format.level(0).expression.block;
    return slice == 0 ? max_jammed_rows : (slice <= max_jammed_rows ? static_cast<int>(slice) : 1);
  }

  static bool comes_in_runs(const Visit& driver) {
    const Access& access = *driver.access;
    const Level& level = access.level(driver.level);
    return contains(access.operand->locality.in_runs, driver.level) && level.kind == LevelKind::compressed &&
           level.ordered && level.unique && !access.is_scanned && !access.operand->stored;
  }

  void unroll_innermost(Loop& loop, const Term* owner, int vectors) const {
    const Visit* driver = loop.sole_driver();
    const double trips = trips_of(loop, profile_);
    if (owner == nullptr) {
      if (!nest_.accumulator || driver == nullptr || !loop.variable.is_whole() || vectors > 0 ||
          trips < min_unrolled_scatter)
        return;
      loop.unroll = scatter_unroll;
      const bool has_cells =
          nest_.write == Write::located || (nest_.write == Write::workspace && block_cells(*nest_.result) == 1);
      loop.scatters = has_cells && contains(nest_.result->indices, loop.variable.index) &&
                      driver->access->level(driver->level).unique && !driver->access->is_scanned;
      loop.has_runs = loop.scatters && comes_in_runs(*driver);
      return;
    }
    const bool is_extreme = (owner->op == Op::min || owner->op == Op::max) && vectors == 0;
    if ((owner->op != Op::add && !is_extreme) || (owner->type != f32 && owner->type != f64)) return;
    if (vectors == 0) {
      const bool is_learnt = driver != nullptr && driver->access->operand->entries() <= max_learnt_entries;
      if (trips >= (is_learnt ? max_ways : min_trips_for_two_ways))
        loop.interleave = trips >= min_trips_for_all_ways ? max_ways : 2;
      loop.has_runs = loop.interleave == max_ways && driver != nullptr && comes_in_runs(*driver);
      return;
    }
    const double ways =
        std::min({trips / entries_per_tile_way / vectors, 1.0 * busy_accumulators / vectors, 1.0 * max_ways});
    loop.interleave = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(ways, 1.0))));
  }

  const Nest& nest_;
  const Profile& profile_;
  bool is_costly_ = false;
  bool is_deep_ = false;  ///< A lone loop gains too little from a constant extent to be compiled again for each.
};

}  // namespace

bool merges(const Loop& loop) {
  return (loop.is_driven() && loop.sole_driver() == nullptr) ||
         std::ranges::count(loop.visits, Visit::How::follows, &Visit::how) > 0;
}

void choose_unrolling(Nest& nest, const Profile& profile) {
  const Unroller unroller(nest, profile);
  for (Reduction& reduction : nest.prologue) unroller.unroll(reduction.loops, reduction.term.get(), 0);
  unroller.unroll(nest.loops, nullptr, 0);
}

}  // namespace tulle::plan
