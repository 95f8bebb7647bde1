#include <cublas_v2.h>
#include <cusparse.h>

#include "bench/vendor.hpp"

namespace starling::bench {
namespace {

template <class T>
class VendorCg {
 public:
  explicit VendorCg(const SparseSystem<T>& system)
      : given_(system),
        gpu_{system.row_start.in(Where::device), system.columns.in(Where::device),
             system.values.in(Where::device), room_for(system.b), room_for(system.x)},
        n_(static_cast<int>(system.b.size())) {
    std::size_t bytes = 0;
    spmv(cusparseSpMV_bufferSize, &bytes);
    workspace_ = allocate(Where::device, static_cast<Index>(bytes) + 1);
#if CUSPARSE_VERSION >= 12300
    spmv(cusparseSpMV_preprocess, workspace_.get());
#endif
  }

  Index solve(double tolerance) {
    gpu_.row_start.assign(given_.row_start);
    gpu_.columns.assign(given_.columns);
    gpu_.values.assign(given_.values);
    r_.assign(given_.b);
    p_.assign(r_);
    require(cudaMemset(gpu_.x.data(), 0, gpu_.x.bytes()), "cudaMemset");
    T rr = dot(r_, r_);
    const double target = tolerance * tolerance * rr;
    Index iterations = 0;
    for (; rr > target && iterations < n_ + 1000; ++iterations) {
      spmv(cusparseSpMV, workspace_.get());
      const T alpha = rr / dot(p_, q_);
      axpy(alpha, p_, gpu_.x);
      axpy(-alpha, q_, r_);
      const T previous = std::exchange(rr, dot(r_, r_));
      const T beta = rr / previous;
      require(by_precision<T>(cublasSscal, cublasDscal)(blas_.get(), n_, &beta, p_.data(), 1),
              "cublasscal");
      axpy(1, r_, p_);
    }
    given_.x.assign(gpu_.x);
    require(cudaDeviceSynchronize(), "the CG loop");
    return iterations;
  }

 private:
  template <class Routine, class Last>
  void spmv(Routine routine, Last last) {
    const T one = 1;
    const T zero = 0;
    require(
        routine(sparse_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), input_.get(),
                &zero, output_.get(), cuda_type<T>, CUSPARSE_SPMV_ALG_DEFAULT, last),
        "cusparseSpMV");
  }

  T dot(const Buffer<T>& x, const Buffer<T>& y) {
    T result = 0;
    require(
        by_precision<T>(cublasSdot, cublasDdot)(blas_.get(), n_, x.data(), 1, y.data(), 1, &result),
        "cublasdot");
    return result;
  }

  void axpy(T alpha, const Buffer<T>& x, const Buffer<T>& y) {
    require(by_precision<T>(cublasSaxpy, cublasDaxpy)(blas_.get(), n_, &alpha, x.data(), 1,
                                                      y.data(), 1),
            "cublasaxpy");
  }

  auto describe(const Buffer<T>& vector) {
    const auto create = [&](auto* made) {
      return cusparseCreateDnVec(made, n_, vector.data(), cuda_type<T>);
    };
    return make_handle<cusparseDnVecDescr_t>(create, cusparseDestroyDnVec);
  }

  auto describe_matrix() {
    const auto create = [&](auto* made) {
      return cusparseCreateCsr(made, n_, n_, gpu_.values.size(), gpu_.row_start.data(),
                               gpu_.columns.data(), gpu_.values.data(), CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, cuda_type<T>);
    };
    return make_handle<cusparseSpMatDescr_t>(create, cusparseDestroySpMat);
  }

  SparseSystem<T> given_;
  SparseSystem<T> gpu_;
  int n_;
  Buffer<T> r_{Where::device, n_};
  Buffer<T> p_{Where::device, n_};
  Buffer<T> q_{Where::device, n_};
  std::shared_ptr<cublasContext> blas_ = make_handle<cublasHandle_t>(cublasCreate, cublasDestroy);
  std::shared_ptr<cusparseContext> sparse_ =
      make_handle<cusparseHandle_t>(cusparseCreate, cusparseDestroy);
  std::shared_ptr<cusparseSpMatDescr> matrix_ = describe_matrix();
  std::shared_ptr<cusparseDnVecDescr> input_ = describe(p_);
  std::shared_ptr<cusparseDnVecDescr> output_ = describe(q_);
  std::shared_ptr<void> workspace_;
};

}  // namespace

template <class T>
Run vendor_cg(const SparseSystem<T>& system, double tolerance, Index& iterations) {
  const auto solver = std::make_shared<VendorCg<T>>(system);
  return [=, &iterations] { iterations = solver->solve(tolerance); };
}

template decltype(vendor_cg<float>) vendor_cg<float>;
template decltype(vendor_cg<double>) vendor_cg<double>;

}  // namespace starling::bench
