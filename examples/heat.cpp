// A worklet of your own in a time-stepping loop: heat spreads along a rod, whose temperatures leave the device only to
// be printed. Run it as `heat [auto|cpu|gpu]`.

#include <bitkin/core/invoker.hpp>

#include <cstdio>

using bitkin::Index;

struct Diffuse {
  static constexpr char const* label = "heat::diffuse";
  using Signature = void(bitkin::FieldIn, bitkin::InputIndex, bitkin::WholeArrayIn, bitkin::FieldOut);

  double rate;

  KOKKOS_FUNCTION void operator()(double here, Index i, bitkin::Span<double const> rod, double& next) const {
    double const left = i > 0 ? rod[i - 1] : here;
    double const right = i + 1 < rod.size() ? rod[i + 1] : here;
    next = here + rate * (left - 2 * here + right);
  }
};

static void simulate(bitkin::AnySpace const& space) {
  bitkin::Invoker const invoke(space);
  std::vector<double> start(1001);
  start[500] = 1000;
  bitkin::ArrayHandle<double> rod(std::move(start));
  bitkin::ArrayHandle<double> next;

  for (int step = 1; step <= 3000; ++step) {
    invoke(Diffuse{0.25}, rod, rod, next);
    std::swap(rod, next);
    if (step % 1000 == 0) std::printf("step %d: %.3f in the middle\n", step, rod.read_portal()[500]);
  }
  bitkin::Traffic const moved = bitkin::total_traffic();
  std::printf("%s: %ld upload, %ld downloads\n", space.name(), moved.uploads, moved.downloads);
}

int main(int argc, char** argv) {
  try {
    Kokkos::ScopeGuard const kokkos(argc, argv);
    bitkin::set_separate_copies(true);  // Makes a CPU do the same copies as a GPU.
    simulate(bitkin::AnySpace::named(argc > 1 ? argv[1] : "auto"));
  } catch (std::exception const& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
