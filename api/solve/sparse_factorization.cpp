#include "api/solve/sparse_factorization.hpp"

#include "codelets/blas/gemm.hpp"

namespace starling::api {

using codelets::Ordering;

template <Scalar T>
bool SparseFactorization<T>::analyse(double seconds) {
  if (!lu_) {
    if (seconds_to_order(Ordering::minimum_degree) > seconds || bytes_to_analyse() > room_)
      return false;
    entries_.n = a_.order();
    a_.for_each_entry([&](Index i, Index j, T value) {
      // The analysis moves large entries to the diagonal, and must be able to compare them.
      if (value != T{0}) add(i, j, std::isfinite(std::abs(value)) ? value : T{1});
    });
    nonzeros_ = std::ssize(entries_.values);
    if (nonzeros_ >= entries_.n) lu_ = std::make_unique<codelets::SparseLu<T>>(entries_, ordering_);
    if (!lu_ || !lu_->has_ordering()) order_with_diagonal();
  }
  // Dissection seldom saves more than two thirds of the memory.
  const double dissecting = seconds_to_order(Ordering::nested_dissection);
  const bool may_pay = fits() ? seconds_to_factor() > 2 * dissecting : size().bytes < 4 * room_;
  if (has_dissected_ || !may_pay || dissecting > seconds) return true;
  has_dissected_ = true;
  auto other = std::make_unique<codelets::SparseLu<T>>(entries_, Ordering::nested_dissection);
  if (other->has_ordering() && other->size().entries < size().entries) {
    lu_ = std::move(other);
    ordering_ = Ordering::nested_dissection;
  }
  return true;
}

template <Scalar T>
void SparseFactorization<T>::add(Index row, Index column, T value) {
  entries_.rows.push_back(narrow(row + 1));
  entries_.columns.push_back(narrow(column + 1));
  entries_.values.push_back(value);
}

template <Scalar T>
void SparseFactorization<T>::order_with_diagonal() {
  lu_.reset();
  for (Index i = 0; i < entries_.n; ++i) add(i, i, std::numeric_limits<Real<T>>::min());
  lu_ = std::make_unique<codelets::SparseLu<T>>(entries_, ordering_);
}

template <Scalar T>
Index SparseFactorization<T>::factor(const Scaling& scaling, double shift) {
  if (shift != 0 && std::ssize(entries_.values) == nonzeros_) order_with_diagonal();
  if (!lu_->has_ordering()) return 1;
  if (!fits())
    throw codelets::LacksMemory("there is not enough memory for sparse LU of a singular matrix");
  using Entry = codelets::Plain<T>;
  auto* next = reinterpret_cast<Entry*>(entries_.values.data());
  a_.for_each_entry([&](Index i, Index j, T value) {
    if (value == T{0}) return;
    *next++ = codelets::scaled_entry<Entry>(codelets::plain(value), scaling.rows[i],
                                            scaling.columns[j], 0);
  });
  std::fill(entries_.values.begin() + nonzeros_, entries_.values.end(),
            static_cast<Real<T>>(shift));
  // The first factors are made to be sparse. If the caller wants others, those have not served.
  const bool is_careful = std::exchange(has_factored_, true) && shift == 0;
  balancing_ = {std::vector<double>(entries_.n, 1), std::vector<double>(entries_.n, 1)};
  if (!is_careful) balance();
  return lu_->factor(is_careful ? 0.5 : 0.01, room_) ? 0 : 1;
}

// Sinkhorn and Knopp's iteration, towards rows and columns whose sums are all 1. Equilibration
// alone can leave a saddle point's diagonal tiny beside its constraints, in the caller's choice of
// units. Each such pivot would be put off, which fills the factors.
template <Scalar T>
void SparseFactorization<T>::balance() {
  constexpr int most_sweeps = 40;
  std::vector<double>& rows = balancing_.rows;
  std::vector<double>& columns = balancing_.columns;
  const auto for_each_entry = [&](auto visit) {
    for (std::size_t k = 0; k < entries_.values.size(); ++k)
      visit(entries_.rows[k] - 1, entries_.columns[k] - 1, entries_.values[k]);
  };
  std::vector<double> sums(entries_.n);
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    const bool by_rows = sweep % 2 == 0;
    std::ranges::fill(sums, 0);
    for_each_entry([&](Index i, Index j, T value) {
      sums[by_rows ? i : j] +=
          rows[i] * columns[j] * codelets::size_of_entry(codelets::plain(value));
    });
    bool is_balanced = sweep > 0;
    for (Index i = 0; i < entries_.n; ++i) {
      double& scale = (by_rows ? rows : columns)[i];
      const double before = std::exchange(scale, std::clamp(scale / sums[i], 0x1p-20, 0x1p20));
      is_balanced = is_balanced && scale < 1.25 * before && before < 1.25 * scale;
    }
    if (is_balanced) break;
  }
  for (std::vector<double>* const scales : {&rows, &columns}) {
    for (double& scale : *scales) scale = std::ldexp(1.0, std::ilogb(scale));
  }
  for_each_entry(
      [&](Index i, Index j, T& value) { value *= static_cast<Real<T>>(rows[i] * columns[j]); });
}

template <Scalar T>
void SparseFactorization<T>::solve(Operation operation, View<T> b) {
  const auto scale_by = [&](const std::vector<double>& scales) {
    for (Index j = 0; j < b.columns; ++j) {
      for (Index i = 0; i < b.rows; ++i) b(i, j) *= static_cast<Real<T>>(scales[i]);
    }
  };
  const bool is_adjoint = operation == Operation::adjoint;
  scale_by(is_adjoint ? balancing_.columns : balancing_.rows);
  lu_->solve(operation, b);
  scale_by(is_adjoint ? balancing_.rows : balancing_.columns);
}

// Our copy while it grows, and the graph that MUMPS makes of it.
template <Scalar T>
double SparseFactorization<T>::bytes_to_analyse() const {
  return (2 * sizeof(T) + 32) * real_of(a_.stored_entries()) + 150 * real_of(a_.order());
}

// Ordering and assembly chase pointers, so their times vary little between machines. The rates are
// from finite-element meshes in two and three dimensions.
template <Scalar T>
double SparseFactorization<T>::seconds_to_order(Ordering ordering) const {
  const double rows = real_of(a_.order());
  const double entries = real_of(a_.stored_entries());
  return ordering == Ordering::minimum_degree ? 0.8e-6 * rows + 0.04e-6 * entries
                                              : 6e-6 * rows + 0.6e-6 * entries;
}

template <Scalar T>
double SparseFactorization<T>::seconds_to_factor() const {
  constexpr Index front = 256;
  const planning::Cost product = codelets::Gemm<T>::cost(front, front, front);
  const double per_flop =
      planner_.body(codelets::Gemm<T>::kernel, planning::Processor::cpu, product) / product.flops;
  return 1.5 * per_flop * size().flops + 1e-8 * size().entries + 1e-6 * real_of(a_.order());
}

template <Scalar T>
double SparseFactorization<T>::seconds_for(Index columns) const {
  // Refinement and the condition estimate make a few solves. Further columns share their passes.
  const double solving = 1.5e-9 * size().entries + 0.3e-6 * real_of(a_.order());
  return seconds_to_factor() + solving * (5 + real_of(columns) / 2);
}

STARLING_INSTANTIATE(class SparseFactorization)

}  // namespace starling::api
