// The memory of one GPU that tiles and scratch take.
//
// Mapping a gibibyte takes a millisecond, and unmapping it another, which no call can afford. So
// what is freed stays in CUDA memory pools for a moment. The driver takes it from there by itself
// when any other allocation in the process needs it.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "runtime/basics.hpp"
#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/driver_watch.hpp"
#include "runtime/cuda/gpu_outlook.hpp"

namespace starling::runtime {

/// Thread-safe, in any context.
class GpuMemory : Immovable {
 public:
  /// For the current device, which is that memory node of StarPU's, and which so many `ranks`
  /// share.
  GpuMemory(int node, Index ranks);
  ~GpuMemory();

  /// Plans count the bytes of entries, and a tile's copy is padded.
  static Index capacity_of(Index room) { return room / 8 * 7; }

  /// What we hold, and this rank's share of what is free.
  [[nodiscard]] Index usable() const;
  /// The outlook's capacity and fullness. Also sets the room for tiles, from what is free now.
  GpuOutlook look();
  double driver_delay();
  [[nodiscard]] const char* fault() const noexcept;
  DriverWatch& driver() { return driver_; }

  /// Null if there is none. Any stream may use it at once.
  std::byte* allocate(Index bytes) noexcept;
  /// Returns what an allocation of so many bytes gave, and throws if that is null.
  static std::byte* required(std::byte* memory, Index bytes);
  /// No queued work may still use it.
  void release(std::byte* memory, Index bytes) noexcept;
  [[nodiscard]] bool has_room_for_tile(Index bytes) const;

  /// As `allocate` and `release`. Small blocks are kept for the next call, which would feel the
  /// microseconds that a pool takes for each. Up to 4 MiB come from the pool that stays mapped.
  std::byte* scratch(Index bytes) noexcept;
  void return_scratch(std::byte* memory, Index bytes) noexcept;

  /// For results that stay, and that StarPU cannot evict. They take from the room for tiles, and
  /// not from StarPU's account, for which a task would wait for ever. Null if there is no room.
  std::byte* keep(Index bytes);
  void release_kept(std::byte* memory, Index bytes) noexcept;

  /// For workspace that only saves time: a tenth of the room at most, and none that tiles hold.
  /// The one who asks holds some already.
  [[nodiscard]] Index spare_bytes(Index held) const;
  /// Such workspace counts against the user's cap, as tiles do. Null if there is none.
  std::shared_ptr<std::byte> lend(Index bytes);

  /// Empties the pools now.
  void trim() noexcept;

 private:
  using Pool = Owned<cudaMemPool_t, cudaMemPoolDestroy>;

  [[nodiscard]] Index room_under_cap() const;
  [[nodiscard]] Index room_left() const;
  std::byte* allocate_from(const Pool& pool, Index bytes) noexcept;
  void release_spares() noexcept;
  void make_pools();
  void trim_when_idle();

  void* context_;
  int node_;
  Index ranks_;
  Stream stream_ = make_stream();  // Never has work, so waiting for it is quick.
  DriverWatch driver_;
  // A small tile that lives on would keep a whole block of its pool. Null on a device without
  // pools.
  Pool small_;
  Pool large_;
  // Each keeps a block mapped, from which small allocations come quickly, even on a full GPU.
  Owned<void*, cudaFree> in_small_pool_;
  Owned<void*, cudaFree> outside_pools_;
  std::atomic<Index> in_use_ = 0;
  std::atomic<Index> kept_ = 0;  // A part of that.
  std::atomic<Index> room_ = 0;

  struct Spare {
    std::byte* memory;
    Index bytes;
  };
  std::mutex spares_mutex_;
  std::array<Spare, 16> spares_{};  // Of scratch. New ones take their places in turn.
  std::size_t next_spare_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  double last_release_ = 0;  // 0 once the pools have been trimmed.
  bool stopping_ = false;
  std::thread trimmer_;
};

}  // namespace starling::runtime
