#include "runtime/cuda/mirrors.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/cuda/gpu_memory.hpp"
#include "runtime/tasks/team.hpp"

namespace starling::runtime {
namespace {

Index span_of_mirror(const Bytes& packed) { return round_up(packed.pitch * packed.columns, 256); }

Bytes columns_of(const Bytes& all, Index first, Index most) {
  return {all.data + first * all.pitch, all.height, std::min(most, all.columns - first), all.pitch};
}

/// Of one pitch. A little padding goes along, since a single run of bytes is quicker.
void copy_packed(const Bytes& source, const Bytes& target, cudaStream_t stream) {
  const bool is_padded_little =
      source.pitch - source.height <= std::max<Index>(source.pitch / 8, 512);
  check(is_padded_little
            ? cudaMemcpyAsync(target.data, source.data, source.span(), cudaMemcpyDefault, stream)
            : copy_async(source, target, stream));
}

void* allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped));
  return memory;
}

}  // namespace

bool Mirrors::Mirror::needs_bounce() const {
  return tile->location().kind != MemoryKind::pinned || tile->merge || lies_in_bounce();
}

// A kernel writes a word across the bus sooner than a copy could start.
bool Mirrors::Mirror::lies_in_bounce() const {
  return first_reader == nullptr && tile->home().size() <= 8;
}

void Mirrors::place(Tasks tasks) {
  Index gpu_bytes = 0;
  Index bounce_bytes = 0;
  for (const auto& task : tasks) {
    for (const Access& access : task->accesses()) {
      if (access.tile->location().kind == MemoryKind::device) continue;
      auto mirror = std::ranges::find(mirrors_, access.tile, &Mirror::tile);
      if (mirror == mirrors_.end()) {
        const Bytes& home = access.tile->home();
        const Bytes packed{nullptr, home.height, home.columns, packed_pitch(home)};
        const Task* reader = access.mode != Mode::write ? task.get() : nullptr;
        mirror = mirrors_.insert(mirror, {access.tile, reader, nullptr, home, packed, packed});
        if (!mirror->lies_in_bounce()) gpu_bytes += span_of_mirror(packed);
        if (mirror->needs_bounce()) bounce_bytes += span_of_mirror(packed);
      }
      if (access.mode != Mode::read) mirror->last_writer = task.get();
    }
  }
  if (mirrors_.empty()) return;

  std::byte* next_on_gpu = gpu_bytes > 0 ? room_on_gpu(gpu_bytes) : nullptr;
  std::byte* next_bounce = room_for_bouncing(bounce_bytes);
  for (Mirror& mirror : mirrors_) {
    const Index span = span_of_mirror(mirror.on_gpu);
    if (mirror.needs_bounce()) mirror.bounce.data = std::exchange(next_bounce, next_bounce + span);
    mirror.on_gpu.data = mirror.lies_in_bounce() ? mirror.bounce.data
                                                 : std::exchange(next_on_gpu, next_on_gpu + span);
    mirror.tile->set_mirror(mirror.on_gpu);
  }
  for (std::size_t i = mirrors_.size(); i-- > 0;) {
    if (mirrors_[i].tile->triangle) cut_into_strips(i);
  }
}

// s strips save all but 1 / s of the other half, and each costs as much as 128 KiB do.
void Mirrors::cut_into_strips(std::size_t which) {
  const Mirror whole = mirrors_[which];
  const Index n = whole.home.columns;
  const Index entry_bytes = whole.home.height / n;
  const Index strips = std::lround(std::sqrt(real_of(whole.home.size()) / 2 / (128 << 10)));
  const Index width = round_up(divide_up(n, std::max<Index>(strips, 1)), 32);
  const bool is_lower = whole.tile->triangle == Triangle::lower;
  for (Index j = 0; j < n; j += width) {
    Mirror& strip = j == 0 ? mirrors_[which] : mirrors_.emplace_back(whole);
    for (Bytes* bytes : {&strip.home, &strip.on_gpu, &strip.bounce}) {
      if (bytes->data == nullptr) continue;
      *bytes = columns_of(*bytes, j, width)
                   .rows((is_lower ? j : 0) * entry_bytes,
                         (is_lower ? n : std::min(j + width, n)) * entry_bytes);
    }
  }
}

Index Mirrors::upload(const Task& task, cudaStream_t stream) {
  Index sent = 0;
  for (Mirror& mirror : mirrors_) {
    if (mirror.first_reader != &task) continue;
    const Bytes& home = mirror.home;
    if (!copy_directly(mirror, home, mirror.on_gpu, stream)) upload_in_pieces(mirror, stream);
    sent += home.size();
  }
  return sent;
}

Index Mirrors::download(const Task& task, cudaStream_t stream, bool others_follow) {
  Index sent = 0;
  for (Mirror& mirror : mirrors_) {
    if (mirror.last_writer != &task) continue;
    const Bytes& home = mirror.home;
    sent += home.size();
    if (copy_directly(mirror, mirror.on_gpu, home, stream)) continue;
    mirror.awaits_unpacking = true;
    if (mirror.lies_in_bounce()) continue;
    copy_packed(mirror.on_gpu, mirror.bounce, stream);
    if (!others_follow) continue;
    if (arrivals_in_use_ == arrivals_.size())
      arrivals_.push_back(make_event(cudaEventDisableTiming));
    mirror.arrived = arrivals_[arrivals_in_use_++].get();
    check(cudaEventRecord(mirror.arrived, stream));
  }
  return sent;
}

void Mirrors::unpack_as_they_arrive() {
  for (Mirror& mirror : mirrors_) {
    if (mirror.arrived == nullptr) continue;
    check(cudaEventSynchronize(mirror.arrived));
    unpack(mirror);
  }
}

void Mirrors::unpack(Mirror& mirror) const {
  if (!std::exchange(mirror.awaits_unpacking, false)) return;
  const TileData& tile = *mirror.tile;
  tile.merge ? share_columns(mirror.bounce, mirror.home, tile.merge)
             : share_columns(mirror.bounce, mirror.home, copy_on_host);
}

void Mirrors::finish(bool succeeded) {
  for (Mirror& mirror : mirrors_) {
    if (succeeded) unpack(mirror);
    mirror.tile->set_mirror({});
  }
  mirrors_.clear();
  arrivals_in_use_ = 0;
  room_.reset();
}

// A buffer that has been outgrown stays, since freeing it would wait for the whole device.
std::byte* Mirrors::room_for_bouncing(Index bytes) {
  if (bytes > bounce_bytes_) {
    const auto size = static_cast<Index>(
        std::bit_ceil(static_cast<std::uint64_t>(std::max(bytes, Index{1} << 20))));
    bounces_.emplace_back(allocate_pinned(size));
    bounce_bytes_ = size;
  }
  return bytes > 0 ? static_cast<std::byte*>(bounces_.back().get()) : nullptr;
}

std::byte* Mirrors::room_on_gpu(Index bytes) {
  bytes = std::max(bytes, Index{1} << 20);  // Small calls of any size then find the last one's.
  if (std::byte* const lent = memory_.scratch(bytes)) {
    room_.reset(lent, [this, bytes](std::byte* done) { memory_.return_scratch(done, bytes); });
  } else {
    // Another program has taken the room since the plan was made. The GPU works across the bus.
    room_.reset(static_cast<std::byte*>(allocate_pinned(bytes)), cudaFreeHost);
  }
  return room_.get();
}

// CUDA refuses a pitch beyond 32 bits, and memory that is only partly pinned.
bool Mirrors::copy_directly(Mirror& mirror, const Bytes& source, const Bytes& target,
                            cudaStream_t stream) {
  if (mirror.bounce.data != nullptr) return false;
  if (succeeded(copy_async(source, target, stream))) return true;
  mirror.own_bounce = allocate_zeros(mirror.on_gpu.span());
  mirror.bounce = mirror.on_gpu;
  mirror.bounce.data = mirror.own_bounce.get();
  return false;
}

// Each piece crosses the bus while the next is being packed.
void Mirrors::upload_in_pieces(const Mirror& mirror, cudaStream_t stream) {
  constexpr Index piece_bytes = Index{1} << 20;
  const Bytes& home = mirror.home;
  const Index width = divide_up(piece_bytes, mirror.bounce.pitch);
  for (Index j = 0; j < home.columns; j += width) {
    const Bytes piece = columns_of(mirror.bounce, j, width);
    share_columns(columns_of(home, j, width), piece, copy_on_host);
    copy_packed(piece, columns_of(mirror.on_gpu, j, width), stream);
  }
}

void Mirrors::share_columns(const Bytes& source, const Bytes& target,
                            const Transfer& transfer) const {
  constexpr Index slice_bytes = Index{32} << 10;
  if (team_ == nullptr || source.size() <= 2 * slice_bytes) return transfer(source, target);
  const Index width = divide_up(slice_bytes, source.height);
  const auto slice = [&](Index i) {
    transfer(columns_of(source, i * width, width), columns_of(target, i * width, width));
  };
  team_->share(divide_up(source.columns, width), std::cref(slice));
}

}  // namespace starling::runtime
