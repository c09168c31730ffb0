// Collects one fiber of a sparse result from updates in any order.
#pragma once

#include <tulle/kernel/sort.hpp>
#include <tulle/kernel/task.hpp>

namespace tulle::kernel {

/// Has a slot for each coordinate while the extent is within the table limit, and hashes beyond it.
/// It uses `blocks` scratch blocks from `block` on, and leaves them ready for the next task.
template <class T>
class Workspace {
 public:
  static constexpr int blocks = 2;

  TULLE_INLINE Workspace(Task& task, int block, i64 extent, T identity) : identity_(identity) {
    if (extent <= task.scratch->table_limit) {
      words_ = (extent + 63) / 64;
      bits_ = task.reserve<u64>(block, 2 * words_ + 2 + (extent * i64{sizeof(T)} + 7) / 8);
    }
    hash_ = {&task, block, identity};
    if (bits_ == nullptr) return;
    touched_ = reinterpret_cast<i64*>(bits_ + words_ + 1);
    values_ = reinterpret_cast<T*>(touched_ + words_ + 1);
    if (u64& ready = bits_[words_]; ready == 0) {
      for (i64 coordinate = 0; coordinate < extent; ++coordinate) values_[coordinate] = identity;
      ready = 1;
    }
  }

  /// Makes `coordinate` an entry.
  TULLE_INLINE void mark(i64 coordinate) {
    if (bits_ != nullptr)
      set_bit(coordinate);
    else
      hash_.at(coordinate);
  }

  /// Makes `coordinate` an entry, and gives its value.
  TULLE_INLINE T& at(i64 coordinate) {
    if (bits_ == nullptr) return hash_.at(coordinate);
    set_bit(coordinate);
    return values_[coordinate];
  }

  /// Empties a workspace whose entries were only marked, and gives their number.
  TULLE_INLINE i64 take_count() {
    if (bits_ == nullptr) return hash_.take_count();
    i64 count = 0;
    for (i64 index = 0; index < touched_count_; ++index) {
      count += __builtin_popcountll(bits_[touched_[index]]);
      bits_[touched_[index]] = 0;
    }
    touched_count_ = 0;
    return count;
  }

  /// Empties the workspace into `visit(coordinate, value)`, in order.
  template <class Visit>
  TULLE_INLINE void drain(const Visit& visit) {
    if (bits_ == nullptr) return hash_.drain(visit);
    sort_touched();
    for (i64 index = 0; index < touched_count_; ++index) {
      const i64 word = touched_[index];
      for (u64 bits = bits_[word]; bits != 0; bits &= bits - 1) {
        const i64 coordinate = word * 64 + __builtin_ctzll(bits);
        visit(coordinate, values_[coordinate]);
        values_[coordinate] = identity_;
      }
      bits_[word] = 0;
    }
    touched_count_ = 0;
  }

 private:
  /// Open addressing, at most half full. It grows by moving between two scratch blocks.
  struct Hash {
    struct Slot {
      i64 key;  ///< The coordinate plus one, so that zeroed memory is empty.
      T value;
    };

    Task* task;
    int block;
    T identity;
    T discarded{};  ///< Takes the updates once memory has run out.
    Slot* slots = nullptr;
    i64* coordinates = nullptr;
    i64 count = 0;
    int log_capacity = 0;

    Slot& find(i64 coordinate) const {
      u64 index = u64(coordinate) * 0x9e3779b97f4a7c15U >> (64 - log_capacity);
      const u64 mask = (u64{1} << log_capacity) - 1;
      while (slots[index].key != 0 && slots[index].key != coordinate + 1) index = (index + 1) & mask;
      return slots[index];
    }

    [[gnu::noinline]] T& at(i64 coordinate) {
      if (2 * (count + 1) > (i64{1} << log_capacity) && !grow()) return discarded;
      Slot& slot = find(coordinate);
      if (slot.key == 0) {
        slot = {coordinate + 1, identity};
        coordinates[count++] = coordinate;
      }
      return slot.value;
    }

    bool grow() {
      Hash larger = *this;
      larger.log_capacity = log_capacity == 0 ? 6 : log_capacity + 1;
      const i64 capacity = i64{1} << larger.log_capacity;
      larger.slots = task->reserve<Slot>(block + larger.log_capacity % blocks, capacity + capacity / 4);
      if (larger.slots == nullptr) {
        task->out_of_memory = true;
        return false;
      }
      larger.coordinates = reinterpret_cast<i64*>(larger.slots + capacity);
      for (i64 index = 0; index < capacity; ++index) larger.slots[index].key = 0;
      for (i64 index = 0; index < count; ++index) {
        larger.coordinates[index] = coordinates[index];
        larger.find(coordinates[index]) = find(coordinates[index]);
      }
      *this = larger;
      return true;
    }

    [[gnu::noinline]] i64 take_count() {
      const i64 taken = count;
      // Every slot is found before any is emptied, which would cut the others' probe sequences.
      for (i64 index = 0; index < count; ++index) coordinates[index] = &find(coordinates[index]) - slots;
      while (count > 0) slots[coordinates[--count]].key = 0;
      return taken;
    }

    template <class Visit>
    TULLE_INLINE void drain(const Visit& visit) {
      sort_keys(coordinates, count);
      for (i64 index = 0; index < count; ++index) visit(coordinates[index], find(coordinates[index]).value);
      take_count();
    }
  };

  TULLE_INLINE void set_bit(i64 coordinate) {
    const i64 word = coordinate >> 6;
    const u64 bits = bits_[word];
    touched_[touched_count_] = word;
    touched_count_ += i64(bits == 0);
    bits_[word] = bits | u64{1} << (coordinate & 63);
  }

  TULLE_INLINE void sort_touched() {
    constexpr i64 words_scanned_per_key_sorted = 16;
    if (words_ > words_scanned_per_key_sorted * touched_count_) return sort_keys(touched_, touched_count_);
    for (i64 word = 0, count = 0; count < touched_count_; ++word) {
      touched_[count] = word;
      count += i64(bits_[word] != 0);
    }
  }

  T identity_;
  i64 words_ = 0;
  u64* bits_ = nullptr;
  i64* touched_ = nullptr;  ///< The words of `bits_` that are not zero.
  i64 touched_count_ = 0;
  T* values_ = nullptr;
  Hash hash_{};
};

}  // namespace tulle::kernel
