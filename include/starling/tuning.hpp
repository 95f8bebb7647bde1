// The performance models: calibrating them, looking at them, and moving them between machines.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <starling/types.hpp>

namespace starling {

enum class Effort : std::int64_t { full, quick };

struct CalibrationOptions {
  std::size_t size = sizeof(CalibrationOptions);
  Effort effort = Effort::full;
  /// Called on the calling thread between measurements, with the share that is done and a few words
  /// on the next step. Returning false cancels.
  bool (*progress)(double done, const char* step, void* context) = nullptr;
  void* context = nullptr;
};

/// Measures this machine and saves the result in the model store. Returns false if it was
/// cancelled, and then neither the store nor the running models have changed. Throws `Error` if the
/// store cannot be written; the running models keep the measurements all the same.
STARLING_API bool calibrate(const CalibrationOptions& options = {});

/// What has been measured of one codelet on one kind of worker, or of one way across the bus.
struct ModelInfo {
  std::string name;    ///< Such as "d_gemm", or "pinned_to_gpu".
  std::string worker;  ///< "cpu" for one core, "cuda" or "bus".
  Index samples = 0;
  double flops_per_second = 0;  ///< These two are for the most work that was measured.
  double bytes_per_second = 0;
  /// The median of |predicted − measured| / measured over the latest tasks that ran alone, each
  /// predicted before it was learnt from.
  double error = 0;
};

struct Crossover {
  std::string operation;  ///< "gemm", "lu" or "cg", in double precision.
  std::string memory;     ///< "pageable" or "pinned".
  /// The order, or for CG the rows, from which the GPU is expected to beat all cores; 0 for never.
  Index size = 0;
};

struct ModelsInfo {
  std::filesystem::path store;  ///< The file of this machine. Empty if there is no folder for it.
  /// For `STARPU_PERF_MODEL_DIR`, so that StarPU's tools read what the last calibration measured.
  std::filesystem::path starpu_folder;
  bool calibrated = false;
  std::vector<ModelInfo> models;
  std::vector<Crossover> crossovers;  ///< Empty unless both CPU and CUDA workers run.
};

STARLING_API ModelsInfo models_info();

enum class Routine : std::int64_t {
  gemm,
  lu,
  lu_solve,
  cholesky,
  cholesky_solve,
  trsm,
  herk,
  hemm,
  qr,
  apply_q
};

/// What the models expect a call on views of pageable memory to take. GEMM makes m × n from an
/// inner size k, LU factors m × n, and Cholesky has order m. Their solves have order m and n
/// right-hand sides. `trsm`, `herk` and `hemm`, which stand for `trmm`, `syrk` and `symm` too, have
/// order m and another size n. QR factors m × n, and `apply_q` applies k reflectors to m × n.
template <Scalar T>
STARLING_API double expected_seconds(Routine routine, Index m, Index n, Index k = 0);

/// Writes this machine's models to one file.
STARLING_API void export_models(const std::filesystem::path& path);

/// Takes the models in an exported file for this machine's, now and in the store, and returns their
/// number. From a file made with another OpenBLAS, it takes only those of the GPU and the bus.
/// Throws `ArgumentError` if the file is damaged, or is from other hardware or CUDA libraries.
STARLING_API Index import_models(const std::filesystem::path& path);

}  // namespace starling
