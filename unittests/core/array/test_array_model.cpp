// Compares random sequences of array operations with a simple model of the values, their location and the traffic.

#include "unittests/support/arrays.hpp"

#include <numeric>
#include <random>
#include <thread>

namespace bitkin::test {
namespace {

struct Model {
  Values values;
  bool written = true;
  /// Whether the values come from a fill, which needs no transfer.
  bool filled = false;
  bool on_host = false;
  /// Whether the device copy is current, and whether it is a GPU's.
  bool on_device = false;
  std::optional<bool> device_is_gpu;
  Index uploads = 0;
  Index downloads = 0;
  Index bytes = 0;

  Index size() const { return static_cast<Index>(values.size()); }

  void forget(Index new_size) {
    if (new_size != size()) device_is_gpu.reset();
    values.resize(new_size);
    written = filled = on_host = on_device = false;
  }

  void move(Index& copies) {
    ++copies;
    bytes += 4 * size();
  }

  void need_on_host() {
    if (!on_host && on_device && !filled) move(downloads);
    on_host = !values.empty();
  }

  void release_device() {
    if (on_device && !filled) need_on_host();
    on_device = false;
    device_is_gpu.reset();
  }

  void need_on_device(bool gpu) {
    if (device_is_gpu.value_or(gpu) != gpu) release_device();
    if (values.empty()) return;
    if (!on_device && on_host && !filled) move(uploads);
    on_device = true;
    device_is_gpu = gpu;
  }

  void write(bool device) {
    (device ? on_host : on_device) = false;
    written = true;
    filled = false;
  }
};

class RandomOperations {
 public:
  RandomOperations(unsigned seed, bool separate) : random_(seed), separate_(separate) {
    for (std::string const& name : AnySpace::names()) spaces_.push_back(AnySpace::named(name));
#ifdef KOKKOS_ENABLE_CUDA
    for (auto const& stream : Kokkos::Experimental::partition_space(Kokkos::Cuda(), std::vector{1, 1})) {
      spaces_.emplace_back(stream);
    }
#endif
  }

  void step() {
    int const which = pick(2);
    Ints const& array = arrays_[which];
    Model& model = models_[which];
    AnySpace const& space = spaces_[pick(static_cast<int>(spaces_.size()))];
    // Some arrays are long enough to use the pinned ring, and to keep a kernel running until the next step.
    Index const size = pick(3) == 0 ? model.size() : pick(40) == 0 ? 300000 + pick(9) : pick(6);
    int const value = pick(1000);
    bool const readable = model.written || model.values.empty();

    switch (pick(11)) {
      case 0:
        array.allocate(size);
        model.forget(size);
        break;
      case 1:
        array.fill(value);
        fill(model, model.size(), value);
        break;
      case 2:
        array.resize(size, value);
        resize(model, size, value);
        break;
      case 3:
        if (!readable) {
          ASSERT_TRUE(refuses("never written", [&] { array.read_portal(); }));
          break;
        }
        ASSERT_TRUE(values_of(array) == model.values);
        model.need_on_host();
        break;
      case 4: {
        auto const portal = array.write_portal();
        for (int& one : portal) one = (readable ? one : 0) + value;
        for (int& one : model.values) one = (readable ? one : 0) + value;
        model.need_on_host();
        model.write(false);
        break;
      }
      case 5:
        if (!readable) break;
        ASSERT_TRUE(seen_on(space, array) == model.values);
        need_on(model, space);
        break;
      case 6:
        set_on(space, array, size, value);
        model.forget(size);
        std::iota(model.values.begin(), model.values.end(), value);
        model.write(need_on(model, space));
        break;
      case 7:
      case 8:
        if (!readable) {
          ASSERT_TRUE(refuses("never written", [&] { add_on(space, array, value); }));
          break;
        }
        add_on(space, array, value);
        for (int& one : model.values) one += value;
        model.write(need_on(model, space));
        break;
      case 9:
        array.release_device();
        model.release_device();
        break;
      default:
        if (!readable) break;
        arrays_[1 - which].deep_copy_from(array);
        copy(models_[1 - which], model);
    }
    compare(arrays_[0], models_[0]);
    compare(arrays_[1], models_[1]);
  }

 private:
  int pick(int choices) { return static_cast<int>(random_() % choices); }

  /// True if `space` works in the device copy.
  bool need_on(Model& model, AnySpace const& space) const {
    bool const device = separate_ || !space.on_host();
    device ? model.need_on_device(!space.on_host()) : model.need_on_host();
    return device;
  }

  static void fill(Model& model, Index size, int value) {
    model.forget(size);
    model.values.assign(size, value);
    model.written = model.filled = true;
  }

  static void resize(Model& model, Index size, int value) {
    if (size == model.size()) return;
    if (size == 0 || model.values.empty()) return fill(model, size, value);
    if (!model.written) return model.forget(size);
    if (!model.on_host && !model.on_device) {
      if (size < model.size()) return fill(model, size, model.values[0]);
      model.need_on_host();
    }
    if (!model.on_device) model.device_is_gpu.reset();
    model.values.resize(size, value);
    model.filled = false;
  }

  static void copy(Model& to, Model const& from) {
    if (from.filled) return fill(to, from.size(), from.values.empty() ? 0 : from.values[0]);
    to.forget(from.size());
    to.values = from.values;
    from.on_device ? to.need_on_device(*from.device_is_gpu) : to.need_on_host();
    to.write(from.on_device);
  }

  static void compare(Ints const& array, Model const& model) {
    ASSERT_EQ(array.size(), model.size());
    ASSERT_EQ(array.location(), model.on_host     ? model.on_device ? Location::both : Location::host
                                : model.on_device ? Location::device
                                                  : Location::nowhere);
    ASSERT_EQ(array.has_device_copy(), model.device_is_gpu.has_value());
    ASSERT_EQ(copies_of(array), fmt::format("{}/{}", model.uploads, model.downloads));
    ASSERT_EQ(array.traffic().uploaded_bytes + array.traffic().downloaded_bytes, model.bytes);
  }

  std::mt19937 random_;
  bool separate_;
  std::vector<AnySpace> spaces_;
  Ints arrays_[2];
  Model models_[2];
};

TEST(ArrayModel, RandomOperationsAgreeInValuesPlaceAndTraffic) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    bool const separate = seed % 4 != 0;
    SeparateCopies const setting(separate);
    RandomOperations ops(seed, separate);
    for (int step = 0; step < 500; ++step) ASSERT_NO_FATAL_FAILURE(ops.step()) << "seed " << seed << ", step " << step;
  }
}

TEST(ArrayModel, ThreadsThatConflictThrowAndLoseNoUpdate) {
  Ints const array(Values{0});
  std::atomic<int> updates{0};
  auto const work = [&] {
    for (int attempt = 0; attempt < 20000; ++attempt) {
      try {
        ++array.write_portal()[0];
        ++updates;
      } catch (AccessError const&) {
        std::this_thread::yield();
      }
    }
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(array.read_portal()[0], updates);
}

}  // namespace
}  // namespace bitkin::test
