#include "runtime/cuda/mirrors.hpp"

#include <algorithm>
#include <bit>

#include "runtime/cuda/gpu_memory.hpp"

namespace starling::runtime {
namespace {

// So much GPU memory stays from one task to the next, since the shortest would feel an allocation.
constexpr Index kept_mirror_bytes = Index{1} << 20;

Index span_of_mirror(const Bytes& packed) { return round_up(packed.pitch * packed.columns, 256); }

void* allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped));
  return memory;
}

}  // namespace

Index Mirrors::upload(const Task& task) {
  Index gpu_bytes = 0;
  Index bounce_bytes = 0;
  for (const Access& access : task.accesses()) {
    const Bytes& home = access.tile->home();
    if (access.tile->location().kind == MemoryKind::device) continue;
    const Bytes packed{nullptr, home.height, home.columns, packed_pitch(home)};
    mirrors_.push_back({access, packed, packed});
    gpu_bytes += span_of_mirror(packed);
    if (access.tile->location().kind != MemoryKind::pinned) bounce_bytes += span_of_mirror(packed);
  }
  if (mirrors_.empty()) return 0;

  std::byte* next_on_gpu = room_on_gpu(gpu_bytes);
  std::byte* next_bounce = room_for_bouncing(bounce_bytes);
  Index sent = 0;
  for (Mirror& mirror : mirrors_) {
    TileData& tile = *mirror.access.tile;
    const Index span = span_of_mirror(mirror.on_gpu);
    mirror.on_gpu.data = std::exchange(next_on_gpu, next_on_gpu + span);
    if (tile.location().kind != MemoryKind::pinned)
      mirror.bounce.data = std::exchange(next_bounce, next_bounce + span);
    tile.set_mirror(mirror.on_gpu);
    if (mirror.access.mode == Mode::write) continue;
    if (!copy_directly(mirror, tile.home(), mirror.on_gpu)) upload_in_pieces(mirror);
    sent += tile.home().size();
  }
  return sent;
}

Index Mirrors::download() {
  Index sent = 0;
  for (Mirror& mirror : mirrors_) {
    if (mirror.access.mode == Mode::read) continue;
    const Bytes& home = mirror.access.tile->home();
    if (!copy_directly(mirror, mirror.on_gpu, home)) {
      check(cudaMemcpyAsync(mirror.bounce.data, mirror.on_gpu.data, mirror.on_gpu.span(),
                            cudaMemcpyDefault, stream_));
    }
    sent += home.size();
  }
  return sent;
}

void Mirrors::finish(bool succeeded) noexcept {
  for (const Mirror& mirror : mirrors_) {
    if (succeeded && mirror.access.mode != Mode::read && mirror.bounce.data != nullptr)
      copy_on_host(mirror.bounce, mirror.access.tile->home());
    mirror.access.tile->set_mirror({});
  }
  mirrors_.clear();
  borrowed_.reset();
}

// A buffer that has been outgrown stays, since freeing it would wait for the whole device.
std::byte* Mirrors::room_for_bouncing(Index bytes) {
  if (bytes > bounce_bytes_) {
    const auto size = static_cast<Index>(
        std::bit_ceil(static_cast<std::uint64_t>(std::max(bytes, kept_mirror_bytes))));
    bounces_.emplace_back(allocate_pinned(size));
    bounce_bytes_ = size;
  }
  return bytes > 0 ? static_cast<std::byte*>(bounces_.back().get()) : nullptr;
}

std::byte* Mirrors::room_on_gpu(Index bytes) {
  if (bytes <= kept_mirror_bytes) {
    if (void* made = nullptr; !kept_ && succeeded(cudaMalloc(&made, kept_mirror_bytes)))
      kept_.reset(made);
    if (kept_) return static_cast<std::byte*>(kept_.get());
  }
  if (std::byte* const lent = memory_.allocate(bytes)) {
    borrowed_.reset(lent, [this, bytes](std::byte* done) { memory_.release(done, bytes); });
  } else {
    // Another program has taken the room since the plan was made. The GPU works across the bus.
    borrowed_.reset(static_cast<std::byte*>(allocate_pinned(bytes)), cudaFreeHost);
  }
  return borrowed_.get();
}

// CUDA refuses a pitch beyond 32 bits, and memory that is only partly pinned.
bool Mirrors::copy_directly(Mirror& mirror, const Bytes& source, const Bytes& target) {
  if (mirror.bounce.data != nullptr) return false;
  if (succeeded(copy_async(source, target, stream_))) return true;
  mirror.own_bounce = allocate_zeros(mirror.bounce.span());
  mirror.bounce.data = mirror.own_bounce.get();
  return false;
}

// Each piece crosses the bus while the next is being packed.
void Mirrors::upload_in_pieces(const Mirror& mirror) {
  constexpr Index piece_bytes = Index{256} << 10;
  const Bytes& home = mirror.access.tile->home();
  const Index pitch = mirror.bounce.pitch;
  const Index width = divide_up(piece_bytes, pitch);
  for (Index j = 0; j < home.columns; j += width) {
    const Bytes piece{mirror.bounce.data + j * pitch, home.height,
                      std::min(width, home.columns - j), pitch};
    copy_on_host({home.data + j * home.pitch, home.height, piece.columns, home.pitch}, piece);
    check(cudaMemcpyAsync(mirror.on_gpu.data + j * pitch, piece.data, piece.span(),
                          cudaMemcpyDefault, stream_));
  }
}

}  // namespace starling::runtime
