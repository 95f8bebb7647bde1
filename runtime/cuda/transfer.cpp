#include "runtime/cuda/transfer.hpp"

#include "runtime/cuda/event_pool.hpp"
#include "runtime/cuda/gpu_memory.hpp"
#include "runtime/engine.hpp"

namespace starling::runtime {

Transfer::Transfer(TileData& tile, const Ends& ends, cudaStream_t stream) noexcept
    : tile_(tile), ends_(ends) {
  try {
    Staging& staging = tile.engine().staging(ends.device);
    DriverWatch& driver = tile.engine().gpu_memory(ends.device).driver();
    if (ends.host_kind != MemoryKind::pageable) {
      if (start_directly(stream)) return;
    } else if (!staging.outruns_driver(driver.delay())) {
      const DriverWatch::OwnCopy own(driver);
      if (start_directly(stream)) return;
    }
    staging.start(ends.host, ends.gpu, ends.to_gpu, staged_);
  } catch (...) {
    staged_.failure = std::current_exception();
  }
}

// CUDA refuses a pitch beyond 32 bits, and memory that is only partly pinned.
bool Transfer::start_directly(cudaStream_t stream) {
  const Bytes& source = ends_.to_gpu ? ends_.host : ends_.gpu;
  const Bytes& target = ends_.to_gpu ? ends_.gpu : ends_.host;
  EventPool& events = tile_.engine().events(ends_.device);
  start_ = events.take();
  Event end = events.take();
  // Several workers feed one stream, and another's copy must not come between the events.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  check(cudaEventRecord(start_.get(), stream));
  if (!succeeded(copy_async(source, target, stream))) return false;
  check(cudaEventRecord(end.get(), stream));
  end_ = std::move(end);
  return true;
}

// Nobody watches rows that were sent early, so they may have arrived long ago. Only a trace cares.
double Transfer::ended_at() const noexcept try {
  if (!end_) return staged_.ended;
  if (!ends_.is_partial || !tile_.engine().recorder().has_listeners()) return now();
  const Event present = make_event();
  check(cudaEventRecord(present.get(), cudaStreamPerThread));
  check(cudaEventSynchronize(present.get()));
  return now() - seconds_between(end_, present);
} catch (const std::exception&) {
  return now();
}

bool Transfer::has_ended() noexcept {
  const cudaError_t status = end_ ? cudaEventQuery(end_.get()) : cudaSuccess;
  if (status == cudaErrorNotReady || staged_.pieces_left > 0) return false;
  try {
    check(status);
  } catch (const Error&) {
    staged_.failure = std::current_exception();
  }
  const std::shared_ptr<Ledger> ledger = tile_.ledger();
  if (staged_.failure) {
    tile_.set_failure(staged_.failure);
    tile_.engine().fail(ledger, staged_.failure);
    return true;
  }
  const double seconds = end_ ? seconds_between(start_, end_) : staged_.ended - staged_.started;
  tile_.engine().book_transfer(*ledger, ends_.device, ends_.to_gpu, ends_.host_kind,
                               ends_.host.size(), seconds, ended_at(), !ends_.is_partial);
  for (Event* event : {&start_, &end_}) {
    tile_.engine().events(ends_.device).put_back(std::move(*event));
  }
  return true;
}

}  // namespace starling::runtime
