#include "benchmarks/spmv/cusparse_products.hpp"

#include "core/cuda/runtime.hpp"

#include <bitkin/core/errors.hpp>

#include <cusparse.h>

namespace bitkin::bench {
namespace {

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw DeviceError("cuSPARSE: {}", cusparseGetErrorString(status));
}

class Product {
 public:
  explicit Product(CusparseJob const& job) : type_(job.is_double ? CUDA_R_64F : CUDA_R_32F) {
    cusparseHandle_t handle = nullptr;
    check(cusparseCreate(&handle));
    handle_.reset(handle);
    check(cusparseSetStream(handle, job.stream));

    cusparseSpMatDescr_t matrix = nullptr;
    if (job.algorithm == CusparseJob::Algorithm::sliced_ell) {
      algorithm_ = CUSPARSE_SPMV_SELL_ALG1;
      check(cusparseCreateSlicedEll(&matrix, job.shape.num_rows, job.shape.num_columns, job.num_entries, job.slots,
                                    job.slice_height, job.offsets, job.columns, job.values, CUSPARSE_INDEX_32I,
                                    CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type_));
    } else {
      algorithm_ = job.algorithm == CusparseJob::Algorithm::csr_alg1 ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2;
      check(cusparseCreateCsr(&matrix, job.shape.num_rows, job.shape.num_columns, job.num_entries, job.offsets,
                              job.columns, job.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                              type_));
    }
    matrix_.reset(matrix);
    std::size_t bytes = 0;
    if (job.dense_columns > 1) {
      block_algorithm_ = job.algorithm == CusparseJob::Algorithm::csr_alg1   ? CUSPARSE_SPMM_CSR_ALG1
                         : job.algorithm == CusparseJob::Algorithm::csr_alg2 ? CUSPARSE_SPMM_CSR_ALG2
                                                                             : CUSPARSE_SPMM_CSR_ALG3;
      xs_ = block(job, job.shape.num_columns, job.x);
      ys_ = block(job, job.shape.num_rows, job.y);
      call_on_blocks(cusparseSpMM_bufferSize, &bytes);
      buffer_ = cuda::allocate_device(static_cast<Index>(bytes) + 1);
      call_on_blocks(cusparseSpMM_preprocess, buffer_.get());
      return;
    }
    x_ = vector(job.shape.num_columns, job.x);
    y_ = vector(job.shape.num_rows, job.y);
    call(cusparseSpMV_bufferSize, &bytes);
    buffer_ = cuda::allocate_device(static_cast<Index>(bytes) + 1);
    call(cusparseSpMV_preprocess, buffer_.get());
  }

  void enqueue() const { xs_ ? call_on_blocks(cusparseSpMM, buffer_.get()) : call(cusparseSpMV, buffer_.get()); }

 private:
  using Vector = std::unique_ptr<cusparseDnVecDescr, cuda::Destroyer<cusparseDestroyDnVec>>;
  using Block = std::unique_ptr<cusparseDnMatDescr, cuda::Destroyer<cusparseDestroyDnMat>>;

  Block block(CusparseJob const& job, Index rows, void* values) const {
    cusparseDnMatDescr_t described = nullptr;
    check(cusparseCreateDnMat(&described, rows, job.dense_columns, job.by_rows ? job.dense_columns : rows, values,
                              type_, job.by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
    return Block(described);
  }

  void const* number(int n) const {
    static constexpr double doubles[] = {0, 1};
    static constexpr float floats[] = {0, 1};
    return type_ == CUDA_R_64F ? static_cast<void const*>(doubles + n) : floats + n;
  }

  Vector vector(Index size, void* values) const {
    cusparseDnVecDescr_t described = nullptr;
    check(cusparseCreateDnVec(&described, size, values, type_));
    return Vector(described);
  }

  /// cuSPARSE's buffer-size, preprocessing and product calls differ only in their last argument.
  template <class Step, class Last>
  void call(Step step, Last last) const {
    check(step(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, number(1), matrix_.get(), x_.get(), number(0), y_.get(),
               type_, algorithm_, last));
  }

  template <class Step, class Last>
  void call_on_blocks(Step step, Last last) const {
    check(step(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, number(1),
               matrix_.get(), xs_.get(), number(0), ys_.get(), type_, block_algorithm_, last));
  }

  cudaDataType type_;
  cusparseSpMMAlg_t block_algorithm_{};
  cusparseSpMVAlg_t algorithm_;
  std::unique_ptr<cusparseContext, cuda::Destroyer<cusparseDestroy>> handle_;
  std::unique_ptr<cusparseSpMatDescr, cuda::Destroyer<cusparseDestroySpMat>> matrix_;
  Vector x_;
  Vector y_;
  Block xs_;
  Block ys_;
  cuda::DeviceBytes buffer_;
};

}  // namespace

std::function<void()> cusparse_product(CusparseJob const& job) {
  return [product = std::make_shared<Product>(job)] { product->enqueue(); };
}

}  // namespace bitkin::bench
