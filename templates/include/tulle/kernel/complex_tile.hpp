// Register tiles of complex numbers. Their parts alternate in the lanes of a real tile, as they do in memory.
#pragma once

#include <tulle/kernel/tile.hpp>

namespace tulle::kernel {

/// Within each pair of lanes, takes the `First` and the `Second` of the pair's two.
template <class P, int First, int Second, int... Lane>
TULLE_INLINE Vector<P> in_pairs(Vector<P> parts) {
  if constexpr (sizeof...(Lane) < lane_count<P>) return in_pairs<P, First, Second, Lane..., sizeof...(Lane)>(parts);
  else return __builtin_shufflevector(parts, parts, (Lane / 2 * 2 + (Lane % 2 == 0 ? First : Second))...);
}

template <class P, int... Lane>
TULLE_INLINE Vector<P> alternating(P even, P odd) {
  if constexpr (sizeof...(Lane) < lane_count<P>) return alternating<P, Lane..., sizeof...(Lane)>(even, odd);
  else return Vector<P>{(Lane % 2 == 0 ? even : odd)...};
}

template <class P, int... I>
struct Tile<Complex<P>, I...> {
  using Parts = Tile<P, I...>;
  Parts parts;

  Tile() = default;
  TULLE_INLINE Tile(Complex<P> value) : parts(pairs_of(value.re, value.im)) {}
  TULLE_INLINE explicit Tile(Parts parts) : parts(parts) {}

  TULLE_INLINE friend Tile operator+(Tile a, Tile b) { return Tile(a.parts + b.parts); }
  TULLE_INLINE friend Tile operator-(Tile a, Tile b) { return Tile(a.parts - b.parts); }
  TULLE_INLINE friend Tile operator-(Tile a) { return Tile(-a.parts); }
  TULLE_INLINE friend Tile conj(Tile a) { return Tile(a.parts * pairs_of(1, -1)); }
  TULLE_INLINE friend Tile operator*(Tile a, Tile b) {
    return Tile(a.arranged<0, 0>() * b.parts + a.arranged<1, 1>() * pairs_of(-1, 1) * b.arranged<1, 0>());
  }
  TULLE_INLINE friend Tile operator*(Complex<P> a, Tile b) {
    return Tile(a.re * b.parts + pairs_of(-a.im, a.im) * b.arranged<1, 0>());
  }
  TULLE_INLINE friend Tile operator*(Tile a, Complex<P> b) { return b * a; }

 private:
  TULLE_INLINE static Parts pairs_of(P even, P odd) { return {{}, (void(I), alternating(even, odd))...}; }

  template <int First, int Second>
  TULLE_INLINE Parts arranged() const {
    return {{}, in_pairs<P, First, Second>(parts.vectors[I])...};
  }
};

template <class P, bool Partial, int... I>
struct Lanes<Complex<P>, Partial, I...> {
  using Value = Tile<Complex<P>, I...>;
  int last_count = lane_count<Complex<P>>;

  TULLE_INLINE Value splat(Complex<P> value) const { return value; }
  TULLE_INLINE Value load(const Complex<P>* address) const { return Value(of_parts().load(&address->re)); }
  TULLE_INLINE Value reload(const Complex<P>* address) const { return Value(of_parts().reload(&address->re)); }
  TULLE_INLINE void store(Complex<P>* address, Value tile) const { of_parts().store(&address->re, tile.parts); }
  TULLE_INLINE void restore(Complex<P>* address, Value tile) const { of_parts().restore(&address->re, tile.parts); }

  TULLE_INLINE Complex<P> reduce(Value tile, Add add, Complex<P> zero) const {
    const auto pair = fold_lanes<P, 2>(of_parts().fold(tile.parts, add, zero.re).vectors[0], add);
    return {pair[0], pair[1]};
  }

 private:
  TULLE_INLINE Lanes<P, Partial, I...> of_parts() const { return {2 * last_count}; }
};

}  // namespace tulle::kernel
