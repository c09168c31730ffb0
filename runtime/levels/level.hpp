// What each level kind must answer: where a parent's children are, whether its buffers are sound, and how it is built.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <tulle/storage.hpp>

#include "runtime/support/chunks.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {

class LevelScheme;

/// What a level is, apart from its contents.
struct LevelGeometry {
  Level level;
  int index = 0;
  std::int64_t size = 0;     ///< How many coordinates it ranges over.
  std::int64_t parents = 1;  ///< How many positions the level above has.
  std::int64_t batches = 1;  ///< How many times its buffers restart.
  std::int64_t unit = 1;     ///< Stored positions are multiples of this: those of `sell` count values, not slots.
  bool loose = false;
  bool padded = false;  ///< Whether a position may hold no entry, marked by a coordinate with every bit set.
};

/// One level of a tensor. It does not keep the buffers alive.
struct LevelView : LevelGeometry {
  const LevelScheme* scheme = nullptr;
  Indices positions;
  Indices coordinates;
  bool lists_coordinates = false;

  Interval children(std::int64_t parent) const;
  std::int64_t coordinate(Interval fiber, std::int64_t position) const {
    return lists_coordinates ? coordinates[position] : position - fiber.begin;
  }
};

/// A division of sorted, distinct cells among the positions of a level: position p has `starts[p]` to `starts[p + 1]`.
class Groups {
 public:
  /// Each of `count` positions has the one cell with its own number.
  static Groups identity(std::int64_t count) { return {Buffer(), count}; }
  static Groups allocate(std::int64_t count) { return Groups(Buffer::allocate(i64, count + 1)); }
  explicit Groups(const Buffer& starts) : Groups(starts, starts.size() - 1) {}

  bool is_identity() const { return starts_.size() == 0; }
  std::int64_t count() const { return count_; }
  const Buffer& buffer() const { return starts_; }
  std::int64_t* starts() const { return static_cast<std::int64_t*>(starts_.data()); }
  std::int64_t start(std::int64_t position) const { return is_identity() ? position : starts()[position]; }
  Interval operator[](std::int64_t position) const { return {start(position), start(position + 1)}; }

 private:
  Groups(Buffer starts, std::int64_t count) : starts_(std::move(starts)), count_(count) {}

  Buffer starts_;
  std::int64_t count_;
};

struct LevelInput : LevelGeometry {
  const Storage& tensor;  ///< Its shape, format and, for each cell, values.
  Groups groups;          ///< The cells under each parent.
  /// Each cell's coordinates in this level and in the singletons that follow it.
  std::span<const Buffer> run;
  bool ends_cells = false;  ///< Whether no two cells of a group agree in `run`.
};

struct PackedLevel {
  LevelBuffers buffers;
  Groups groups;
};

class LevelScheme {
 public:
  virtual ~LevelScheme() = default;
  virtual std::int64_t position_count(const LevelView& level) const = 0;
  virtual Interval children(const LevelView& level, std::int64_t parent) const = 0;
  virtual PackedLevel pack(const LevelInput& input) const = 0;
};

const LevelScheme& scheme_of(LevelKind kind);
const LevelScheme& dense_scheme();
const LevelScheme& compressed_scheme();
const LevelScheme& singleton_scheme();
const LevelScheme& structured_scheme();
const LevelScheme& ragged_scheme();

inline Interval LevelView::children(std::int64_t parent) const { return scheme->children(*this, parent); }

LevelGeometry level_geometry(const Shape& shape, const Format& format, int level, std::int64_t size,
                             std::int64_t parents);
LevelView level_view(const Storage& storage, int level, std::int64_t parents);
std::vector<LevelView> level_views(const Storage& storage);

/// Gives consecutive positions the cells of `group` whose coordinates are 0, 1, ... up to `length`.
void split_by_coordinate(Interval group, const Indices& column, std::int64_t length, std::int64_t* starts);

}  // namespace tulle
