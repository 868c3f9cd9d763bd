#include "app/spmv/peers/kokkos_kernels_product.hpp"
#include "app/spmv/peers/reference_product.hpp"
#include "benchmarks/spmv/bench.hpp"
#include "benchmarks/spmv/cusparse_products.hpp"

#include <bitkin/core/pools.hpp>
#include <bitkin/core/timer.hpp>
#include <bitkin/worklets/spmv.hpp>

#include <optional>

#if defined(KOKKOS_ENABLE_CUDA) && defined(BITKIN_HAS_CUSPARSE)
#define BITKIN_USE_CUSPARSE
#endif

namespace bitkin::bench {
namespace {

/// Each column of X is x times another power of two, which changes no digit of the product.
KOKKOS_FUNCTION double factor_of(Index column) { return static_cast<double>(Index{1} << column); }

template <class Scalar>
struct SpreadVector {
  Scalar const* x;
  spmv_detail::Strided<Scalar> block;
  Index columns;

  KOKKOS_FUNCTION void operator()(Index row) const {
    for (Index c = 0; c < columns; ++c) *block.at(row, c) = static_cast<Scalar>(x[row] * factor_of(c));
  }
};

/// Takes the highest (`sign` 1) or lowest (-1) of each row's products without their factors, or a NaN among them.
template <class Scalar>
struct TakeExtreme {
  spmv_detail::Strided<Scalar> block;
  Index columns;
  int sign;
  Scalar* y;

  KOKKOS_FUNCTION void operator()(Index row) const {
    y[row] = *block.at(row, 0);
    for (Index c = 1; c < columns && y[row] == y[row]; ++c) {
      auto const own = static_cast<Scalar>(*block.at(row, c) / factor_of(c));
      if (!(sign * own <= sign * y[row])) y[row] = own;
    }
  }
};

template <class Space, class Scalar>
class Problem final : public SpmvProblem {
 public:
  Problem(Space const& space, SparseEntries const& entries)
      : space_(space),
        matrix_(to_csr(space, upload<Scalar>(space, entries))),
        reference_(entries),
        x_("bitkin::bench::x", entries.num_columns),
        y_("bitkin::bench::y", entries.num_rows) {
    detail::upload_values(space, x_.data(), reference_.x().data(), entries.num_columns);
  }

  Trial trial(std::string const& name) const override {
    if (name == "build" || name == "rebuild") return building(name == "build");
    if (name == "plan" || name == "timed_plan") {
      auto const plan = std::make_shared<Plan>(space_, matrix_, SpmvPlanOptions{SpmvForm::automatic, name != "plan"});
      Trial own = timed([this, plan] { plan->apply(1, x_, 0, y_); });
      own.remark = [plan] { return describe(plan->summary()); };
      // A CPU's speed varies over time by more than the target's margin, so the plan and its baseline run alternately.
      return AnySpace(space_).on_host() && name == "plan" ? in_turn_with(timed(product("kokkos_kernels")), own) : own;
    }
    try {
      return timed(product(name));
    } catch (FillError const& error) {
      throw Skipped(fmt::format("too much fill, {:.3g} slots for each entry",
                                static_cast<double>(error.slots()) / static_cast<double>(error.entries())));
    }
  }

  Trial block_trial(std::string const& name, Index columns) const override {
    using Block = Kokkos::View<Scalar**, Kokkos::LayoutRight, typename Space::memory_space>;
    Block const x("bitkin::bench::xs", x_.size(), columns);
    Block const y("bitkin::bench::ys", y_.size(), columns);
    bool const by_rows = name.find("by_columns") == std::string::npos;
    auto const strided = [=](Block const& block) {
      return spmv_detail::Strided<Scalar>{block.data(), by_rows ? columns : 1,
                                          by_rows ? 1 : static_cast<Index>(block.extent(0))};
    };
    Kokkos::parallel_for("bitkin::bench::spread", range_policy(space_, matrix_.numCols()),
                         SpreadVector<Scalar>{x_.data(), strided(x), columns});
    std::function<void()> enqueue;
    if (name == "plan") {
      auto const plan = std::make_shared<Plan>(space_, matrix_, SpmvPlanOptions{SpmvForm::automatic, false, true});
      enqueue = [=] { plan->apply(1, x, 0, y); };
    }
#ifdef BITKIN_USE_CUSPARSE
    if constexpr (std::is_same_v<Space, Kokkos::Cuda>) {
      CusparseJob job = cusparse_job(name, x.data(), y.data());
      job.dense_columns = columns;
      job.by_rows = by_rows;
      if (name != "plan") enqueue = [x, product = cusparse_product(job)] { product(); };
    }
#endif
    Trial trial = timed(enqueue, columns);
    Kokkos::deep_copy(y, std::numeric_limits<Scalar>::quiet_NaN());
    trial.check = [this, y, strided, columns] {
      for (int const sign : {1, -1}) {
        Kokkos::parallel_for("bitkin::bench::extreme", range_policy(space_, matrix_.numRows()),
                             TakeExtreme<Scalar>{strided(y), columns, sign, y_.data()});
        check();
      }
    };
    return trial;
  }

 private:
  using Plan = SpmvPlan<Scalar, Space>;
  using Vector = Kokkos::View<Scalar*, typename Space::memory_space>;

  std::function<void()> product(std::string const& name) const {
    auto const kernel = [&](auto const& matrix, CsrKernel csr_kernel = {}) -> std::function<void()> {
      return [this, matrix, csr_kernel] { spmv(space_, 1, matrix, x_, 0, y_, {csr_kernel}); };
    };
    if (name == "coo_flat") return kernel(to_coo(space_, matrix_));
    if (name == "csr_scalar") return kernel(matrix_, CsrKernel::scalar);
    if (name == "csr_vector") return kernel(matrix_, CsrKernel::vector);
    if (name == "csr_merge") return kernel(matrix_, CsrKernel::merge_path);
    if (name == "dia") return kernel(to_dia(space_, matrix_));
    if (name == "ell") return kernel(to_ell(space_, matrix_));
    if (name == "hyb") return kernel(to_hyb(space_, matrix_));
    if (name == "sliced_ell") return kernel(to_sliced_ell(space_, matrix_));
#ifdef BITKIN_USE_CUSPARSE
    if constexpr (std::is_same_v<Space, Kokkos::Cuda>) {
      if (name.rfind("cusparse", 0) == 0) return by_cusparse(name);
    }
#endif
    return app::kokkos_kernels_product(space_, matrix_, x_.data(), y_.data(), name == "kokkos_kernels_merge");
  }

#ifdef BITKIN_USE_CUSPARSE
  CusparseJob cusparse_job(std::string const& name, Scalar* x, Scalar* y) const {
    using Algorithm = CusparseJob::Algorithm;
    auto const csr = raw();
    return {name.back() == '1'   ? Algorithm::csr_alg1
            : name.back() == '2' ? Algorithm::csr_alg2
                                 : Algorithm::csr_alg3,
            sizeof(Scalar) == 8,
            csr,
            csr.num_entries,
            csr.offsets.data,
            csr.columns,
            csr.values,
            x,
            y,
            space_.cuda_stream()};
  }

  std::function<void()> by_cusparse(std::string const& name) const {
    CusparseJob job = cusparse_job(name, x_.data(), y_.data());
    if (name.rfind("cusparse_csr", 0) == 0) return cusparse_product(job);

    auto const ell = to_sliced_ell(space_, matrix_, std::stoi(name.substr(name.rfind('_') + 1)));
    auto const wide = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), ell.slice_offsets);
    std::vector<int> const narrow(wide.data(), wide.data() + wide.size());
    Kokkos::View<int*, typename Space::memory_space> const offsets("bitkin::bench::offsets", narrow.size());
    detail::upload_values(space_, offsets.data(), narrow.data(), static_cast<Index>(narrow.size()));
    job.algorithm = CusparseJob::Algorithm::sliced_ell;
    job.offsets = offsets.data();
    job.columns = ell.columns.data();
    job.values = ell.values.data();
    job.slice_height = ell.slice_height;
    job.slots = narrow.back();
    return [ell, offsets, enqueue = cusparse_product(job)] { enqueue(); };
  }
#endif

  spmv_detail::Csr<Scalar> raw() const { return spmv_detail::raw<Space>("bench_spmv", matrix_); }

  /// One timed run is as many products as take 5 ms, from 1 to 50, with one fence at the end.
  Trial timed(std::function<void()> const& enqueue, Index columns = 1) const {
    enqueue();
    Timer const timer(space_);
    enqueue();
    auto const repeats = static_cast<Index>(std::clamp(0.005 / timer.seconds(), 1.0, 50.0));
    auto const run = [this, enqueue, repeats] {
      for (Index i = 0; i < repeats; ++i) enqueue();
      fence(space_, "bitkin::bench::wait");
    };
    fill_y_with_nan();
    Trial trial{run, [this] { check(); }};
    trial.repeats = repeats;
    auto const bytes = static_cast<double>(raw().bytes() + (x_.size() + y_.size()) * columns * sizeof(Scalar));
    trial.counters = [bytes, entries = static_cast<double>(matrix_.nnz())] {
      return std::map<std::string, double>{{"entries", entries}, {"least_csr_bytes", bytes}};
    };
    return trial;
  }

  /// If `cold` is set, all memory is freshly allocated from the system, as it is for a program's first plan.
  Trial building(bool cold) const {
    auto const plan = std::make_shared<std::optional<Plan>>();
    Trial trial{[this, plan] { plan->emplace(space_, matrix_); }};
    trial.check = [this, plan] {
      fill_y_with_nan();
      (*plan)->apply(1, x_, 0, y_);
      check();
    };
    trial.reset = [plan, cold] {
      plan->reset();
      if (cold) trim_pools();
    };
    trial.counters = [this, plan] {
      return std::map<std::string, double>{
          {"copies", static_cast<double>((*plan)->summary().bytes) / static_cast<double>(raw().bytes())}};
    };
    return trial;
  }

  void fill_y_with_nan() const { Kokkos::deep_copy(y_, std::numeric_limits<Scalar>::quiet_NaN()); }

  void check() const {
    std::vector<Scalar> y(y_.size());
    detail::download_values(space_, y.data(), y_.data(), static_cast<Index>(y.size()));
    std::string const mismatch = reference_.find_mismatch(y);
    if (!mismatch.empty()) throw Error(mismatch);
  }

  Space space_;
  CsrMatrix<Scalar, Space> matrix_;
  app::ReferenceProduct<Scalar> reference_;
  Vector x_;
  Vector y_;
};

template <class Space>
std::unique_ptr<SpmvProblem> problem_on(Space const& space, SparseEntries const& matrix, bool is_double) {
  if (is_double) return std::make_unique<Problem<Space, double>>(space, matrix);
  return std::make_unique<Problem<Space, float>>(space, matrix);
}

}  // namespace

std::vector<std::string> spmv_methods([[maybe_unused]] AnySpace const& space) {
  std::vector<std::string> names{"plan", "build", "rebuild", "timed_plan"};
#ifdef BITKIN_USE_CUSPARSE
  if (!space.on_host()) {
    names.insert(names.end(), {"cusparse_csr_alg1", "cusparse_csr_alg2", "cusparse_sell_32", "cusparse_sell_64",
                               "cusparse_sell_256"});
  }
#endif
  names.emplace_back("kokkos_kernels");
  if (app::kokkos_kernels_has_handles) names.emplace_back("kokkos_kernels_merge");
  names.insert(names.end(), {"coo_flat", "csr_scalar", "csr_vector", "csr_merge", "dia", "ell", "hyb", "sliced_ell"});
  return names;
}

std::vector<std::string> spmm_methods([[maybe_unused]] AnySpace const& space) {
#ifdef BITKIN_USE_CUSPARSE
  if (!space.on_host()) return {"plan", "cusparse_alg1", "cusparse_alg2", "cusparse_alg3", "cusparse_by_columns_alg1"};
#endif
  return {"plan"};
}

std::unique_ptr<SpmvProblem> SpmvProblem::make(AnySpace const& space, SparseEntries const& matrix, bool is_double) {
  if (auto const* const host = space.as<Kokkos::DefaultHostExecutionSpace>())
    return problem_on(*host, matrix, is_double);
  return problem_on(*space.as<Kokkos::DefaultExecutionSpace>(), matrix, is_double);
}

}  // namespace bitkin::bench
