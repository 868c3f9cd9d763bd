#include "app/spmv/kernels.hpp"

#include "app/cli/kokkos_runtime.hpp"
#include "app/spmv/peers/kokkos_kernels_product.hpp"
#include "app/spmv/peers/reference_product.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/timer.hpp>
#include <bitkin/worklets/spmv.hpp>

namespace bitkin::app {
namespace {

/// CUSP's count of the bytes that a product moves, which charges a load of x to every entry.
class CuspTraffic {
 public:
  CuspTraffic(SparseEntries const& matrix, Index value_bytes) : lengths_(matrix.num_rows), value_(value_bytes) {
    for (int const row : matrix.rows) ++lengths_[row];
  }

  /// Counts only the entries after the first `skipped` of each row.
  Index coo(Index skipped = 0) const {
    Index const rows = std::count_if(lengths_.begin(), lengths_.end(), [&](Index length) { return length > skipped; });
    return 2 * (index + value_) * (entries() - entries(skipped)) + 2 * value_ * rows;
  }
  Index csr() const { return (index + 2 * value_) * entries() + 2 * (index + value_) * num_rows(); }
  Index dia() const { return 2 * value_ * (entries() + num_rows()); }
  Index ell(Index width) const { return padded(width * num_rows(), entries(width)); }
  Index sliced_ell(Index slots) const { return padded(slots, entries()); }

 private:
  static constexpr Index index = sizeof(int);

  Index num_rows() const { return static_cast<Index>(lengths_.size()); }
  Index padded(Index slots, Index held) const { return value_ * (slots + 2 * num_rows()) + (index + value_) * held; }

  Index entries(Index max_in_row = sparse_max_side) const {
    Index sum = 0;
    for (int const length : lengths_) sum += min(length, max_in_row);
    return sum;
  }

  std::vector<int> lengths_;
  Index value_;
};

template <class Space, class Scalar>
class KernelRun {
 public:
  KernelRun(Space const& space, SparseEntries const& entries, Index repeats, SpmvListener<Scalar> const& listener)
      : space_(space),
        repeats_(repeats),
        listener_(listener),
        traffic_(entries, sizeof(Scalar)),
        csr_(to_csr(space, upload<Scalar>(space, entries))),
        reference_(entries),
        x_("bitkin::spmv::x", entries.num_columns),
        y_("bitkin::spmv::y", entries.num_rows),
        host_y_(entries.num_rows) {
    detail::upload_values(space, x_.data(), reference_.x().data(), entries.num_columns);
  }

  void run_all() {
    with_and_without_cache("coo_flat", to_coo(space_, csr_), traffic_.coo());
    with_and_without_cache("csr_scalar", csr_, traffic_.csr(), CsrKernel::scalar);
    with_and_without_cache("csr_vector", csr_, traffic_.csr(), CsrKernel::vector);
    unless_refused("DIA", [&] { with_and_without_cache("dia", to_dia(space_, csr_), traffic_.dia()); });
    unless_refused("ELL", [&] {
      auto const ell = to_ell(space_, csr_);
      with_and_without_cache("ell", ell, traffic_.ell(ell.values.extent(1)));
    });
    {
      auto const hyb = to_hyb(space_, csr_);
      Index const width = hyb.ell.values.extent(1);
      with_and_without_cache("hyb", hyb, traffic_.ell(width) + traffic_.coo(width));
    }
    kernel("csr_merge", csr_, traffic_.csr(), {CsrKernel::merge_path});
    unless_refused("sliced ELL", [&] {
      auto const ell = to_sliced_ell(space_, csr_);
      kernel("sliced_ell", ell, traffic_.sliced_ell(ell.values.extent(0)), {});
    });
    {
      SpmvPlan<Scalar, Space> const plan(space_, csr_);
      measure("plan", traffic_.csr(), [&] { plan.apply(1, x_, 0, y_); });
      listener_.on_plan(plan.summary(), host_y_);
    }
    measure("kokkos_kernels", traffic_.csr(), kokkos_kernels_product(space_, csr_, x_.data(), y_.data()));
  }

 private:
  using Vector = Kokkos::View<Scalar*, typename Space::memory_space>;

  void unless_refused(char const* format, std::function<void()> const& work) {
    try {
      work();
    } catch (FillError const& error) {
      listener_.on_refusal(format, error);
    }
  }

  template <class Matrix>
  void with_and_without_cache(std::string const& name, Matrix const& matrix, Index bytes, CsrKernel csr_kernel = {}) {
    kernel(name, matrix, bytes, {csr_kernel, false});
    kernel(name + "_tex", matrix, bytes, {csr_kernel, true});
  }

  template <class Matrix>
  void kernel(std::string const& name, Matrix const& matrix, Index bytes, SpmvOptions options) {
    measure(name, bytes, [&] { spmv(space_, 1, matrix, x_, 0, y_, options); });
  }

  void measure(std::string const& name, Index bytes, std::function<void()> const& product) {
    Kokkos::deep_copy(y_, std::numeric_limits<Scalar>::quiet_NaN());
    product();
    detail::download_values(space_, host_y_.data(), y_.data(), static_cast<Index>(host_y_.size()));

    Timer timer(space_);
    product();
    Index const repeats = repeats_ > 0 ? repeats_ : static_cast<Index>(std::clamp(3 / timer.seconds(), 100.0, 500.0));
    timer.start();
    for (Index i = 0; i < repeats; ++i) product();
    double const seconds = timer.seconds() / static_cast<double>(repeats);
    listener_.on_result(
        {name, seconds, static_cast<double>(bytes), reference_.l2_error(host_y_), reference_.find_mismatch(host_y_)});
  }

  Space space_;
  Index repeats_;
  SpmvListener<Scalar> const& listener_;
  CuspTraffic traffic_;
  CsrMatrix<Scalar, Space> csr_;
  ReferenceProduct<Scalar> reference_;
  Vector x_;
  Vector y_;
  std::vector<Scalar> host_y_;
};

}  // namespace

SpmvDevice spmv_device(CommonFlags const& flags) {
  AnySpace const space = AnySpace::named(flags.space_name());
  return {describe_device(flags, Kokkos::DefaultHostExecutionSpace().concurrency()),
          std::string(space.name()) == "Cuda" ? current_gpu() : -1};
}

template <class Scalar>
void run_spmv_kernels(CommonFlags const& flags, SparseEntries const& matrix, Index repeats,
                      SpmvListener<Scalar> const& listener) {
  if (AnySpace::named(flags.space_name()).on_host())
    return KernelRun(Kokkos::DefaultHostExecutionSpace(), matrix, repeats, listener).run_all();
  KernelRun(Kokkos::DefaultExecutionSpace(), matrix, repeats, listener).run_all();
}

template void run_spmv_kernels(CommonFlags const&, SparseEntries const&, Index, SpmvListener<float> const&);
template void run_spmv_kernels(CommonFlags const&, SparseEntries const&, Index, SpmvListener<double> const&);

}  // namespace bitkin::app
