// The kernels that factor a leaf, a panel's next few columns, through their Gram matrix.
//
// Cholesky's factor R₁ of AᴴA gives Q₁ = A·R₁⁻¹. However poor R₁ is, Q₁·R₁ is A to rounding, since
// Q₁ comes from substitution. If Q₁ᴴQ₁ is then near I, its factor R₂ makes Q = Q₁·R₂⁻¹ orthonormal
// to rounding (CholeskyQR2). So that matrix says whether the leaf is safe, and A is changed only
// after that. Householder's vectors are the L of Q − S = L·U, for signs S that are chosen on the
// way and make pivoting needless (Ballard and others' reconstruction, as in LAPACK's ?orhr_col).
#pragma once

#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {

/// A thread keeps a row of a leaf in its registers.
template <class D>
inline constexpr int leaf_width = std::floating_point<D> ? 64 : 32;

/// Row after row. A narrower leaf is padded with the identity.
template <class D, int Padding = 0>
struct LeafSquare {
  D entries[leaf_width<D>][leaf_width<D> + Padding];

  __device__ D& operator()(int i, int j) { return entries[i][j]; }
  __device__ const D& operator()(int i, int j) const { return entries[i][j]; }
};

template <class D>
struct LeafFactors {
  LeafSquare<D> first;    ///< R₁.
  LeafSquare<D> upper;    ///< U·R₂, by which Q₁'s lower rows are divided to give V's.
  LeafSquare<D> divisor;  ///< −Lᴴ·S·R₂, by which that is divided to give T.
  LeafSquare<D> t;
};

/// A square in the registers of a thread block, dealt out in both directions to 16 × 16 threads.
template <class D>
class SpreadSquare {
 public:
  static constexpr int side = 16;
  static constexpr int count = leaf_width<D> / side;
  static_assert(side * side == block_threads);

  /// Calls `visit(entry, i, j)` for this thread's entries.
  template <class Visit>
  __device__ void for_each(Visit visit) {
#pragma unroll
    for (int a = 0; a < count; ++a) {
#pragma unroll
      for (int b = 0; b < count; ++b) visit(own_[a][b], row(a), column(b));
    }
  }

  __device__ void load(View<const D> from, D padding) {
    for_each([&](D& entry, int i, int j) {
      entry = i < from.columns && j < from.columns ? from(i, j) : i == j ? padding : D{};
    });
  }

  /// Gaussian elimination, with one barrier for each column. Step k leaves row and column k in
  /// `out` as it found them. It takes `in_column(i, k)`·`in_row(k, j)` / `in_row(k, k)` off the
  /// rest.
  template <class InColumn, class InRow>
  __device__ void eliminate(LeafSquare<D, 1>& out, InColumn in_column, InRow in_row) {
#pragma unroll
    for (int first = 0; first < count; ++first) {
#pragma unroll 1
      for (int k = first * side; k < (first + 1) * side; ++k) {
#pragma unroll
        for (int a = first; a < count; ++a) {
          if (row(first) == k && column(a) >= k) out(k, column(a)) = own_[first][a];
          if (column(first) == k && row(a) > k) out(row(a), k) = own_[a][first];
        }
        __syncthreads();
        const D inverse = quotient(D{1}, in_row(k, k));
        D right[count];
#pragma unroll
        for (int b = first; b < count; ++b) right[b] = column(b) > k ? in_row(k, column(b)) : D{};
#pragma unroll
        for (int a = first; a < count; ++a) {
          const D left = row(a) > k ? in_column(row(a), k) * inverse : D{};
#pragma unroll
          for (int b = first; b < count; ++b) own_[a][b] = own_[a][b] - left * right[b];
        }
      }
    }
  }

  /// Becomes R, for the Hermitian Rᴴ·R that it holds. That is NaN unless it is positive definite.
  __device__ void take_cholesky_factor(LeafSquare<D, 1>& room) {
    eliminate(
        room, [&](int i, int k) { return conjugate(room(k, i)); },
        [&](int k, int j) { return j == k ? D{real_part(room(k, k))} : room(k, j); });
    for_each([&](D& entry, int i, int j) {
      const auto scale = rsqrt(real_part(room(i, i)));
      entry = j > i ? scale * room(i, j) : j == i ? D{scale * real_part(room(i, i))} : D{};
    });
  }

 private:
  __device__ static int row(int a) { return static_cast<int>(threadIdx.x) % side + a * side; }
  __device__ static int column(int b) { return static_cast<int>(threadIdx.x) / side + b * side; }

  D own_[count][count];
};

// One thread block, bound by latency.
template <class D>
__global__ void __launch_bounds__(block_threads)
    factor_gram(View<const D> gram, LeafFactors<D>* factors) {
  __shared__ LeafSquare<D, 1> room;
  SpreadSquare<D> square;
  square.load(gram, D{1});
  square.take_cholesky_factor(room);
  square.for_each([&](D entry, int i, int j) { factors->first(i, j) = entry; });
}

/// What `rebuild_reflectors` keeps in shared memory.
template <class D>
struct RebuildingRoom {
  LeafSquare<D, 1> second;  ///< R₂, and at last S·R₂.
  LeafSquare<D, 1> lu;
};

// From Q₁ᴴQ₁ and Q₁'s top: the leaf's R, V's top with its ones and zeros, and the two triangles
// that give the rest. It runs only if `*done` columns come before the leaf, and adds the leaf's
// own if that is safe. One thread block, bound by latency.
template <class D>
__global__ void __launch_bounds__(block_threads)
    rebuild_reflectors(View<const D> gram, View<const D> q, LeafFactors<D>* factors, View<D> v,
                       View<D> r, int before, int* done) {
  using R = decltype(real_part(D{}));
  constexpr int n = leaf_width<D>;
  if (*done != before) return;
  extern __shared__ double2 rebuilding_room[];
  RebuildingRoom<D>& room = *reinterpret_cast<RebuildingRoom<D>*>(rebuilding_room);
  LeafSquare<D, 1>& second = room.second;
  LeafSquare<D, 1>& lu = room.lu;

  // Entries within 1 / 4n of the identity's keep the eigenvalues between 1/2 and 3/2.
  SpreadSquare<D> square;
  square.load(gram, D{1});
  bool is_unsafe = false;
  square.for_each([&](D entry, int i, int j) {
    is_unsafe |= !(size_of_entry(i == j ? entry - D{1} : entry) <= 0.25 / n);
  });
  if (__syncthreads_or(is_unsafe)) return;
  square.take_cholesky_factor(lu);
  square.for_each([&](D entry, int i, int j) { second(i, j) = entry; });
  __syncthreads();

  // Q₁ − S·R₂ = L·(U·R₂), so Q itself is not needed.
  const auto sign = [&](int k) { return real_part(lu(k, k)) < 0 ? R{1} : R{-1}; };
  const auto upper = [&](int k, int j) { return lu(k, j) - sign(k) * second(k, j); };
  square.load(q, D{});
  square.eliminate(
      lu, [&](int i, int k) { return lu(i, k); }, upper);

  // A column that is reduced already is left to cuSOLVER, which gives it τ = 0, as LAPACK does.
  const int own = static_cast<int>(threadIdx.x) % n;
  const R nearly_one = 1 - n * std::numeric_limits<R>::epsilon();
  if (__syncthreads_or(abs(real_part(lu(own, own))) >= nearly_one * real_part(second(own, own))))
    return;

  SpreadSquare<D> signed_second;
  signed_second.for_each([&](D& entry, int i, int j) { entry = sign(i) * second(i, j); });
  square.for_each([&](D& entry, int i, int j) {
    factors->upper(i, j) = j >= i ? upper(i, j) : D{};
    entry = j < i ? quotient(lu(i, j), upper(j, j)) : j == i ? D{1} : D{};
    if (i < v.columns && j < v.columns) v(i, j) = entry;
  });
  __syncthreads();
  signed_second.for_each([&](D entry, int i, int j) { second(i, j) = entry; });
  square.for_each([&](D entry, int i, int j) { lu(i, j) = entry; });
  __syncthreads();

  square.for_each([](D& entry, int /*i*/, int /*j*/) { entry = D{}; });
  signed_second = square;
#pragma unroll 4
  for (int k = 0; k < n; ++k) {
    square.for_each([&](D& sum, int i, int j) { sum = sum - conjugate(lu(k, i)) * second(k, j); });
    signed_second.for_each(
        [&](D& sum, int i, int j) { sum = sum + second(i, k) * factors->first(k, j); });
  }
  square.for_each([&](D entry, int i, int j) { factors->divisor(i, j) = entry; });
  signed_second.for_each([&](D entry, int i, int j) {
    if (i < v.columns && j < v.columns) r(i, j) = entry;
  });
  if (threadIdx.x == 0) *done = before + static_cast<int>(v.columns);
}

inline constexpr int dividing_threads = 128;

// X = B·U⁻¹ by substitution, a row to a thread, if at least `needed` columns are `*done`. Given
// `factors`, the last thread block finds their T instead. Bound by reading U from shared memory.
template <class D>
__global__ void __launch_bounds__(dividing_threads)
    divide_rows(View<const D> b, const LeafSquare<D>* divisor, View<D> x, LeafFactors<D>* factors,
                int needed, const int* done) {
  constexpr int n = leaf_width<D>;
  if (*done < needed) return;
  const bool finds_t = factors != nullptr && blockIdx.x == gridDim.x - 1;
  const LeafSquare<D>& given = finds_t ? factors->divisor : *divisor;
  __shared__ __align__(16) LeafSquare<D> u;  // With the inverses on its diagonal.
#pragma unroll 8
  for (int at = threadIdx.x; at < n * n; at += dividing_threads)
    u(at / n, at % n) = given(at / n, at % n);
  __syncthreads();
  if (threadIdx.x < n) u(threadIdx.x, threadIdx.x) = quotient(D{1}, u(threadIdx.x, threadIdx.x));
  __syncthreads();

  // Entry j of row i is at i·down + j·across.
  const D* const from = finds_t ? &factors->upper(0, 0) : b.data;
  D* const to = finds_t ? &factors->t(0, 0) : x.data;
  const Index down = finds_t ? n : 1;
  const Index from_across = finds_t ? 1 : b.ld;
  const Index to_across = finds_t ? 1 : x.ld;
  const Index rows = finds_t ? n : b.rows;
  const int columns = finds_t ? n : static_cast<int>(b.columns);
  const Index stride = Index{gridDim.x - (factors != nullptr && !finds_t)} * dividing_threads;
  for (Index i = finds_t ? threadIdx.x : thread_in_grid(); i < rows; i += stride) {
    D row[n];
#pragma unroll
    for (int j = 0; j < n; ++j) row[j] = j < columns ? from[i * down + j * from_across] : D{};
    // Or else the compiler would load all of U once for all rows, and have nowhere to keep it.
    asm volatile("" ::: "memory");
#pragma unroll
    for (int k = 0; k < n; ++k) {
      row[k] = row[k] * u(k, k);
#pragma unroll
      for (int j = k + 1; j < n; ++j) row[j] = row[j] - row[k] * u(k, j);
      if (k < columns) to[i * down + k * to_across] = row[k];
    }
  }
}

// W = Tᴴ·W, or zero unless `needed` columns are `*done`. A thread block takes a column, and the
// first one keeps T's diagonal in `taus`. Bound by latency.
template <class D>
__global__ void multiply_by_t(const LeafFactors<D>* factors, View<D> w, View<D> taus, int needed,
                              const int* done) {
  __shared__ D column[leaf_width<D>];
  const int i = static_cast<int>(threadIdx.x);
  const bool is_safe = *done >= needed;
  if (blockIdx.x == 0 && is_safe) taus(i, i) = factors->t(i, i);
  if (blockIdx.x >= w.columns) return;
  column[i] = w(i, blockIdx.x);
  __syncthreads();
  D sum{};
#pragma unroll 16
  for (int k = 0; k < blockDim.x; ++k) sum = sum + conjugate(factors->t(k, i)) * column[k];
  w(i, blockIdx.x) = is_safe ? sum : D{};
}

// Puts the safe leaves' triangles, which lie side by side in `r`, back on A's diagonal.
template <class D>
__global__ void restore_triangles(View<const D> r, View<D> a, const int* done) {
  for_each_entry(r.rows, *done, [&](Index i, Index j) {
    const Index row = j / leaf_width<D> * leaf_width<D> + i;
    if (row <= j) a(row, j) = r(i, j);
  });
}

}  // namespace starling::codelets
