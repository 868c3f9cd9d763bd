// Checks the fault that the Invoker finds for each mistake. That this file compiles shows that detecting a mistake
// causes no compiler error of its own. With -DMISTAKE=NAME, it makes a real invalid invocation.

#include <bitkin/core/invoker.hpp>

#include <gtest/gtest.h>

namespace bitkin::test {
namespace {

using detail::Fault;
using Floats = ArrayHandle<float>;

struct Labelled {
  static constexpr char const* label = "test::mistake";
};

template <class... Tags>
struct Declares : Labelled {
  using Signature = void(Tags...);
};

template <class Out, class... Tags>
struct Takes : Declares<Tags...> {
  KOKKOS_FUNCTION void operator()(float /*in*/, Out /*out*/) const {}
};

using Scale = Takes<float&, FieldIn, FieldOut>;

struct Unlabelled {
  using Signature = void(FieldIn);
};

template <class Worklet, class... Arguments>
std::pair<Fault, int> found() {
  constexpr detail::Finding finding = detail::find_fault<detail::SpaceVariant, Worklet, Arguments...>();
  return {finding.fault, finding.argument};
}

TEST(InvokerMistakes, EachIsNamedWithItsArgument) {
  using std::pair;
  using Sum = Kokkos::Sum<float>;
  using Table = Kokkos::View<float**>;
  EXPECT_EQ((found<Scale, Floats, Floats>()), pair(Fault::none, 0));
  EXPECT_EQ((found<int, Floats>()), pair(Fault::no_signature, 0));
  EXPECT_EQ((found<Declares<float>, Floats>()), pair(Fault::no_signature, 0));
  EXPECT_EQ((found<Unlabelled, Floats>()), pair(Fault::no_label, 0));
  EXPECT_EQ((found<Scale, Floats>()), pair(Fault::wrong_number_of_arguments, 0));
  EXPECT_EQ((found<Scale, Floats, Floats, Floats>()), pair(Fault::wrong_number_of_arguments, 0));
  EXPECT_EQ((found<Declares<Team, Scan>, Teams, int*>()), pair(Fault::clashing_tags, 0));
  EXPECT_EQ((found<Declares<InputIndex, FieldOut>, Floats>()), pair(Fault::no_input, 0));
  EXPECT_EQ((found<Declares<>>()), pair(Fault::no_input, 0));
  EXPECT_EQ((found<Scale, std::vector<float>, Floats>()), pair(Fault::not_an_array, 1));
  EXPECT_EQ((found<Scale, Floats, float>()), pair(Fault::not_an_array, 2));
  EXPECT_EQ((found<Scale, Floats, float[3]>()), pair(Fault::not_an_array, 2));
  EXPECT_EQ((found<Scale, PermutationArray<int, Floats>, Floats>()), pair(Fault::not_an_array, 1));
  EXPECT_EQ((found<Scale, PermutationArray<Floats, Floats>, Floats>()), pair(Fault::not_an_array, 1));
  EXPECT_EQ((found<Scale, TransformArray<Floats, int>, Floats>()), pair(Fault::not_an_array, 1));
  EXPECT_EQ((found<Scale, Table, Floats>()), pair(Fault::not_linear, 1));
  EXPECT_EQ((found<Scale, Floats, ConstantArray<float>>()), pair(Fault::not_writable, 2));
  EXPECT_EQ((found<Scale, Floats, Kokkos::View<float const*>>()), pair(Fault::not_writable, 2));
  EXPECT_EQ((found<Declares<FieldIn, Errors, AtomicArray>, Floats, Table>()), pair(Fault::not_atomic, 2));
  EXPECT_EQ((found<Declares<Team>, int>()), pair(Fault::not_teams, 1));
  EXPECT_EQ((found<Declares<FieldIn, Reduction>, Floats, float>()), pair(Fault::not_a_reducer, 2));
  EXPECT_EQ((found<Declares<FieldIn, Scan>, Floats, float>()), pair(Fault::not_a_total, 2));
  EXPECT_EQ((found<Scale, Floats, ArrayHandle<double>>()), pair(Fault::not_callable, 0));
  EXPECT_EQ((found<Takes<float&, FieldIn, FieldIn>, Floats, Floats>()), pair(Fault::not_callable, 0));
  EXPECT_EQ((found<Takes<Span<float>, FieldIn, WholeArrayIn>, Floats, Floats>()), pair(Fault::not_callable, 0));
  EXPECT_EQ((found<Takes<float, FieldIn, FieldOut>, Floats, Floats>()), pair(Fault::output_by_value, 2));
  EXPECT_EQ((found<Takes<float const&, FieldIn, Reduction>, Floats, Sum>()), pair(Fault::output_by_value, 2));
}

#ifdef MISTAKE
TEST(InvokerMistakes, StopsTheCompiler) {
  [[maybe_unused]] std::vector<float> const vector;
  [[maybe_unused]] auto const constant = constant_array(1, 1.0F);
  Invoker<>()(Scale{}, Floats(), MISTAKE);
}
#endif

}  // namespace
}  // namespace bitkin::test
