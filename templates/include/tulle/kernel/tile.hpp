// Register tiles: a few vectors that stand for consecutive iterations of a dense loop.
#pragma once

#include <tulle/kernel/arithmetic.hpp>
#include <tulle/kernel/pick.hpp>
#include <tulle/kernel/transfer.hpp>

namespace tulle::kernel {

/// Behaves like a number. `I` counts its vectors, so that every operation is unrolled by expansion.
template <class T, int... I>
struct Tile {
  struct Vectors {};
  Vector<T> vectors[sizeof...(I)];

  Tile() = default;
  TULLE_INLINE Tile(T value) : vectors{(void(I), broadcast(value))...} {}
  template <class... V>
  TULLE_INLINE Tile(Vectors /*tag*/, V... each) : vectors{each...} {}

  TULLE_INLINE friend Tile operator+(Tile a, Tile b) { return {Vectors{}, a.vectors[I] + b.vectors[I]...}; }
  TULLE_INLINE friend Tile operator-(Tile a, Tile b) { return {Vectors{}, a.vectors[I] - b.vectors[I]...}; }
  TULLE_INLINE friend Tile operator*(Tile a, Tile b) { return {Vectors{}, a.vectors[I] * b.vectors[I]...}; }
  TULLE_INLINE friend Tile operator/(Tile a, Tile b) { return {Vectors{}, a.vectors[I] / b.vectors[I]...}; }
  TULLE_INLINE friend Tile operator-(Tile a) { return {Vectors{}, -a.vectors[I]...}; }
  TULLE_INLINE friend Tile min(Tile a, Tile b) { return {Vectors{}, Min{}(a.vectors[I], b.vectors[I])...}; }
  TULLE_INLINE friend Tile max(Tile a, Tile b) { return {Vectors{}, Max{}(a.vectors[I], b.vectors[I])...}; }
  TULLE_INLINE friend Tile abs(Tile a) { return {Vectors{}, (a.vectors[I] <= 0 ? 0 - a.vectors[I] : a.vectors[I])...}; }
  TULLE_INLINE friend Tile sqrt(Tile a) {
    return by_lanes(a, a, [](T x, T /*same*/) { return kernel::sqrt(x); });
  }
  TULLE_INLINE friend Tile pow(Tile a, Tile b) {
    return by_lanes(a, b, [](T x, T y) { return kernel::pow(x, y); });
  }
  TULLE_INLINE Tile& operator+=(Tile other) { return *this = *this + other; }
  TULLE_INLINE Tile& operator*=(Tile other) { return *this = *this * other; }

  struct Condition {
    decltype(Vector<T>{} < 0) holds[sizeof...(I)];
  };
  TULLE_INLINE friend Condition operator<(Tile a, Tile b) { return {{(a.vectors[I] < b.vectors[I])...}}; }
  TULLE_INLINE friend Condition operator<=(Tile a, Tile b) { return {{(a.vectors[I] <= b.vectors[I])...}}; }
  TULLE_INLINE friend Condition operator>(Tile a, Tile b) { return b < a; }
  TULLE_INLINE friend Condition operator>=(Tile a, Tile b) { return b <= a; }
  TULLE_INLINE friend Condition operator==(Tile a, Tile b) { return {{(a.vectors[I] == b.vectors[I])...}}; }
  TULLE_INLINE friend Condition operator!=(Tile a, Tile b) { return {{(a.vectors[I] != b.vectors[I])...}}; }

 private:
  /// The C++ compiler makes vector instructions of what it can.
  template <class Function>
  TULLE_INLINE static Tile by_lanes(Tile a, Tile b, Function function) {
#pragma GCC unroll 16
    for (int lane = 0; lane < lane_count<T>; ++lane) {
      ((a.vectors[I][lane] = function(a.vectors[I][lane], b.vectors[I][lane])), ...);
    }
    return a;
  }
};

/// The lanes of one tile. If `Partial`, only `last_count` lanes of the last vector are in range.
template <class T, bool Partial, int... I>
struct Lanes {
  using Value = Tile<T, I...>;
  static constexpr int vectors = sizeof...(I);
  int last_count = lane_count<T>;

  static constexpr bool is_partial(int vector) { return Partial && vector == vectors - 1; }

  TULLE_INLINE Value splat(T value) const { return value; }

  TULLE_INLINE Value choose(typename Value::Condition condition, Value if_true, Value if_false) const {
    return {{}, (condition.holds[I] ? if_true.vectors[I] : if_false.vectors[I])...};
  }

  // Memory may hold another type than the lanes.

  template <class From>
  TULLE_INLINE Value load(const From* address) const {
    return {{}, load_vector<I>(address + I * lane_count<T>)...};
  }

  template <class To>
  TULLE_INLINE void store(To* address, Value tile) const {
    (store_vector<I>(address + I * lane_count<T>, tile.vectors[I]), ...);
  }

  // These two are for cells that are updated again and again.

  TULLE_INLINE Value reload(const T* address) const { return {{}, reload_vector<I>(address + I * lane_count<T>)...}; }
  TULLE_INLINE void restore(T* address, Value tile) const {
    (restore_vector<I>(address + I * lane_count<T>, tile.vectors[I]), ...);
  }

  template <class From>
  TULLE_INLINE Value gather(const From* address, i64 stride) const {
    return {{}, gather_first<T>(address + I * lane_count<T> * stride, stride, count_in(I))...};
  }

  template <class To>
  TULLE_INLINE void scatter(To* address, i64 stride, Value tile) const {
    (scatter_first<T>(address + I * lane_count<T> * stride, stride, tile.vectors[I], count_in(I)), ...);
  }

  /// The lanes stand for the entries of an N:M level, and these are the elements of `groups` at their `offsets`.
  template <int N, int M, class Offset>
  TULLE_INLINE Value pick(const T* groups, const Offset* offsets) const {
    return {{}, pick_vector<I, N, M>(groups + I * lane_count<T> / N * M, offsets + I * lane_count<T>)...};
  }

  /// Combines the vectors into one.
  template <class Combine>
  TULLE_INLINE Tile<T, 0> fold(Value tile, Combine combine, T identity) const {
    Vector<T>& last = tile.vectors[vectors - 1];
    // Only with a negative zero can the selection become the mask of a multiply-add.
    if constexpr (Partial) last = first_lanes<T>(last_count) ? last : broadcast(identity == 0 ? T(-0.0) : identity);
    // A few chains, each long enough for products to fuse into it.
    constexpr int chains = (vectors + 3) / 4;
    Vector<T>* const totals = tile.vectors;
    ((totals[I % chains] = I < chains ? totals[I] : combine(totals[I % chains], totals[I])), ...);
    ((totals[0] = I > 0 && I < chains ? combine(totals[0], totals[I]) : totals[0]), ...);
    return {{}, totals[0]};
  }

  template <class Combine>
  TULLE_INLINE T reduce(Value tile, Combine combine, T identity) const {
    return reduce_lanes<T>(fold(tile, combine, identity).vectors[0], combine);
  }

 private:
  TULLE_INLINE int count_in(int vector) const { return is_partial(vector) ? last_count : lane_count<T>; }

  template <int Index, class From>
  TULLE_INLINE Vector<T> load_vector(const From* address) const {
    if constexpr (!is_partial(Index)) return load_as<T>(address);
    else if constexpr (is_same<From, T>) return load_first(address, last_count);
    else return load_first_as<T>(address, last_count);
  }
  template <int Index>
  TULLE_INLINE Vector<T> reload_vector(const T* address) const {
    if constexpr (is_partial(Index)) return load_pieces(address, last_count);
    else return kernel::load(address);
  }
  template <int Index>
  TULLE_INLINE void restore_vector(T* address, Vector<T> vector) const {
    if constexpr (is_partial(Index)) store_pieces<T>(address, vector, last_count);
    else kernel::store(address, vector);
  }
  template <int Index, int N, int M, class Offset>
  TULLE_INLINE Vector<T> pick_vector(const T* groups, const Offset* offsets) const {
    if constexpr (is_partial(Index)) return pick_first<N, M>(groups, offsets, last_count);
    else return kernel::pick<N, M>(groups, offsets);
  }
  template <int Index, class To>
  TULLE_INLINE void store_vector(To* address, Vector<T> vector) const {
    if constexpr (!is_partial(Index)) store_as<T>(address, vector);
    else if constexpr (is_same<To, T>) store_first(address, vector, last_count);
    else scatter_first<T>(address, 1, vector, last_count);
  }
};

template <class T, bool Partial, int Count, int... I>
TULLE_INLINE auto make_lanes(i64 last_count = lane_count<T>) {
  if constexpr (Count == 0) return Lanes<T, Partial, I...>{int(last_count)};
  else return make_lanes<T, Partial, Count - 1, Count - 1, I...>(last_count);
}

/// Covers [begin, end) with calls of `body(first, lanes)`: tiles of `Width` elements, then one of about `Tail`, which
/// is what the planner expects to remain. With no such expectation the tiles halve; what is left goes a vector at a
/// time.
template <class T, int Width, int Tail, class Body>
TULLE_INLINE void for_tiles(i64 begin, i64 end, const Body& body) {
  constexpr int lanes = lane_count<T>;
  if constexpr (constexpr int vectors = Width / lanes; vectors > 0) {
    for (; begin + vectors * lanes <= end; begin += vectors * lanes) body(begin, make_lanes<T, false, vectors>());
  }
  if constexpr (Tail >= lanes) {
    constexpr int vectors = (Tail + lanes - 1) / lanes;
    constexpr bool partial = Tail % lanes != 0;
    const i64 last_count = end - begin - (vectors - 1) * lanes;
    if (partial ? last_count > 0 && last_count <= lanes : last_count == lanes) {
      return body(begin, make_lanes<T, partial, vectors>(last_count));
    }
  }
  if constexpr (Tail == 0 && Width >= 4 * lanes) {
    for_tiles<T, Width / 2, 0>(begin, end, body);
  } else {
    for (; begin < end; begin += lanes) body(begin, make_lanes<T, true, 1>(min(end - begin, i64{lanes})));
  }
}

/// The same for an extent that is known when the code is compiled.
template <class T, int Width, int Extent, class Body>
TULLE_INLINE void for_exact_tiles(const Body& body) {
  constexpr int lanes = lane_count<T>;
  constexpr int step = Width / lanes * lanes;
  constexpr int tail = step > 0 ? Extent % step : Extent;
  if constexpr (Extent > tail) {
    for (i64 begin = 0; begin < Extent - tail; begin += step) body(begin, make_lanes<T, false, step / lanes>());
  }
  if constexpr (tail > 0) {
    body(Extent - tail, make_lanes<T, tail % lanes != 0, (tail + lanes - 1) / lanes>((tail - 1) % lanes + 1));
  }
}

}  // namespace tulle::kernel
