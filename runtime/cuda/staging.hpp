// Moves pageable memory across the bus. The driver does that on one thread, at a fifth of the bus's
// speed; here several threads copy through small pinned buffers while earlier pieces are in flight.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/memory/memory.hpp"

namespace starling::runtime {

/// One copy's progress. It must outlive the copy, and the rest is final once `pieces_left` is 0.
struct StagedCopy {
  std::atomic<Index> pieces_left = 0;
  double started = 0;
  std::atomic<double> ended = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
};

/// Serves one GPU. Copies start in the order in which they come.
class Staging : Immovable {
 public:
  /// The threads run on `cpus`, if any are given, and so their buffers lie near the GPU.
  Staging(int device, int threads, const std::vector<int>& cpus);
  ~Staging();

  void start(const Bytes& host, const Bytes& device, bool to_gpu, StagedCopy& copy);
  /// Whether it beats the driver's own copy, where each piece has to wait `delay` seconds.
  [[nodiscard]] bool outruns_driver(double delay) const;

 private:
  struct Piece {
    Bytes host;
    Bytes device;
    bool to_gpu = false;
    bool is_first = false;
    StagedCopy* copy = nullptr;
  };
  class Slot;

  void serve(int device);
  bool take(Piece& piece);
  bool wait_for_work();

  std::mutex mutex_;
  std::condition_variable work_came_;
  std::deque<Piece> pieces_;
  std::atomic<Index> waiting_ = 0;  // The length of `pieces_`, for a look without the lock.
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace starling::runtime
