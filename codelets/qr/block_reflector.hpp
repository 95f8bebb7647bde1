// A panel's Householder reflectors as one block, H = I − V·T·Vᴴ. V lies below the diagonal of the
// panel, which is not wide, and has ones on it. T is upper triangular, with the reflectors' τ on
// its diagonal, and its zeros are stored.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

/// As a row.
template <class T>
View<T> diagonal_of(View<T> a) {
  return view(a.data, 1, a.columns, a.ld + 1);
}

/// The parts of C that meet V's square top and its other rows.
template <class T>
std::pair<View<T>, View<T>> top_and_rest(Side side, View<T> c, Index width) {
  if (side == Side::left)
    return {c.block(0, 0, width, c.columns), c.block(width, 0, c.rows - width, c.columns)};
  return {c.block(0, 0, c.rows, width), c.block(0, width, c.rows, c.columns - width)};
}

/// Factors the panel into R and V, and sets T. `tau` is a row, and may be left out.
template <Scalar T>
struct QrPanel {
  static constexpr Kernel kernel{
      "qr_panel", precision_of<T>, {.cpu = {0.4}, .cuda = {0.4, 2.5e-6}}};

  static Cost cost(View<T> a, View<T> t, View<T> /*tau*/) {
    const double width = real_of(t.rows);
    return {flops_per_product<T> * width * width * (1.5 * real_of(a.rows) - width / 2),
            8 * bytes_of(a), width};
  }
  static void cpu(Cpu& cpu, View<T> a, View<T> t, View<T> tau);
  static void cuda(Cuda& cuda, View<T> a, View<T> t, View<T> tau);
};

/// Completes a T that has only its diagonal, and zeros elsewhere. T = D·(I + U)⁻¹, where D has the
/// τ, and U is the part of Vᴴ·V·D above the diagonal. Unlike T's inverse, that exists where a τ is
/// 0.
template <Scalar T>
struct JoinReflectors {
  static constexpr Kernel kernel{
      "join_reflectors", precision_of<T>, {.cpu = {0.7}, .cuda = {0.4, 0.2e-6}}};

  static Cost cost(View<const T> v, View<T> t) {
    const double width = real_of(t.rows);
    return {flops_per_product<T> * width * width * (real_of(v.rows) + 3 * width) / 2,
            bytes_of(v) + 8 * bytes_of(t), width};
  }
  static void cpu(Cpu& cpu, View<const T> v, View<T> t);
  static void cuda(Cuda& cuda, View<const T> v, View<T> t);
};

/// C = op(H)·C, or C·op(H). The operation is none or the adjoint. On the left, W = op(T)·Vᴴ·C and C
/// −= V·W. On the right, W = C·V·op(T) and C −= W·Vᴴ.
template <Scalar T>
struct ApplyReflectors {
  static constexpr Kernel kernel{
      "apply_reflectors", precision_of<T>, {.cpu = {0.9}, .cuda = {0.75, 8e-6}}};

  static Cost cost(Side /*side*/, Operation /*operation*/, View<const T> v, View<const T> /*t*/,
                   View<T> c) {
    return {2 * flops_per_product<T> * real_of(v.columns) * real_of(c.rows) * real_of(c.columns),
            2 * bytes_of(v) + 3 * bytes_of(c), 6};
  }
  static void cpu(Cpu& cpu, Side side, Operation operation, View<const T> v, View<const T> t,
                  View<T> c);
  static void cuda(Cuda& cuda, Side side, Operation operation, View<const T> v, View<const T> t,
                   View<T> c);
};

}  // namespace starling::codelets
