// Sets up multigrid for the caller's matrix.
#pragma once

#include <mutex>

#include "algorithms/krylov/hierarchy.hpp"
#include "api/call.hpp"

namespace starling::api {

/// About the most that the set-up holds at once.
template <Scalar T>
constexpr double bytes_for_multigrid(Index entries) {
  return 8 * (sizeof(codelets::Double<T>) + sizeof(std::int32_t)) * real_of(entries);
}

/// Keeps the latest hierarchy of one matrix. Several threads may use it.
template <Scalar T>
class Multigrid {
 public:
  /// Sets up a hierarchy, unless the latest is for the same vectors. `blocks` are A's.
  std::shared_ptr<const algorithms::Hierarchy<T>> hierarchy(Call& call,
                                                            const algorithms::CsrSource<T>& a,
                                                            const algorithms::RowBlocks<T>& blocks,
                                                            View<const T> near_null_space);

  /// For the next matrix of the same pattern, which inherits them before it is used.
  void keep_prolongators() { keeps_prolongators_ = true; }
  void inherit(Multigrid& earlier);

 private:
  /// The prolongators of a whole set-up, and the sizes of the diagonal that it was for.
  struct Transfers {
    std::vector<SparseData<codelets::Double<T>>> prolongators;
    std::vector<double> diagonal;
  };

  bool keeps_prolongators_ = false;
  std::mutex mutex_;
  std::vector<codelets::Double<T>> vectors_;
  std::shared_ptr<const algorithms::Hierarchy<T>> latest_;
  std::shared_ptr<const Transfers> transfers_;
};

}  // namespace starling::api
