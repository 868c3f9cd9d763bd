#include "unittests/support/arrays.hpp"

namespace bitkin::test {
namespace {

template <class View>
struct Affine {
  View values;
  int keep;
  int add;
  int slope;

  KOKKOS_FUNCTION void operator()(Index i) const {
    values(i) = (keep != 0 ? values(i) : 0) + add + slope * static_cast<int>(i);
  }
};

template <class Space, class View>
void apply(Space const& space, View const& values, int keep, int add, int slope) {
  Kokkos::parallel_for("test::affine", range_policy(space, values.size()), Affine<View>{values, keep, add, slope});
}

}  // namespace

Values seen_on(AnySpace const& where, Ints const& array) {
  return where.visit([&](auto const& space) {
    auto const token = array.prepare_for_input(space);
    Values values(token.view().size());
    Kokkos::deep_copy(space, Kokkos::View<int*, Kokkos::HostSpace>(values.data(), values.size()), token.view());
    fence(space, "test");
    return values;
  });
}

void set_on(AnySpace const& where, Ints const& array, Index size, int first) {
  where.visit([&](auto const& space) {
    auto const token = array.prepare_for_output(space, size);
    apply(space, token.view(), 0, first, 1);
  });
}

void add_on(AnySpace const& where, Ints const& array, int amount) {
  where.visit([&](auto const& space) {
    auto const token = array.prepare_in_place(space);
    apply(space, token.view(), 1, amount, 0);
  });
}

}  // namespace bitkin::test
