// The three methods of running a scenario. Values change from run to run, so that what an earlier run left in recycled
// memory cannot pass a check.

#include "benchmarks/transfer/bench.hpp"
#include "core/system/host_copy.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/invoker.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include "core/cuda/runtime.hpp"
#endif

#include <atomic>

namespace bitkin::bench {
namespace {

/// The expected values: value i is an integer that depends on i and the stage, and adding 1 gives the next stage.
struct Stage {
  /// A prime, so that a misplaced piece is detected.
  static constexpr Index period = 262139;
  int number;
  KOKKOS_FUNCTION float operator[](Index i) const { return static_cast<float>(static_cast<int>(i % period) + number); }
};

/// A read compares the value, or the compiler would remove the load. Only a wrong value causes a store.
template <Action action>
struct Act {
  static constexpr char const* label = "bitkin::bench::act";
  using Field = std::conditional_t<action == Action::read, FieldIn,
                                   std::conditional_t<action == Action::write, FieldOut, FieldInOut>>;
  using Signature = void(FieldIn, Field);
  Stage stage;
  int* wrong;

  template <class Value>
  KOKKOS_FUNCTION void operator()(Index i, Value& value) const {
    if constexpr (action == Action::read) {
      if (value != stage[i]) Kokkos::atomic_exchange(wrong, 1);
    } else {
      value = action == Action::write ? stage[i] : value + 1;
    }
  }
};

template <class Function>
void with_action(Action action, Function const& function) {
  if (action == Action::read) function(std::integral_constant<Action, Action::read>());
  if (action == Action::write) function(std::integral_constant<Action, Action::write>());
  if (action == Action::update) function(std::integral_constant<Action, Action::update>());
}

/// Does an action on all host threads, in loops that vectorize. Returns false if it read a wrong value.
bool act_on_host(Action action, float* values, Index count, Stage stage, int threads) {
  std::atomic<bool> right{true};
  for_each_piece({0, count}, Stage::period, threads, [&](Range some) {
    float* const run = values + some.begin;
    auto const length = static_cast<int>(some.size());
    int wrong = 0;
    if (action == Action::read) {
      for (int i = 0; i < length; ++i) wrong |= run[i] != static_cast<float>(i + stage.number);
    } else if (action == Action::write) {
      for (int i = 0; i < length; ++i) run[i] = static_cast<float>(i + stage.number);
    } else {
      for (int i = 0; i < length; ++i) run[i] += 1;
    }
    if (wrong != 0) right = false;
  });
  return right;
}

class Mover {
 public:
  virtual ~Mover() = default;

  /// Starts a new array, and returns its host memory to be filled if it starts on the host. Not timed.
  virtual float* begin(bool on_host) = 0;
  /// Called after that memory is filled. Not timed.
  virtual void settle() {}
  /// These two upload if necessary, and do not wait.
  virtual void move_to_device() = 0;
  virtual void act_on_device(Action action, Stage stage, int* wrong) = 0;
  /// Downloads if necessary, and calls `use`.
  virtual void with_host_values(bool writes, std::function<void(float*)> const& use) = 0;
  virtual Traffic traffic() const = 0;
};

class HandleMover final : public Mover {
 public:
  explicit HandleMover(TransferSetup const& setup) : invoke_(setup.space), count_(setup.count) {}

  float* begin(bool on_host) override {
    array_ = {};
    if (!on_host) return nullptr;
    pageable_.resize(count_);
    array_ = ArrayHandle<float>::wrap(pageable_.data(), count_);
    return pageable_.data();
  }

  void move_to_device() override {
    invoke_.space().visit([&](auto const& space) { array_.prepare_for_input(space); });
  }

  void act_on_device(Action action, Stage stage, int* wrong) override {
    with_action(action, [&](auto chosen) { invoke_(Act<chosen()>{stage, wrong}, counting_array(count_), array_); });
  }

  void with_host_values(bool writes, std::function<void(float*)> const& use) override {
    writes ? use(array_.write_portal().data()) : use(const_cast<float*>(array_.read_portal().data()));
  }

  Traffic traffic() const override { return array_.traffic(); }

 private:
  Invoker<> invoke_;
  Index count_;
  std::vector<float> pageable_;
  ArrayHandle<float> array_;
};

template <Action action>
struct BareKernel {
  Act<action> act;
  float* values;
  KOKKOS_FUNCTION void operator()(Index i) const { act(i, values[i]); }
};

/// The baseline: hand-written mirror Views. Unlike the ArrayHandle's, their allocation is not timed.
template <class Space>
class ViewMover : public Mover {
 public:
  ViewMover(Space const& space, Index count)
      : space_(space), device_(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bitkin::bench::device"), count) {}

  float* begin(bool on_host) override {
    // Data made on the device gets a new, untouched mirror, like an ArrayHandle's host copy.
    if (!on_host || mirror_.size() == 0) {
      mirror_ = {};
      mirror_ = Mirror(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bitkin::bench::mirror"), device_.size());
    }
    return restart(on_host);
  }

  void move_to_device() override {
    if (on_device_) return;
    upload();
    on_device_ = true;
    traffic_ = {1, bytes(), traffic_.downloads, traffic_.downloaded_bytes};
  }

  void act_on_device(Action action, Stage stage, int* wrong) override {
    if (action != Action::write) move_to_device();
    with_action(action, [&](auto chosen) {
      Kokkos::parallel_for("bitkin::bench::act", range_policy(space_, device_.size()),
                           BareKernel<chosen()>{{stage, wrong}, device_.data()});
    });
    on_device_ = true;
    on_host_ = on_host_ && action == Action::read;
  }

  void with_host_values(bool writes, std::function<void(float*)> const& use) override {
    if (!on_host_) {
      download();
      fence(space_, "bitkin::bench::download");
      traffic_ = {traffic_.uploads, traffic_.uploaded_bytes, 1, bytes()};
    }
    on_host_ = true;
    on_device_ = on_device_ && !writes;
    use(host());
  }

  Traffic traffic() const override { return traffic_; }

 protected:
  using Mirror = Kokkos::View<float*, typename Space::array_layout, Kokkos::HostSpace>;

  virtual float* host() const { return mirror_.data(); }
  virtual void upload() { Kokkos::deep_copy(space_, device_, mirror_); }
  virtual void download() { Kokkos::deep_copy(space_, mirror_, device_); }

  Index bytes() const { return static_cast<Index>(device_.size() * sizeof(float)); }

  float* restart(bool on_host) {
    on_host_ = on_host;
    on_device_ = false;
    traffic_ = {};
    return on_host ? host() : nullptr;
  }

  Space space_;
  Kokkos::View<float*, Space> device_;

 private:
  Mirror mirror_;
  bool on_host_ = false;
  bool on_device_ = false;
  Traffic traffic_;
};

#ifdef KOKKOS_ENABLE_CUDA
/// The upper bound: its host memory is pinned, touched and flushed from the CPU's caches beforehand.
class PinnedMover final : public ViewMover<Kokkos::Cuda> {
 public:
  PinnedMover(Kokkos::Cuda const& space, Index count)
      : ViewMover(space, count), pinned_(cuda::allocate_pinned(bytes())) {}

  float* begin(bool on_host) override { return restart(on_host); }

  void settle() override {
    for_each_piece({0, bytes()}, 1 << 20, 0, [this](Range some) {
      copy_nontemporal(pinned_.get() + some.begin, pinned_.get() + some.begin, some.size());
    });
  }

 private:
  float* host() const override { return reinterpret_cast<float*>(pinned_.get()); }
  void upload() override { copy(device_.data(), host(), cudaMemcpyHostToDevice); }
  void download() override { copy(host(), device_.data(), cudaMemcpyDeviceToHost); }

  void copy(float* to, float const* from, cudaMemcpyKind kind) const {
    cuda::check(cudaMemcpyAsync(to, from, bytes(), kind, space_.cuda_stream()), "copying");
  }

  cuda::PinnedBytes pinned_;
};
#endif

std::unique_ptr<Mover> make_mover(TransferSetup const& setup) {
  if (setup.method == Method::bitkin) return std::make_unique<HandleMover>(setup);
#ifdef KOKKOS_ENABLE_CUDA
  if (setup.method == Method::pinned) {
    return std::make_unique<PinnedMover>(*setup.space.as<Kokkos::Cuda>(), setup.count);
  }
#endif
  return setup.space.visit([&](auto const& space) -> std::unique_ptr<Mover> {
    return std::make_unique<ViewMover<std::decay_t<decltype(space)>>>(space, setup.count);
  });
}

/// A mover's array, and what its values should be.
class CheckedArray {
 public:
  explicit CheckedArray(TransferSetup const& setup) : setup_(setup), mover_(make_mover(setup)) {}

  void begin(bool on_host) {
    stage_.number = (stage_.number + 7) % 1000000;
    if (float* const values = mover_->begin(on_host))
      act_on_host(Action::write, values, setup_.count, stage_, setup_.threads);
    mover_->settle();
  }

  Mover& mover() { return *mover_; }
  void wait() const { setup_.space.fence("bitkin::bench::wait"); }

  void on_device(Action action) { mover_->act_on_device(action, advance(action), wrong_on_device_.data()); }

  void on_host(Action action) {
    if (action == Action::none) return;
    mover_->with_host_values(action != Action::read, [this, action](float* values) {
      right_on_host_ &= act_on_host(action, values, setup_.count, advance(action), setup_.threads);
    });
  }

  /// Ends the timed part.
  void finish() {
    wait();
    moved_ = mover_->traffic();
  }

  void check(Index uploads, Index downloads) {
    Index const bytes = setup_.count * Index{sizeof(float)};
    if (moved_.uploads != uploads || moved_.downloads != downloads || moved_.uploaded_bytes != uploads * bytes ||
        moved_.downloaded_bytes != downloads * bytes) {
      throw Error("{}; expected {}/{} copies", remark(), uploads, downloads);
    }
    on_device(Action::read);
    on_host(Action::read);
    wait();
    if (!right_on_host_) throw Error("the host read a wrong value");
    if (wrong_on_device_() != 0) throw Error("the device read a wrong value");
  }

  std::string remark() const {
    return fmt::format("{}/{} copies up/down, {}/{} bytes", moved_.uploads, moved_.downloads, moved_.uploaded_bytes,
                       moved_.downloaded_bytes);
  }

  Traffic const& moved() const { return moved_; }

 private:
  Stage advance(Action action) {
    if (action != Action::read) ++stage_.number;
    return stage_;
  }

  TransferSetup setup_;
  std::unique_ptr<Mover> mover_;
  Stage stage_{0};
  Traffic moved_;
  bool right_on_host_ = true;
  Kokkos::View<int, PinnedSpace> wrong_on_device_{"bitkin::bench::wrong"};
};

using Step = std::function<void(CheckedArray&)>;

Trial trial_of(TransferSetup const& setup, Step const& reset, Step const& run, Index uploads, Index downloads) {
  auto const array = std::make_shared<CheckedArray>(setup);
  auto const counters = [array] {
    Traffic const& moved = array->moved();
    return std::map<std::string, double>{{"uploads", moved.uploads},
                                         {"uploaded_bytes", moved.uploaded_bytes},
                                         {"downloads", moved.downloads},
                                         {"downloaded_bytes", moved.downloaded_bytes}};
  };
  return {[=] {
            run(*array);
            array->finish();
          },
          [=] { array->check(uploads, downloads); }, [=] { return array->remark(); },
          [=] {
            reset(*array);
            array->wait();
          },
          counters};
}

}  // namespace

Trial scenario_trial(TransferSetup const& setup, Scenario const& scenario) {
  auto const run = [&scenario](CheckedArray& array) {
    array.on_device(scenario.on_device);
    array.on_host(scenario.on_host);
  };
  return trial_of(
      setup, [&scenario](CheckedArray& array) { array.begin(scenario.starts_on_host); }, run, scenario.uploads,
      scenario.downloads);
}

Trial upload_trial(TransferSetup const& setup) {
  return trial_of(
      setup, [](CheckedArray& array) { array.begin(true); },
      [](CheckedArray& array) { array.mover().move_to_device(); }, 1, 0);
}

Trial download_trial(TransferSetup const& setup) {
  auto const reset = [](CheckedArray& array) {
    array.begin(true);
    array.on_device(Action::write);
  };
  return trial_of(
      setup, reset, [](CheckedArray& array) { array.mover().with_host_values(false, [](float*) {}); }, 0, 1);
}

}  // namespace bitkin::bench
