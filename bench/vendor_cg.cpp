#include <fmt/format.h>

#include "bench/vendor_loop.hpp"
#include "bench/vendor_scalars.hpp"

namespace starling::bench {
namespace {

/// The host sees r·r only between launches, so a solve runs whole batches of iterations.
template <class T>
class GraphCg {
 public:
  explicit GraphCg(const SparseSystem<T>& system) : loop_(system) {
    // Kernels are loaded at their first use, which should not fall into a capture.
    set_scalars(loop_.start());
    queue_iterations(1);
    finish(loop_.stream());

    // A batch that is long beside the solve would mostly run after convergence.
    std::vector<Batch> batches{capture(4)};
    const Index needed = iterate(batches[0], loop_.start(), 128);
    for (const Index length : {8, 16, 32, 64}) {
      if (2 * length <= needed) batches.push_back(capture(length));
    }
    batch_ = batches[quickest(batches.size(), [&](std::size_t each) {
      iterate(batches[each], loop_.start(), batches.back().length);
    })];
  }

  [[nodiscard]] std::string settings() const {
    return fmt::format("{}, {} to a launch", product_.name, batch_.length);
  }

  Index solve() {
    return loop_.solve([&](T rr, Index limit) { return iterate(batch_, rr, limit); });
  }

 private:
  struct Batch {
    Index length = 0;
    std::shared_ptr<CUgraphExec_st> graph;
  };

  /// Only queued: the next launch follows it in the stream.
  void set_scalars(T rr) {
    *seen_.data() = {.rr = rr};
    loop_.copy(seen_, scalars_);
  }

  void queue_iterations(Index count) {
    CgScalars<T>* const s = scalars_.data();
    const Buffer<T>& r = loop_.r();
    const Buffer<T>& p = loop_.p();
    loop_.keep_scalars(CUBLAS_POINTER_MODE_DEVICE);
    for (Index i = 0; i < count; ++i) {
      product_.run();
      loop_.dot(p, q_, &s->pq);
      require(queue_alpha(s, loop_.stream().get()), "the kernel for alpha");
      loop_.axpy(&s->alpha, p, loop_.x());
      loop_.axpy(&s->minus_alpha, q_, r);
      loop_.dot(r, r, &s->rr);
      require(queue_beta(s, loop_.stream().get()), "the kernel for beta");
      loop_.scale(&s->beta, p);
      loop_.axpy(&s->one, r, p);
    }
    loop_.keep_scalars(CUBLAS_POINTER_MODE_HOST);
    loop_.copy(scalars_, seen_);
  }

  Batch capture(Index length) {
    // Starling's workers may call CUDA meanwhile, which a global capture would forbid.
    require(cudaStreamBeginCapture(loop_.stream().get(), cudaStreamCaptureModeThreadLocal),
            "cudaStreamBeginCapture");
    queue_iterations(length);
    const auto end = [&](auto* made) { return cudaStreamEndCapture(loop_.stream().get(), made); };
    const auto graph = make_handle<cudaGraph_t>(end, cudaGraphDestroy);
    const auto instantiate = [&](auto* made) { return cudaGraphInstantiate(made, graph.get(), 0); };
    return {length, make_handle<cudaGraphExec_t>(instantiate, cudaGraphExecDestroy)};
  }

  Index iterate(const Batch& batch, T rr, Index limit) {
    const double target = loop_.target(rr);
    set_scalars(rr);
    Index done = 0;
    for (; rr > target && done < limit; done += batch.length) {
      require(cudaGraphLaunch(batch.graph.get(), loop_.stream().get()), "cudaGraphLaunch");
      finish(loop_.stream());
      rr = seen_.data()->rr;
    }
    return done;
  }

  VendorLoop<T> loop_;
  Buffer<T> q_ = loop_.new_vector();
  Contender product_ = loop_.product(loop_.p(), q_);
  Buffer<CgScalars<T>> scalars_{Where::device, 1};
  Buffer<CgScalars<T>> seen_{Where::pinned, 1};
  Batch batch_;
};

}  // namespace

template <class T>
Contender vendor_cg(const SparseSystem<T>& system, Index& iterations) {
  const auto loop = std::make_shared<VendorLoop<T>>(system);
  const Buffer<T> q = loop->new_vector();
  const Contender q_from_p = loop->product(loop->p(), q);

  const auto iterate = [=](T rr, Index limit) {
    const Buffer<T>& r = loop->r();
    const Buffer<T>& p = loop->p();
    const double target = loop->target(rr);
    Index done = 0;
    for (; rr > target && done < limit; ++done) {
      q_from_p.run();
      const T alpha = rr / loop->dot(p, q);
      loop->axpy(alpha, p, loop->x());
      loop->axpy(-alpha, q, r);
      const T previous = std::exchange(rr, loop->dot(r, r));
      const T beta = rr / previous;
      loop->scale(&beta, p);
      loop->axpy(1, r, p);
    }
    return done;
  };
  return {q_from_p.name, [=, &iterations] { iterations = loop->solve(iterate); }};
}

template <class T>
Contender vendor_graph_cg(const SparseSystem<T>& system, Index& iterations) {
  const auto solver = std::make_shared<GraphCg<T>>(system);
  return {solver->settings(), [=, &iterations] { iterations = solver->solve(); }};
}

template decltype(vendor_cg<float>) vendor_cg<float>;
template decltype(vendor_cg<double>) vendor_cg<double>;
template decltype(vendor_graph_cg<float>) vendor_graph_cg<float>;
template decltype(vendor_graph_cg<double>) vendor_graph_cg<double>;

}  // namespace starling::bench
