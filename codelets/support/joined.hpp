// Blocks of a vector as one array.
#pragma once

#include "codelets/elementwise/copy.hpp"

namespace starling::codelets {

template <class T>
Index total_rows(Views<T> blocks) {
  Index rows = 0;
  for (const View<T>& block : blocks) rows += block.rows;
  return rows;
}

/// True at their home, and for a single block.
template <class T>
bool adjoin(Views<T> blocks) {
  const T* end = blocks.front().data;
  for (const View<T>& block : blocks) {
    if (block.data != end) return false;
    end += block.rows;
  }
  return true;
}

/// The blocks in place if they adjoin, and otherwise copied into `room`. `copy_block` is a body of
/// `Copy`.
template <class T, class Worker, class CopyBlock>
const T* joined(Worker& worker, Views<const T> blocks, T* room, CopyBlock copy_block) {
  if (adjoin(blocks)) return blocks.front().data;
  T* next = room;
  for (const View<const T>& block : blocks) {
    copy_block(worker, block, view(next, block.rows, 1));
    next += block.rows;
  }
  return room;
}

}  // namespace starling::codelets
