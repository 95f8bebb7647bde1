#include "runtime/memory/tile.hpp"

#include "runtime/engine.hpp"
#include "runtime/exit.hpp"
#include "runtime/memory/tile_interface.hpp"

namespace starling::runtime {

TileData::TileData(const Bytes& home, const Location& location, std::shared_ptr<void> keeper)
    : home_(home), location_(location), keeper_(std::move(keeper)) {}

TileData::~TileData() {
  if (handle_ == nullptr || engine_->was_inherited() || exit_left_tasks_behind()) return;
  const InCall in_call;
  const Activity activity(*engine_);
  if (keeper_) {
    starpu_data_unregister_no_coherency(handle_);
  } else {
    starpu_data_unregister(handle_);
  }
}

Bytes TileData::on(Node node) const {
  if (node != home_node) return tile_copy_on(handle_, node);
  if (is_registered() && engine_->was_inherited()) {
    throw Error(
        "a Matrix or PreparedMatrix that was used before a fork cannot be used in the child");
  }
  return mirror_.data != nullptr ? mirror_ : home_;
}

starpu_data_handle_t TileData::handle(Engine& engine, const std::shared_ptr<Ledger>& ledger) {
  const std::lock_guard lock(mutex_);
  ledger_ = ledger;
  if (handle_ == nullptr) {
    engine_ = engine.shared_from_this();
    handle_ = register_tile(*this, engine.node_of(location_));
  }
  return handle_;
}

std::shared_ptr<Ledger> TileData::ledger() const {
  const std::lock_guard lock(mutex_);
  return ledger_;
}

std::shared_ptr<EarlyRows> TileData::early_rows() const {
  const std::lock_guard lock(mutex_);
  return early_rows_;
}

void TileData::set_early_rows(std::shared_ptr<EarlyRows> rows) {
  const std::lock_guard lock(mutex_);
  early_rows_ = std::move(rows);
}

std::exception_ptr TileData::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void TileData::set_failure(const std::exception_ptr& failure) {
  const std::lock_guard lock(mutex_);
  failure_ = failure;
}

}  // namespace starling::runtime
