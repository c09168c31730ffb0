// Short lists that serve as sets, and keep their order.
#pragma once

#include <vector>

namespace tulle {

template <class Range, class Item>
bool contains(const Range& range, const Item& item) {
  for (const auto& candidate : range) {
    if (candidate == item) return true;
  }
  return false;
}

/// Appends those of `more` that `list` lacks.
template <class Item>
void extend(std::vector<Item>& list, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (!contains(list, item)) list.push_back(item);
  }
}

template <class Item>
std::vector<Item> united(std::vector<Item> list, const std::vector<Item>& more) {
  extend(list, more);
  return list;
}

template <class Item>
std::vector<Item> without(std::vector<Item> list, const std::vector<Item>& removed) {
  std::erase_if(list, [&](const Item& item) { return contains(removed, item); });
  return list;
}

}  // namespace tulle
