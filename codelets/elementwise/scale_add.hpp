// Scaling and adding matrices, entry by entry.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

/// B = α·A + β·B. With β = 0, B is not read.
template <Scalar T>
struct Add {
  static constexpr Kernel kernel{"add", precision_of<T>};

  static Cost cost(T /*alpha*/, View<const T> a, T beta, View<T> /*b*/) {
    return {0, (beta == T{0} ? 2 : 3) * bytes_of(a)};
  }
  static void cpu(Cpu& cpu, T alpha, View<const T> a, T beta, View<T> b);
  static void cuda(Cuda& cuda, T alpha, View<const T> a, T beta, View<T> b);
};

template <Scalar T>
void add(Submitter& graph, const Hints& hints, T alpha, const Tile<T>& a, T beta,
         const Tile<T>& b) {
  graph.submit<Add<T>>(hints, alpha, read(a), beta, scaled(b, beta));
}

/// C = β·C. With β = 0 the result is zero, whatever C held.
template <Scalar T>
struct Scale {
  static constexpr Kernel kernel{"scale", precision_of<T>};

  static Cost cost(View<T> c, T beta) {
    if (beta == T{0}) return {0, bytes_of(c)};
    return {(flops_per_product<T> / 2) * real_of(c.rows * c.columns), 2 * bytes_of(c)};
  }
  static void cpu(Cpu& cpu, View<T> c, T beta);
  static void cuda(Cuda& cuda, View<T> c, T beta);
};

template <Scalar T>
void scale(Submitter& graph, const Hints& hints, const Tile<T>& c, T beta) {
  graph.submit<Scale<T>>(hints, scaled(c, beta), beta);
}

/// A = diag(h)·A.
template <Scalar T>
struct ScaleRows {
  static constexpr Kernel kernel{"scale_rows", precision_of<T>};

  static Cost cost(View<const T> h, View<T> a) {
    return {(flops_per_product<T> / 2) * real_of(a.rows * a.columns),
            bytes_of(h) + 2 * bytes_of(a)};
  }
  static void cpu(Cpu& cpu, View<const T> h, View<T> a);
  static void cuda(Cuda& cuda, View<const T> h, View<T> a);
};

template <Scalar T>
void scale_rows(Submitter& graph, const Hints& hints, const Tile<T>& h, const Tile<T>& a) {
  graph.submit<ScaleRows<T>>(hints, read(h), update(a));
}

}  // namespace starling::codelets
