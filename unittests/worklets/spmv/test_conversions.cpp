#include "unittests/support/sparse_views.hpp"

#include <optional>

namespace bitkin::test {
namespace {

using Ints = std::vector<int>;
using Numbers = std::vector<double>;

class SparseConversions : public OnDefaultSpaces {};

/// [0 5 0 0; 0 0 0 0; 7 0 "0" 8], with an explicit zero.
SparseEntries small_matrix() { return {3, 4, {0, 2, 2, 2}, {1, 0, 2, 3}, {5, 7, 0, 8}}; }

std::optional<FillError> refusal_of(std::function<void()> const& convert) {
  try {
    convert();
  } catch (FillError const& error) {
    return error;
  }
  return std::nullopt;
}

TEST_P(SparseConversions, LayoutsAreAsDocumented) {
  on_space([](auto const& space) {
    auto const coo = upload(space, small_matrix());
    EXPECT_EQ(values_in<int>(space, to_csr(space, coo).graph.row_map), (Ints{0, 1, 1, 4}));
    auto const dia = to_dia(space, coo);
    EXPECT_EQ(values_in<int>(space, dia.offsets), (Ints{-2, 0, 1}));
    EXPECT_EQ(values_in(space, dia.values), (Numbers{0, 0, 7, 0, 0, 0, 5, 0, 8}));
    EXPECT_TRUE(std::signbit(values_in(space, dia.values)[5]));
    EXPECT_EQ(values_in<int>(space, to_ell(space, coo).columns), (Ints{1, -1, 0, -1, -1, 2, -1, -1, 3}));
    auto const sliced = to_sliced_ell(space, coo, 2);
    EXPECT_EQ(values_in<int>(space, sliced.slice_offsets), (Ints{0, 2, 8}));
    EXPECT_EQ(values_in<int>(space, sliced.columns), (Ints{1, -1, 0, -1, 2, -1, 3, -1}));
    EXPECT_EQ(values_in(space, sliced.values), (Numbers{5, 0, 7, 0, 0, 0, 8, 0}));
    EXPECT_EQ(to_ell(space, upload(space, sparse_sample("dense 33"))).values.extent(0), 64U);
  });
}

TEST_P(SparseConversions, EveryFormatKeepsEveryEntry) {
  for (auto const& sample : sparse_samples()) {
    SCOPED_TRACE(sample.name);
    SparseEntries const& a = sample.entries;
    Triples const sorted = sorted_triples(a);
    auto const expect_entries = [&](char const* format, SparseEntries const& found, Triples const& expected) {
      EXPECT_TRUE(found.num_rows == a.num_rows && found.num_columns == a.num_columns && triples_of(found) == expected)
          << format;
    };
    on_space([&](auto const& space) {
      auto const csr = users_csr<double>(space, a);
      expect_entries("unsorted CSR", download(space, csr), triples_of(a));
      expect_entries("CSR", download(space, to_csr<std::int64_t>(space, csr)), sorted);
      auto const hyb = to_hyb(space, upload(space, a));
      expect_entries("HYB", download(space, hyb), sorted);
      refusal_of([&] { expect_entries("sliced ELL", download(space, to_sliced_ell(space, hyb)), sorted); });
      refusal_of([&] { expect_entries("ELL", download(space, to_ell(space, csr)), sorted); });
      refusal_of([&] { expect_entries("DIA", download(space, to_dia(space, csr)), sorted_triples(a, true)); });
    });
  }
}

TEST_P(SparseConversions, FillIsRefusedOverAMillionSlotsAndThreeForEachEntry) {
  auto const lengths = [](int rows, int usual, int longest) {
    Ints all(rows, usual);
    all[0] = longest;
    return with_row_lengths(all);
  };
  on_space([&](auto const& space) {
    auto const ell = [&](SparseEntries const& a) {
      return refusal_of([&] { to_ell(space, users_csr<double>(space, a)); });
    };
    EXPECT_FALSE(ell(lengths(1000, 1, 1000)));
    std::optional<FillError> const refusal = ell(lengths(1000, 1, 1001));
    ASSERT_TRUE(refusal);
    EXPECT_EQ(std::pair(refusal->slots(), refusal->entries()), std::pair(Index{1001000}, Index{2000}));
    EXPECT_FALSE(ell(lengths(40000, 10, 30)));
    EXPECT_TRUE(ell(lengths(40000, 10, 31)));
    // The first column of n rows lies on n diagonals.
    auto const dia = [&](int rows) { to_dia(space, users_csr<double>(space, lengths(rows, 1, 1))); };
    EXPECT_NO_THROW(dia(1000));
    EXPECT_TRUE(refuses<FillError>("DIA would take 1002001 slots for 1001 entries", [&] { dia(1001); }));
  });
}

TEST_P(SparseConversions, HybWidthFollowsCuspsRule) {
  // The matrix has `long_rows` rows of 7 entries; the other rows have 2.
  for (auto const& [rows, long_rows, width] :
       {std::tuple(4095, 4095, 0), {4096, 4096, 7}, {5000, 4095, 2}, {15000, 4999, 2}, {15000, 5000, 7}}) {
    Ints lengths(rows, 2);
    std::fill_n(lengths.begin(), long_rows, 7);
    on_space([&, expected = std::pair(width, width == 7 ? 0 : long_rows * (7 - width))](auto const& space) {
      auto const hyb = to_hyb(space, users_csr<double>(space, with_row_lengths(lengths)));
      EXPECT_EQ(std::pair(hyb.ell.values.extent_int(1), hyb.coo.values.extent_int(0)), expected);
    });
  }
}

TEST_P(SparseConversions, RefusesIndicesOutOfRange) {
  on_space([](auto const& space) {
    auto coo = upload(space, small_matrix());
    coo.rows = view_on<int>(space, Ints{0, 3, -1, 2});
    EXPECT_TRUE(refuses("to_csr: entry 1 is in row 3, but the matrix has 3 rows", [&] { to_csr(space, coo); }));
    coo.rows = view_on<int>(space, Ints{0});
    EXPECT_TRUE(refuses("expected 4 row indices, but there are 1", [&] { to_csr(space, coo); }));

    auto csr = users_csr<double>(space, small_matrix());
    csr.graph.entries = view_on<int>(space, Ints{1, 0, -1, 4});
    EXPECT_TRUE(refuses("to_dia: entry 2 is in column -1", [&] { to_dia(space, csr); }));
    EXPECT_TRUE(refuses("SpmvPlan: entry 2 is in column -1", [&] { return SpmvPlan(space, csr); }));
    for (Ints const& offsets :
         {Ints{1, 1, 1, 4}, Ints{0, 3, 1, 4}, Ints{0, 1, 1, 3}, Ints{0, -1, 1, 4}, Ints{0, 9, 9, 9}}) {
      csr.graph.row_map = view_on<int>(space, offsets);
      EXPECT_TRUE(refuses("the row offsets must", [&] { to_ell(space, csr); }));
    }
    EXPECT_TRUE(refuses("a slice cannot have 0 rows", [&] { to_sliced_ell(space, csr, 0); }));
    EXPECT_TRUE(refuses("cannot be 2147483648 by 1", [&] { upload(space, SparseEntries{Index{1} << 31, 1}); }));
  });
}

INSTANTIATE_TEST_SUITE_P(Spaces, SparseConversions, testing::ValuesIn(OnDefaultSpaces::names()), name_of_space);

}  // namespace
}  // namespace bitkin::test
