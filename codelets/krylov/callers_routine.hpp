// z = M⁻¹·r, or z = A·r, by the caller's own routine, which gets the whole vectors.
#pragma once

#include <starling/options.hpp>

#include "codelets/krylov/state.hpp"

namespace starling::codelets {

/// A GPU that has no routine of its own sends the vectors to the host's. A core needs the host's.
template <Scalar T>
struct CallersRoutines {
  HostPreconditioner<T> on_host = nullptr;
  GpuPreconditioner<T> on_gpu = nullptr;
  void* context = nullptr;

  [[nodiscard]] bool any() const { return on_host != nullptr || on_gpu != nullptr; }
};

/// The host cannot see the gate from a GPU's queue, so `on_gpu` is called even if that is shut.
template <Scalar T>
struct CallersVectorRoutine {
  /// The name is the model's key in users' stores.
  static constexpr Kernel kernel{"callers_preconditioner", precision_of<T>};

  static Cost cost(Views<const T> r, Views<T> z, View<const KrylovState> state, Gate gate,
                   CallersRoutines<T> routines);
  static void cpu(Cpu& cpu, Views<const T> r, Views<T> z, View<const KrylovState> state, Gate gate,
                  CallersRoutines<T> routines);
  static void cuda(Cuda& cuda, Views<const T> r, Views<T> z, View<const KrylovState> state,
                   Gate gate, CallersRoutines<T> routines);
};

template <Scalar T>
void call_routine(Submitter& graph, const Hints& hints, const CallersRoutines<T>& routines,
                  Gate gate, const Tile<KrylovState>& state, std::span<const Tile<T>> r,
                  std::span<const Tile<T>> z) {
  std::vector<Use<T>> written;
  written.reserve(z.size());
  for (const Tile<T>& block : z) written.push_back(write(block));
  graph.submit<CallersVectorRoutine<T>>(hints, read(r), written, read(state), gate, routines);
}

}  // namespace starling::codelets
