#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tulle/scalar.hpp>

namespace tulle {

using Shape = std::vector<std::int64_t>;

enum class LevelKind : std::uint8_t { dense, batch, compressed, loose_compressed, singleton, structured, ragged };

/// What a level kind stores and can do. The planner reads these, and never a kind's name.
struct LevelTraits {
  std::string_view name;
  bool has_positions = false;
  bool has_coordinates = false;
  bool full = false;           ///< Every coordinate is stored under every parent, at `parent * size + coordinate`.
  bool shares_parent = false;  ///< Each position is its parent's: the level continues a COO run.
  bool appendable = false;     ///< Generated code can write it in place, in order.
  bool restarts = false;       ///< The positions of later levels restart under each of its coordinates.
  bool bounds_index = false;   ///< Coordinates past a fiber's end do not exist.
  bool loose = false;          ///< Each fiber has its own start and end, interleaved in the positions.
};
const LevelTraits& traits(LevelKind kind);

/// How a level's coordinate follows from the dimensions.
struct LevelExpression {
  enum class Kind : std::uint8_t { dimension, floordiv, mod, difference, slot };
  Kind kind = Kind::dimension;
  int dimension = 0;       ///< For a difference, the minuend; unused by a slot.
  std::int64_t block = 0;  ///< The divisor of `floordiv` and `mod`.
  int subtracted = 0;      ///< The subtrahend of a difference.
  bool operator==(const LevelExpression&) const = default;
};

struct Level {
  LevelExpression expression;
  LevelKind kind = LevelKind::dense;
  bool unique = true;
  bool ordered = true;
  bool soa = false;
  int n = 0;  ///< `structured[n, m]`
  int m = 0;
  bool loose = false;  ///< `ragged(loose)`: each row has its own start and end, as in `loose_compressed`.
  bool operator==(const Level&) const = default;
};

/// How a tensor is stored. Immutable, and cheap to copy.
class Format {
 public:
  Format();  ///< The preset `dense`.
  /// A preset or an MLIR encoding.
  Format(std::string_view text);
  Format(const char* text) : Format(std::string_view(text)) {}
  Format(const std::string& text) : Format(std::string_view(text)) {}
  /// Throws unless the levels are a valid map of `order` dimensions.
  Format(int order, std::vector<Level> levels);

  /// A preset has no order, and so no levels, until it is given one.
  bool has_order() const;
  /// Gives a preset its order; for any other format, checks it.
  Format for_order(int order) const;

  int order() const;
  std::span<const Level> levels() const;
  const Level& level(int index) const;
  int level_count() const;
  /// Whether every level is full.
  bool is_dense() const;

  int position_width() const;  ///< In bits; 0 if unstated.
  int coordinate_width() const;
  const std::optional<Scalar>& explicit_value() const;
  const Scalar& implicit_value() const;

  Format with_widths(int position_width, int coordinate_width) const;
  Format with_explicit_value(std::optional<Scalar> value) const;
  Format with_implicit_value(Scalar value) const;

  /// Compares levels, widths and values. A preset without an order takes the other's.
  bool operator==(const Format& other) const;

 private:
  friend std::string to_string(const Format& format);
  struct Description;
  explicit Format(Description description);
  std::shared_ptr<const Description> description_;
};

/// An encoding that parses back to the same format. A preset without an order prints as its name.
std::string to_string(const Format& format);

/// The coordinate of a cell in each level. A slot, which no formula gives, is 0.
std::vector<std::int64_t> to_levels(const Format& format, std::span<const std::int64_t> cell);
/// The inverse of `to_levels`.
std::vector<std::int64_t> to_dimensions(const Format& format, std::span<const std::int64_t> level_coordinates);

inline const Format dense{"dense"}, csr{"csr"}, csc{"csc"}, dcsr{"dcsr"}, dcsc{"dcsc"}, coo{"coo"}, csf{"csf"},
    jagged{"jagged"}, ell{"ell"}, dia{"dia"};
Format bsr(std::int64_t rows, std::int64_t columns);
Format bsc(std::int64_t rows, std::int64_t columns);
Format nm(int n, int m);
Format sell(std::int64_t rows);

}  // namespace tulle
