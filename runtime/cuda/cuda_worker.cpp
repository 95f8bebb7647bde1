#include "runtime/cuda/cuda_worker.hpp"

#include <algorithm>

#include "runtime/cuda/gpu_memory.hpp"

namespace starling::runtime {
namespace {

template <class Owner, class Create>
void create(Owner& owner, Create create_handle) {
  typename Owner::pointer handle = nullptr;
  check(create_handle(&handle));
  owner.reset(handle);
}

}  // namespace

Cuda::Cuda(cudaStream_t starpu_stream, bool urgent, GpuTraffic& traffic, GpuMemory& memory)
    : starpu_stream_(starpu_stream),
      urgent_stream_(urgent ? make_stream(true) : nullptr),
      stream_(urgent ? urgent_stream_.get() : starpu_stream),
      side_stream_(urgent ? nullptr : make_stream()),
      traffic_(traffic),
      memory_(memory) {
  int device = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device));
  check(cudaDeviceGetAttribute(&cooperative_, cudaDevAttrCooperativeLaunch, device));
  check(cudaDeviceGetAttribute(&shared_bytes_, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  create(tallies_, [](void** made) {
    return cudaHostAlloc(made, pipeline_depth * sizeof(EmulationTally), cudaHostAllocMapped);
  });
  std::uninitialized_value_construct_n(tally_of(0), pipeline_depth);
}

cublasHandle_t Cuda::blas(cublasMath_t math) {
  auto& handle = on_side_ ? side_blas_ : blas_;
  if (!handle) {
    create(handle, cublasCreate);
    check(cublasSetStream(handle.get(), stream()));
  }
  check(cublasSetMathMode(handle.get(), math));
  return handle.get();
}

cusolverDnHandle_t Cuda::solver() {
  if (!solver_) {
    create(solver_, cusolverDnCreate);
    check(cusolverDnSetStream(solver_.get(), stream_));
  }
  return solver_.get();
}

cusolverDnParams_t Cuda::solver_parameters() {
  if (!solver_parameters_) create(solver_parameters_, cusolverDnCreateParams);
  return solver_parameters_.get();
}

cusparseHandle_t Cuda::sparse() {
  if (!sparse_) {
    create(sparse_, cusparseCreate);
    check(cusparseSetStream(sparse_.get(), stream_));
  }
  return sparse_.get();
}

void Cuda::side_by_side(Index count, const std::function<void(Index)>& step) {
  const bool forks = side_stream_ && count > 1;
  const auto follow = [&](cudaStream_t later, cudaStream_t earlier) {
    on_side_ = false;
    if (!forks) return;
    check(cudaEventRecord(meeting_.get(), earlier));
    check(cudaStreamWaitEvent(later, meeting_.get()));
  };
  follow(side_stream_.get(), stream_);
  try {
    for (Index i = 0; i < count; ++i) {
      on_side_ = forks && i % 2 == 1;
      step(i);
    }
  } catch (...) {
    follow(stream_, side_stream_.get());
    throw;
  }
  follow(stream_, side_stream_.get());
}

void* Cuda::grow(Workspace& workspace, Index bytes) {
  constexpr Index kept_bytes = Index{32} << 20;
  // On a nearly full GPU, a small request can still be borrowed.
  if (void* made = nullptr; !workspace.kept && !workspace.borrowed && bytes <= kept_bytes &&
                            succeeded(cudaMalloc(&made, kept_bytes)))
    workspace.kept.reset(made);
  if (bytes > std::max(workspace.kept ? kept_bytes : 0, workspace.borrowed_bytes)) {
    if (workspace.borrowed) check(cudaStreamSynchronize(stream_));
    workspace.borrowed_bytes = 0;
    workspace.borrowed.reset();
    workspace.borrowed.reset(
        GpuMemory::required(memory_.allocate(bytes), bytes),
        [&memory = memory_, bytes](std::byte* done) { memory.release(done, bytes); });
    workspace.borrowed_bytes = bytes;
  }
  return workspace.borrowed ? workspace.borrowed.get() : workspace.kept.get();
}

Index Cuda::spare_bytes() const { return memory_.spare_bytes(spare_workspace_.borrowed_bytes); }

std::byte* Cuda::spare_workspace(Index bytes) {
  Workspace& spare = spare_workspace_;
  if (bytes <= spare.borrowed_bytes) return spare.borrowed.get();
  const double start = now();
  if (spare.borrowed) check(cudaStreamSynchronize(stream_));
  spare = {};
  spare.borrowed = memory_.lend(bytes);
  if (spare.borrowed) spare.borrowed_bytes = bytes;
  // The memory had to be mapped. As if the task had shared the GPU, its time is then inflated.
  if (now() - start > 200e-6) ++traffic_.started;
  return spare.borrowed.get();
}

void Cuda::return_workspace() {
  for (Workspace* workspace : {&workspace_, &outer_workspace_, &spare_workspace_}) {
    workspace->borrowed_bytes = 0;
    workspace->borrowed.reset();
  }
}

void Cuda::begin_task() noexcept {
  cudaGetLastError();  // A task of the caller's on this worker may have left one.
  Stopwatch& watch = stopwatches_[begun_ % pipeline_depth];
  watch.began_alone = traffic_.running++ == begun_ - ended_;
  watch.begun_by_others = traffic_.started++ - begun_++;
  cudaEventRecord(watch.start.get(), stream_);
}

void Cuda::end_of_launches() noexcept {
  const Stopwatch& watch = stopwatches_[(begun_ - 1) % pipeline_depth];
  cudaEventRecord(watch.end.get(), stream_);
  if (urgent_stream_) cudaStreamWaitEvent(starpu_stream_, watch.end.get());
}

Cuda::Timing Cuda::end_task() noexcept {
  const Stopwatch& watch = stopwatches_[ended_++ % pipeline_depth];
  --traffic_.running;
  if (ended_ == begun_) return_workspace();
  return {seconds_between(watch.start, watch.end),
          watch.began_alone && traffic_.started - begun_ == watch.begun_by_others,
          take_emulation_tally(), memory_.fault()};
}

}  // namespace starling::runtime
