// cuSPARSE's products, for the peers that are built from them.
#pragma once

#include "bench/vendor.hpp"

namespace starling::bench {

using Stream = std::shared_ptr<CUstream_st>;

/// It does not wait for the default stream, nor that for it.
Stream make_stream();
void finish(const Stream& stream);

/// The quickest of cuSPARSE's algorithms for a job on the GPU, with its preprocessing done. Its run
/// only queues the product on the stream. The trial overwrites Y. `known` names the winner of an
/// earlier one.
template <class T>
Contender queued_cusparse(const SparseProduct<T>& job, const Stream& stream,
                          const std::string& known = {});

}  // namespace starling::bench
