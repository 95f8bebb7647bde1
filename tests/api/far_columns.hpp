// Views whose last column lies more than 2³² entries from their first.
#pragma once

#include <sys/mman.h>

#include "tests/dense.hpp"

namespace starling::tests {

/// Calls `check` with a view of n columns and `squares`·n rows, for a leading dimension that fits
/// an `int` and one that does not. Address space only: the pages between the columns are never
/// touched.
template <class Check>
void with_far_columns(Index squares, Check check) {
  for (const Index ld : {(Index{1} << 30) + 5, (Index{1} << 31) + 5}) {
    const Index n = (Index{1} << 32) / ld + 2;
    const auto bytes = static_cast<std::size_t>(ld * n) * sizeof(float);
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) GTEST_SKIP() << "no address space";
    check(view(static_cast<float*>(pages), squares * n, n, ld));
    munmap(pages, bytes);
  }
}

}  // namespace starling::tests
