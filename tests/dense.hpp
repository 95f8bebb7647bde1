// Test matrices, and references by plain loops in long double.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include <starling/starling.hpp>

namespace starling::tests {

using Wide = std::complex<long double>;
using Random = std::mt19937;

template <class T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
template <class T>
inline const T not_a_number = std::numeric_limits<Real<T>>::quiet_NaN();

template <class T>
T narrowed(Wide value) {
  if constexpr (is_complex<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

template <class T>
Wide widened(T value) {
  return {std::real(value), std::imag(value)};
}

inline Index between(Random& random, Index least, Index most) {
  return std::uniform_int_distribution<Index>(least, most)(random);
}

template <class T>
T random_scalar(Random& random) {
  std::uniform_real_distribution<long double> uniform(-1, 1);
  return narrowed<T>({uniform(random), uniform(random)});
}

/// Its padding is NaN, so that reading it shows, and writing it can be found.
template <class T>
struct Dense {
  Dense(Index height, Index width, T value = T{0}, Index padding = 0)
      : rows(height), columns(width), ld(height + padding), values(ld * width, not_a_number<T>) {
    for_each([&](T& entry) { entry = value; });
  }
  Dense(Index height, Index width, Random& random)
      : Dense(height, width, T{0}, between(random, 0, 3)) {
    for_each([&](T& entry) { entry = random_scalar<T>(random); });
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < rows; ++i) visit((*this)(i, j));
    }
  }

  T& operator()(Index i, Index j) { return values[i + j * ld]; }
  T operator()(Index i, Index j) const { return values[i + j * ld]; }
  View<T> view() { return {values.data(), rows, columns, ld}; }
  [[nodiscard]] View<const T> view() const { return {values.data(), rows, columns, ld}; }

  [[nodiscard]] Wide at(Operation operation, Index i, Index j) const {
    if (operation == Operation::none) return widened((*this)(i, j));
    return operation == Operation::transpose ? widened((*this)(j, i))
                                             : conj(widened((*this)(j, i)));
  }

  Index rows;
  Index columns;
  Index ld;
  std::vector<T> values;
};

template <class T>
Dense<T> transpose_of(const Dense<T>& a, Operation operation = Operation::transpose) {
  Dense<T> turned(a.columns, a.rows);
  for (Index j = 0; j < a.rows; ++j) {
    for (Index i = 0; i < a.columns; ++i) turned(i, j) = narrowed<T>(a.at(operation, i, j));
  }
  return turned;
}

/// α·op(A)·op(B) + β·C.
template <class T>
Dense<T> product(T alpha, const Dense<T>& a, const Dense<T>& b, T beta, Dense<T> c,
                 Operation op_a = Operation::none, Operation op_b = Operation::none) {
  const Index depth = op_a == Operation::none ? a.columns : a.rows;
  for (Index j = 0; j < c.columns; ++j) {
    for (Index i = 0; i < c.rows; ++i) {
      Wide sum = 0;
      for (Index k = 0; k < depth; ++k) sum += a.at(op_a, i, k) * b.at(op_b, k, j);
      c(i, j) =
          narrowed<T>(widened(alpha) * sum + (beta == T{0} ? 0 : widened(beta) * widened(c(i, j))));
    }
  }
  return c;
}

template <class T>
Dense<T> product(const Dense<T>& a, const Dense<T>& b) {
  return product(T{1}, a, b, T{0}, Dense<T>(a.rows, b.columns));
}

/// Within `epsilons` of the precision, entry by entry, and with its padding untouched.
template <class T>
testing::AssertionResult is_near(const Dense<T>& got, const Dense<T>& expected, double epsilons) {
  for (Index j = 0; j < got.columns; ++j) {
    for (Index i = 0; i < got.ld; ++i) {
      const bool right = i < got.rows
                             ? std::abs(got(i, j) - expected(i, j)) <= epsilons * epsilon<T>
                             : std::isnan(std::real(got(i, j)));
      if (!right)
        return testing::AssertionFailure() << "entry " << i << ", " << j << " is " << got(i, j);
    }
  }
  return testing::AssertionSuccess();
}

/// ‖got − expected‖ / ‖expected‖ in Frobenius's norm, or ‖got‖ if `expected` is zero.
template <class T>
double relative_distance(const Dense<T>& got, const Dense<T>& expected) {
  long double error = 0;
  long double size = 0;
  for (Index j = 0; j < got.columns; ++j) {
    for (Index i = 0; i < got.rows; ++i) {
      error += norm(widened(got(i, j)) - widened(expected(i, j)));
      size += norm(widened(expected(i, j)));
    }
  }
  return static_cast<double>(std::sqrt(size > 0 ? error / size : error));
}

/// Pᵀ·L·U from factors and 1-based pivots.
template <class T>
Dense<T> recomposed(const Dense<T>& factors, std::span<const std::int32_t> pivots) {
  const Index order = std::min(factors.rows, factors.columns);
  Dense<T> lower(factors.rows, order);
  Dense<T> upper(order, factors.columns);
  for (Index j = 0; j < factors.columns; ++j) {
    for (Index i = 0; i < factors.rows; ++i) (i > j ? lower(i, j) : upper(i, j)) = factors(i, j);
    if (j < order) lower(j, j) = 1;
  }
  Dense<T> a = product(lower, upper);
  for (Index i = order - 1; i >= 0; --i) {
    for (Index j = 0; j < a.columns; ++j) std::swap(a(i, j), a(pivots[i] - 1, j));
  }
  return a;
}

/// Calls `body` with a zero of each scalar type.
template <class Body>
void for_each_scalar(Body body) {
  const auto traced = [&](auto zero, const char* name) {
    SCOPED_TRACE(name);
    body(zero);
  };
  traced(float{}, "float");
  traced(double{}, "double");
  traced(std::complex<float>{}, "complex<float>");
  traced(std::complex<double>{}, "complex<double>");
}

template <class Body>
void expect_refusal(const std::string& words, Body body) {
  try {
    static_cast<void>(body());
    ADD_FAILURE() << "not refused: " << words;
  } catch (const ArgumentError& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr(words));
  }
}

/// Why a test so placed cannot run here, or nothing.
inline std::string obstacle(Placement placement) {
  if (placement == Placement::gpu) return system_info().no_gpu_why;
  return placement == Placement::cpu && system_info().cpu_workers == 0 ? "no CPU worker" : "";
}

inline std::string obstacle(Mode mode) {
  std::string why;
  if (mode == Mode::hybrid || mode == Mode::native) why = obstacle(Placement::gpu);
  if (why.empty() && (mode == Mode::hybrid || mode == Mode::cpu)) why = obstacle(Placement::cpu);
  return why;
}

inline std::vector<Mode> possible_modes() {
  std::vector modes{Mode::automatic, Mode::hybrid, Mode::native, Mode::cpu};
  std::erase_if(modes, [](Mode mode) { return !obstacle(mode).empty(); });
  return modes;
}

}  // namespace starling::tests
