#pragma once

#include <compare>
#include <cstdint>
#include <iterator>

namespace spikefront::detail {

/// Reads the entries of a host list, by value: they lie in three arrays.
template <class Ref, class Entry>
class ListIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = Entry;
  using difference_type = std::int64_t;
  using reference = Entry;
  using pointer = void;

  ListIterator() = default;
  ListIterator(const Ref& list, std::int64_t index) : list_(list), index_(index) {}

  Entry operator*() const { return list_[index_]; }
  Entry operator[](std::int64_t offset) const { return list_[index_ + offset]; }

  ListIterator operator+(std::int64_t offset) const { return {list_, index_ + offset}; }
  ListIterator operator-(std::int64_t offset) const { return {list_, index_ - offset}; }
  friend ListIterator operator+(std::int64_t offset, const ListIterator& at) { return at + offset; }
  std::int64_t operator-(const ListIterator& other) const { return index_ - other.index_; }

  ListIterator& operator+=(std::int64_t offset) { return *this = *this + offset; }
  ListIterator& operator-=(std::int64_t offset) { return *this = *this - offset; }
  ListIterator& operator++() { return *this += 1; }
  ListIterator& operator--() { return *this -= 1; }
  ListIterator operator++(int) { return ++*this - 1; }
  ListIterator operator--(int) { return --*this + 1; }

  bool operator==(const ListIterator& other) const { return index_ == other.index_; }
  std::strong_ordering operator<=>(const ListIterator& other) const {
    return index_ <=> other.index_;
  }

 private:
  Ref list_;
  std::int64_t index_ = 0;
};

}  // namespace spikefront::detail
