// Every decision about how a program runs. Lowering follows it mechanically.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/plan/profile.hpp"
#include "compiler/plan/schedule.hpp"
#include "compiler/plan/term.hpp"

namespace tulle::plan {

/// How a loop finds an access's position in one level.
struct Visit {
  enum class How : std::uint8_t {
    drives,    ///< The loop runs over the union of its drivers' coordinates.
    follows,   ///< Moves forward to each coordinate that the loop reaches.
    looks_up,  ///< Through a table, because the same fiber is probed again and again.
    locates,   ///< By arithmetic in a full level, and otherwise by binary search.
    mirrors,   ///< Takes the position of an access that has the same pattern.
  };
  AccessPtr access;
  int level = 0;
  How how = How::locates;
  AccessPtr mirrored;
  OperandPtr digest;            ///< Of its fibers, which are then marked, counted or looked up a word at a time.
  bool scans_for_runs = false;  ///< A driver finds the ends of its runs of equal coordinates several at once.

  /// Whether the level has every coordinate, so that arithmetic finds a position.
  bool is_full() const { return access->kind(level).full; }
  /// Whether the positions with equal coordinates are taken together.
  bool finds_runs() const { return !access->level(level).unique && !access->is_scanned; }
};

struct Loop;

/// A reduction into a local variable.
struct Reduction {
  TermPtr term;
  std::vector<Loop> loops;
  Terms repeats;  ///< The same reduction under other names for its indices.

  /// Whether it only counts where its body is present, which integers do exactly and with no branch.
  bool is_count() const;
};

/// The elements of a register tile, and of the shorter one expected at the end.
struct Tile {
  Type type = f32;  ///< Of the arithmetic. Operands and the result may hold others.
  int width = 0;
  int tail = 0;
  int extent = 0;  ///< If not 0, the code is for this extent alone.
  int n = 0;       ///< If not 0, the loop is over N:M groups, and the elements are their entries.

  int elements() const { return std::max(width, tail); }
  int vectors(const Profile& profile) const;
};

/// The row of an array that a later coordinate of a loop's driver selects, or a later block of the driver itself.
struct Prefetch {
  AccessPtr array;
  int elements = 0;
  int distance = 0;  ///< In positions, or in coordinates if it is past the fiber.
  /// Once for each fiber, past its last coordinate: the fibers of a band or a mesh reach new rows there.
  bool is_past_fiber = false;
};

/// Neighbouring trips of a loop, whose fibers of a level have the same coordinates, walk them together.
struct Twins {
  AccessPtr access;
  int level = 0;
  int most = 1;
  bool prefetches = false;  ///< The fibers that come next.
};

struct Loop {
  Variable variable;
  std::vector<Visit> visits;
  std::vector<Reduction> reductions;  ///< Those whose free indices this loop completes, inner ones first.
  std::optional<Tile> tile;
  bool may_be_full = true;   ///< It may have to visit coordinates that no driver has.
  bool fills_block = false;  ///< The code is only for extents that the block divides.
  int unroll = 1;
  int interleave = 1;      ///< The running totals of a reduction.
  int jam = 1;             ///< The trips that run the loop of their first reduction together.
  bool is_spread = false;  ///< Over the lanes of a GPU task.
  bool has_cut_fibers = false;
  bool scatters = false;    ///< Each trip updates another cell of a dense result or a workspace.
  bool has_runs = false;    ///< Its groups of trips are checked for consecutive coordinates.
  bool intersects = false;  ///< It only counts the coordinates that two short fibers share, a vector at a time.
  bool is_short = false;
  bool shares_lane_sums = false;  ///< A few trips have the lanes of a tiled sum added together at once.
  std::vector<Prefetch> prefetched;
  Twins twins;

  bool is_driven() const;
  /// Whether its sparse levels have digests, which either all or none have.
  bool is_digested() const;
  /// Whether it has a copy of its body for each place in a dense block.
  bool is_unrolled_block() const { return unroll > 1 && variable.part == Variable::Part::mod && !is_driven(); }
  /// The driver, if it is the only one and has no runs to find; otherwise null.
  const Visit* sole_driver() const;
  /// The same, if the other visits are all of full levels.
  const Visit* only_sparse_visit() const;
  /// The sole driver, if its operand is scanned.
  const Visit* scanned_visit() const;
};

struct Parallel {
  Variable variable;
  bool reduces = false;
  AccessPtr guide;  ///< Its entries balance the chunks; may be null.
  int guide_level = 0;
  bool by_position = false;  ///< The chunks are ranges of the guide's first level, whose coordinates are not sorted.
  bool repeats_outer_loops = false;  ///< Every chunk runs the many trips of the loops around this one, or every panel.
};

struct Nest;

/// A loop over rows runs once for each panel: a range of the loop inside it, whose part of the arrays that all the rows
/// share stays in a cache. If that loop is a reduction's, the result carries it from one panel to the next.
struct Panel {
  int rows = 0;  ///< The depth of their loop.
  std::int64_t trips = 0;
  std::vector<AccessPtr> copied;  ///< Their tiles are first put side by side.

  const Loop& row_loop(const Nest& nest) const;
  const Loop& cut_loop(const Nest& nest) const;
  bool carries(const Nest& nest) const;
};

/// How a GPU runs a nest: each task, a range of the parallel loop, goes to some lanes of a warp.
struct Warps {
  int lanes = 1;
  double work_per_task = 1;
  bool cuts_fibers = false;  ///< A task may have just a part of a long fiber of the guide.
  bool joins_parts = false;  ///< The cells under such a fiber then accumulate, where they are otherwise just stored.
};

struct Nest {
  AccessPtr result;
  TermPtr body;
  /// Set if some of `loops` are over reduced indices, so that the body is combined into the result's cell.
  std::optional<Op> accumulator;
  std::vector<Reduction> prologue;  ///< Those with no free index.
  std::vector<Loop> loops;
  Write write = Write::located;
  AccessPtr pattern;                 ///< Of a shared result.
  std::optional<Scalar> background;  ///< Unless set, the loops write every value.
  std::optional<Parallel> parallel;
  std::optional<Panel> panel;
  std::optional<Warps> warps;
  bool unites = false;  ///< In place of its loops, it merges many fibers at once; see unions.hpp.
  bool counts_an_upper_bound = false;
  bool paints_rows = false;  ///< The first loop sets the background of each row as it gets there.

  /// The operator that combines partial results.
  Op reducer() const { return accumulator.value_or(body->op); }
};

/// Packs a tensor's entries into another format, in the runtime.
struct Repack {
  OperandPtr source;
  std::optional<Format> source_format;  ///< Over the result's dimensions, if they are in another order.
  std::optional<Op> combiner;           ///< For duplicates; a sum if empty.
};

/// Lists a level's fibers as bit masks, in the runtime.
struct Digest {
  OperandPtr source;
  int level = 0;
};

struct Step {
  OperandPtr result;
  std::optional<Nest> nest;
  std::optional<Repack> repack;
  std::optional<Schedule> schedule;  ///< The choices that gave this step, if there were any.
  double cost = 0;                   ///< In multiply-adds, roughly.
  std::optional<Digest> digest;

  std::vector<OperandPtr> operands() const;
};

struct Port {
  int tensor = 0;
  OperandPtr operand;
  Format format;  ///< As the caller knows it.
};

struct Plan {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Port> stated_intermediates;   ///< Those with a format that the caller gave.
  std::map<int, Type> typed_intermediates;  ///< By tensor: those of which the caller gave only the type.
  std::vector<Step> steps;
  std::vector<std::string> fused;
  bool is_for_gpu = false;

  double cost() const;
};

/// How many coordinates the loop is expected to visit each time that it runs.
double trips_of(const Loop& loop, const Profile& profile);
/// The same, counting a tile as one.
double steps_of(const Loop& loop, const Profile& profile);
/// How often the nest is expected to run the loop.
double runs_of(const Loop& loop, const Nest& nest, const Profile& profile);

/// Visits each loop of a nest, those of its reductions included.
void for_each_loop(const Nest& nest, const std::function<void(const Loop&)>& visit);
/// Visits each reduction of a nest.
void for_each_reduction(Nest& nest, const std::function<void(Reduction&)>& visit);

}  // namespace tulle::plan
