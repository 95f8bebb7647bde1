// Sets up multigrid for the caller's matrix.
#pragma once

#include <mutex>

#include "algorithms/krylov/hierarchy.hpp"
#include "api/call.hpp"

namespace starling::api {

/// About the most host memory that the set-up holds at once. Infinite beyond its 32-bit indices.
template <Scalar T>
constexpr double bytes_for_multigrid(Index entries, Index vectors = 0) {
  if (entries > codelets::Csr<T>::most_entries) return HUGE_VAL;
  return real_of(8 + vectors) * (sizeof(codelets::Double<T>) + sizeof(std::int32_t)) *
         real_of(entries);
}

/// Keeps the latest hierarchy of one matrix. Several threads may use it.
template <Scalar T>
class Multigrid {
 public:
  /// Sets up a hierarchy, unless the latest is for the same vectors. `blocks` are A's.
  std::shared_ptr<const algorithms::Hierarchy<T>> hierarchy(Call& call, runtime::Graph& graph,
                                                            const algorithms::CsrSource<T>& a,
                                                            const algorithms::RowBlocks<T>& blocks,
                                                            View<const T> near_null_space);

  /// For the next matrix of the same pattern, which inherits them before it is used.
  void keep_prolongators() { keeps_prolongators_ = true; }
  void inherit(Multigrid& earlier);

 private:
  bool keeps_prolongators_ = false;
  std::mutex mutex_;
  std::vector<codelets::Double<T>> vectors_;
  std::shared_ptr<const algorithms::Hierarchy<T>> latest_;
  codelets::Transfers<T> transfers_;
};

}  // namespace starling::api
