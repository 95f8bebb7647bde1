// Lambdas with captures, and other function objects, as the routines of a solver's options.
#pragma once

#include <tuple>

#include <starling/solve.hpp>

namespace starling {

/// Options that call function objects of their own, and convert to the plain ones. Those point into
/// this object, so make it in the call, or keep it in a variable that outlives the call.
template <class Settings, class... Functions>
class WithCallbacks {
 public:
  WithCallbacks(const Settings& options, Functions... functions)
      : options_(options), functions_(std::move(functions)...) {
    options_.context = this;
    (attach<Functions>(), ...);
  }
  WithCallbacks(const WithCallbacks&) = delete;
  WithCallbacks& operator=(const WithCallbacks&) = delete;

  operator const Settings&() const { return options_; }

 private:
  template <class Function, class T>
  static constexpr bool preconditions_on_host = std::is_invocable_v<Function&, const T*, T*, Index>;
  template <class Function, class T>
  static constexpr bool preconditions_on_gpu =
      std::is_invocable_v<Function&, const T*, T*, Index, void*>;

  template <class Function>
  void attach() {
    if constexpr (std::same_as<Settings, SolveOptions>) {
      options_.progress = [](const SolveProgress& progress, void* context) -> bool {
        return function<Function>(context)(progress);
      };
    } else if constexpr (std::is_invocable_v<Function&, Index, double>) {
      options_.progress = [](Index iterations, double residual, void* context) -> bool {
        return function<Function>(context)(iterations, residual);
      };
    } else {
      attach_preconditioner<Function, float, double, std::complex<float>, std::complex<double>>();
    }
  }

  template <class Function, class... Scalars>
  void attach_preconditioner() {
    static_assert(
        (0 + ... +
         (preconditions_on_host<Function, Scalars> + preconditions_on_gpu<Function, Scalars>)) == 1,
        "a callback takes (Index iterations, double residual), or for one scalar type T "
        "(const T* r, T* z, Index n) or (const T* r, T* z, Index n, void* stream)");
    (attach_if_for<Function, Scalars>(), ...);
  }

  template <class Function, class T>
  void attach_if_for() {
    if constexpr (preconditions_on_host<Function, T>) {
      options_.precondition =
          +[](const T* r, T* z, Index n, void* context) { function<Function>(context)(r, z, n); };
    } else if constexpr (preconditions_on_gpu<Function, T>) {
      options_.precondition_on_gpu = +[](const T* r, T* z, Index n, void* stream, void* context) {
        function<Function>(context)(r, z, n, stream);
      };
    }
  }

  template <class Function>
  static Function& function(void* context) {
    return std::get<Function>(static_cast<WithCallbacks*>(context)->functions_);
  }

  Settings options_;
  mutable std::tuple<Functions...> functions_;
};

/// For `cg` and the like. Each function takes the arguments of `progress`, `precondition` or
/// `precondition_on_gpu` without the context, and becomes that routine. `options` must have none of
/// the three, and no context.
template <class... Functions>
[[nodiscard]] WithCallbacks<KrylovOptions, Functions...> with_callbacks(
    const KrylovOptions& options, Functions... functions) {
  if (options.context != nullptr || options.progress != nullptr ||
      options.precondition.index() + options.precondition_on_gpu.index() > 0) {
    throw ArgumentError("with_callbacks: options has a routine or a context already");
  }
  return {options, std::move(functions)...};
}

/// For `solve`: `bool progress(const SolveProgress&)`.
template <class Function>
[[nodiscard]] WithCallbacks<SolveOptions, Function> with_progress(const SolveOptions& options,
                                                                  Function progress) {
  return {options, std::move(progress)};
}

}  // namespace starling
