#include "codelets/multigrid/smoothed_aggregation.hpp"

#include <random>

#include "codelets/multigrid/near_null_space.hpp"
#include "codelets/multigrid/pseudo_inverse.hpp"

namespace starling::codelets {
namespace {

/// One level's matrix. Sizes are taken after its rows and columns have been scaled alike to a unit
/// diagonal, so the units of the unknowns do not matter.
template <Scalar T>
class Coarsening {
 public:
  /// A diagonal entry that does not exceed its `noise` counts as zero. It is what remains of a part
  /// of the mesh that floats freely, and its row is left alone.
  Coarsening(Team* team, const SparseData<T>& a, std::span<const double> noise)
      : team_(team), a_(a), diagonal_(a.rows), sizes_(a.rows), scales_(a.rows) {
    for_each_row(team, a.rows, [&](Index i) {
      for_each_in_row(a, i, [&](Index j, T value) { diagonal_[i] += j == i ? value : 0; });
      if (!(std::abs(diagonal_[i]) > noise[i])) return;
      sizes_[i] = std::abs(diagonal_[i]);
      scales_[i] = 1 / std::sqrt(sizes_[i]);
    });
  }

  /// ℓ1-Jacobi's, for which Gershgorin's theorem bounds the eigenvalues by 1.
  [[nodiscard]] std::vector<T> smoother() const {
    std::vector<T> d(a_.rows);
    for_each_row(team_, a_.rows, [&](Index i) {
      double sum = 0;
      for_each_in_row(a_, i, [&](Index j, T value) { sum += scaled_size(i, j, value); });
      if (sizes_[i] > 0) d[i] = T{1} / (sum * diagonal_[i]);
    });
    return d;
  }

  /// Gives `level` its two transfers, moves `space` on to the next level, and returns that one's
  /// matrix. It has no rows if no level is worth having.
  SparseData<T> coarsen(NearNullSpace<T>& space, MultigridLevel<T>& level,
                        Index most_entries) const {
    SparseData<T> tentative;
    std::optional<SparseData<T>> p;
    {
      const Couplings couplings(node_couplings(space));
      SparseData<T> step = jacobi_matrix(space, couplings);
      tentative = space.coarsen(aggregate(couplings), sizes_);
      if (tentative.columns == 0 || 5 * tentative.columns > 4 * a_.rows) return {};
      const double weight = 4.0 / 3 / spectral_radius(step);
      for_each_row(team_, a_.rows, [&](Index i) {
        for (Index at = step.row_start[i]; at < step.row_start[i + 1]; ++at)
          step.values[at] *= -weight;
        step.values[step.row_start[i]] += 1;
      });
      p = product_of(team_, step, tentative, 4 * most_entries);
    }
    // On a graph that is unlike a mesh, a smoothed prolongator makes the next level nearly dense.
    std::optional<SparseData<T>> next;
    if (p) next = galerkin_product(std::move(*p), level, most_entries);
    if (!next) next = galerkin_product(std::move(tentative), level, most_entries);
    return std::move(next).value_or(SparseData<T>{});
  }

  /// The rounding error in the next level's diagonal.
  [[nodiscard]] static std::vector<double> noise_after(const SparseData<T>& restriction,
                                                       std::span<const double> noise) {
    std::vector<double> next(restriction.rows);
    for (Index i = 0; i < restriction.rows; ++i)
      for_each_in_row(restriction, i, [&](Index j, T r) { next[i] += std::norm(r) * noise[j]; });
    return next;
  }

  /// Without the directions in which A is no larger than its rounding errors.
  [[nodiscard]] std::vector<T> inverse(std::span<const double> noise) const {
    const Index n = a_.rows;
    const auto scale = [&](Index i) { return sizes_[i] > 0 ? 1 / std::sqrt(noise[i]) : 0; };
    std::vector<T> dense(n * n);
    for (Index i = 0; i < n; ++i)
      for_each_in_row(a_, i, [&](Index j, T v) { dense[i + j * n] = scale(i) * v * scale(j); });
    dense = pseudo_inverse(std::move(dense), n, 1);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) dense[i + j * n] = scale(i) * dense[i + j * n] * scale(j);
    }
    return dense;
  }

  [[nodiscard]] const std::vector<double>& diagonal_sizes() const { return sizes_; }

  /// The same with a prolongator that is known. A last level's has no columns.
  SparseData<T> coarsen_by(const SparseData<T>& p, MultigridLevel<T>& level,
                           Index most_entries) const {
    if (p.columns == 0) return {};
    return galerkin_product(p, level, most_entries).value_or(SparseData<T>{});
  }

 private:
  [[nodiscard]] double scaled_size(Index i, Index j, T value) const {
    const T scaled = scales_[i] * value * scales_[j];
    return is_complex<T> ? std::sqrt(std::norm(scaled)) : std::abs(std::real(scaled));
  }

  /// Pᴴ·A·P. Only if there is one does `level` get P.
  std::optional<SparseData<T>> galerkin_product(SparseData<T> p, MultigridLevel<T>& level,
                                                Index most_entries) const {
    const std::optional<SparseData<T>> ap = product_of(team_, a_, p, 4 * most_entries);
    if (!ap) return {};
    SparseData<T> restriction = adjoint_of(p);
    std::optional<SparseData<T>> next = product_of(team_, restriction, *ap, most_entries);
    if (!next) return {};
    level.prolongator = std::move(p);
    level.restriction = std::move(restriction);
    return next;
  }

  /// Frobenius's norms of the blocks between nodes.
  [[nodiscard]] SparseData<float> node_couplings(const NearNullSpace<T>& space) const {
    const std::vector<Index>& start = space.node_start;
    std::vector<std::int32_t> node_of(a_.rows);
    for (std::int32_t node = 0; node < space.nodes(); ++node)
      std::fill(node_of.begin() + start[node], node_of.begin() + start[node + 1], node);
    auto norms =
        make_by_rows<float>(team_, space.nodes(), space.nodes(), [&](Index node, auto add) {
          for (Index i = start[node]; i < start[node + 1]; ++i) {
            for_each_in_row(a_, i, [&](Index j, T value) {
              const double size = scaled_size(i, j, value);
              if (node_of[j] != node) add(node_of[j], static_cast<float>(size * size));
            });
          }
        });
    for (float& size : norms.values) size = std::sqrt(size);
    return norms;
  }

  // D⁻¹A, with each row's diagonal entry first. With one vector in the near null space, weak
  // entries go to the diagonal, in a way that leaves the product with it as it is. Otherwise an
  // anisotropic problem's levels would fill.
  [[nodiscard]] SparseData<T> jacobi_matrix(const NearNullSpace<T>& space,
                                            const Couplings& couplings) const {
    return make_by_rows<T>(team_, a_.rows, a_.rows, [&](Index row, auto add) {
      const std::int32_t i = narrow(row);
      add(i, 0);
      if (sizes_[i] == 0) return;
      const T d = T{1} / diagonal_[i];
      const bool may_drop = space.count == 1 && space.entries[i] != T{0};
      for_each_in_row(a_, i, [&](std::int32_t j, T value) {
        const bool stays = !may_drop || couplings.is_strong_for(i, scaled_size(i, j, value));
        stays ? add(j, d * value) : add(i, d * value * space.entries[j] / space.entries[i]);
      });
    });
  }

  /// By the power method, from below.
  [[nodiscard]] double spectral_radius(const SparseData<T>& step) const {
    constexpr int products = 8;
    std::minstd_rand random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): one matrix, one hierarchy
    std::vector<T> v(a_.rows);
    std::vector<T> next(a_.rows);
    for (Index i = 0; i < a_.rows; ++i)
      v[i] = scales_[i] * std::uniform_real_distribution(-1.0, 1.0)(random);
    for (int k = 0; k < products; ++k) {
      for_each_row(team_, a_.rows, [&](Index i) {
        T sum{0};
        for_each_in_row(step, i, [&](Index j, T value) { sum += times(value, v[j]); });
        next[i] = sum;
      });
      v.swap(next);
    }
    const auto length = [&](const std::vector<T>& of) {
      double sum = 0;
      for (Index i = 0; i < a_.rows; ++i) sum += std::norm(std::sqrt(sizes_[i]) * of[i]);
      return std::sqrt(sum);
    };
    return std::fmax(length(v) / length(next), 0.25);
  }

  Team* team_;
  const SparseData<T>& a_;
  std::vector<T> diagonal_;
  std::vector<double> sizes_;
  std::vector<double> scales_;
};

}  // namespace

template <Scalar T>
std::vector<MultigridLevel<T>> smoothed_aggregation(
    Team* team, SparseData<T> a, View<const T> near_null_space, double epsilon,
    const std::vector<SparseData<T>>* prolongators) {
  constexpr Index small = 150;
  const Index most_entries = 2 * std::ssize(a.values) + small * small;
  NearNullSpace<T> space(a.rows, near_null_space);
  std::vector<double> noise(a.rows);
  std::vector<MultigridLevel<T>> levels;
  for (bool goes_on = true; goes_on;) {
    MultigridLevel<T>& level = levels.emplace_back();
    const bool is_first = levels.size() == 1;
    const Coarsening<T> coarsening(team, a, noise);
    for (Index i = 0; i < a.rows && is_first; ++i)
      noise[i] = 16 * epsilon * coarsening.diagonal_sizes()[i];
    SparseData<T> next;
    if (a.rows <= small && !is_first) {
      level.inverse = coarsening.inverse(noise);
    } else {
      level.d = coarsening.smoother();
      next = prolongators == nullptr
                 ? coarsening.coarsen(space, level, most_entries)
                 : coarsening.coarsen_by(prolongators->at(levels.size() - 1), level, most_entries);
      noise = Coarsening<T>::noise_after(level.restriction, noise);
    }
    goes_on = next.rows > 0;
    if (!is_first) level.a = std::move(a);
    a = std::move(next);
  }
  return levels;
}

#define INSTANTIATE(T) STARLING_INSTANCE(smoothed_aggregation<T>)
STARLING_FOR_EACH_DOUBLE(INSTANTIATE)

}  // namespace starling::codelets
