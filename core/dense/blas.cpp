#include "core/dense/blas.hpp"

#include "core/system/shared_library.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <mutex>

namespace bitkin::dense {
namespace {

// The values of CBLAS's enumerations.
constexpr int column_major = 102;
constexpr int upper = 121;
int operation(Factor const& factor) { return factor.is_transposed ? 112 : 111; }

/// Sizes are at most max_variants, so they fit.
int narrow(Index size) { return static_cast<int>(size); }
int stride_of(Matrix const& matrix) { return narrow(max(matrix.stride, 1)); }

SharedLibrary load_openblas() {
  SharedLibrary library({"libopenblas.so.0"});
  if (std::string const why = library.why_unavailable(); !why.empty())
    throw DeviceError("this needs OpenBLAS, which is the package libopenblas0 in Debian and Ubuntu: {}", why);
  return library;
}

}  // namespace

struct Blas::Library {
  using Gemm = void(int, int, int, int, int, int, double, double const*, int, double const*, int, double, double*, int);
  using Syrk = void(int, int, int, int, int, double, double const*, int, double, double*, int);
  // LAPACK's functions are Fortran's, which takes the lengths of strings last.
  using Syevr = void(char const*, char const*, char const*, int const*, double*, int const*, double const*,
                     double const*, int const*, int const*, double const*, int*, double*, double*, int const*, int*,
                     double*, int const*, int*, int const*, int*, std::size_t, std::size_t, std::size_t);
  using Potrf = void(char const*, int const*, double*, int const*, int*, std::size_t);
  using Trtri = void(char const*, char const*, int const*, double*, int const*, int*, std::size_t, std::size_t);

  SharedLibrary file = load_openblas();
  int (*get_threads)() = file.function<int()>("openblas_get_num_threads");
  void (*set_threads)(int) = file.function<void(int)>("openblas_set_num_threads");
  Gemm* gemm = file.function<Gemm>("cblas_dgemm");
  Syrk* syrk = file.function<Syrk>("cblas_dsyrk");
  Syevr* syevr = file.function<Syevr>("dsyevr_");
  Potrf* potrf = file.function<Potrf>("dpotrf_");
  Trtri* trtri = file.function<Trtri>("dtrtri_");

  std::mutex mutex;
  int users = 0;
  /// The setting of the program, which may use the same library.
  int earlier_threads = 0;

  int exchange_threads(int threads) const {
    int const earlier = get_threads();
    // A build of OpenBLAS on OpenMP passes the setting on to OpenMP.
    int const of_openmp = omp_get_max_threads();
    set_threads(threads);
    omp_set_num_threads(of_openmp);
    return earlier;
  }

  static Library& loaded() {
    static Library library;
    return library;
  }
};

Blas::Blas() : library_(Library::loaded()) {
  std::lock_guard const lock(library_.mutex);
  if (library_.users++ == 0) library_.earlier_threads = library_.exchange_threads(1);
}

Blas::~Blas() {
  std::lock_guard const lock(library_.mutex);
  if (--library_.users == 0) library_.exchange_threads(library_.earlier_threads);
}

void Blas::gemm(double alpha, Factor const& a, Factor const& b, double beta, Matrix const& c) const {
  library_.gemm(column_major, operation(a), operation(b), narrow(c.rows), narrow(c.columns), narrow(a.columns()), alpha,
                a.matrix.data, stride_of(a.matrix), b.matrix.data, stride_of(b.matrix), beta, c.data, stride_of(c));
}

void Blas::syrk(double alpha, Factor const& a, double beta, Matrix const& c) const {
  library_.syrk(column_major, upper, operation(a), narrow(c.rows), narrow(a.columns()), alpha, a.matrix.data,
                stride_of(a.matrix), beta, c.data, stride_of(c));
}

Blas::Eigenpairs Blas::eigenpairs(Matrix const& a, Index count) const {
  int const n = narrow(a.rows);
  // LAPACK overwrites the matrix and gives the eigenvalues in rising order, so it gets the negative.
  OwnedMatrix negative(n, n);
  for (Index c = 0; c < n; ++c) std::transform(&a(0, c), &a(0, c) + c + 1, &negative(0, c), std::negate<>());
  Eigenpairs pairs{std::vector<double>(n), OwnedMatrix(n, count)};
  std::vector<double> work(Index{64} * n);
  std::vector<int> integers(Index{12} * n);
  int const sizes[] = {1, narrow(count), 64 * n, 10 * n};
  double const zero = 0;
  int found = 0;
  int status = 0;
  library_.syevr("V", "I", "U", &n, negative.data, &n, &zero, &zero, &sizes[0], &sizes[1], &zero, &found,
                 pairs.values.data(), pairs.vectors.data, &n, &integers[sizes[3]], work.data(), &sizes[2],
                 integers.data(), &sizes[3], &status, 1, 1, 1);
  if (status != 0 || found != count) throw Error("LAPACK's dsyevr failed with status {}", status);
  pairs.values.resize(count);
  for (double& value : pairs.values) value = -value;
  return pairs;
}

Blas::Factorization Blas::invert_factor(Matrix const& a, double tolerance) const {
  int const n = narrow(a.rows);
  int const stride = stride_of(a);
  std::vector<double> diagonal(n);
  for (Index c = 0; c < n; ++c) diagonal[c] = a(c, c);
  int status = 0;
  library_.potrf("U", &n, a.data, &stride, &status, 1);
  Factorization found;
  for (Index& c = found.columns; c < n; ++c) {
    if (c + 1 == status || !(a(c, c) * a(c, c) > tolerance * diagonal[c])) return found;
    found.log_determinant += 2 * std::log(a(c, c));
    std::fill(&a(c, c) + 1, &a(0, c) + n, 0);
  }
  library_.trtri("U", "N", &n, a.data, &stride, &status, 1, 1);
  return found;
}

std::optional<double> Blas::invert_small(Matrix const& a, double tolerance) const {
  OwnedMatrix const factor(a);
  Factorization const found = invert_factor(factor, tolerance);
  if (found.columns < a.columns) return std::nullopt;
  gemm(1, factor, transposed(factor), 0, a);
  return found.log_determinant;
}

}  // namespace bitkin::dense
