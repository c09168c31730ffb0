#pragma once

#include <tulle/kernel/sort.hpp>
#include <tulle/kernel/task.hpp>

namespace tulle::kernel {

/// The entries of one fiber, by open addressing. It stays at most half full, by moving between two scratch blocks.
template <class T>
class HashedFiber {
 public:
  static constexpr int blocks = 2;

  TULLE_ANYWHERE HashedFiber(Task& task, int block, T identity) : task_(&task), block_(block), identity_(identity) {}

  /// Adds the entry if it is new. Null once memory has run out.
  TULLE_OUTLINE T* at(i64 coordinate) {
    if (2 * (count_ + 1) > (i64{1} << log_capacity_) && !grow()) return nullptr;
    Slot& slot = find(coordinate);
    if (slot.key == 0) {
      slot = {coordinate + 1, identity_};
      coordinates_[count_++] = coordinate;
    }
    return &slot.value;
  }

  /// Empties it, and gives the number of entries that it had.
  TULLE_OUTLINE i64 take_count() {
    const i64 taken = count_;
    // Every slot is found before any is emptied, which would cut the others' probe sequences.
    for (i64 index = 0; index < count_; ++index) coordinates_[index] = &find(coordinates_[index]) - slots_;
    while (count_ > 0) slots_[coordinates_[--count_]].key = 0;
    return taken;
  }

  template <class Visit>
  TULLE_INLINE void drain(const Visit& visit) {
    sort_keys(coordinates_, count_);
    for (i64 index = 0; index < count_; ++index) visit(coordinates_[index], find(coordinates_[index]).value);
    take_count();
  }

 private:
  struct Slot {
    i64 key;  ///< The coordinate plus one, so that zero is empty.
    T value;
  };

  TULLE_OUTLINE Slot& find(i64 coordinate) const {
    u64 index = u64(coordinate) * 0x9e3779b97f4a7c15U >> (64 - log_capacity_);
    const u64 mask = (u64{1} << log_capacity_) - 1;
    while (slots_[index].key != 0 && slots_[index].key != coordinate + 1) index = (index + 1) & mask;
    return slots_[index];
  }

  TULLE_ANYWHERE bool grow() {
    HashedFiber larger = *this;
    larger.log_capacity_ = log_capacity_ == 0 ? 6 : log_capacity_ + 1;
    const i64 capacity = i64{1} << larger.log_capacity_;
    larger.slots_ = task_->reserve<Slot>(block_ + larger.log_capacity_ % blocks, capacity + capacity / 4);
    if (larger.slots_ == nullptr) {
      task_->out_of_memory = true;
      return false;
    }
    larger.coordinates_ = reinterpret_cast<i64*>(larger.slots_ + capacity);
    for (i64 index = 0; index < capacity; ++index) larger.slots_[index].key = 0;
    for (i64 index = 0; index < count_; ++index) {
      larger.coordinates_[index] = coordinates_[index];
      larger.find(coordinates_[index]) = find(coordinates_[index]);
    }
    *this = larger;
    return true;
  }

  Task* task_;
  int block_;
  T identity_;
  Slot* slots_ = nullptr;
  i64* coordinates_ = nullptr;  ///< Those in the slots.
  i64 count_ = 0;
  int log_capacity_ = 0;
};

}  // namespace tulle::kernel
