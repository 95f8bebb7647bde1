// What `HostExecutor` does, on a GPU. Each call waits for its kernels, so an array may go at any
// time. No result depends on the order in which threads run.
#pragma once

#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "codelets/multigrid/multiply_rows.cuh"

namespace starling::codelets {

/// The GPU has no room for an array, or a row of a product is too long for shared memory.
struct TooLargeForGpu {};

template <class Body>
__global__ void run_items(Index count, Body body) {
  if (thread_in_grid() < count) body(thread_in_grid());
}

class GpuExecutor {
 public:
  static constexpr bool is_host = false;
  /// Of a product. One thread takes a row in most loops, so this limits their time too.
  static constexpr int longest_row = 2048;

  /// `allocate` takes bytes, and returns null if there is no room.
  GpuExecutor(Cuda& cuda, std::function<std::shared_ptr<std::byte>(Index)> allocate)
      : stream_(cuda.stream()), allocate_(std::move(allocate)) {}

  template <class U>
  [[nodiscard]] Array<U> array(Index size) const {
    const auto memory = allocate_(std::max<Index>(size, 1) * Index{sizeof(U)});
    if (memory) return {reinterpret_cast<U*>(memory.get()), size, memory};
    wait();
    throw TooLargeForGpu();
  }

  void copy(const void* source, void* target, Index bytes) const {
    if (bytes > 0) check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_));
    wait();
  }

  template <class Body>
  void for_each(Index count, Body body) {
    if (count == 0) return;
    run_items<<<narrow(divide_up(count, block_threads)), block_threads, 0, stream_>>>(count, body);
    wait();
  }

  /// Several threads share a row, so that their accesses are coalesced.
  template <class U, class Body>
  void for_each_entry(const Csr<U>& a, Body body) {
    const int log_lanes = std::min(log_for(mean_row(a) / 2), log_for(warp_threads));
    const CsrEntries<U> rows = a.entries();
    for_each(a.rows << log_lanes, [=] __device__(Index thread) {
      const Index i = thread >> log_lanes;
      const int lane = static_cast<int>(thread - (i << log_lanes));
      for (int at = rows.begin(i) + lane; at < rows.end(i); at += 1 << log_lanes) body(i, at);
    });
  }

  template <class Test>
  bool any(Index count, Test test) {
    int* const found = cleared<int>();
    for_each(count, [=] __device__(Index i) {
      if (test(i)) *found = 1;
    });
    return result<int>() != 0;
  }

  template <class Term>
  double sum(Index count, Term term) {
    const Array<double> terms = tabulate(count, term);
    run_cub([&](void* room, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(room, bytes, terms.data, cleared<double>(), narrow(count),
                                    stream_);
    });
    return result<double>();
  }

  template <class Term>
  double largest(Index count, Term term) {
    const Array<double> terms = tabulate(count, term);
    run_cub([&](void* room, std::size_t& bytes) {
      return cub::DeviceReduce::Max(room, bytes, terms.data, cleared<double>(), narrow(count),
                                    stream_);
    });
    return result<double>();
  }

  template <class Term>
  Array<double> tabulate(Index count, Term term) {
    const Array<double> terms = array<double>(count);
    double* const entries = terms.data;
    for_each(count, [=] __device__(Index i) { entries[i] = term(i); });
    return terms;
  }

  Index scan(const Array<std::int32_t>& counts) {
    check(cudaMemsetAsync(counts.data + counts.size - 1, 0, sizeof(std::int32_t), stream_));
    run_cub([&](void* room, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(room, bytes, counts.data, cleared<Index>(), narrow(counts.size),
                                    stream_);
    });
    run_cub([&](void* room, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(room, bytes, counts.data, counts.data,
                                           narrow(counts.size), stream_);
    });
    return result<Index>();
  }

  /// Most rows get small tables, so that many are under way at once. Longer rows follow in further
  /// launches. No row of B may have a column twice.
  template <class D>
  Csr<D> product(const Csr<D>& a, const Csr<D>& b, Index most) {
    const int log_lanes = std::min(log_for(mean_row(b) * 3 / 4), log_for(warp_threads));
    const auto lengths = filled_array(*this, a.rows + 1, uncounted);
    int log_counted = std::clamp(log_for(2 * mean_row(a) * mean_row(b)), 3, log_lanes + 4);
    int longest = 0;
    for (;; log_counted = std::min(log_counted + 3, most_log_slots)) {
      launch(count_rows<D>, a, b, {log_lanes, log_counted}, sizeof(unsigned), lengths.data,
             cleared<int>());
      const int found = result<int>();
      longest = std::max(longest, std::min(found, 1 << log_counted));
      if (found <= longest_row) break;
      if (log_counted == most_log_slots) throw TooLargeForGpu();
    }

    const Csr<D> c = csr_with_lengths<D>(*this, lengths, b.columns, most);
    if (c.rows == 0) return c;
    int log_slots = std::max(log_for(3 * mean_row(c) / 2), 3);
    for (int done = 0; done < longest; log_slots += 2) {
      log_slots = std::min(log_slots, most_log_slots);
      const int fitting = log_slots == most_log_slots ? longest_row : (7 << log_slots) / 8;
      launch(multiply_rows<D>, a, b, {log_lanes, log_slots}, sizeof(unsigned) + sizeof(D),
             std::exchange(done, fitting), fitting, c.starts.data, c.indices.data, c.values.data);
    }
    wait();
    return c;
  }

  /// By a stable sort of the entries' places, with their columns as the keys.
  template <class D>
  Csr<D> adjoint(const Csr<D>& a) {
    const Index count = a.values.size;
    const auto sorted = array<std::int32_t>(count);
    const auto order = array<std::int32_t>(count);
    const auto spare = array<std::int32_t>(count);
    std::int32_t* const own = spare.data;
    for_each(count, [=] __device__(Index at) { own[at] = static_cast<std::int32_t>(at); });
    run_cub([&](void* room, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(room, bytes, a.indices.data, sorted.data, own,
                                             order.data, narrow(count), 0,
                                             std::max(log_for(a.columns), 1), stream_);
    });

    const CsrEntries<D> given = a.entries();
    for_each_entry(a, [=] __device__(Index i, int at) { own[at] = static_cast<std::int32_t>(i); });
    const Csr<D> result{a.columns, a.rows, array<std::int32_t>(a.columns + 1), order,
                        array<D>(count)};
    const std::int32_t* const keys = sorted.data;
    std::int32_t* const starts = result.starts.data;
    std::int32_t* const indices = order.data;
    D* const values = result.values.data;
    const Index columns = a.columns;
    for_each(count + 1, [=] __device__(Index at) {
      for (Index j = at > 0 ? keys[at - 1] + 1 : 0; j <= (at < count ? keys[at] : columns); ++j)
        starts[j] = static_cast<std::int32_t>(at);
      if (at == count) return;
      values[at] = conjugate(given.values[indices[at]]);
      indices[at] = own[indices[at]];
    });
    return result;
  }

 private:
  static constexpr int most_log_slots = std::bit_width(unsigned{longest_row - 1});

  template <class U>
  static Index mean_row(const Csr<U>& a) {
    return divide_up(a.values.size, std::max<Index>(a.rows, 1));
  }

  /// Of the least power of two that is at least `count`.
  static int log_for(Index count) {
    return static_cast<int>(
        std::bit_width(static_cast<std::uint64_t>(std::max<Index>(count, 1) - 1)));
  }

  void wait() const {
    check(cudaGetLastError());
    check(cudaStreamSynchronize(stream_));
  }

  /// A place for a kernel's one result.
  template <class U>
  U* cleared() const {
    check(cudaMemsetAsync(result_.data, 0, sizeof(U), stream_));
    return reinterpret_cast<U*>(result_.data);
  }
  template <class U>
  U result() const {
    U value;
    copy(result_.data, &value, sizeof value);
    return value;
  }

  /// CUB's routines are called once to ask for their workspace, and once with it.
  template <class Routine>
  void run_cub(Routine routine) const {
    std::size_t bytes = 0;
    check(routine(nullptr, bytes));
    const auto room = array<std::byte>(static_cast<Index>(bytes));
    check(routine(room.data, bytes));
    wait();
  }

  /// Large tables take more lanes, and then fewer threads, until a block's fit its shared memory.
  template <class Function, class D, class... Arguments>
  void launch(Function kernel, const Csr<D>& a, const Csr<D>& b, RowTables tables,
              std::size_t slot_bytes, Arguments... arguments) const {
    constexpr std::size_t room = 24 << 10;
    int threads = 128;
    const auto bytes = [&] { return (threads >> tables.log_lanes) * tables.stride() * slot_bytes; };
    while (bytes() > room && 1 << tables.log_lanes < warp_threads) ++tables.log_lanes;
    while (bytes() > room && threads > warp_threads) threads /= 2;
    kernel<<<narrow(divide_up(a.rows << tables.log_lanes, threads)), threads, bytes(), stream_>>>(
        a.entries(), b.entries(), a.rows, tables, arguments...);
    check(cudaGetLastError());
  }

  cudaStream_t stream_;
  std::function<std::shared_ptr<std::byte>(Index)> allocate_;
  Array<double> result_ = array<double>(1);
};

}  // namespace starling::codelets
