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
  if (!lu_->has_ordering() || !fits()) return 1;
  using Entry = codelets::Plain<T>;
  auto* next = reinterpret_cast<Entry*>(entries_.values.data());
  a_.for_each_entry([&](Index i, Index j, T value) {
    if (value == T{0}) return;
    *next++ = codelets::scaled_entry<Entry>(codelets::plain(value), scaling.rows[i],
                                            scaling.columns[j], 0);
  });
  std::fill(entries_.values.begin() + nonzeros_, entries_.values.end(),
            static_cast<Real<T>>(shift));
  return lu_->factor(room_);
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
