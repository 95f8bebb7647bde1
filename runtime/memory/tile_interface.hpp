// Our StarPU data interface. StarPU's own matrix has 32-bit sizes and one way to copy.
#pragma once

#include <starpu.h>

#include "runtime/memory/tile.hpp"

namespace starling::runtime {

starpu_data_handle_t register_tile(TileData& tile, Node home);

Bytes tile_copy_on(starpu_data_handle_t handle, Node node);

}  // namespace starling::runtime
