#include "bench/vendor_sparse.hpp"

#include <cusparse.h>

namespace starling::bench {
namespace {

template <class T>
auto describe_sparse(const SparseMatrix<T>& a) {
  const auto create = [&](auto* made) {
    return cusparseCreateCsr(made, a.rows(), a.rows(), a.entries(), a.row_start.data(),
                             a.columns.data(), a.values.data(), CUSPARSE_INDEX_32I,
                             CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, cuda_type<T>);
  };
  return make_handle<cusparseSpMatDescr_t>(create, cusparseDestroySpMat);
}

template <class T>
auto describe_vector(const Buffer<T>& vector) {
  const auto create = [&](auto* made) {
    return cusparseCreateDnVec(made, vector.size(), vector.data(), cuda_type<T>);
  };
  return make_handle<cusparseDnVecDescr_t>(create, cusparseDestroyDnVec);
}

template <class T>
auto describe_dense(const Buffer<T>& dense, const SparseProduct<T>& job) {
  const bool by_rows = job.layout == Layout::row;
  const auto create = [&](auto* made) {
    return cusparseCreateDnMat(made, job.a.rows(), job.columns(),
                               by_rows ? job.columns() : job.a.rows(), dense.data(), cuda_type<T>,
                               by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
  };
  return make_handle<cusparseDnMatDescr_t>(create, cusparseDestroyDnMat);
}

/// The three routines of a product differ only in their last argument, so `call(routine, last)`
/// serves them all. The result is empty if the algorithm does not take the job.
template <class Call, class Size, class Preprocess, class Multiply>
Run prepare_product(Call call, Size size, Preprocess preprocess, Multiply multiply) {
  const auto supported = [](cusparseStatus_t status, const char* step) {
    if (status != CUSPARSE_STATUS_NOT_SUPPORTED) require(status, step);
    return status == CUSPARSE_STATUS_SUCCESS;
  };
  std::size_t bytes = 0;
  if (!supported(call(size, &bytes), "sizing cuSPARSE's workspace")) return {};
  const std::shared_ptr<void> workspace = allocate(Where::device, static_cast<Index>(bytes) + 1);
  supported(call(preprocess, workspace.get()), "cuSPARSE's preprocessing");
  if (!supported(call(multiply, workspace.get()), "cuSPARSE's product")) return {};
  return [=] { require(call(multiply, workspace.get()), "cuSPARSE's product"); };
}

using SparseHandle = std::shared_ptr<cusparseContext>;

// Preprocessing ties a workspace to the descriptor of A, so each algorithm describes A anew.

template <class T>
Run prepare_spmv(const SparseHandle& handle, const SparseProduct<T>& job,
                 cusparseSpMVAlg_t algorithm) {
  const auto call = [=, a = describe_sparse(job.a), x = describe_vector(job.x),
                     y = describe_vector(job.y)](auto routine, auto last) {
    return routine(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &job.alpha, a.get(), x.get(),
                   &job.beta, y.get(), cuda_type<T>, algorithm, last);
  };
#if CUSPARSE_VERSION >= 12300
  const auto preprocess = cusparseSpMV_preprocess;
#else
  const auto preprocess = [](auto...) { return CUSPARSE_STATUS_NOT_SUPPORTED; };
#endif
  return prepare_product(call, cusparseSpMV_bufferSize, preprocess, cusparseSpMV);
}

template <class T>
Run prepare_spmm(const SparseHandle& handle, const SparseProduct<T>& job,
                 cusparseSpMMAlg_t algorithm) {
  const auto call = [=, a = describe_sparse(job.a), x = describe_dense(job.x, job),
                     y = describe_dense(job.y, job)](auto routine, auto last) {
    return routine(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                   &job.alpha, a.get(), x.get(), &job.beta, y.get(), cuda_type<T>, algorithm, last);
  };
  return prepare_product(call, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM);
}

template <class T>
std::vector<Contender> algorithms_for(const SparseHandle& handle, const SparseProduct<T>& job) {
  if (!job.layout) {
    return {{"SPMV_ALG_DEFAULT", prepare_spmv(handle, job, CUSPARSE_SPMV_ALG_DEFAULT)},
            {"SPMV_CSR_ALG1", prepare_spmv(handle, job, CUSPARSE_SPMV_CSR_ALG1)},
            {"SPMV_CSR_ALG2", prepare_spmv(handle, job, CUSPARSE_SPMV_CSR_ALG2)}};
  }
  return {{"SPMM_ALG_DEFAULT", prepare_spmm(handle, job, CUSPARSE_SPMM_ALG_DEFAULT)},
          {"SPMM_CSR_ALG1", prepare_spmm(handle, job, CUSPARSE_SPMM_CSR_ALG1)},
          {"SPMM_CSR_ALG2", prepare_spmm(handle, job, CUSPARSE_SPMM_CSR_ALG2)},
          {"SPMM_CSR_ALG3", prepare_spmm(handle, job, CUSPARSE_SPMM_CSR_ALG3)}};
}

}  // namespace

Stream make_stream() {
  const auto create = [](auto* made) {
    return cudaStreamCreateWithFlags(made, cudaStreamNonBlocking);
  };
  return make_handle<cudaStream_t>(create, cudaStreamDestroy);
}

void finish(const Stream& stream) { require(cudaStreamSynchronize(stream.get()), "queued work"); }

template <class T>
Contender queued_cusparse(const SparseProduct<T>& job, const Stream& stream,
                          const std::string& known) {
  const SparseHandle handle = make_handle<cusparseHandle_t>(cusparseCreate, cusparseDestroy);
  require(cusparseSetStream(handle.get(), stream.get()), "cusparseSetStream");
  std::vector<Contender> algorithms = algorithms_for(handle, job);
  std::erase_if(algorithms, [](const Contender& each) { return !each.run; });
  if (algorithms.empty()) throw Error("no algorithm of cuSPARSE takes this product");
  if (const auto same = std::ranges::find(algorithms, known, &Contender::name);
      same != algorithms.end())
    return *same;
  return algorithms[quickest(algorithms.size(), [&](std::size_t each) {
    algorithms[each].run();
    finish(stream);
  })];
}

template <class T>
Contender cusparse(const SparseProduct<T>& job) {
  const SparseProduct<T> gpu = job.in(Where::device);
  const Stream stream = make_stream();
  const Contender product = queued_cusparse(gpu, stream);
  return {product.name, [=] {
            gpu.a.assign(job.a);
            gpu.x.assign(job.x);
            gpu.y.assign(job.y);
            product.run();
            finish(stream);
            job.y.assign(gpu.y);
          }};
}

template decltype(queued_cusparse<float>) queued_cusparse<float>;
template decltype(queued_cusparse<double>) queued_cusparse<double>;
template decltype(cusparse<float>) cusparse<float>;
template decltype(cusparse<double>) cusparse<double>;

}  // namespace starling::bench
