// The ranks of a cluster, and the ways to reach them. MPI lies behind this interface, in a library
// of its own that is loaded on first use, so no other program depends on it.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "runtime/basics.hpp"

namespace starling::runtime {

class Network : Immovable {
 public:
  /// `communicator` is MPI's Fortran handle; with none, all ranks of the program take part.
  /// Collective. Initializes MPI if nobody has, and then finalizes it at exit.
  static std::unique_ptr<Network> connect(std::optional<int> communicator);

  virtual ~Network() = default;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  // These block, without holding a core for long. No message may be under way.

  /// `all` has room for the `mine` of each rank, which are all of one size.
  virtual void all_gather(std::span<const std::byte> mine, std::byte* all) = 0;
  /// A last `all_gather`, whose result is dropped. If the others have not come within that time, it
  /// returns false, and this object must then live until MPI is finalized.
  virtual bool say_last(std::span<const std::byte> mine, double seconds) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) = 0;
  virtual void send(std::span<const std::byte> bytes, int to) = 0;
  virtual void receive(std::span<std::byte> bytes, int from) = 0;

  /// Those of one pair of ranks match by their `number`.
  struct Message {
    static constexpr Index longest = Index{2047} << 20;

    std::span<std::byte> bytes;
    int peer;
    Index number;
    int priority;
    std::function<void()> done;  ///< Called on the network's thread.
  };

  /// Messages go through StarPU-MPI, so StarPU must run from the one call to the other.
  virtual void start_messages() = 0;
  virtual void stop_messages() = 0;
  /// For any thread.
  virtual void start_sending(Message message) = 0;
  virtual void start_receiving(Message message) = 0;

  /// Ends all ranks, for a failure that the others cannot be told of.
  [[noreturn]] virtual void abort(const char* cause) = 0;

  /// Runs if MPI is finalized while this object lives. Nothing else may be called after it.
  std::function<void()> before_finalizing;

  /// While tasks exchange messages, the other ranks cannot hear that this one leaves. If it exits
  /// then, MPI is not finalized, and the launcher ends them.
  std::atomic<bool> is_busy = false;

  /// Sets `is_busy` for as long as it lives.
  class Busy : Immovable {
   public:
    Busy(Network& network, bool value) : flag_(network.is_busy), before_(flag_.exchange(value)) {}
    ~Busy() { flag_ = before_; }

   private:
    std::atomic<bool>& flag_;
    bool before_;
  };

 protected:
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace starling::runtime

/// What the library with MPI exports. The result is the caller's to delete.
extern "C" STARLING_API starling::runtime::Network* starling_connect_mpi(const int* communicator);
