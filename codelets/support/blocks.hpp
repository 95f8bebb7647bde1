// Matrices of one height that a task treats alike, such as several block columns.
#pragma once

#include <vector>

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

/// Joins neighbours that continue each other in memory, since one wide call beats several.
template <class T>
std::vector<View<T>> joined(Views<T> blocks) {
  std::vector<View<T>> wide;
  for (const View<T>& block : blocks) {
    View<T>* last = wide.empty() ? nullptr : &wide.back();
    if (last != nullptr && last->ld == block.ld &&
        last->data + last->columns * last->ld == block.data &&
        last->columns + block.columns <= std::numeric_limits<int>::max()) {
      last->columns += block.columns;
    } else {
      wide.push_back(block);
    }
  }
  return wide;
}

template <class T>
std::vector<View<T>> rows_of(Views<T> blocks, Index first, Index count) {
  std::vector<View<T>> parts;
  parts.reserve(blocks.size());
  for (const View<T>& block : blocks) parts.push_back(block.block(first, 0, count, block.columns));
  return parts;
}

/// The shape that they have side by side.
template <class T>
View<T> side_by_side(Views<T> blocks) {
  View<T> all{nullptr, blocks.front().rows, 0, blocks.front().rows};
  for (const View<T>& block : blocks) all.columns += block.columns;
  return all;
}

}  // namespace starling::codelets
