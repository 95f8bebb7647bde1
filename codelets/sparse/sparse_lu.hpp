// Multifrontal LU of a sparse matrix, by MUMPS, on the calling thread.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/basics.hpp"

namespace starling::codelets {

/// After this failure, unlike others, a method that needs less memory may still succeed.
class LacksMemory : public Error {
 public:
  using Error::Error;
};

/// Entries in any order, with rows and columns that count from 1. Those in one place add up.
template <Scalar T>
struct Triplets {
  Index n = 0;
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  std::vector<T> values;
};

/// Nested dissection takes ten times as long to find, and gives large 3D meshes far less fill.
enum class Ordering { minimum_degree, nested_dissection };

/// As the ordering foresees it. The flops are those that it took, once A has been factored.
struct FactorSize {
  double flops = 0;
  double entries = 0;
  double bytes = 0;  ///< At the peak.
};

/// Throws `Error` if memory runs out. Calls on different threads take turns.
template <Scalar T>
class SparseLu : Immovable {
 public:
  /// Orders the unknowns. It borrows `a`, whose values may change later but whose pattern may not.
  SparseLu(Triplets<T>& a, Ordering ordering);
  ~SparseLu();

  /// False if the analysis found A singular whatever its values. Nothing else may then be called.
  [[nodiscard]] bool has_ordering() const { return size_.bytes > 0; }
  [[nodiscard]] const FactorSize& size() const { return size_; }

  /// Of the values that the matrix has now, in at most `room` bytes. A pivot must be `threshold`
  /// times the largest entry that it eliminates. False if one is zero.
  bool factor(double threshold, double room);
  /// B = op(A)⁻¹·B, for `none` or `adjoint`.
  void solve(Operation operation, View<T> b);

 private:
  struct Instance;

  std::unique_ptr<Instance> instance_;
  FactorSize size_;
};

}  // namespace starling::codelets
