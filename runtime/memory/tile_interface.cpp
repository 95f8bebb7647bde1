#include "runtime/memory/tile_interface.hpp"

#include <algorithm>
#include <cerrno>
#include <limits>
#include <thread>

#include "runtime/engine.hpp"

#if STARLING_CUDA
#include "runtime/cuda/early_rows.hpp"
#include "runtime/cuda/gpu_memory.hpp"
#include "runtime/cuda/peer_transfer.hpp"
#include "runtime/cuda/spill.hpp"
#endif

namespace starling::runtime {

class PeerTransfer;
class Transfer;

namespace {

/// Who allocated a copy. After a kernel's fault CUDA allocates nothing, and StarPU would abort or
/// wait for ever. So the tasks that are left get plain `pages`, and fail.
enum class Origin { starpu, gpu, spill, pages };

/// A tile on one memory node. StarPU copies this struct bytewise.
struct Replica {
  Bytes bytes;
  Index capacity;  // Of an allocation for this tile.
  MemoryKind kind;
  TileData* tile;
  Transfer* arriving = nullptr;
  PeerTransfer* arriving_from_peer = nullptr;
  GpuMemory* gpu_memory = nullptr;  // Of the allocation, which may outlive the tile.
  Origin origin = Origin::starpu;
};

Replica& replica(void* interface) { return *static_cast<Replica*>(interface); }

Replica& replica(starpu_data_handle_t handle, unsigned node = STARPU_MAIN_RAM) {
  return replica(starpu_data_get_interface_on_node(handle, node));
}

bool is_gpu(unsigned node) { return starpu_node_get_kind(node) == STARPU_CUDA_RAM; }

void register_replicas(starpu_data_handle_t handle, int home, void* interface) {
  for (int node = 0; node < STARPU_MAXNODES; ++node) {
    Replica& local = replica(handle, node) = replica(interface);
    if (node == home) continue;
    local.bytes.data = nullptr;
    local.bytes.pitch = packed_pitch(local.bytes);
    local.kind = MemoryKind::pinned;  // As the host memory that StarPU allocates is.
  }
}

#if STARLING_CUDA
// StarPU's account holds the user's cap. Where that is reached, evicting always makes room.
void allocate_on_gpu_node(Replica& local, unsigned node) {
  if (starpu_memory_allocate(node, local.capacity, 0) != 0) return;
  const Engine& engine = local.tile->engine();
  const int device = starpu_memory_node_get_devid(node);
  local.gpu_memory = &engine.gpu_memory(device);
  local.origin = Origin::gpu;
  if (local.gpu_memory->has_room_for_tile(local.capacity)) {
    local.bytes.data = local.gpu_memory->allocate(local.capacity);
  }
  if (local.bytes.data != nullptr) return;
  starpu_memory_deallocate(node, local.capacity);
  const bool has_faulted = local.gpu_memory->fault() != nullptr;
  local.origin = has_faulted ? Origin::pages : Origin::spill;
  local.bytes.data =
      has_faulted ? map_pages(local.capacity) : engine.spill(device).allocate(local.capacity);
}
#endif

void allocate_on_host_node(Replica& local, unsigned node) {
  if (local.tile->engine().gpu_has_faulted()) {
    local.origin = Origin::pages;
    local.bytes.data = map_pages(local.capacity);
    return;
  }
  local.origin = Origin::starpu;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU's addresses are integers
  local.bytes.data = reinterpret_cast<std::byte*>(starpu_malloc_on_node(node, local.capacity));
}

starpu_ssize_t allocate(void* interface, unsigned node) {
  const RelaxedCapture relaxed;
  Replica& local = replica(interface);
  local.bytes.data = nullptr;
#if STARLING_CUDA
  if (is_gpu(node)) allocate_on_gpu_node(local, node);
#endif
  if (!is_gpu(node)) allocate_on_host_node(local, node);
  return local.bytes.data != nullptr ? local.capacity : -ENOMEM;
}

void release(void* interface, unsigned node) {
  const RelaxedCapture relaxed;
  Replica& local = replica(interface);
  std::byte* const memory = std::exchange(local.bytes.data, nullptr);
  if (local.origin == Origin::pages) return unmap_pages(memory, local.capacity);
#if STARLING_CUDA
  if (local.origin == Origin::spill) return Spill::release(memory);
  if (local.origin == Origin::gpu) {
    local.gpu_memory->release(memory, local.capacity);
    return starpu_memory_deallocate(node, local.capacity);
  }
#endif
  starpu_free_on_node(node, reinterpret_cast<uintptr_t>(memory), local.capacity);
}

void cache(void* cached, void* interface, unsigned /*node*/) {
  replica(cached) = replica(interface);
  replica(interface).bytes.data = nullptr;
}

void reuse(void* interface, const void* cached, unsigned /*node*/) {
  const Replica& old = *static_cast<const Replica*>(cached);
  replica(interface).bytes.data = old.bytes.data;
  replica(interface).origin = old.origin;
  replica(interface).gpu_memory = old.gpu_memory;
}

bool early_rows_have_arrived([[maybe_unused]] const Replica& any) {
#if STARLING_CUDA
  if (const auto early = any.tile->early_rows()) return early->have_arrived();
#endif
  return true;
}

int copy(void* from, unsigned from_node, void* to, unsigned to_node, void* async) {
  while (!early_rows_have_arrived(replica(from))) std::this_thread::yield();
  const Bytes& source = replica(from).bytes;
  const Bytes& target = replica(to).bytes;
  // CUDA takes no pitch beyond 32 bits.
  const bool at_once = std::max(source.pitch, target.pitch) <= std::numeric_limits<int>::max();
  const Index width = at_once ? source.columns : 1;
  int status = 0;
  for (Index j = 0; j < source.columns; j += width) {
    const int result = starpu_interface_copy2d(
        reinterpret_cast<uintptr_t>(source.data), j * source.pitch, from_node,
        reinterpret_cast<uintptr_t>(target.data), j * target.pitch, to_node, source.height, width,
        at_once ? source.pitch : source.height, at_once ? target.pitch : source.height, async);
    if (result != 0) status = result;
  }
  const std::shared_ptr<Ledger> ledger = replica(from).tile->ledger();
  is_gpu(from_node) == is_gpu(to_node) ? ledger->add_peer_copy(source.size())
                                       : ledger->add_transfer(is_gpu(to_node), source.size());
  return status;
}

#ifdef STARPU_HAS_STARLING_PATCHES
double predict_copy(starpu_data_handle_t handle, unsigned from, unsigned to) {
  const Replica& host = replica(handle, is_gpu(from) ? to : from);
  // Peers copy at least as fast as the bus.
  const auto link =
      link_for(is_gpu(from) == is_gpu(to) ? MemoryKind::pinned : host.kind, !is_gpu(from));
  return 1e6 * host.tile->engine().models().predict(link, real_of(host.bytes.size()));
}
#endif

#if STARLING_CUDA && defined(STARPU_HAS_STARLING_PATCHES)
int start_transfer(void* from, unsigned from_node, void* to, unsigned to_node,
                   cudaStream_t stream) {
  const bool to_gpu = is_gpu(to_node);
  const Replica& host = replica(to_gpu ? from : to);
  const Replica& gpu = replica(to_gpu ? to : from);
  const int device = starpu_memory_node_get_devid(to_gpu ? to_node : from_node);
  const auto early = host.tile->early_rows();
  const Index first =
      early && !to_gpu && host.bytes.data == host.tile->home().data ? early->height() : 0;
  const Index end = host.bytes.height;
  replica(to).arriving = new Transfer(*host.tile,
                                      {host.bytes.rows(first, end), host.kind,
                                       gpu.bytes.rows(first, end), device, to_gpu, first > 0},
                                      stream);
  return -EAGAIN;
}

int start_peer_transfer(void* from, unsigned from_node, void* to, unsigned to_node,
                        cudaStream_t stream) {
  replica(to).arriving_from_peer = new PeerTransfer(
      *replica(to).tile, {replica(from).bytes, starpu_memory_node_get_devid(from_node)},
      {replica(to).bytes, starpu_memory_node_get_devid(to_node)}, stream);
  return -EAGAIN;
}

int transfer_in_progress(void* to) {
  const auto has_ended = [](auto*& transfer) {
    if (transfer != nullptr && transfer->has_ended()) delete std::exchange(transfer, nullptr);
    return transfer == nullptr;
  };
  Replica& target = replica(to);
  const bool has_arrived = has_ended(target.arriving) && has_ended(target.arriving_from_peer) &&
                           early_rows_have_arrived(target);
  return has_arrived ? 0 : 1;
}
#endif

Bytes packed_at(void* buffer, const Bytes& shape) {
  return {static_cast<std::byte*>(buffer), shape.height, shape.columns, shape.height};
}

// StarPU packs on host nodes, for MPI and for disks.
int pack(starpu_data_handle_t handle, unsigned node, void** buffer, starpu_ssize_t* size) {
  const Bytes& bytes = replica(handle, node).bytes;
  *size = bytes.size();
  if (buffer == nullptr) return 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  *buffer = reinterpret_cast<void*>(starpu_malloc_on_node_flags(node, bytes.size(), 0));
  if (*buffer == nullptr) return -ENOMEM;
  copy_on_host(bytes, packed_at(*buffer, bytes));
  return 0;
}

int peek(starpu_data_handle_t handle, unsigned node, void* buffer, size_t size) {
  const Bytes& bytes = replica(handle, node).bytes;
  if (static_cast<Index>(size) != bytes.size()) return -EINVAL;
  copy_on_host(packed_at(buffer, bytes), bytes);
  return 0;
}

int unpack(starpu_data_handle_t handle, unsigned node, void* buffer, size_t size) {
  const int status = peek(handle, node, buffer, size);
  starpu_free_on_node_flags(node, reinterpret_cast<uintptr_t>(buffer), size, 0);
  return status;
}

uint32_t footprint(starpu_data_handle_t handle) {
  return starpu_hash_crc32c_be_n(&replica(handle).capacity, sizeof(Index), 0);
}

int same_capacity(void* a, void* b) { return replica(a).capacity == replica(b).capacity ? 1 : 0; }

starpu_data_interface_ops make_operations() {
  static starpu_data_copy_methods copies{};
  copies.any_to_any = copy;

  starpu_data_interface_ops operations{};
  operations.register_data_handle = register_replicas;
  operations.allocate_data_on_node = allocate;
  operations.free_data_on_node = release;
  operations.cache_data_on_node = cache;
  operations.reuse_data_on_node = reuse;
  operations.copy_methods = &copies;
  operations.to_pointer = [](void* at, unsigned) -> void* { return replica(at).bytes.data; };
  operations.get_size = [](starpu_data_handle_t of) -> size_t { return replica(of).bytes.size(); };
  operations.get_alloc_size = [](starpu_data_handle_t of) -> size_t {
    return replica(of).capacity;
  };
  operations.footprint = operations.alloc_footprint = footprint;
  operations.compare = operations.alloc_compare = same_capacity;
  operations.pack_data = pack;
  operations.peek_data = peek;
  operations.unpack_data = unpack;
  operations.interfaceid =
      static_cast<starpu_data_interface_id>(starpu_data_interface_get_next_id());
  operations.interface_size = sizeof(Replica);
  operations.name = const_cast<char*>("starling_tile");
#ifdef STARPU_HAS_STARLING_PATCHES
  operations.predict_copy = predict_copy;
#if STARLING_CUDA
  copies.ram_to_cuda_async = copies.cuda_to_ram_async = start_transfer;
  copies.cuda_to_cuda_async = start_peer_transfer;
  operations.copy_in_progress = transfer_in_progress;
#endif
  operations.dontcache_on_cuda = 1;
#else
  operations.dontcache = 1;
#endif
  return operations;
}

}  // namespace

starpu_data_handle_t register_tile(TileData& tile, Node home) {
  static starpu_data_interface_ops operations = make_operations();
  static std::mutex mutex;  // StarPU updates its table of interfaces on every registration.
  Replica original{tile.home(), capacity_for(tile.home()), tile.location().kind, &tile};
  starpu_data_handle_t handle = nullptr;
  const std::lock_guard lock(mutex);
  starpu_data_register(&handle, home, &original, &operations);
  return handle;
}

Bytes tile_copy_on(starpu_data_handle_t handle, Node node) { return replica(handle, node).bytes; }

}  // namespace starling::runtime
