// Many iterations of CG in one cooperative kernel. Each thread block keeps a range of rows in
// shared memory, and its own copy of the scalars. All blocks add up the same terms in the same
// order, so the copies agree. Only p goes through device memory. Bound by latency: the blocks meet
// three times in an iteration.
#include "codelets/krylov/cg_iteration.hpp"
#include "codelets/krylov/step_frame.cuh"
#include "codelets/support/mailbox.cuh"

namespace starling::codelets {
namespace {

/// Where the blocks meet. None can come to a meeting again before all have left it, since there are
/// two others in between.
struct Meetings {
  static constexpr int letters_per_block = 1 + 3 + 1;
  enum Place { curvature = 0, residual = 1, direction = 4 };

  Letter* letters;

  /// For every thread. The first gets the totals of all threads' `terms`.
  template <int Count>
  __device__ void add_up(Place place, unsigned tag, double (&terms)[Count]) const {
    add_up_block(terms);
    if (gridDim.x == 1) return;
    Letter* const mail = letters + place * gridDim.x;
    if (threadIdx.x == 0) {
#pragma unroll
      for (int k = 0; k < Count; ++k) {
        mail[k * gridDim.x + blockIdx.x].send(
            {static_cast<std::uint64_t>(__double_as_longlong(terms[k])), 0}, tag);
      }
    }
    Letter::Contents contents[Count] = {};
    for (bool has_all = threadIdx.x >= gridDim.x; !has_all;) {
      has_all = true;
#pragma unroll
      for (int k = 0; k < Count; ++k)
        has_all &= mail[k * gridDim.x + threadIdx.x].receive(contents[k], tag);
    }
#pragma unroll
    for (int k = 0; k < Count; ++k)
      terms[k] = __longlong_as_double(static_cast<long long>(contents[k].payload));
    __syncthreads();
    add_up_block(terms);
  }

  /// Returns when all blocks' writes can be read.
  __device__ void wait_for_all(unsigned tag) const {
    __syncthreads();
    if (gridDim.x == 1) return;
    Letter* const mail = letters + direction * gridDim.x;
    if (threadIdx.x == 0) {
      cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_device);
      mail[blockIdx.x].send({}, tag);
    }
    if (threadIdx.x < gridDim.x) {
      mail[threadIdx.x].await(tag);
      cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
    }
    __syncthreads();
  }

 private:
  template <int Count>
  __device__ static void add_up_block(double (&terms)[Count]) {
    constexpr int warps = block_threads / warp_threads;
    __shared__ double of_warp[Count][warps];
#pragma unroll
    for (int k = 0; k < Count; ++k) {
#pragma unroll
      for (int distance = warp_threads / 2; distance > 0; distance /= 2)
        terms[k] += from_lane(terms[k], distance);
      if (threadIdx.x % warp_threads == 0) of_warp[k][threadIdx.x / warp_threads] = terms[k];
    }
    __syncthreads();
    if (threadIdx.x > 0) return;
#pragma unroll
    for (int k = 0; k < Count; ++k) {
#pragma unroll
      for (int warp = 1; warp < warps; ++warp) terms[k] += of_warp[k][warp];
    }
  }
};

constexpr int cg_vectors = 6;

template <class D>
struct CgJob {
  SparseView<D> a;
  int rows;
  int log_lanes;           ///< Of the threads that share a row.
  int cached_entries;      ///< A block that has more reads them from device memory.
  D* vectors[cg_vectors];  ///< In the order of `CgIteration::Vector`.
  KrylovState* state;
  Meetings meetings;
  runtime::Pulse pulse;
  unsigned most;
};

constexpr int row_batch = 8;

/// A block's rows in shared memory. Rows and entries count from its first.
template <class D>
struct OwnRows {
  int first;
  int count;
  D* vectors[cg_vectors];
  int* starts;
  const int* columns;
  const D* values;

  static Index bytes_for(Index rows, Index entries) {
    return (cg_vectors * rows + entries) * sizeof(D) + (rows + 1 + entries) * sizeof(int);
  }

  __device__ explicit OwnRows(const CgJob<D>& job) {
    extern __shared__ __align__(16) unsigned char shared[];
    const int share = (job.rows + gridDim.x - 1) / gridDim.x;
    first = min(static_cast<int>(blockIdx.x) * share, job.rows);
    count = min(share, job.rows - first);
#pragma unroll
    for (int v = 0; v < cg_vectors; ++v) {
      D* const room = reinterpret_cast<D*>(shared) + v * share;
      vectors[v] =
          job.vectors[v] != nullptr ? copied(job.vectors[v] + first, count, room) : nullptr;
    }
    D* const room = reinterpret_cast<D*>(shared) + cg_vectors * share;
    starts = reinterpret_cast<int*>(room + job.cached_entries);
    const int* const given = job.a.starts.data + first;
    for (int i = threadIdx.x; i <= count; i += block_threads) starts[i] = given[i] - given[0];
    columns = job.a.columns.data + (given[0] - job.a.base);
    values = job.a.values.data + (given[0] - job.a.base);
    if (const int entries = given[count] - given[0]; entries <= job.cached_entries) {
      columns = copied(columns, entries, starts + share + 1);
      values = copied(values, entries, room);
    }
  }

  template <class U>
  __device__ static U* copied(const U* from, int length, U* to) {
#pragma unroll 4
    for (int i = threadIdx.x; i < length; i += block_threads) to[i] = from[i];
    return to;
  }
};

/// For all lanes of a warp, of which those past the last row get 0.
template <class D>
__device__ D row_times(const CgJob<D>& job, const OwnRows<D>& own, int row, const D* p) {
  const int lanes = 1 << job.log_lanes;
  const int begin = own.starts[min(row, own.count)];
  const int end = own.starts[min(row + 1, own.count)];
  D sum{};
  for (int from = begin + (threadIdx.x & (lanes - 1)); from < end; from += row_batch * lanes) {
    int columns[row_batch];
    D values[row_batch];
#pragma unroll
    for (int i = 0; i < row_batch; ++i) {
      const int at = from + i * lanes;
      columns[i] = at < end ? own.columns[at] - job.a.base : -1;
      values[i] = at < end ? own.values[at] : D{};
    }
#pragma unroll
    for (int i = 0; i < row_batch; ++i) {
      values[i] = values[i] * (columns[i] >= 0 ? load_coherent(p + columns[i]) : D{});
    }
#pragma unroll
    for (int i = 0; i < row_batch; ++i) sum = sum + values[i];
  }
  for (int distance = lanes / 2; distance > 0; distance /= 2) sum = sum + from_lane(sum, distance);
  return sum;
}

template <class D>
__global__ void __launch_bounds__(block_threads, 1) iterate_cg(CgJob<D> job) {
  using Known = typename CgResidual<D>::Known;
  constexpr unsigned words = sizeof(KrylovScalars) / sizeof(double);
  __shared__ double copy[words];
  auto& scalars = *reinterpret_cast<KrylovScalars*>(copy);
  if (threadIdx.x < words) copy[threadIdx.x] = reinterpret_cast<double*>(job.state)[threadIdx.x];
  const OwnRows<D> own(job);
  __syncthreads();

  using Places = CgIteration<float>;
  constexpr int r = Places::r, p = Places::p, q = Places::q, x = Places::x, d = Places::d,
                u = Places::u;
  D* const* const v = own.vectors;
  const CgProjection<D> projection{{v[p], v[q]}};
  const CgResidual<D> residual{v[q], v[d], v[u], v[r]};
  const CgDirection<D> direction{v[r], v[d], v[p], v[x]};
  const bool leads = blockIdx.x == 0 && threadIdx.x == 0;
  unsigned pass = 0;
  while (pass < job.most && scalars.allows(Gate::iterating)) {
    ++pass;
    Sums sums;
    for (int top = 0; top < own.count; top += block_threads >> job.log_lanes) {
      const int row = top + (threadIdx.x >> job.log_lanes);
      const D product = row_times(job, own, row, job.vectors[p]);
      if (row < own.count && (threadIdx.x & ((1 << job.log_lanes) - 1)) == 0)
        projection(row, product, Known(scalars, {}), sums);
    }
    double curvature[]{sums.dot.real};
    job.meetings.add_up(Meetings::curvature, pass, curvature);
    if (threadIdx.x == 0) scalars.advance<CgScalars>(CgScalars::curvature, {{curvature[0], 0}});
    __syncthreads();
    if (!scalars.allows(Gate::stepping)) break;

    sums = {};
    const Known with_alpha(scalars, {});
    for (int i = threadIdx.x; i < own.count; i += block_threads) residual(i, with_alpha, sums);
    double norms[]{sums.dot.real, sums.size, sums.scaled};
    job.meetings.add_up(Meetings::residual, pass, norms);
    if (threadIdx.x == 0)
      scalars.advance<CgScalars>(CgScalars::residual_and_turn, {{norms[0], 0}, norms[1], norms[2]});
    if (leads) job.state->remember(Role::convergence, scalars);
    __syncthreads();

    const Known with_beta(scalars, {});
    for (int i = threadIdx.x; i < own.count; i += block_threads) {
      direction(i, with_beta, sums);
      job.vectors[p][own.first + i] = v[p][i];
    }
    job.meetings.wait_for_all(pass);
  }
  own.copied(v[r], own.count, job.vectors[r] + own.first);
  own.copied(v[q], own.count, job.vectors[q] + own.first);
  own.copied(v[x], own.count, job.vectors[x] + own.first);
  if (blockIdx.x > 0) return;
  // Every block has read the scalars, since it has come to a meeting.
  if (pass > 0 && threadIdx.x < words)
    reinterpret_cast<double*>(job.state)[threadIdx.x] = copy[threadIdx.x];
  if (leads) runtime::Pulse{job.pulse.word, job.pulse.pass + max(pass, 1U) - 1}.send(true);
}

}  // namespace

template <Scalar T>
void CgIteration<T>::cuda(Cuda& cuda, SparseView<T> a, Views<T> vectors, View<KrylovState> state,
                          View<PartialSums> sums) {
  using D = Device<T>;
  int log_lanes = 0;
  while (log_lanes < 5 && a.entries() > (a.rows() * row_batch << log_lanes)) ++log_lanes;
  const Index wanted = divide_up(a.rows() << log_lanes, block_threads);
  const Index blocks = std::min({wanted, Index{cuda.multiprocessors()}, Index{block_threads}});
  constexpr Index most_turns = 4;
  const Index share = divide_up(a.rows(), blocks);
  constexpr Index static_bytes = 2048;
  const Index room = cuda.shared_bytes() - static_bytes - OwnRows<D>::bytes_for(share, 0);
  if (!cuda.launches_cooperatively() || wanted > most_turns * blocks || room < 0)
    return by_steps(cuda, a, vectors, state, sums);
  const Index cached_entries =
      std::min<Index>(share * a.longest_row, room / (sizeof(D) + sizeof(int)));

  const Index letters = blocks * Meetings::letters_per_block;
  Letter* const mail = cuda.workspace<Letter>(letters);
  check(cudaMemsetAsync(mail, 0, letters * sizeof(Letter), cuda.stream()));
  const auto at = [&](Vector vector) { return reinterpret_cast<D*>(vectors[vector].data); };
  static_assert(KrylovState::remembered < 0xffff, "a letter's tag counts the passes");
  CgJob<D> job{
      {a.starts, a.columns, on_device(a.values), a.base},
      narrow(a.rows()),
      log_lanes,
      narrow(cached_entries),
      {at(r), at(p), at(q), at(x), at(d), at(u)},
      state.data,
      {mail},
      cuda.pulse(),
      static_cast<unsigned>(std::min(cuda.take_remaining_passes(), KrylovState::remembered))};
  void* arguments[] = {&job};
  check(cudaFuncSetAttribute(iterate_cg<D>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             narrow(cuda.shared_bytes() - static_bytes)));
  check(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(iterate_cg<D>), narrow(blocks),
                                    block_threads, arguments,
                                    OwnRows<D>::bytes_for(share, cached_entries), cuda.stream()));
}

STARLING_INSTANTIATE_CUDA(CgIteration)

}  // namespace starling::codelets
