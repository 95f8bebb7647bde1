#include "runtime/cuda/mirrors.hpp"

#include <algorithm>
#include <bit>

#include "runtime/cuda/gpu_memory.hpp"
#include "runtime/tasks/team.hpp"

namespace starling::runtime {
namespace {

// So much GPU memory stays from one task to the next, since the shortest would feel an allocation.
constexpr Index kept_mirror_bytes = Index{1} << 20;

Index span_of_mirror(const Bytes& packed) { return round_up(packed.pitch * packed.columns, 256); }

Bytes columns_of(const Bytes& all, Index first, Index most) {
  return {all.data + first * all.pitch, all.height, std::min(most, all.columns - first), all.pitch};
}

void* allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped));
  return memory;
}

}  // namespace

void Mirrors::place(Tasks tasks) {
  Index gpu_bytes = 0;
  Index bounce_bytes = 0;
  for (const auto& task : tasks) {
    for (const Access& access : task->accesses()) {
      const MemoryKind kind = access.tile->location().kind;
      if (kind == MemoryKind::device) continue;
      auto mirror = std::ranges::find(mirrors_, access.tile, &Mirror::tile);
      if (mirror == mirrors_.end()) {
        const Bytes& home = access.tile->home();
        const Bytes packed{nullptr, home.height, home.columns, packed_pitch(home)};
        const Task* reader = access.mode != Mode::write ? task.get() : nullptr;
        mirror = mirrors_.insert(mirror, {access.tile, reader, nullptr, packed, packed});
        gpu_bytes += span_of_mirror(packed);
        if (kind != MemoryKind::pinned) bounce_bytes += span_of_mirror(packed);
      }
      if (access.mode != Mode::read) mirror->last_writer = task.get();
    }
  }
  if (mirrors_.empty()) return;

  std::byte* next_on_gpu = room_on_gpu(gpu_bytes);
  std::byte* next_bounce = room_for_bouncing(bounce_bytes);
  for (Mirror& mirror : mirrors_) {
    const Index span = span_of_mirror(mirror.on_gpu);
    mirror.on_gpu.data = std::exchange(next_on_gpu, next_on_gpu + span);
    if (mirror.tile->location().kind != MemoryKind::pinned)
      mirror.bounce.data = std::exchange(next_bounce, next_bounce + span);
    mirror.tile->set_mirror(mirror.on_gpu);
  }
}

Index Mirrors::upload(const Task& task, cudaStream_t stream) {
  Index sent = 0;
  for (Mirror& mirror : mirrors_) {
    if (mirror.first_reader != &task) continue;
    const Bytes& home = mirror.tile->home();
    if (!copy_directly(mirror, home, mirror.on_gpu, stream)) upload_in_pieces(mirror, stream);
    sent += home.size();
  }
  return sent;
}

Index Mirrors::download(const Task& task, cudaStream_t stream) {
  Index sent = 0;
  for (Mirror& mirror : mirrors_) {
    if (mirror.last_writer != &task) continue;
    const Bytes& home = mirror.tile->home();
    if (!copy_directly(mirror, mirror.on_gpu, home, stream)) {
      check(cudaMemcpyAsync(mirror.bounce.data, mirror.on_gpu.data, mirror.on_gpu.span(),
                            cudaMemcpyDefault, stream));
    }
    sent += home.size();
  }
  return sent;
}

void Mirrors::finish(bool succeeded) noexcept {
  for (const Mirror& mirror : mirrors_) {
    if (succeeded && mirror.last_writer != nullptr && mirror.bounce.data != nullptr)
      copy_together(mirror.bounce, mirror.tile->home());
    mirror.tile->set_mirror({});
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
bool Mirrors::copy_directly(Mirror& mirror, const Bytes& source, const Bytes& target,
                            cudaStream_t stream) {
  if (mirror.bounce.data != nullptr) return false;
  if (succeeded(copy_async(source, target, stream))) return true;
  mirror.own_bounce = allocate_zeros(mirror.bounce.span());
  mirror.bounce.data = mirror.own_bounce.get();
  return false;
}

// Each piece crosses the bus while the next is being packed.
void Mirrors::upload_in_pieces(const Mirror& mirror, cudaStream_t stream) {
  constexpr Index piece_bytes = Index{1} << 20;
  const Bytes& home = mirror.tile->home();
  const Index width = divide_up(piece_bytes, mirror.bounce.pitch);
  for (Index j = 0; j < home.columns; j += width) {
    const Bytes piece = columns_of(mirror.bounce, j, width);
    copy_together(columns_of(home, j, width), piece);
    check(cudaMemcpyAsync(mirror.on_gpu.data + j * piece.pitch, piece.data, piece.span(),
                          cudaMemcpyDefault, stream));
  }
}

void Mirrors::copy_together(const Bytes& source, const Bytes& target) const noexcept {
  constexpr Index slice_bytes = Index{32} << 10;
  if (team_ == nullptr || source.size() <= 2 * slice_bytes) return copy_on_host(source, target);
  const Index width = divide_up(slice_bytes, source.height);
  try {
    team_->share(divide_up(source.columns, width), [&](Index slice) {
      copy_on_host(columns_of(source, slice * width, width),
                   columns_of(target, slice * width, width));
    });
  } catch (...) {  // No memory for a thread.
    copy_on_host(source, target);
  }
}

}  // namespace starling::runtime
