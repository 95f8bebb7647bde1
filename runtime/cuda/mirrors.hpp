// Copies on the GPU of some tasks' host tiles, which last for those tasks. The calling thread makes
// them: for small tiles that is quicker than waking the staging threads.
#pragma once

#include <vector>

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/tasks/graph.hpp"

namespace starling::runtime {

class GpuMemory;

class Mirrors : Immovable {
 public:
  /// The team, if there is one, helps to copy pageable memory.
  Mirrors(GpuMemory& memory, Team* team) : memory_(memory), team_(team) {}

  /// Finds room for them.
  void place(Tasks tasks);
  /// These two queue the copies of the tiles that the task is the first to use, or the last to
  /// write, and return their bytes.
  Index upload(const Task& task, cudaStream_t stream);
  Index download(const Task& task, cudaStream_t stream, bool others_follow);
  /// Waits for each download in turn, and ends it while the later ones are on their way.
  void unpack_as_they_arrive();
  /// Once the streams are idle: ends the downloads if the tasks `succeeded`, and drops the copies.
  void finish(bool succeeded);

 private:
  /// Of a tile, or of one strip of its triangle.
  struct Mirror {
    TileData* tile;
    const Task* first_reader;  ///< Null if its contents are not needed.
    const Task* last_writer;
    Bytes home;
    Bytes on_gpu;
    Bytes bounce;  ///< In pinned memory. Its data is null if the home itself can be copied.
    std::shared_ptr<std::byte> own_bounce;
    bool awaits_unpacking = false;
    cudaEvent_t arrived = nullptr;  ///< Of that download, if others follow it.

    [[nodiscard]] bool needs_bounce() const;
    [[nodiscard]] bool lies_in_bounce() const;
  };

  void cut_into_strips(std::size_t which);
  std::byte* room_on_gpu(Index bytes);
  std::byte* room_for_bouncing(Index bytes);
  /// If CUDA refuses, the mirror gets a bounce buffer.
  static bool copy_directly(Mirror& mirror, const Bytes& source, const Bytes& target,
                            cudaStream_t stream);
  void upload_in_pieces(const Mirror& mirror, cudaStream_t stream);
  void unpack(Mirror& mirror) const;
  using Transfer = std::function<void(const Bytes&, const Bytes&)>;
  void share_columns(const Bytes& source, const Bytes& target, const Transfer& transfer) const;

  GpuMemory& memory_;
  Team* team_;
  std::vector<Mirror> mirrors_;
  std::shared_ptr<std::byte> room_;
  std::vector<Event> arrivals_;
  std::size_t arrivals_in_use_ = 0;
  std::vector<Owned<void*, cudaFreeHost>> bounces_;
  Index bounce_bytes_ = 0;  // Of the last.
};

}  // namespace starling::runtime
