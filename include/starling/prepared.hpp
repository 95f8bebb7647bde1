// A matrix that is checked, cut and sent to the GPU once, for many solves and products.
#pragma once

#include <memory>

#include <starling/csr.hpp>
#include <starling/options.hpp>

namespace starling {

namespace api {
template <Scalar T>
struct PreparedState;
struct Internals;
}  // namespace api

/// *Borrows* the caller's arrays, which must stay alive and unchanged for as long as it or a copy
/// of it lives. Copies share one state, and several threads may use it at once.
template <Scalar T>
class STARLING_API PreparedMatrix {
 public:
  explicit PreparedMatrix(const CsrView<T>& a, const Options& options = {});
  /// A dense matrix serves the solvers only.
  explicit PreparedMatrix(View<const T> a, const Options& options = {});

  /// Takes a sparse matrix with the same pattern and new values, which may be in the same arrays.
  /// Multigrid keeps what it can of its set-up. Earlier copies of this object keep the old matrix,
  /// so they must not be used if its arrays have changed.
  void update(const CsrView<T>& a, const Options& options = {});

  [[nodiscard]] Index rows() const noexcept;
  [[nodiscard]] Index columns() const noexcept;

 private:
  friend struct api::Internals;
  std::shared_ptr<const api::PreparedState<T>> state_;
};

template <class T>
PreparedMatrix(View<T>, const Options& = {}) -> PreparedMatrix<std::remove_const_t<T>>;

}  // namespace starling
