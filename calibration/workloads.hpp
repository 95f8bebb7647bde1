// The calls that calibration times, on made-up data. Between them they run every codelet.
#pragma once

#include <mutex>
#include <span>

#include <starling/memory.hpp>
#include <starling/options.hpp>

namespace starling::calibration {

/// Three arrays of `size` entries, and where the calls on them are to run.
template <Scalar T>
struct Arrays {
  Arrays(Index bytes, Placement where, bool is_pinned);

  Index size;
  Placement placement;
  PinnedVector<T> pinned;
  std::vector<T> pageable;
  T* random;  ///< Never written.
  T* first;
  T* second;
};

enum class Teaches {
  codelets,  ///< Its tasks run one at a time, on a core and on the GPU.
  routes,    ///< It runs as a user's call would, by each route.
};

template <Scalar T>
struct Workload {
  const char* name;
  Teaches teaches;
  double first_size;
  double steps_per_octave;
  /// Returns its seconds, or infinity if the size does not fit the arrays.
  double (*run)(const Arrays<T>& arrays, Index size);
};

template <Scalar T>
std::span<const Workload<T>> workloads();

/// Held by whoever runs them, since each freezes or thaws the models and then puts that back.
inline std::recursive_mutex workloads_mutex;

}  // namespace starling::calibration
