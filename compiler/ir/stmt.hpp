#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/expr.hpp"

namespace tulle::ir {

/// Asks for a loop to run in register tiles of `width` elements, with one of `tail` expected at the end.
struct Tiling {
  Type type = f32;
  int width = 0;
  int tail = 0;
  int extent = 0;  ///< If not 0, the loop runs from 0 to this.
  /// If not 0, the loop is over groups of `m` coordinates, and the lanes are the `n` trips of the loop inside each.
  int n = 0;
  int m = 0;
};

/// What holds for a loop only while it walks a single fiber.
struct FiberFacts {
  bool is_short = false;
  bool scatters = false;  ///< Its trips update distinct cells; see scatter.hpp.
  Expr runs;              ///< Its coordinates, if they ascend strictly and often by one; see runs.hpp.
};

/// Up to `most` trips whose fibers have the same `coordinates` may walk them together; see twins.hpp.
struct Twinning {
  int most = 1;
  Expr coordinates;
  bool prefetches = false;
};

/// How a counted loop should run.
struct Schedule {
  std::optional<Tiling> tiling;
  int unroll = 1;
  int interleave = 1;
  int jam = 1;  ///< Aligned groups of this many trips have equal ranges in their first inner loop; see jam.hpp.
  bool is_spread = false;  ///< Over the lanes of a warp; see warps.hpp.
  Twinning twins;
  FiberFacts fiber;
  bool may_look_back = false;     ///< The body can be evaluated for any counter from 0 on.
  bool shares_lane_sums = false;  ///< Between a few trips; see lane_sums.hpp.
};

struct Stmt;
using Block = std::vector<Stmt>;

struct Stmt {
  enum class Kind : std::uint8_t {
    declare,   ///< `target = value`, for a new variable.
    assign,    ///< `target = value`, or `target = op(target, value)`.
    evaluate,  ///< `value`, for its effect.
    count,     ///< `body` for each `target` in [value, end).
    repeat,    ///< `body` while `value` holds.
    branch,    ///< `body` if `value` holds.
    choice,    ///< `body`, which holds only branches, whose conditions exclude each other.
    callback,  ///< The call in `value`, with `body` as a last argument that takes `parameters`.
    closure,   ///< `target` names `body`, as a function that takes `parameters`.
  };

  Kind kind = Kind::evaluate;
  Expr target;
  Expr value;
  Expr end;
  std::optional<Op> op;
  std::string type_name;  ///< Of a declared variable that is not a plain number.
  Exprs parameters;
  bool is_preparation = false;  ///< It is evaluated for an effect that may come early, and need not be repeated.
  Schedule schedule;
  Block body;
};

/// How a GPU runs a function.
struct WarpUse {
  int lanes = 1;
  bool tasks_share_cells = false;
  int levels = 0;  ///< Of an assembled result.
  int arguments = 0;
  bool cuts_fibers = false;
  std::optional<Op> joins_parts;  ///< Set if what is stored is then only a part of the cell's value.
};

/// Has the signature of `kernel::Function`, or with `warp` that of `kernel::run_task`.
struct Function {
  std::string name;
  std::string comment;
  bool owns_result = true;  ///< No operand is read through the same memory.
  Block body;
  std::optional<WarpUse> warp;
};

/// Visits each statement before those inside it.
void for_each_stmt(std::span<const Stmt> block, const std::function<void(const Stmt&)>& visit);

/// Puts `expand(stmt)` in the place of each statement, after doing so inside it.
Block expanded(Block block, const std::function<Block(Stmt)>& expand);
/// Unlike `{stmt}`, does not copy the statement's body.
Block block_of(Stmt stmt);

/// Whether any part of any expression in the block, or in those inside it, is such.
bool any_expression(std::span<const Stmt> block, const std::function<bool(const Expr&)>& holds);
/// Whether the block changes no more than its own variables and `total`, which may be null.
bool changes_only(std::span<const Stmt> block, const Expr& total);
bool declares(std::span<const Stmt> block, const Expr& variable);
bool mentions(std::span<const Stmt> block, const Expr& variable);
void replace(Block& block, const Expr& original, const Expr& value);

/// Writes statements in order. A generator that uses it nests the way its output does.
class Builder {
 public:
  using Body = std::function<void()>;

  /// A name for `value`, unless it already is one.
  Expr let(std::string name, const Expr& value);
  /// The same for a position or coordinate, which is widened to 64 bits.
  Expr let_index(std::string name, const Expr& value);
  Expr var(std::string name, const Expr& initial);
  Expr array(std::string name, std::int64_t size, const Expr& initial);
  /// From a call whose first argument is like an element.
  Expr array(std::string name, const Expr& maker);
  /// Of a type that the IR knows only by name.
  Expr object(std::string name, std::string type_name, const Expr& initial);

  void assign(const Expr& target, const Expr& value, std::optional<Op> op = {});
  void increment(const Expr& target, const Expr& step);
  void evaluate(const Expr& value);
  void prepare(const Expr& value);
  void append(Block statements);

  void count(std::string name, const Expr& begin, const Expr& end, const std::function<void(const Expr&)>& body,
             const Schedule& schedule = {});
  void repeat(const Expr& condition, const Body& body);
  void branch(const Expr& condition, const Body& body);
  void choose(const Body& branches);
  void callback(const Expr& call, Exprs parameters, const Body& body);
  /// Any statement, with `body` inside it.
  void nest(Stmt stmt, const Body& body);

  Block finish() && { return std::move(block_); }

 private:
  Expr declare(Expr variable, const Expr& value, std::string type_name = {});

  Block block_;
};

}  // namespace tulle::ir
