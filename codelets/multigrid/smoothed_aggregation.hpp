// The set-up of algebraic multigrid, for either executor. It works in double precision.
#pragma once

#include "codelets/multigrid/scaled_matrix.hpp"
#include "codelets/multigrid/set_up.hpp"

namespace starling::codelets {

/// The tentative prolongator after one step of Jacobi, and as it is. They have no rows if no
/// further level is worth having, and the first has none if it would have over `most` entries.
template <class Executor, class D>
std::array<Csr<D>, 2> prolongators_for(Executor& on, const ScaledMatrix<D>& scaled,
                                       NearNullSpace<D>& space, Index most) {
  Couplings couplings = couplings_from(on, node_couplings(on, scaled, space));
  const Aggregates aggregates = aggregate(on, couplings);
  const Csr<D> step = jacobi_matrix(on, scaled, space, couplings);
  couplings = {};
  const Csr<D> tentative = tentative_prolongator(on, space, aggregates, scaled.sizes);
  if (tentative.columns == 0 || 5 * tentative.columns > 4 * tentative.rows) return {};

  // A step is I − ω·D⁻¹A, for ω = 4 / 3ρ. A factor on P changes nothing, so this is that over −ω.
  const D shift{-0.75 * spectral_radius(on, scaled, step)};
  const CsrEntries<D> rows = step.entries();
  on.for_each(step.rows, [=] STARLING_ANYWHERE(Index i) { add_to_diagonal(rows, i, shift); });
  return {on.product(step, tentative, most), tentative};
}

/// Pᴴ·A·P, which has no rows if it would have over `most` entries. Only if it has does `level` get
/// P.
template <class Executor, class D>
Csr<D> galerkin_product(Executor& on, const Csr<D>& a, const Csr<D>& p, MultigridLevel<D>& level,
                        Index most) {
  if (p.rows == 0) return {};
  const Csr<D> restriction = on.adjoint(p);
  const Csr<D> ap = on.product(a, p, 4 * most);
  Csr<D> next = ap.rows > 0 ? on.product(restriction, ap, most) : ap;
  if (next.rows == 0) return next;
  level.prolongator = p;
  level.restriction = restriction;
  return next;
}

/// The rounding error in the next level's diagonal, from `factor` times `noise` in this one's.
template <class Executor, class D>
Array<double> noise_after(Executor& on, const Csr<D>& restriction, const Array<double>& noise,
                          double factor) {
  auto next = on.template array<double>(restriction.rows);
  const CsrEntries<D> rows = restriction.entries();
  const double* const fine = noise.data;
  double* const coarse = next.data;
  on.for_each(next.size, [=] STARLING_ANYWHERE(Index i) {
    double sum = 0;
    for (int at = rows.begin(i), end = rows.end(i); at < end; ++at)
      sum += squared_modulus(rows.values[at]) * (factor * fine[rows.column(at)]);
    coarse[i] = sum;
  });
  return next;
}

/// Prolongators follow the jumps in the coefficients, so they serve only while those stay put. A
/// common factor does no harm.
template <class Executor>
bool have_changed_alike(Executor& on, const Array<double>& before, const Array<double>& after) {
  double spread = 1;
  for (const bool is_growth : {true, false}) {
    const double* const from = is_growth ? before.data : after.data;
    const double* const to = is_growth ? after.data : before.data;
    spread *= on.largest(
        before.size, [=] STARLING_ANYWHERE(Index i) { return std::fmax(to[i] / from[i], 0.0); });
  }
  return spread <= 4;
}

/// Times `factor`. It shares the entries if they stay as they are.
template <class To, class Executor, class From>
Array<To> converted(Executor& on, const Array<From>& array, double factor = 1) {
  if constexpr (std::is_same_v<To, From>) {
    if (factor == 1) return array;
  }
  Array<To> result = on.template array<To>(array.size);
  const From* const from = array.data;
  To* const to = result.data;
  on.for_each(array.size, [=] STARLING_ANYWHERE(Index i) {
    to[i] = rounded_to<To>(factor * widened(from[i]));
  });
  return result;
}

/// Entries in one place add up, by a product with the identity. Only rows that are not sorted can
/// have such.
template <class Executor, class D>
Csr<D> without_repeats(Executor& on, const Csr<D>& a) {
  const CsrEntries<D> rows = a.entries();
  const bool is_unsorted = on.any(a.rows, [=] STARLING_ANYWHERE(Index i) {
    bool falls = false;
    for (int at = rows.begin(i) + 1, end = rows.end(i); at < end; ++at)
      falls |= rows.indices[at] <= rows.indices[at - 1];
    return falls;
  });
  if (!is_unsorted) return a;
  const auto numbers = on.template array<std::int32_t>(a.rows + 1);
  std::int32_t* const number = numbers.data;
  on.for_each(numbers.size,
              [=] STARLING_ANYWHERE(Index i) { number[i] = static_cast<std::int32_t>(i); });
  const Csr<D> identity{a.rows, a.rows, numbers, numbers, filled_array(on, a.rows, D{1})};
  Csr<D> summed = on.product(a, identity, a.values.size);
  if (summed.values.size < a.values.size) return summed;
  return a;
}

template <Scalar T, class Executor, class D>
MultigridLevel<T> rounded_level(Executor& on, const MultigridLevel<D>& level) {
  const auto vector = [&](const Array<D>& of) {
    return converted<Plain<T>>(on, of).template as<T>();
  };
  const auto matrix = [&](const Csr<D>& of) { return of.with(vector(of.values)); };
  return {matrix(level.a), vector(level.d), matrix(level.prolongator), matrix(level.restriction),
          vector(level.inverse)};
}

template <class Executor, Scalar T>
void smoothed_aggregation(Executor& on, const Csr<T>& given, MultigridJob<T>& job) {
  using D = Plain<Double<T>>;
  constexpr Index small = 150;
  const Index most = 2 * given.values.size + small * small;
  Csr<D> a = given.with(
      converted<D>(on, given.values.template as<Plain<T>>(), std::ldexp(1.0, job.shift)));
  a = without_repeats(on, a);
  Transfers<T> transfers = job.transfers;
  bool ended_well = false;
  NearNullSpace<D> space;
  Array<double> noise;
  bool reuses = false;
  std::vector<MultigridLevel<T>> levels;
  while (a.rows > 0) {
    const bool is_first = levels.empty();
    ScaledMatrix<D> scaled = scaled_matrix(on, a, noise);
    if (is_first) {
      noise = scaled.sizes;
      reuses = transfers.diagonal.size > 0 && transfers.location == job.location &&
               have_changed_alike(on, transfers.diagonal, scaled.sizes);
      if (!reuses) {
        transfers.prolongators.clear();
        transfers.diagonal = scaled.sizes;
        transfers.location = job.location;
        space = first_near_null_space(on, a.rows, job.near_null_space);
      }
    }
    MultigridLevel<D> level;
    if (!is_first) level.a = a;
    Csr<D> next;
    if (a.rows <= small && !is_first) {
      level.inverse = inverse_of(on, scaled, noise);
      ended_well = std::isfinite(size_of_entry(entries_on_host(on, level.inverse).front()));
    } else {
      level.d = smoother_of(on, scaled);
      std::array<Csr<D>, 2> candidates;
      if (reuses) candidates[0] = transfers.prolongators.at(levels.size());
      if (!reuses) candidates = prolongators_for(on, scaled, space, 4 * most);
      scaled = {};
      // On a graph that is unlike a mesh, a smoothed prolongator makes the next level nearly dense.
      for (Csr<D>& p : candidates) {
        if (next.rows == 0) next = galerkin_product(on, a, std::exchange(p, {}), level, most);
      }
      // The rounding of A's entries tells a singular level from a nearly singular one.
      noise = noise_after(on, level.restriction, noise,
                          is_first ? 16.0 * std::numeric_limits<Real<T>>::epsilon() : 1);
    }
    if (!reuses && job.keeps_transfers) transfers.prolongators.push_back(level.prolongator);
    levels.push_back(rounded_level<T>(on, level));
    a = next;
  }
  job.levels = std::move(levels);
  // Those of a matrix with a NaN, or with couplings too weak to coarsen by, would serve no other.
  if (job.keeps_transfers && ended_well) job.transfers = transfers;
}

/// The caller's rows, as a matrix that borrows them.
template <class Executor, Scalar T>
Csr<T> csr_over(Executor& on, const SparseView<T>& a) {
  const auto borrowed = []<class U>(View<const U> column) {
    return Array<U>{const_cast<U*>(column.data), column.rows};
  };
  Csr<T> matrix{a.rows(),           a.rows(), borrowed(a.starts), borrowed(a.columns),
                borrowed(a.values), a.base};
  if (a.base == 0) return matrix;
  matrix.starts = on.template array<std::int32_t>(a.starts.rows);
  const std::int32_t* const from_one = a.starts.data;
  std::int32_t* const starts = matrix.starts.data;
  on.for_each(a.starts.rows, [=] STARLING_ANYWHERE(Index i) { starts[i] = from_one[i] - 1; });
  return matrix;
}

}  // namespace starling::codelets
