#include "codelets/sparse/spmm.hpp"

#include <array>

namespace starling::codelets {
namespace {

/// The sums of a row stay in registers, for a group of columns at a time.
template <Scalar T, bool RowMajor>
struct CoreProduct {
  SparseView<T> a;
  View<const T> x;
  View<T> y;
  T alpha;
  T beta;

  /// Column-major groups are few streams through X and Y. Row-major ones are whole cache lines.
  void run() const {
    if constexpr (RowMajor) {
      for (Index i = 0; i < a.rows(); ++i) groups<64 / sizeof(T)>({i, 1}, 0);
    } else {
      groups<4>({0, a.rows()}, 0);
    }
  }

  /// The columns from `j` on, in groups of `Width` and then in narrower ones.
  template <Index Width>
  void groups(runtime::Range rows, Index j) const {
    for (; j + Width <= (RowMajor ? y.rows : y.columns); j += Width) {
      for (Index i = rows.first; i < rows.first + rows.size; ++i) row<Width>(i, j);
    }
    if constexpr (Width > 1) groups<Width / 2>(rows, j);
  }

  template <Index Width>
  void row(Index i, Index j) const {
    std::array<T, Width> sums{};
    const Index end = a.starts.data[i + 1] - a.base;
    for (Index at = a.starts.data[i] - a.base; at < end; ++at) {
      const T value = a.values.data[at];
      const Index k = a.columns.data[at] - a.base;
#pragma GCC unroll 16
      for (Index c = 0; c < Width; ++c) sums[c] += times(value, entry(x, k, j + c));
    }
#pragma GCC unroll 16
    for (Index c = 0; c < Width; ++c) {
      T& result = entry(y, i, j + c);
      result = beta == T{0} ? times(alpha, sums[c]) : times(alpha, sums[c]) + times(beta, result);
    }
  }

  template <class U>
  static U& entry(const View<U>& matrix, Index i, Index j) {
    return RowMajor ? matrix(j, i) : matrix(i, j);
  }
};

}  // namespace

template <Scalar T>
void Spmm<T>::cpu(Cpu& /*cpu*/, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta,
                  const SpmmVariant& variant) {
  if (variant.row_major) {
    CoreProduct<T, true>{a, x, y, alpha, beta}.run();
  } else {
    CoreProduct<T, false>{a, x, y, alpha, beta}.run();
  }
}

template <Scalar T>
Variants spmm_variants(SparseUse<const T> a, Use<const T> x, Use<T> y, T alpha, T beta,
                       SpmmVariant variant, bool for_gpu) {
  if (!for_gpu) return variants_of(make_task<Spmm<T>>(a, x, y, alpha, beta, variant));
  Variants variants;
  for (const SpmmMethod method :
       {SpmmMethod::balanced, SpmmMethod::in_place, SpmmMethod::cusparse}) {
    variant.method = method;
    if (!method_suits(spmm_shape(a, x.shape(), variant))) continue;
    variants.push_back(make_task<Spmm<T>>(a, x, y, alpha, beta, variant));
  }
  return variants;
}

STARLING_INSTANTIATE(struct Spmm)
STARLING_INSTANTIATE_FUNCTION(spmm_variants)

}  // namespace starling::codelets
