#include "algorithms/krylov/preconditioner.hpp"

#include "algorithms/krylov/v_cycle.hpp"

namespace starling::algorithms {
namespace {

template <Scalar T>
class Jacobi final : public Preconditioner<T> {
 public:
  explicit Jacobi(const Blocks<T>& d) : d_(d) {}
  [[nodiscard]] Operand<T> diagonal() const override { return in(d_); }

 private:
  const Blocks<T>& d_;
};

template <Scalar T>
class ByCallersRoutine final : public Preconditioner<T> {
 public:
  ByCallersRoutine(KrylovFrame<T>& frame, const codelets::CallersRoutines<T>& routines)
      : frame_(frame), routines_(routines) {}
  [[nodiscard]] bool is_diagonal() const override { return false; }
  void apply(Gate gate, const Blocks<T>& r, const Blocks<T>& z) override {
    frame_.call(routines_, gate, r, z);
  }

 private:
  KrylovFrame<T>& frame_;
  codelets::CallersRoutines<T> routines_;
};

/// Chebyshev's iteration on D⁻¹A·z = D⁻¹r, from z = 0. It needs only products, which run at memory
/// speed, and has no dot product. Its degree is odd, so M is positive definite even if an
/// eigenvalue lies above the interval.
template <Scalar T>
class Chebyshev final : public Preconditioner<T> {
 public:
  Chebyshev(KrylovFrame<T>& frame, const Blocks<T>& d, Operator<T>* adjoint)
      : frame_(frame),
        a_(adjoint != nullptr ? *adjoint : *frame.a),
        given_d_(d),
        d_(adjoint != nullptr ? frame.new_vector() : d) {}

  [[nodiscard]] bool is_diagonal() const override { return false; }

  void set_up() override {
    using namespace codelets;
    if (&a_ != frame_.a.get()) return frame_.template step<Conjugate>({}, {in(given_d_), out(d_)});
    const Blocks<T>& v = spare_;
    frame_.template step<ScaleByDiagonal>({Gate::starting, ChebyshevScalars::power_start},
                                          {{}, in(d_), out(v)});
    for (int i = 0; i < power_method_products; ++i) {
      frame_.template product<KeepProduct>({Gate::starting}, a_, v, {out(frame_.q)});
      frame_.template step<ScaleByDiagonal>({Gate::starting, ChebyshevScalars::power, {1}},
                                            {in(frame_.q), in(d_), out(v)});
    }
  }

  void apply(Gate gate, const Blocks<T>& r, const Blocks<T>& z) override {
    // In units of the estimated largest eigenvalue, which the power method approaches from below.
    constexpr double upper = 1.1;
    ChebyshevWeights weights(upper / 40, upper);
    static_assert(chebyshev_products % 2 == 0, "the degree is odd, and the last term lands in z");

    frame_.template step<codelets::ScaleByDiagonal>({.gate = gate, .constants = weights.first()},
                                                    {in(r), in(d_), out(z)});
    for (int term = 0; term < chebyshev_products; ++term) {
      const Blocks<T>& current = term % 2 == 0 ? z : spare_;
      const Blocks<T>& other = term % 2 == 0 ? spare_ : z;
      frame_.template product<codelets::ChebyshevTerm>(
          {.gate = gate, .constants = weights.next()}, a_, current,
          {in(r), in(d_), in(current), term > 0 ? in(other) : Operand<T>{}, out(other)});
    }
  }

 private:
  KrylovFrame<T>& frame_;
  Operator<T>& a_;
  const Blocks<T>& given_d_;
  Blocks<T> d_;
  Blocks<T> spare_ = frame_.new_vector();
};

}  // namespace

template <Scalar T>
std::unique_ptr<Preconditioner<T>> preconditioner_for(KrylovFrame<T>& frame,
                                                      const KrylovJob<T>& job,
                                                      Operator<T>* adjoint) {
  if (job.routines.any()) return std::make_unique<ByCallersRoutine<T>>(frame, job.routines);
  switch (job.options.preconditioner) {
    case starling::Preconditioner::jacobi:
      return std::make_unique<Jacobi<T>>(job.a.inverse_diagonal);
    case starling::Preconditioner::chebyshev:
      return std::make_unique<Chebyshev<T>>(frame, job.a.inverse_diagonal, adjoint);
    case starling::Preconditioner::amg:
      return std::make_unique<VCycle<T>>(frame, *job.hierarchy);
    default:
      return std::make_unique<Preconditioner<T>>();
  }
}

STARLING_INSTANTIATE_FUNCTION(preconditioner_for)

}  // namespace starling::algorithms
