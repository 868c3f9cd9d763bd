#include "benchmarks/harness/harness.hpp"
#include "benchmarks/spmv/bench.hpp"
#include "benchmarks/spmv/suite.hpp"

#include <bitkin/core/errors.hpp>

#include <CLI/CLI.hpp>

#include <cmath>
#include <numeric>

namespace bitkin::bench {
namespace {

constexpr char const* precisions[] = {"float", "double"};

double geometric_mean(std::vector<double> const& values) {
  auto const add_logarithm = [](double sum, double value) { return sum + std::log(value); };
  return std::exp(std::accumulate(values.begin(), values.end(), 0.0, add_logarithm) /
                  static_cast<double>(values.size()));
}

class SpmvProgram final : public Program {
 public:
  void declare(CLI::App& app) override {
    app.add_option("--scipy", python_, "A Python with SciPy, whose mmread is timed beside the reader");
    app.footer("Example: bench_spmv --benchmark_filter='/double/(plan|cusparse)'");
  }

  std::string add_cases(CLI::App const& /*app*/, CommonFlags const& flags, Cases& cases) override {
    AnySpace const space = AnySpace::named(flags.space_name());
    on_host_ = space.on_host();
    scale_ = flags.quick ? 0.002 : 1;
    threads_ = flags.threads;
    for (std::string const& matrix : sparse_suite_names()) {
      for (char const* const precision : precisions) {
        for (std::string const& method : spmv_methods(space)) {
          cases.push_back(
              {fmt::format("{}/{}/{}", matrix, precision, method),
               [this, space, matrix, precision, method] { return problem(space, matrix, precision).trial(method); }});
        }
      }
      for (Index const columns : {8, 32}) {
        for (std::string const& method : spmm_methods(space)) {
          cases.push_back(
              {fmt::format("{}/{}_columns/{}", matrix, columns, method), [this, space, matrix, method, columns] {
                 return problem(space, matrix, "double").block_trial(method, columns);
               }});
        }
      }
    }
    cases.push_back({"read", [this] {
                       problem_.reset();
                       return reading_trial(sparse_suite_matrix("uniform", scale_ / 4, threads_), threads_, python_);
                     }});
    return describe_machine(space, flags.threads);
  }

  void print_conclusions(Cases const& cases) const override {
    for (char const* const precision : precisions) print_table(cases, precision);
    double const reading = median_ms_of(cases, "read");
    if (double const scipy = baseline_ms_of(cases, "read"); scipy > 0 && reading > 0) {
      fmt::print("\nReading: {:.4g} ms, SciPy {:.4g} ms, ratio {:.1f}{}\n", reading, scipy, scipy / reading,
                 verdict(scipy / reading, target(20)));
    }
  }

 private:
  /// Cases run matrix by matrix, so only the most recent problem is cached.
  SpmvProblem const& problem(AnySpace const& space, std::string const& matrix, std::string const& precision) {
    if (matrix != matrix_name_ || precision != precision_) problem_.reset();
    if (matrix != matrix_name_) entries_ = sparse_suite_matrix(matrix, scale_, threads_);
    matrix_name_ = matrix;
    precision_ = precision;
    if (scale_ == 1 && entries_.size() <= 30000000) throw Error("{} has only {} entries", matrix, entries_.size());
    if (!problem_) problem_ = SpmvProblem::make(space, entries_, precision == "double");
    return *problem_;
  }

  double target(double value) const { return scale_ == 1 ? value : 0; }

  void print_table(Cases const& cases, char const* precision) const {
    std::vector<double> over_csr;
    std::vector<double> over_best;
    double max_products = 0;
    double max_copies = 0;
    for (std::string const& matrix : sparse_suite_names()) {
      std::string const prefix = fmt::format("{}/{}/", matrix, precision);
      auto const min_ms = [&](char const* start) {
        double fastest = 0;
        for (Case const& one : cases) {
          if (one.name.rfind(prefix + start, 0) != 0 || one.times_ms.empty()) continue;
          fastest = fastest == 0 ? one.median_ms() : std::min(fastest, one.median_ms());
        }
        return fastest;
      };
      double const plan = min_ms("plan");
      if (plan == 0) continue;
      if (over_best.empty()) {
        fmt::print("\n{:<12} {:>8} {:>13} {:>14} {:>15} {:>6} {:>17} {:>7}\n", precision, "plan, ms", "cuSPARSE: CSR",
                   "best of all", "Kokkos Kernels", "ratio", "products to build", "copies");
      }
      double const kernels = baseline_ms_of(cases, prefix + "plan", prefix + "kokkos_kernels");
      over_csr.push_back(min_ms("cusparse_csr") / plan);
      over_best.push_back((on_host_ ? kernels : min_ms("cusparse")) / plan);
      double const products = min_ms("build") / plan;
      double const copies = counter_of(cases, prefix + "build", "copies");
      max_products = std::max(max_products, products);
      max_copies = std::max(max_copies, copies);
      fmt::print("{:<12} {:8.4g} {:13.4g} {:14.4g} {:15.4g} {:6.2f} {:10.1f} ({:4.1f}) {:7.3f}{}\n", matrix, plan,
                 min_ms("cusparse_csr"), min_ms("cusparse"), kernels, over_best.back(), products,
                 min_ms("rebuild") / plan, copies, verdict(over_best.back(), target(on_host_ ? 1 : 0.95)));
    }
    if (over_best.size() < sparse_suite_names().size()) return;
    double const best = geometric_mean(over_best);
    double const csr = geometric_mean(over_csr);
    if (best > 0) fmt::print("Geometric mean of the ratios: {:.3f}{}\n", best, verdict(best, target(1.2)));
    if (csr > 0) fmt::print("The same for cuSPARSE's CSR: {:.3f}{}\n", csr, verdict(csr, target(1.35)));
    if (max_products == 0 || on_host_ || scale_ < 1) return;
    fmt::print("Building: at most {:.1f} products and {:.3f} copies  target 50 and 1: {}\n", max_products, max_copies,
               max_products <= 50 && max_copies <= 1 ? "met" : "missed");
  }

  std::string python_;
  bool on_host_ = true;
  double scale_ = 1;
  int threads_ = 0;
  std::string matrix_name_;
  std::string precision_;
  SparseEntries entries_;
  std::unique_ptr<SpmvProblem> problem_;
};

}  // namespace
}  // namespace bitkin::bench

int main(int argc, char** argv) {
  return bitkin::bench::run_program<bitkin::bench::SpmvProgram>(
      "bench_spmv", "Times sparse matrix-vector products, beside cuSPARSE and Kokkos Kernels.", argc, argv);
}
