// How much memory this process can hope for. Linux grants more than it has and kills the process
// when the pages are touched, so a failed allocation cannot be relied on.
#pragma once

namespace starling::io {

/// In bytes: the least of the host's memory, the control group's limit and the address space's.
double memory_limit();

}  // namespace starling::io
