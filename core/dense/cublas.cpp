#include "core/dense/cublas.hpp"

#include "core/system/shared_library.hpp"

#include <cublas_v2.h>

namespace bitkin::dense {
namespace {

SharedLibrary const& library() {
  static std::string const name = fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR);
  static SharedLibrary const loaded({name.c_str(), (BITKIN_CUDA_LIBRARIES "/" + name).c_str()});
  return loaded;
}

template <class Function, class... Arguments>
void call(char const* name, Arguments... arguments) {
  cublasStatus_t const status = library().function<Function>(name)(arguments...);
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceError("{} failed: {}", name,
                    library().function<decltype(cublasGetStatusString)>("cublasGetStatusString")(status));
}

#define BITKIN_CALL_CUBLAS(function, ...) call<decltype(function)>(#function, __VA_ARGS__)

cublasOperation_t operation(Factor const& factor) { return factor.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

}  // namespace

std::string why_no_cublas() { return library().why_unavailable(); }

Cublas::Cublas(cudaStream_t stream) {
  cublasHandle_t handle = nullptr;
  BITKIN_CALL_CUBLAS(cublasCreate_v2, &handle);
  handle_.reset(handle, library().function<decltype(cublasDestroy_v2)>("cublasDestroy_v2"));
  BITKIN_CALL_CUBLAS(cublasSetStream_v2, handle, stream);
}

void Cublas::gemm(double alpha, Factor const& a, Factor const& b, double beta, Matrix const& c) const {
  BITKIN_CALL_CUBLAS(cublasDgemm_v2_64, handle_.get(), operation(a), operation(b), c.rows, c.columns, a.columns(),
                     &alpha, a.matrix.data, max(a.matrix.stride, 1), b.matrix.data, max(b.matrix.stride, 1), &beta,
                     c.data, max(c.stride, 1));
}

void Cublas::syrk(double alpha, Factor const& a, double beta, Matrix const& c) const {
  BITKIN_CALL_CUBLAS(cublasDsyrk_v2_64, handle_.get(), CUBLAS_FILL_MODE_UPPER, operation(a), c.rows, a.columns(),
                     &alpha, a.matrix.data, max(a.matrix.stride, 1), &beta, c.data, max(c.stride, 1));
}

void Cublas::add(double alpha, Factor const& a, double beta, Matrix const& c) const {
  BITKIN_CALL_CUBLAS(cublasDgeam_64, handle_.get(), operation(a), CUBLAS_OP_N, c.rows, c.columns, &alpha, a.matrix.data,
                     max(a.matrix.stride, 1), &beta, c.data, max(c.stride, 1), c.data, max(c.stride, 1));
}

void Cublas::column_products(Matrix const& a, Matrix const& b, double* products) const {
  double const one = 1;
  double const zero = 0;
  BITKIN_CALL_CUBLAS(cublasDgemvStridedBatched_64, handle_.get(), CUBLAS_OP_T, a.rows, 1, &one, a.data, a.rows,
                     a.stride, b.data, 1, b.stride, &zero, products, 1, 1, a.columns);
}

}  // namespace bitkin::dense
