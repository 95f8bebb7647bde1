#include "runtime/cuda/staging.hpp"

#include <algorithm>
#include <array>

#include "runtime/affinity.hpp"
#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/cuda_driver.hpp"

namespace starling::runtime {
namespace {

// Large enough to hide the cost of a CUDA call, and small enough to stay in the cache.
constexpr Index slot_bytes = Index{2} << 20;
constexpr Index least_piece_bytes = Index{128} << 10;
// Waking a thread takes as long as copying a small tile, so threads look for work for a while.
constexpr double seconds_awake = 300e-6;

Bytes part_of(const Bytes& whole, Index offset, Index height, Index column, Index columns) {
  return {whole.data + offset + column * whole.pitch, height, columns,
          columns == 1 ? height : whole.pitch};
}

}  // namespace

/// A pinned buffer and the piece that is passing through it. If pinning is refused, the driver
/// stages the buffer once more: slower, but right.
class Staging::Slot : Immovable {
 public:
  ~Slot() {
    if (pinned_) unpin(buffer_.get());
  }

  [[nodiscard]] bool busy() const { return piece_.copy != nullptr; }

  void prepare() {
    if (stream_) return;
    buffer_ = allocate_zeros(slot_bytes);
    pinned_ = pin(buffer_.get(), slot_bytes);
    stream_ = make_stream();
  }

  void start(const Piece& piece) {
    piece_ = piece;
    if (piece.is_first) piece.copy->started = now();
    guarded([&] {
      prepare();
      if (piece.to_gpu) copy_on_host(piece.host, packed());
      const Bytes source = piece.to_gpu ? packed() : piece.device;
      const Bytes target = piece.to_gpu ? piece.device : packed();
      check(cudaMemcpy2DAsync(target.data, target.pitch, source.data, source.pitch, source.height,
                              source.columns, cudaMemcpyDefault, stream_.get()));
    });
  }

  void finish() {
    if (!busy()) return;
    guarded([&] {
      if (!stream_) return;
      check(cudaStreamSynchronize(stream_.get()));
      if (!piece_.to_gpu && !piece_.copy->failed.test()) copy_on_host(packed(), piece_.host);
    });
    piece_.copy->ended = now();
    --std::exchange(piece_.copy, nullptr)->pieces_left;
  }

 private:
  [[nodiscard]] Bytes packed() const {
    return {buffer_.get(), piece_.host.height, piece_.host.columns, piece_.host.height};
  }

  template <class Step>
  void guarded(Step step) noexcept {
    try {
      step();
    } catch (...) {
      if (!piece_.copy->failed.test_and_set()) piece_.copy->failure = std::current_exception();
    }
  }

  std::shared_ptr<std::byte> buffer_;
  bool pinned_ = false;
  Stream stream_;
  Piece piece_;
};

Staging::Staging(int device, int threads, const std::vector<int>& cpus) {
  for (int thread = 0; thread < threads; ++thread) {
    threads_.emplace_back([this, device, cpus] {
      Affinity(cpus).apply_to_this_thread();
      serve(device);
    });
  }
}

Staging::~Staging() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_came_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Staging::start(const Bytes& host, const Bytes& device, bool to_gpu, StagedCopy& copy) {
  const Index piece_bytes =
      std::clamp(host.size() / (2 * std::ssize(threads_)), least_piece_bytes, slot_bytes);
  const Index height = std::min(host.height, piece_bytes);
  const Index width = piece_bytes / height;
  const Index count = divide_up(host.height, height) * divide_up(host.columns, width);
  copy.pieces_left = count;
  {
    const std::lock_guard lock(mutex_);
    for (Index j = 0; j < host.columns; j += width) {
      for (Index offset = 0; offset < host.height; offset += height) {
        const Index bytes = std::min(height, host.height - offset);
        const Index columns = std::min(width, host.columns - j);
        pieces_.push_back({part_of(host, offset, bytes, j, columns),
                           part_of(device, offset, bytes, j, columns), to_gpu,
                           j == 0 && offset == 0, &copy});
      }
    }
    waiting_ += count;
  }
  if (count == 1) {
    work_came_.notify_one();
  } else {
    work_came_.notify_all();
  }
}

bool Staging::outruns_driver(double delay) const {
  constexpr double drivers_bytes_per_second = 2.5e9;  // With the waits around its copy.
  return real_of(std::ssize(threads_) * slot_bytes) > delay * drivers_bytes_per_second;
}

bool Staging::take(Piece& piece) {
  if (waiting_ == 0) return false;
  const std::lock_guard lock(mutex_);
  if (pieces_.empty()) return false;
  piece = pieces_.front();
  pieces_.pop_front();
  --waiting_;
  return true;
}

bool Staging::wait_for_work() {
  for (const double until = now() + seconds_awake; now() < until; std::this_thread::yield()) {
    if (waiting_ > 0) return true;
  }
  std::unique_lock lock(mutex_);
  work_came_.wait(lock, [&] { return stopping_ || !pieces_.empty(); });
  return !stopping_;
}

void Staging::serve(int device) {
  relax_capture_for_good();
  cudaSetDevice(device);
  std::array<Slot, 2> slots;
  try {
    for (Slot& slot : slots) slot.prepare();
  } catch (const std::exception&) {
    // The first copy tries again, and has a caller to tell.
  }
  Piece piece;
  for (std::size_t turn = 0;; turn ^= 1U) {
    slots[turn].finish();
    if (take(piece)) {
      slots[turn].start(piece);
    } else if (!slots[turn ^ 1U].busy() && !wait_for_work()) {
      return;
    }
  }
}

}  // namespace starling::runtime
