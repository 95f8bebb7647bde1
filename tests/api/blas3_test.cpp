// The level 3 routines against products of whole matrices in long double.
#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

enum class Form { view, matrix, row_major };

class Blas3 : public ScenarioTest {
 protected:
  template <class Enum>
  Enum any(Enum last) {
    return static_cast<Enum>(between(random_, 0, static_cast<Index>(last)));
  }
  template <class T>
  T factor() {
    const Index kind = between(random_, 0, 5);
    return kind < 2 ? static_cast<Real<T>>(kind) : random_scalar<T>(random_);
  }
  Options options() {
    return {.tile = any(true) ? 0 : between(random_, 4, 11), .placement = placement()};
  }

  /// With `outside(i, j)` in place of each entry outside the triangle.
  template <class T, class Outside>
  static Dense<T> completed(Dense<T> a, Triangle stored, Outside outside) {
    for (Index j = 0; j < a.columns; ++j) {
      for (Index i = 0; i < a.rows; ++i) {
        if (i != j && (i > j) != (stored == Triangle::lower)) a(i, j) = outside(i, j);
      }
    }
    return a;
  }
  template <class T>
  static Dense<T> spoilt(const Dense<T>& a, Triangle stored) {
    return completed(a, stored, [](Index, Index) { return not_a_number<T>; });
  }

  /// Calls `routine(a, b, output)` with the three matrices in that form. `a` has the operation.
  template <class T, class Routine>
  void call(Form form, Operation operation, Dense<T> a, Dense<T> b, Dense<T>& output,
            Routine routine) {
    if (form == Form::view) {
      routine(Operand<T>(PlacedDense(a, memory()).view, operation), PlacedDense(b, memory()).view,
              PlacedDense(output, memory()).view);
    } else if (form == Form::matrix) {
      const auto owned = [&](Dense<T>& source) {
        return Matrix<T>(source.view(), {.tile = between(random_, 7, 20)});
      };
      const Matrix<T> first = owned(a), second = owned(b);
      Matrix<T> third = owned(output);
      routine(Operand<T>(first, operation), second, third);
      third.copy_to(output.view());
    } else {
      Dense<T> first = transpose_of(a), second = transpose_of(b), third = transpose_of(output);
      routine(RowMajorOperand<T>(RowMajorView(first.view()), operation),
              RowMajorView(second.view()), RowMajorView(third.view()));
      for (Index j = 0; j < output.columns; ++j) {
        for (Index i = 0; i < output.rows; ++i) output(i, j) = third(j, i);
      }
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Blas3, scenarios, scenario_name);

// From the host, such a triangle crosses the bus in strips.
TEST_P(Blas3, AMiddlingTriangleIsReadAndWrittenAlone) {
  constexpr Index n = 590;
  const Options placed{.placement = placement()};
  for (const Triangle stored : {Triangle::lower, Triangle::upper}) {
    const Dense<double> whole =
        completed(Dense<double>(n, n, random_), stored, [](Index, Index) { return 0.0; });
    Dense<double> a = spoilt(whole, stored);
    Dense<double> b(n, 2, random_);
    Dense<double> x = b;
    trmm(Side::left, stored, Diagonal::non_unit, 1, PlacedDense(a, memory()).view,
         PlacedDense(x, memory()).view, placed);
    EXPECT_TRUE(is_near(x, product(whole, b), 200));

    Dense<double> c = completed(whole, stored, [](Index, Index) { return 7.0; });
    const Dense<double> expected =
        completed(product(1.0, b, b, 2.0, c, Operation::none, Operation::transpose), stored,
                  [](Index, Index) { return 7.0; });
    syrk(stored, 1, PlacedDense(b, memory()).view, 2, PlacedDense(c, memory()).view, placed);
    EXPECT_TRUE(is_near(c, expected, 20));
  }
}

TEST_P(Blas3, TrmmMultipliesAndTrsmUndoesIt) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 36; ++trial) {
      const Index n = between(random_, 0, 26), others = between(random_, 0, 20);
      const Side side = any(Side::right);
      const Triangle stored = any(Triangle::upper);
      const Diagonal diagonal = any(Diagonal::unit);
      const Operation operation = any(Operation::adjoint);
      const T alpha = factor<T>();
      Dense<T> whole =
          completed(Dense<T>(n, n, random_), stored, [](Index, Index) { return T{0}; });
      whole.for_each([&](T& entry) { entry /= static_cast<Real<T>>(n); });
      for (Index i = 0; i < n; ++i)
        whole(i, i) = diagonal == Diagonal::unit ? T{1} : whole(i, i) + T{1.5};
      Dense<T> a = alpha == T{0} ? Dense<T>(n, n, not_a_number<T>) : spoilt(whole, stored);
      for (Index i = 0; i < n && diagonal == Diagonal::unit; ++i) a(i, i) = not_a_number<T>;

      const Dense<T> b =
          side == Side::left ? Dense<T>(n, others, random_) : Dense<T>(others, n, random_);
      Dense<T> x = b;
      call(any(Form::row_major), operation, a, b, x,
           [&](const auto& left, const auto&, auto&& output) {
             trmm(side, stored, diagonal, alpha, left, output, options());
           });
      EXPECT_TRUE(is_near(x,
                          side == Side::left
                              ? product(alpha, whole, b, T{0}, b, operation)
                              : product(alpha, b, whole, T{0}, b, Operation::none, operation),
                          20))
          << trial;
      call(any(Form::row_major), operation, a, b, x,
           [&](const auto& left, const auto&, auto&& output) {
             trsm(side, stored, diagonal, alpha, left, output, options());
           });
      Dense<T> expected = b;
      expected.for_each([&](T& entry) { entry *= alpha * alpha; });
      EXPECT_TRUE(is_near(x, expected, 40)) << trial;
    }
  });
}

TEST_P(Blas3, TrsmTakesEachFormInALargeTile) {
  using T = std::complex<double>;
  const T alpha{0.5, -2};
  for (int form = 0; form < 12; ++form) {
    const Side side = form % 2 == 0 ? Side::left : Side::right;
    const Triangle stored = form / 2 % 2 == 0 ? Triangle::lower : Triangle::upper;
    const auto operation = static_cast<Operation>(form / 4);
    const Index n = between(random_, 65, form == 0 ? 200 : 90);
    Dense<T> whole = completed(Dense<T>(n, n, random_), stored, [](Index, Index) { return T{0}; });
    for (Index i = 0; i < n; ++i) whole(i, i) += static_cast<double>(n);
    Dense<T> a = spoilt(whole, stored);
    const Dense<T> x = side == Side::left ? Dense<T>(n, 66, random_) : Dense<T>(66, n, random_);
    Dense<T> b = side == Side::left
                     ? product(1.0 / alpha, whole, x, T{0}, x, operation)
                     : product(1.0 / alpha, x, whole, T{0}, x, Operation::none, operation);
    trsm(side, stored, Diagonal::non_unit, alpha, Operand<T>(a.view(), operation), b.view(),
         {.tile = 256, .placement = placement()});
    EXPECT_TRUE(is_near(b, x, 50)) << form;
  }
}

TEST_P(Blas3, HerkAndSyrkChangeOnlyTheirTriangle) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 36; ++trial) {
      const Index n = between(random_, 0, 26), k = trial < 4 ? 0 : between(random_, 1, 30);
      const bool is_herk = trial % 2 == 0;
      const Operation mirror = is_herk ? Operation::adjoint : Operation::transpose;
      const Operation operation = any(true) ? mirror : Operation::none;
      const Triangle stored = any(Triangle::upper);
      const auto allowed = [&](T value) { return is_herk ? T{std::real(value)} : value; };
      const T alpha = allowed(factor<T>());
      const T beta = allowed(factor<T>());
      const Dense<T> a = operation == mirror ? Dense<T>(k, n, random_) : Dense<T>(n, k, random_);
      const auto mark = [](Index i, Index j) { return static_cast<Real<T>>(i + 100 * j); };
      Dense<T> c = completed(
          beta == T{0} ? Dense<T>(n, n, not_a_number<T>) : Dense<T>(n, n, random_), stored, mark);
      for (Index i = 0; i < n && is_herk; ++i) c(i, i) = std::real(c(i, i));
      const Dense<T> expected = completed(
          product(alpha, a, a, beta, c, operation, operation == mirror ? Operation::none : mirror),
          stored, mark);
      call(any(Form::row_major), operation,
           alpha == T{0} ? Dense<T>(a.rows, a.columns, not_a_number<T>) : a, a, c,
           [&](const auto& left, const auto&, auto&& output) {
             is_herk ? herk(stored, std::real(alpha), left, std::real(beta), output, options())
                     : syrk(stored, alpha, left, beta, output, options());
           });
      EXPECT_TRUE(is_near(c, expected, 100)) << trial;
    }
  });
}

TEST_P(Blas3, HemmAndSymmReadOnlyTheirTriangle) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 30; ++trial) {
      const Index n = between(random_, 0, 26), others = between(random_, 0, 20);
      const bool is_hemm = trial % 2 == 0;
      const Side side = any(Side::right);
      const Triangle stored = any(Triangle::upper);
      const T alpha = factor<T>(), beta = factor<T>();
      const Dense<T> given(n, n, random_);
      Dense<T> whole = completed(given, stored, [&](Index i, Index j) {
        return narrowed<T>(given.at(is_hemm ? Operation::adjoint : Operation::transpose, i, j));
      });
      for (Index i = 0; i < n && is_hemm; ++i) whole(i, i) = std::real(whole(i, i));
      const Dense<T> b =
          side == Side::left ? Dense<T>(n, others, random_) : Dense<T>(others, n, random_);
      Dense<T> c = beta == T{0} ? Dense<T>(b.rows, b.columns, not_a_number<T>)
                                : Dense<T>(b.rows, b.columns, random_);
      const Dense<T> expected = side == Side::left ? product(alpha, whole, b, beta, c)
                                                   : product(alpha, b, whole, beta, c);
      call(any(Form::row_major), Operation::none, spoilt(given, stored), b, c,
           [&](const auto& left, const auto& right, auto&& output) {
             const auto multiply = [&](const auto& square) {
               is_hemm ? hemm(side, stored, alpha, square, right, beta, output, options())
                       : symm(side, stored, alpha, square, right, beta, output, options());
             };
             if constexpr (requires { left.transpose; }) {
               multiply(RowMajorView(left.transpose.view));
             } else {
               multiply(left);
             }
           });
      EXPECT_TRUE(is_near(c, expected, 100)) << trial;
    }
  });
}

TEST_P(Blas3, GemmMixesLayoutsAndCopyTransposes) {
  using T = std::complex<float>;
  Dense<T> a(9, 14, random_), b(14, 5, random_), c(9, 5);
  Dense<T> a_by_rows(14, 9), b_by_rows(5, 14), a_adjoint(14, 9), c_by_rows(5, 9);
  copy(transposed(PlacedDense(a, memory()).view), a_by_rows.view(), options());
  copy(transposed(Matrix<T>(b.view(), {.tile = 4})), PlacedDense(b_by_rows, memory()).view,
       options());
  copy(adjoint(a.view()), a_adjoint.view(), options());
  EXPECT_TRUE(is_near(a_by_rows, transpose_of(a), 0));
  const Dense<T> expected = product(a, b);
  gemm(1, RowMajorView(a_by_rows.view()), b.view(), 0, c.view());
  EXPECT_TRUE(is_near(c, expected, 30));
  gemm(1, adjoint(a_adjoint.view()), RowMajorView(b_by_rows.view()), 0, c.view());
  EXPECT_TRUE(is_near(c, expected, 30));
  gemm(1, a.view(), transposed(RowMajorView(b.view())), 0, RowMajorView(c_by_rows.view()));
  EXPECT_TRUE(is_near(c_by_rows, transpose_of(expected), 30));
  Dense<T> conjugate = transpose_of(a_adjoint);
  gemm(1, adjoint(RowMajorView(conjugate.view())), RowMajorView(b_by_rows.view()), 0,
       RowMajorView(c_by_rows.view()));
  EXPECT_TRUE(is_near(c_by_rows, transpose_of(expected), 30));
  expect_refusal("same layout",
                 [&] { gemm(1, adjoint(RowMajorView(conjugate.view())), b.view(), 0, c.view()); });
}

TEST(Blas3Misuse, IsRefused) {
  using T = std::complex<double>;
  constexpr Triangle lower = Triangle::lower;
  Dense<T> a(3, 3, T{1}), b(3, 2), c(2, 2);
  expect_refusal("trsm: a is not square",
                 [&] { trsm(Side::left, lower, Diagonal::unit, 1, b.view(), a.view()); });
  expect_refusal("trmm: b",
                 [&] { trmm(Side::right, lower, Diagonal::unit, 1, a.view(), b.view()); });
  expect_refusal("overlaps",
                 [&] { trsm(Side::left, lower, Diagonal::unit, 1, a.view(), a.view()); });
  expect_refusal("side",
                 [&] { trsm(static_cast<Side>(2), lower, Diagonal::unit, 1, a.view(), b.view()); });
  expect_refusal("takes adjoint", [&] { herk(lower, 1, transposed(b.view()), 0, c.view()); });
  expect_refusal("takes transposed", [&] { syrk(lower, 1, adjoint(b.view()), 0, c.view()); });
  expect_refusal("herk: a", [&] { herk(lower, 1, b.view(), 0, c.view()); });
  expect_refusal("hemm: c", [&] { hemm(Side::left, lower, 1, a.view(), b.view(), 0, c.view()); });
  expect_refusal("cannot be transposed",
                 [&] { symm(Side::left, lower, 1, transposed(a.view()), b.view(), 0, c.view()); });
}

}  // namespace
}  // namespace starling::tests
