// The network over MPI and StarPU-MPI: all of libstarling_mpi.so.
#include <starpu_mpi.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <thread>
#include <vector>

#include "runtime/guest.hpp"
#include "runtime/mpi/network.hpp"

namespace starling::runtime {
namespace {

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(std::string("MPI failed: ") + text.data());
}

bool mpi_says(int (*ask)(int*)) {
  int answer = 0;
  ask(&answer);
  return answer != 0;
}

// MPI's own waits spin, and a rank may wait for minutes beside one that needs the core.
bool wait_for(MPI_Request& request, double seconds = std::numeric_limits<double>::infinity()) {
  for (const double began = now(); now() - began < seconds;) {
    // Each test moves only a few fragments of a long message.
    for (int test = 0, done = 0; test < 16; ++test) {
      check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
      if (done != 0) return true;
    }
    const double nap = std::min((now() - began) / 32, 1e-3);
    nap < 20e-6 ? std::this_thread::yield()
                : std::this_thread::sleep_for(std::chrono::duration<double>(nap));
  }
  return false;
}

template <class Start>
void complete(Start start) {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(start(&request));
  wait_for(request);
}

// Short enough that the naps above stay short too.
template <class Byte, class Start>
void in_pieces(std::span<Byte> bytes, Start start) {
  constexpr std::size_t piece = std::size_t{16} << 20;
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    const int count = static_cast<int>(std::min(piece, bytes.size() - at));
    complete([&](MPI_Request* request) { return start(bytes.data() + at, count, request); });
  }
}

std::atomic<const Network*> connected = nullptr;

MPI_Comm communicator_for(const int* handle) {
  if (mpi_says(MPI_Finalized)) throw ArgumentError("Cluster: MPI has been finalized");
  if (!mpi_says(MPI_Initialized)) {
    if (handle != nullptr) throw ArgumentError("Cluster: a communicator needs MPI_Init first");
    int provided = 0;
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
    std::atexit([] {
      const Network* const network = connected;
      if ((network == nullptr || !network->is_busy) && !mpi_says(MPI_Finalized)) MPI_Finalize();
    });
  }
  if (handle == nullptr) return MPI_COMM_WORLD;
  MPI_Comm given = MPI_Comm_f2c(*handle);
  int joins_two_groups = 0;
  if (given == MPI_COMM_NULL || given == MPI_Comm{} ||
      MPI_Comm_test_inter(given, &joins_two_groups) != MPI_SUCCESS || joins_two_groups != 0) {
    throw ArgumentError("Cluster: the communicator is null, or no intracommunicator");
  }
  return given;
}

class MpiNetwork final : public Network {
 public:
  // On copies, so that no message of ours meets one of the caller's.
  explicit MpiNetwork(MPI_Comm given) {
    check_mpi(MPI_Comm_dup(given, &blocking_));
    check_mpi(MPI_Comm_dup(given, &messages_));
    MPI_Comm_set_errhandler(blocking_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(given, &rank_);
    MPI_Comm_size(given, &size_);
    // MPI_Finalize begins by deleting these attributes.
    const auto finalizing = [](MPI_Comm /*self*/, int /*key*/, void* network, void* /*extra*/) {
      static_cast<MpiNetwork*>(network)->disconnect();
      return MPI_SUCCESS;
    };
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finalizing, &key_, nullptr));
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key_, this));
    connected = this;
  }

  ~MpiNetwork() override {
    connected = nullptr;
    if (blocking_ == MPI_COMM_NULL) return;
    before_finalizing = nullptr;
    MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
    MPI_Comm_free_keyval(&key_);
  }

  void all_gather(std::span<const std::byte> mine, std::byte* all) override {
    const int count = narrow(std::ssize(mine));
    complete([&](MPI_Request* request) {
      return MPI_Iallgather(mine.data(), count, MPI_BYTE, all, count, MPI_BYTE, blocking_, request);
    });
  }

  bool say_last(std::span<const std::byte> mine, double seconds) override {
    const int count = narrow(std::ssize(mine));
    last_words_.resize(mine.size() * (size_ + 1));
    std::copy(mine.begin(), mine.end(), last_words_.begin());
    check_mpi(MPI_Iallgather(last_words_.data(), count, MPI_BYTE, last_words_.data() + count, count,
                             MPI_BYTE, blocking_, &last_request_));
    return wait_for(last_request_, seconds);
  }

  void broadcast(std::span<std::byte> bytes, int root) override {
    in_pieces(bytes, [&](std::byte* piece, int count, MPI_Request* request) {
      return MPI_Ibcast(piece, count, MPI_BYTE, root, blocking_, request);
    });
  }

  void send(std::span<const std::byte> bytes, int to) override {
    in_pieces(bytes, [&](const std::byte* piece, int count, MPI_Request* request) {
      return MPI_Isend(piece, count, MPI_BYTE, to, 0, blocking_, request);
    });
  }

  void receive(std::span<std::byte> bytes, int from) override {
    in_pieces(bytes, [&](std::byte* piece, int count, MPI_Request* request) {
      return MPI_Irecv(piece, count, MPI_BYTE, from, 0, blocking_, request);
    });
  }

  void start_messages() override {
    const NoSignals no_signals;
    if (starpu_mpi_init_comm(nullptr, nullptr, 0, messages_) != 0)
      throw Error("StarPU-MPI could not start");
  }

  void stop_messages() override { starpu_mpi_shutdown_comm(messages_); }

  void start_sending(Message message) override {
    // StarPU-MPI would keep a second copy of one that came before its receiver was ready.
    constexpr std::size_t waits_for_receiver = std::size_t{256} << 10;
    const auto start = message.bytes.size() < waits_for_receiver ? starpu_mpi_isend_detached_prio
                                                                 : starpu_mpi_issend_detached_prio;
    launch(start, std::move(message), true);
  }

  void start_receiving(Message message) override {
    launch(starpu_mpi_irecv_detached_prio, std::move(message), false);
  }

  [[noreturn]] void abort(const char* cause) override {
    std::fprintf(stderr, "starling: rank %d cannot go on, and ends all ranks: %s\n", rank_, cause);
    MPI_Abort(blocking_, 2);
    std::abort();
  }

 private:
  template <class Start>
  void launch(Start start, Message message, bool sends) {
    starpu_data_handle_t handle = nullptr;
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM,
                                  reinterpret_cast<uintptr_t>(message.bytes.data()),
                                  message.bytes.size());
    // StarPU-MPI has one table for both directions.
    const Index tag = 2 * message.number + ((rank_ < message.peer) == sends ? 1 : 0);
    const auto done = [](void* argument) {
      const std::unique_ptr<Message> ended(static_cast<Message*>(argument));
      ended->done();
    };
    auto* const kept = new Message(std::move(message));
    start(handle, kept->peer, tag, kept->priority, messages_, done, kept);
    starpu_data_unregister_submit(handle);
  }

  void disconnect() {
    if (is_busy) abort("MPI is being finalized in the middle of a collective call");
    if (before_finalizing) before_finalizing();
    MPI_Wait(&last_request_, MPI_STATUS_IGNORE);
    MPI_Comm_free(&messages_);
    MPI_Comm_free(&blocking_);
  }

  MPI_Comm blocking_ = MPI_COMM_NULL;
  MPI_Comm messages_ = MPI_COMM_NULL;
  int key_ = MPI_KEYVAL_INVALID;
  std::vector<std::byte> last_words_;
  MPI_Request last_request_ = MPI_REQUEST_NULL;
};

}  // namespace
}  // namespace starling::runtime

starling::runtime::Network* starling_connect_mpi(const int* communicator) {
  return new starling::runtime::MpiNetwork(starling::runtime::communicator_for(communicator));
}
