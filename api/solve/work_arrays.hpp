// The dense arrays that least squares keeps for itself, and passes to public calls.
#pragma once

#include <starling/elementwise.hpp>

#include "api/solve/null_space.hpp"
#include "codelets/support/codelet.hpp"
#include "runtime/engine.hpp"

namespace starling::api {

/// Zeros in host memory.
template <Scalar T>
struct HostArray : View<T> {
  HostArray(Index height, Index width)
      : memory(runtime::allocate_zeros(std::max<Index>(height * width, 1) * Index{sizeof(T)})) {
    View<T>::operator=(view(reinterpret_cast<T*>(memory.get()), height, width));
  }
  [[nodiscard]] View<T> all() const { return *this; }
  void conjugate() const {
    if constexpr (is_complex<T>)
      std::transform(this->data, this->data + this->rows * this->columns, this->data,
                     codelets::conjugated<T>);
  }

  std::shared_ptr<std::byte> memory;
};

/// They lie on the GPU of another matrix, if they are long enough to be worth a call each, and
/// otherwise on the host.
template <Scalar T>
class LongColumns {
 public:
  LongColumns(runtime::Engine& engine, Index rows, Index columns, const runtime::Location& other) {
    constexpr Index worth_a_call = 1 << 15;
    const Index bytes = std::max<Index>(rows * columns, 1) * Index{sizeof(T)};
    if (other.kind == MemoryKind::device && rows >= worth_a_call)
      memory_ = engine.lend_on_gpu(other.device, bytes);
    if (memory_) location = other;
    if (!memory_) memory_ = runtime::allocate_zeros(bytes);
    all = view(reinterpret_cast<T*>(memory_.get()), rows, columns);
  }

  [[nodiscard]] double length(Index j, const Options& options) const {
    return is_on_gpu() ? norm_of<T>(Norm::frobenius, column(j), options) : length_of<T>(column(j));
  }

  void scale(Index j, Real<T> factor, const Options& options) const {
    if (is_on_gpu()) return starling::scale<T>(factor, column(j), options).wait();
    for (Index i = 0; i < all.rows; ++i) all(i, j) *= factor;
  }

  View<T> all;
  runtime::Location location;

 private:
  [[nodiscard]] bool is_on_gpu() const { return location.kind == MemoryKind::device; }
  [[nodiscard]] View<T> column(Index j) const { return all.block(0, j, all.rows, 1); }

  std::shared_ptr<std::byte> memory_;
};

}  // namespace starling::api
