// What our private OpenBLAS calls in place of some functions of its own. The linker makes the
// exchange, for the names that cmake/OpenBLAS.cmake lists.
#pragma once

namespace starling::codelets {

/// Throws `Error` if there is no room for one of OpenBLAS's buffers. Once this has returned, no
/// BLAS call fails for want of one: at worst the calls take turns.
void reserve_blas_buffer();

}  // namespace starling::codelets
