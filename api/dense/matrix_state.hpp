// What stands behind a `Matrix`.
#pragma once

#include <starling/lu.hpp>
#include <starling/matrix.hpp>
#include <starling/prepared.hpp>
#include <starling/qr.hpp>

#include "api/call.hpp"

namespace starling::api {

template <class T>
class MatrixState {
 public:
  using Tiles = runtime::TiledMatrix<T>;

  MatrixState(std::shared_ptr<runtime::Engine> engine, Tiles tiles, bool on_gpu)
      : engine_(std::move(engine)),
        tiles_(std::make_shared<const Tiles>(std::move(tiles))),
        on_gpu_(on_gpu) {}

  [[nodiscard]] const std::shared_ptr<const Tiles>& tiles() const { return tiles_; }

  /// Whether the tiles will be on a GPU after the calls so far, as far as their plans can tell.
  /// StarPU knows only where they are now.
  [[nodiscard]] bool is_on_gpu() const { return on_gpu_; }
  [[nodiscard]] MemoryKind memory() const {
    return on_gpu_ ? MemoryKind::device : MemoryKind::pageable;
  }
  void set_on_gpu(bool on_gpu) { on_gpu_ = on_gpu; }
  /// A hint for tasks that do too little to be worth moving the tiles for.
  [[nodiscard]] Placement placement() const {
    return on_gpu_ ? Placement::gpu : Placement::automatic;
  }

  /// Its own tiles if they have that shape, and otherwise a copy, made by tasks.
  [[nodiscard]] std::shared_ptr<const Tiles> cut_into(runtime::Graph& graph,
                                                      runtime::TileShape shape) const;
  /// Makes those its own, which counts as writing it.
  void retile(runtime::Graph& graph, runtime::TileShape shape);

  /// Notes a call that writes the matrix, and keeps `used` for as long as that call runs.
  void written_by(const runtime::Graph& graph, std::shared_ptr<const void> used = {}) {
    if (intact_) *std::exchange(intact_, nullptr) = false;
    // A later write follows the earlier ones, and fails if it reads what they failed to make.
    std::erase_if(writers_, [](const Writer& writer) { return writer.ledger->done(); });
    constexpr std::size_t most_queued = 1024;
    if (writers_.size() >= most_queued) writers_.front().ledger->wait_for_tasks(0);
    writers_.push_back({graph.ledger(), std::move(used)});
  }

  /// Keeps the scratch tiles of a call that only submits. Dropping those of the call before waits
  /// for their tasks, so a queue of calls cannot pile them up.
  void keep_scratch(std::shared_ptr<const void> scratch) const {
    const std::lock_guard lock(scratch_mutex_);
    scratch_ = std::move(scratch);
  }

  /// Before a call that sets every entry. A tile that is written in pieces would keep the mark of
  /// an earlier failure.
  void forget_failures(runtime::Graph& graph) const;

  /// True until the next call that writes the matrix. Several readers may ask at once.
  std::shared_ptr<const bool> watch() {
    const std::lock_guard lock(watch_mutex_);
    if (!intact_) intact_ = std::make_shared<bool>(true);
    return intact_;
  }

  void wait() const {
    for (const Writer& writer : writers_) writer.ledger->wait();
    keep_scratch(nullptr);
  }

 private:
  struct Writer {
    std::shared_ptr<runtime::Ledger> ledger;
    std::shared_ptr<const void> used;
  };

  std::shared_ptr<runtime::Engine> engine_;
  std::shared_ptr<const Tiles> tiles_;
  std::atomic<bool> on_gpu_;
  std::vector<Writer> writers_;
  mutable std::mutex scratch_mutex_;
  mutable std::shared_ptr<const void> scratch_;
  std::mutex watch_mutex_;
  std::shared_ptr<bool> intact_;
};

/// The public classes' one friend.
struct Internals {
  template <Scalar T>
  static MatrixState<T>& state(Name name, const Matrix<T>& matrix) {
    if (!matrix.state_) name.refuse("has been moved from");
    return *matrix.state_;
  }

  template <Scalar T>
  static const PreparedState<T>& state(Name name, const PreparedMatrix<T>& matrix) {
    if (!matrix.state_) name.refuse("has been moved from");
    return *matrix.state_;
  }

  template <Scalar T>
  static LuFactors<T> factors(std::shared_ptr<LuState<T>> state) {
    return LuFactors<T>(std::move(state));
  }

  template <Scalar T>
  static QrFactors<T> factors(Factored<T> a, std::vector<T> tau, const Report& report) {
    return {std::make_shared<const Factored<T>>(std::move(a)), std::move(tau), report};
  }
};

/// The tiles that a `Matrix` of this shape gets, or squares of `tile` if that is not 0, doubled
/// until they are few enough.
template <Scalar T>
runtime::TileShape matrix_tiles(const Call& call, Shape shape, Index tile);

}  // namespace starling::api
