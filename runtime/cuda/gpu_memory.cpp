#include "runtime/cuda/gpu_memory.hpp"

#include <fmt/format.h>
#include <starpu.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "runtime/cuda/cuda_driver.hpp"

namespace starling::runtime {
namespace {

constexpr Index mebibyte = Index{1} << 20;

// Long enough for a loop of calls to keep its memory.
constexpr double seconds_until_trim = 1;

// CUDA is torn down as the process exits, and no trimmer may be inside it then.
struct Trimmers {
  std::mutex mutex;
  bool may_run = true;
  int process = getpid();
};

Trimmers& trimmers() {
  static Trimmers& all = *[] {
    std::atexit([] {
      if (trimmers().process != getpid()) return;
      const std::lock_guard lock(trimmers().mutex);
      trimmers().may_run = false;
    });
    return new Trimmers;
  }();
  return all;
}

}  // namespace

GpuMemory::GpuMemory(int node, Index ranks)
    : context_(current_context()), node_(node), ranks_(ranks) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, 1));
  outside_pools_.reset(memory);
  make_pools();
  if (!large_) return;
  trimmers();
  trimmer_ = std::thread([this] { trim_when_idle(); });
}

GpuMemory::~GpuMemory() {
  release_spares();
  if (!trimmer_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  trimmer_.join();
}

// Where the device has no pools, or refuses one, every allocation is the driver's own.
void GpuMemory::make_pools() {
  cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                              .location = {cudaMemLocationTypeDevice}};
  check(cudaGetDevice(&properties.location.id));
  // A pool's first allocation takes milliseconds, and reserves its addresses.
  const auto make = [&](Pool& owner, Owned<void*, cudaFree>& first) {
    cudaMemPool_t pool = nullptr;
    if (!succeeded(cudaMemPoolCreate(&pool, &properties))) return false;
    owner.reset(pool);
    auto everything = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
    void* memory = nullptr;
    if (!succeeded(cudaMallocFromPoolAsync(&memory, 1, pool, stream_.get()))) return false;
    first.reset(memory);
    check(cudaStreamSynchronize(stream_.get()));
    return true;
  };
  Owned<void*, cudaFree> in_large_pool;
  if (make(small_, in_small_pool_) && make(large_, in_large_pool)) {
    check(cudaFreeAsync(in_large_pool.release(), stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
    return trim();
  }
  in_small_pool_.reset();
  small_.reset();
  large_.reset();
}

Index GpuMemory::usable() const {
  const InContext ours(context_);
  std::size_t free = 0;
  std::size_t total = 0;
  succeeded(cudaMemGetInfo(&free, &total));
  Index bytes = static_cast<Index>(free) / ranks_;
  if (!large_) return bytes + in_use_;
  for (cudaMemPool_t pool : {small_.get(), large_.get()}) {
    std::uint64_t reserved = 0;
    succeeded(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
    bytes += static_cast<Index>(reserved);
  }
  return bytes;
}

GpuOutlook GpuMemory::look() {
  const Index bytes = usable();
  // The rest is for the libraries. Tiles that the least room does not hold after all are spilt.
  room_ = std::max({bytes / 10 * 9 - 400 * mebibyte, bytes / 3, 64 * mebibyte});
  return {.capacity = capacity_of(std::max(room_under_cap() - kept_, mebibyte)),
          .is_full = bytes < 512 * mebibyte};
}

double GpuMemory::driver_delay() {
  const InContext ours(context_);
  return driver_.measure();
}

const char* GpuMemory::fault() const noexcept {
  const InContext ours(context_);
  const cudaError_t status = cudaStreamQuery(stream_.get());
  return status == cudaErrorNotReady || succeeded(status) ? nullptr : cudaGetErrorString(status);
}

std::byte* GpuMemory::allocate(Index bytes) noexcept {
  return allocate_from(bytes < mebibyte ? small_ : large_, bytes);
}

std::byte* GpuMemory::allocate_from(const Pool& pool, Index bytes) noexcept {
  const InContext ours(context_);
  void* memory = nullptr;
  if (pool) {
    if (!succeeded(cudaMallocFromPoolAsync(&memory, bytes, pool.get(), stream_.get())))
      return nullptr;
    succeeded(cudaStreamSynchronize(stream_.get()));
  } else if (!succeeded(cudaMalloc(&memory, bytes))) {
    return nullptr;
  }
  in_use_ += bytes;
  return static_cast<std::byte*>(memory);
}

std::byte* GpuMemory::required(std::byte* memory, Index bytes) {
  if (memory != nullptr) return memory;
  throw Error(
      fmt::format("the GPU has no room for {} MiB of workspace", divide_up(bytes, mebibyte)));
}

std::byte* GpuMemory::scratch(Index bytes) noexcept {
  {
    const std::lock_guard lock(spares_mutex_);
    const auto spare = std::ranges::find(spares_, bytes, &Spare::bytes);
    if (spare != spares_.end()) return std::exchange(*spare, {}).memory;
  }
  std::byte* const memory = bytes <= 4 * mebibyte ? allocate_from(small_, bytes) : nullptr;
  if (memory != nullptr) return memory;
  if (bytes <= 4 * mebibyte) release_spares();
  return allocate(bytes);
}

void GpuMemory::return_scratch(std::byte* memory, Index bytes) noexcept {
  Spare leaving{memory, bytes};
  if (bytes <= mebibyte) {
    const std::lock_guard lock(spares_mutex_);
    const auto empty = std::ranges::find(spares_, 0, &Spare::bytes);
    std::swap(leaving, empty != spares_.end() ? *empty : spares_[next_spare_++ % spares_.size()]);
  }
  if (leaving.memory != nullptr) release(leaving.memory, leaving.bytes);
}

void GpuMemory::release_spares() noexcept {
  const std::lock_guard lock(spares_mutex_);
  for (Spare& spare : spares_) {
    if (spare.memory != nullptr) release(spare.memory, spare.bytes);
    spare = {};
  }
}

Index GpuMemory::room_under_cap() const {
  return std::min<Index>(room_, starpu_memory_get_total(node_));
}

// Without kept memory, StarPU's account holds the cap.
Index GpuMemory::room_left() const {
  return (kept_ > 0 ? room_under_cap() : room_.load()) - in_use_;
}

bool GpuMemory::has_room_for_tile(Index bytes) const { return bytes <= room_left(); }

std::byte* GpuMemory::keep(Index bytes) {
  std::byte* const memory = in_use_ + bytes <= room_under_cap() ? allocate(bytes) : nullptr;
  if (memory != nullptr) kept_ += bytes;
  return memory;
}

void GpuMemory::release_kept(std::byte* memory, Index bytes) noexcept {
  release(memory, bytes);
  kept_ -= bytes;
}

Index GpuMemory::spare_bytes(Index held) const {
  const Index room = room_under_cap();
  const Index free = std::min<Index>(room_left(), starpu_memory_get_available(node_));
  return std::max(held, std::min(room / 10, free + held));
}

std::shared_ptr<std::byte> GpuMemory::lend(Index bytes) {
  if (starpu_memory_allocate(node_, bytes, 0) != 0) return {};
  const std::shared_ptr<std::byte> loan(allocate(bytes), [this, bytes](std::byte* memory) {
    if (memory != nullptr) release(memory, bytes);
    starpu_memory_deallocate(node_, bytes);
  });
  return loan ? loan : nullptr;
}

void GpuMemory::release(std::byte* memory, Index bytes) noexcept {
  const InContext ours(context_);
  succeeded(large_ ? cudaFreeAsync(memory, stream_.get()) : cudaFree(memory));
  in_use_ -= bytes;
  if (!large_) return;
  // The driver gives others only what it has seen to be free.
  succeeded(cudaStreamSynchronize(stream_.get()));
  const std::lock_guard lock(mutex_);
  if (std::exchange(last_release_, now()) == 0) changed_.notify_one();
}

void GpuMemory::trim() noexcept {
  release_spares();
  if (!large_) return;
  const InContext ours(context_);
  for (cudaMemPool_t pool : {small_.get(), large_.get()}) succeeded(cudaMemPoolTrimTo(pool, 0));
}

// For other processes, and for callers that size their allocations by `cudaMemGetInfo`.
void GpuMemory::trim_when_idle() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (last_release_ == 0) {
      changed_.wait(lock);
    } else if (const double left = last_release_ + seconds_until_trim - now(); left > 0) {
      changed_.wait_for(lock, std::chrono::duration<double>(left));
    } else {
      last_release_ = 0;
      lock.unlock();
      if (const std::lock_guard turn(trimmers().mutex); trimmers().may_run) trim();
      lock.lock();
    }
  }
}

}  // namespace starling::runtime
