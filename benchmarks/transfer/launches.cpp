#include "benchmarks/transfer/bench.hpp"

#include <bitkin/core/invoker.hpp>

namespace bitkin::bench {
namespace {

constexpr Index length = 256;

struct Add {
  static constexpr char const* label = "bitkin::bench::add";
  using Signature = void(FieldIn, FieldIn, FieldInOut);
  KOKKOS_FUNCTION void operator()(int x, int y, int& sum) const { sum += x + y; }
};

struct CheckedAdd {
  static constexpr char const* label = "bitkin::bench::add";
  using Signature = void(FieldIn, FieldIn, FieldInOut, Errors);
  KOKKOS_FUNCTION void operator()(int x, int y, int& sum, RaiseError const& raise) const {
    if (x < 0) return raise("negative");
    sum += x + y;
  }
};

struct BareAdd {
  int const* x;
  int const* y;
  int* sum;
  KOKKOS_FUNCTION void operator()(Index i) const { sum[i] += x[i] + y[i]; }
};

template <class Space>
class Launches {
 public:
  Launches(Space const& space, Launcher launcher, int launches)
      : space_(space), invoke_(space), launcher_(launcher), launches_(launches) {}

  /// Fills the arrays on the device.
  void reset() {
    sum_.fill(0);
    auto const x = x_.prepare_for_input(space_);
    auto const y = y_.prepare_for_input(space_);
    auto const sum = sum_.prepare_in_place(space_);
    bare_ = {x.view().data(), y.view().data(), sum.view().data()};
    fence(space_, "bitkin::bench::wait");
  }

  void run() const {
    for (int launch = 0; launch < launches_; ++launch) {
      if (launcher_ == Launcher::bare) Kokkos::parallel_for("bitkin::bench::add", range_policy(space_, length), bare_);
      if (launcher_ == Launcher::invoker) invoke_(Add{}, x_, y_, sum_);
      if (launcher_ == Launcher::invoker_with_errors) invoke_(CheckedAdd{}, x_, y_, sum_);
    }
    if (launcher_ != Launcher::invoker_with_errors) fence(space_, "bitkin::bench::wait");
  }

  void check() const {
    for (int const sum : sum_.read_portal()) {
      if (sum != 7 * launches_) throw Error("a sum is {}; expected {}", sum, 7 * launches_);
    }
  }

 private:
  Space space_;
  Invoker<> invoke_;
  Launcher launcher_;
  int launches_;
  ArrayHandle<int> x_{length, 3};
  ArrayHandle<int> y_{length, 4};
  ArrayHandle<int> sum_{length};
  BareAdd bare_{};
};

}  // namespace

Trial launch_trial(AnySpace const& where, Launcher launcher, int launches) {
  return where.visit([&](auto const& space) -> Trial {
    auto const state = std::make_shared<Launches<std::decay_t<decltype(space)>>>(space, launcher, launches);
    return {[state] { state->run(); }, [state] { state->check(); }, {}, [state] { state->reset(); }};
  });
}

}  // namespace bitkin::bench
