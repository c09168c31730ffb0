#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tulle/executable.hpp>

#include "compiler/plan/locality.hpp"
#include "runtime/support/lists.hpp"

namespace tulle::plan {

/// Within a statement, no two reductions bind the same name.
struct Index {
  std::string name;
  int extent = 0;  ///< Its number in the program's shape rules.

  bool operator==(const Index& other) const { return name == other.name; }
};
using Indices = std::vector<Index>;

/// What a loop runs over, and a level is subscripted by: an index, or its block, or its place in the block.
struct Variable {
  using Part = LevelExpression::Kind;

  Index index;
  Part part = Part::dimension;
  std::int64_t block = 0;

  bool is_whole() const { return part == Part::dimension; }
  std::string name() const;  ///< `j`, `j/4` or `j%4`.
  bool operator==(const Variable&) const = default;
};
using Variables = std::vector<Variable>;

/// A tensor as the plan knows it: an input, a temporary, or one version of a result.
struct Operand {
  std::string name;  ///< Names made by the planner hold a dot, which users' cannot.
  Layout layout;
  std::vector<int> extents;
  std::vector<double> counts;  ///< The estimated positions of each level.

  Locality locality;
  bool has_no_empty_fibers = false;  ///< Known to have an entry under every position of a sparse level.

  /// Set for a matrix of slots or diagonals that loops read as unsorted rows, which is what `layout` then describes.
  std::optional<Layout> stored;

  std::string pattern_owner;  ///< If it has another operand's sparse levels, the name of the one that had them first.

  const Format& format() const { return layout.format; }
  double entries() const { return counts.empty() ? 1 : counts.back(); }
};
using OperandPtr = std::shared_ptr<const Operand>;

struct Access {
  OperandPtr operand;
  Indices indices;
  std::string key;          ///< As it is written. Equal accesses share a cursor.
  Variables variables;      ///< One for each level.
  int sparse_depth = 0;     ///< The levels from here on are full.
  Indices pattern_indices;  ///< Those that decide whether an entry is stored.

  bool is_scanned = false;  ///< Its format is not walkable; see scanning.hpp.

  const Level& level(int number) const { return operand->format().level(number); }
  const LevelTraits& kind(int number) const { return traits(level(number).kind); }
  int level_count() const { return static_cast<int>(variables.size()); }
  /// Equal for accesses that are at the same position once they have gone through `depth` levels.
  std::string path_to(int depth) const;
};
using AccessPtr = std::shared_ptr<const Access>;

AccessPtr make_access(OperandPtr operand, Indices indices);

/// How many values lie under a position of the last sparse level; 0 if the shape decides that.
std::int64_t block_cells(const Access& access);

/// Whether every level follows one dimension, as a slot or a diagonal does not.
bool follows_dimensions(const Format& format);
/// Whether generated code can read the levels at all. Other formats are converted first.
bool is_readable(const Format& format);
/// Whether loops can also walk the levels in order, meeting each coordinate once.
bool is_walkable(const Format& format);
/// Whether every cell has a value at a computed position.
bool is_array(const Format& format);

Indices indices_of(std::span<const Variable> variables);
std::string names_of(const Indices& indices, std::string_view separator);

}  // namespace tulle::plan
