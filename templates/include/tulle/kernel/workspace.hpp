// Collects one fiber of a sparse result from updates in any order.
#pragma once

#include <tulle/kernel/hashed_fiber.hpp>
#include <tulle/kernel/loops.hpp>

namespace tulle::kernel {

/// The coordinates from `64 * word` on whose bits are set. A digest of a fiber lists these.
struct Marks {
  i64 word;
  u64 bits;

  TULLE_INLINE Marks(i64 word, u64 bits) : word(word), bits(bits) {}
};

/// What a workspace keeps in memory. The rest of it can then live in registers.
template <class T>
struct Overflow {
  HashedFiber<T> entries;
  T discarded{};  ///< Takes the updates once memory has run out.

  TULLE_ANYWHERE Overflow(Task& task, int block, T identity) : entries(task, block, identity) {}

  TULLE_RARE T& at(i64 coordinate) {
    T* const value = entries.at(coordinate);
    return value != nullptr ? *value : discarded;
  }
};

/// Counts the distinct coordinates of one fiber after another. It stamps each with the fiber's number, and so has
/// nothing to clear. Past the table limit it hashes.
template <class T>
class Tally {
 public:
  TULLE_INLINE Tally(Task& task, int block, i64 extent, T /*identity*/, Overflow<T>& overflow)
      : overflow_(overflow),
        extent_(extent),
        stamps_(extent <= task.scratch->table_limit ? task.reserve<u32>(block, extent + 1) : nullptr) {
    if (stamps_ != nullptr) stamp_ = stamps_[extent];
    take_count();
  }
  Tally(const Tally&) = delete;
  TULLE_INLINE ~Tally() {
    if (stamps_ != nullptr) stamps_[extent_] = stamp_;
  }

  TULLE_INLINE void mark(i64 coordinate) {
    if (stamps_ == nullptr) [[unlikely]] {
      overflow_.at(coordinate);
      return;
    }
    count_ += i64(stamps_[coordinate] != stamp_);
    stamps_[coordinate] = stamp_;
  }

  TULLE_INLINE i64 take_count() {
    if (stamps_ == nullptr) [[unlikely]]
      return overflow_.entries.take_count();
    if (++stamp_ == 0) [[unlikely]] {
      paint(stamps_, extent_, u32{0});
      stamp_ = 1;
    }
    const i64 count = count_;
    count_ = 0;
    return count;
  }

 private:
  Overflow<T>& overflow_;
  i64 extent_;
  u32* stamps_;  ///< The last stamp that was used follows them.
  u32 stamp_ = 0;
  i64 count_ = 0;
};

/// Has a bit and a value for each coordinate while the extent is within the table limit, and hashes beyond it.
/// It leaves its scratch block ready for the next task.
template <class T>
class Workspace {
 public:
  TULLE_INLINE Workspace(Task& task, int block, i64 extent, T identity, Overflow<T>& overflow)
      : identity_(identity), words_((extent - 1) / 64 + 1), overflow_(overflow) {
    if (extent > task.scratch->table_limit / i64{(sizeof(T) + sizeof(c128) - 1) / sizeof(c128)}) return;
    bits_ = task.reserve<u64>(block, 2 * words_ + 2 + summaries() + (extent * i64{sizeof(T)} + 7) / 8);
    if (bits_ == nullptr) return;
    touched_ = reinterpret_cast<i64*>(bits_ + words_ + 1);
    values_ = reinterpret_cast<T*>(summary() + summaries());
    if (u64& is_ready = bits_[words_]; is_ready == 0 && !(identity == T{})) {
      for (i64 coordinate = 0; coordinate < extent; ++coordinate) values_[coordinate] = identity;
      is_ready = 1;
    }
  }

  /// Makes entries of these coordinates.
  TULLE_INLINE void mark(Marks marks) {
    if (is_hashed()) {
      for (u64 bits = marks.bits; bits != 0; bits &= bits - 1) overflow_.at(marks.word * 64 + lowest_bit(bits));
      return;
    }
    const u64 known = bits_[marks.word];
    touched_[touched_count_] = marks.word;
    touched_count_ += i64(known == 0);
    bits_[marks.word] = known | marks.bits;
  }
  TULLE_INLINE void mark(i64 coordinate) { mark(Marks{coordinate >> 6, u64{1} << (coordinate & 63)}); }

  /// The value of an entry that is marked before the workspace is next emptied.
  TULLE_INLINE T& at(i64 coordinate) const { return is_hashed() ? overflow_.at(coordinate) : values_[coordinate]; }

  TULLE_INLINE bool is_hashed() const { return __builtin_expect(bits_ == nullptr, 0); }
  /// The values by coordinate, unless they are hashed.
  TULLE_INLINE T* table() const { return values_; }

  /// `at`, where each value is the `Array` of a block.
  TULLE_INLINE auto* cells(i64 coordinate) const { return at(coordinate).elements; }

  /// Whether a fiber whose coordinates are known can do without marks, and `take` each of its values.
  TULLE_INLINE bool can_refill(const Task& task) const { return task.has_pattern && !is_hashed(); }
  TULLE_INLINE T take(i64 coordinate) {
    const T value = values_[coordinate];
    values_[coordinate] = identity_;
    return value;
  }

  /// Empties a workspace whose entries were only marked, and gives their number.
  TULLE_INLINE i64 take_count() {
    if (is_hashed()) return overflow_.entries.take_count();
    i64 count = 0;
    for (; touched_count_ > 0; --touched_count_) {
      u64& bits = bits_[touched_[touched_count_ - 1]];
      count += count_bits(bits);
      bits = 0;
    }
    return count;
  }

  /// Empties the workspace into `visit(coordinate, value)`, in order.
  template <class Visit>
  TULLE_INLINE void drain(const Visit& visit) {
    if (is_hashed()) return overflow_.entries.drain(visit);
    sort_keys(touched_, touched_count_, summary(), summaries());
    for (i64 index = 0; index < touched_count_; ++index) {
      const i64 word = touched_[index];
      u64 bits = bits_[word];
      bits_[word] = 0;
      do {
        const i64 coordinate = word * 64 + lowest_bit(bits);
        visit(coordinate, take(coordinate));
        bits &= bits - 1;
      } while (bits != 0);
    }
    touched_count_ = 0;
  }

 private:
  /// A bit for each word, which is clear except while they are sorted.
  TULLE_INLINE u64* summary() const { return bits_ + 2 * words_ + 2; }
  TULLE_INLINE i64 summaries() const { return words_ / 64 + 1; }

  T identity_;
  i64 words_;
  Overflow<T>& overflow_;
  u64* bits_ = nullptr;
  i64* touched_ = nullptr;  ///< The words of `bits_` that are not zero.
  i64 touched_count_ = 0;
  T* values_ = nullptr;
};

}  // namespace tulle::kernel
