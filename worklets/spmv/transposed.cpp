// A plan of the transpose is an ordinary plan of a transposed copy, so it needs no atomics.

#include "worklets/spmv/policies.hpp"

#include <bitkin/worklets/spmv/detail/library.hpp>

namespace bitkin::spmv_detail {
namespace {

struct NumberEntry {
  Index* numbers;

  KOKKOS_FUNCTION void operator()(Index e) const { numbers[e] = e; }
};

struct FindRow {
  Pattern pattern;
  Index const* sources;
  int* rows;

  KOKKOS_FUNCTION void operator()(Index e) const {
    rows[e] = static_cast<int>(
        first_where({0, pattern.num_rows}, [&](Index row) { return pattern.offsets[row + 1] > sources[e]; }));
  }
};

template <class Scalar>
struct FetchValue {
  Index const* sources;
  Scalar const* from;
  Scalar* to;

  KOKKOS_FUNCTION void operator()(Index e) const { to[e] = from[sources[e]]; }
};

template <class Space, class Scalar>
class Transposed final : public PlannedMatrix<Scalar> {
 public:
  Transposed(Space const& space, Csr<Scalar> const& matrix, SpmvPlanOptions options)
      : space_(space),
        offsets_(space, matrix.num_columns + 1),
        sources_(space, matrix.num_entries),
        columns_(space, matrix.num_entries),
        values_(space, matrix.num_entries) {
    sort_by_column(matrix);
    fetch(matrix.values);
    Pattern const pattern{
        {matrix.num_columns, matrix.num_rows}, matrix.num_entries, {offsets_.data(), true}, columns_.data()};
    plan_ = make_plan(space, Csr<Scalar>{pattern, values_.data()}, options);
    this->summary.bytes =
        plan_->summary.bytes + offsets_.bytes() + sources_.bytes() + columns_.bytes() + values_.bytes();
  }

  void load(Scalar const* values) override {
    fetch(values);
    plan_->load(values_.data());
  }

  void multiply(Operands<Scalar> const& vectors) const override { plan_->multiply(vectors); }
  void multiply_by_rows(BlockOperands<Scalar> const& blocks) const override { plan_->multiply_by_rows(blocks); }

 private:
  void sort_by_column(Pattern const& pattern) {
    auto const entries = range_policy(space_, pattern.num_entries);
    Buffer<Index> const numbers(space_, pattern.num_entries);
    Kokkos::parallel_for("bitkin::spmv::number_entries", entries, NumberEntry{numbers.data()});
    group(space_, pattern.num_entries, pattern.num_columns, pattern.columns, {numbers.data(), sizeof(Index)},
          {offsets_.data(), sizeof(Index)}, sources_.data());
    Kokkos::parallel_for("bitkin::spmv::find_rows", entries, FindRow{pattern, sources_.data(), columns_.data()});
  }

  void fetch(Scalar const* values) const {
    static std::string const label = "bitkin::spmv::transpose_values";
    Kokkos::parallel_for(label, range_policy(space_, values_.size()),
                         FetchValue<Scalar>{sources_.data(), values, values_.data()});
  }

  Space space_;
  Buffer<Index> offsets_;
  /// Each entry's place in the original matrix.
  Buffer<Index> sources_;
  Buffer<int> columns_;
  Buffer<Scalar> values_;
  std::unique_ptr<PlannedMatrix<Scalar>> plan_;
};

}  // namespace

template <class Space, class Scalar>
std::unique_ptr<PlannedMatrix<Scalar>> make_transposed_plan(Space const& space, Csr<Scalar> const& matrix,
                                                            SpmvPlanOptions options) {
  return std::make_unique<Transposed<Space, Scalar>>(space, matrix, options);
}

#define BITKIN_INSTANTIATE(Space)                                                                        \
  template std::unique_ptr<PlannedMatrix<float>> make_transposed_plan(Space const&, Csr<float> const&,   \
                                                                      SpmvPlanOptions);                  \
  template std::unique_ptr<PlannedMatrix<double>> make_transposed_plan(Space const&, Csr<double> const&, \
                                                                       SpmvPlanOptions);
BITKIN_FOR_EACH_SPACE(BITKIN_INSTANTIATE)

}  // namespace bitkin::spmv_detail
