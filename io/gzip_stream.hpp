// An owner for zlib's streams, which pass plain files through as well.
#pragma once

#include <zlib.h>

#include <memory>

namespace starling::io {

struct CloseGzip {
  void operator()(gzFile stream) const noexcept { gzclose(stream); }
};

using GzipStream = std::unique_ptr<gzFile_s, CloseGzip>;

}  // namespace starling::io
