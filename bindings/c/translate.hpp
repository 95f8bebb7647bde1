// From the C API's arguments to those of C++, and from exceptions to statuses.
#pragma once

#include <starling.h>

#include <functional>

#include <starling/starling.hpp>

namespace starling::c {

/// How a call's body has ended, and what `starling_last_error` says of that.
struct Outcome {
  Status status = Status::success;
  std::string cause = to_string(status);
};

/// Runs a call's body, and keeps the message of what it throws or returns.
starling_status run_guarded(const std::function<Outcome()>& body) noexcept;

/// The same for a body that returns an `Outcome`, a `Status`, or nothing for success.
template <class Body>
starling_status guarded(Body body) noexcept {
  return run_guarded([&] {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return Outcome{};
    } else {
      return Outcome{body()};
    }
  });
}

/// For `starling_last_report`. Returns success.
Status remember(const Report& report);

/// With zeros for the members that the caller's header did not have.
starling_options understood(const starling_options* given);
Operation operation_for(const char* argument, char letter);
Triangle triangle_for(char letter);
Side side_for(char letter);
Diagonal diagonal_for(char letter);
Norm norm_for(char letter);
Preconditioner preconditioner_for(const starling_options& given);

[[noreturn]] void refuse(const char* argument, const std::string& cause);
[[noreturn]] void refuse_type(const char* argument);

template <class T>
T& required(const char* argument, T* pointer) {
  if (pointer == nullptr) refuse(argument, "is null");
  return *pointer;
}

/// The members that every call has.
template <class Settings = Options>
Settings common(const starling_options* given) {
  const starling_options options = understood(given);
  return {.tile = options.tile,
          .placement = static_cast<Placement>(options.placement),
          .stream = options.stream,
          .arithmetic = static_cast<Arithmetic>(options.arithmetic)};
}

template <Scalar T>
inline constexpr Index type_code = (is_complex<T> ? STARLING_COMPLEX_FLOAT : STARLING_FLOAT) +
                                   (sizeof(Real<T>) == sizeof(double));

/// Calls `body` with a zero of that scalar type.
template <class Body>
auto with_type(const char* argument, Index type, Body body) {
  switch (type) {
    case STARLING_FLOAT:
      return body(float{});
    case STARLING_DOUBLE:
      return body(double{});
    case STARLING_COMPLEX_FLOAT:
      return body(std::complex<float>{});
    case STARLING_COMPLEX_DOUBLE:
      return body(std::complex<double>{});
    default:
      refuse_type(argument);
  }
}

template <class Body>
starling_status guarded(const char* argument, Index type, Body body) noexcept {
  return guarded([&] { return with_type(argument, type, body); });
}

template <Scalar T>
T scalar_as(const char* argument, starling_scalar value) {
  if constexpr (is_complex<T>) {
    return T(std::complex<double>(value));
  } else {
    if (__imag__ value != 0) refuse(argument, "is complex, and must be real here");
    return static_cast<T>(__real__ value);
  }
}

template <Scalar T>
void check_type(const char* argument, const starling_matrix& a) {
  if (a.type < STARLING_FLOAT || a.type > STARLING_COMPLEX_DOUBLE) refuse_type(argument);
  if (a.type != type_code<T>) refuse(argument, "has another type than the call's other matrices");
}

template <Scalar T>
View<T> view_as(const char* argument, const starling_matrix& a) {
  check_type<T>(argument, a);
  if (a.owned != nullptr) refuse(argument, "must be a view");
  return view(static_cast<T*>(a.data), a.rows, a.columns, a.ld);
}

template <Scalar T>
OptionalView near_null_space_of(const starling_options& given, Index rows) {
  if (given.near_null_space == nullptr && given.near_null_space_columns == 0) return {};
  return view(static_cast<const T*>(given.near_null_space), rows, given.near_null_space_columns);
}

template <Scalar T>
CsrView<T> csr_as(const starling_csr& a) {
  if ((a.row_start == nullptr) == (a.row_start_64 == nullptr)) {
    refuse("a", "must have either row_start or row_start_64");
  }
  const auto with = [&](auto* starts) {
    auto view = csr(a.rows, a.columns, starts, a.column_index, static_cast<const T*>(a.values),
                    static_cast<IndexBase>(a.base));
    if (a.entries != 0) view.values.size = view.column_index.size = a.entries;
    return view;
  };
  return a.row_start != nullptr ? with(a.row_start) : with(a.row_start_64);
}

template <Scalar T>
Operand<T> operand_as(const char* argument, const starling_matrix& a,
                      Operation operation = Operation::none) {
  check_type<T>(argument, a);
  if (a.owned != nullptr) return {*static_cast<const Matrix<T>*>(a.owned), operation};
  return {view_as<T>(argument, a), operation};
}

/// Calls `body` with a `Matrix<T>&` or a `View<T>`.
template <Scalar T, class Body>
auto with_matrix(const char* argument, const starling_matrix& a, Body body) {
  check_type<T>(argument, a);
  if (a.owned != nullptr) return body(*static_cast<Matrix<T>*>(a.owned));
  return body(view_as<T>(argument, a));
}

/// A call that writes a view or a `Matrix`. `body(T, output)` returns its report.
template <class Body>
starling_status writing(const char* argument, const starling_matrix& a, Body body) noexcept {
  return guarded(argument, a.type, [&]<class T>(T zero) {
    return remember(with_matrix<T>(argument, a, [&](auto&& output) { return body(zero, output); }));
  });
}

}  // namespace starling::c
