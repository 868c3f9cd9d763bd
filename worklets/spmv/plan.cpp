// Which form and launch shape a plan takes.

#include <bitkin/core/timer.hpp>
#include <bitkin/worklets/spmv/forms.hpp>

namespace bitkin {
namespace spmv_detail {
namespace {

constexpr Index sampled_rows = 2048;
constexpr Index no_limit = std::numeric_limits<Index>::max();

template <class Scalar>
struct SetToOne {
  Scalar* values;

  KOKKOS_FUNCTION void operator()(Index i) const { values[i] = 1; }
};

template <class Scalar>
class Planner {
 public:
  using Form = std::unique_ptr<PlannedMatrix<Scalar>>;

  Planner(AnySpace const& space, Csr<Scalar> const& matrix)
      : space_(space), matrix_(matrix), longest_row_(check_pattern(space, "SpmvPlan", matrix)) {}

  /// A product is bound by memory, so the form that takes the fewest bytes.
  Form by_structure() const {
    if (matrix_.num_entries == 0 || has_few_rows()) return tiles();
    auto const [runs, slice_bytes] = best_runs();
    // Slices also save a row's two offsets, but not the two bytes of its place.
    Index const most_for_diagonals = slice_bytes + 2 * matrix_.num_rows;
    if (Form form = diagonals(smaller(most_for_diagonals, matrix_.bytes()))) return form;
    // Where gathering x is all the cost, slices would only add scattered stores to y.
    bool const has_short_rows = !space_.on_host() && matrix_.mean_row_length() < 4;
    if (has_short_rows || is_scattered(space_, matrix_, sample_step())) return tiles();
    if (Form form = slices(runs, matrix_.bytes())) return form;
    return tiles();
  }

  /// Null if it would take more than `most_bytes`.
  Form in(SpmvForm form, Index most_bytes) const {
    if (form == SpmvForm::diagonals) return diagonals(most_bytes);
    return form == SpmvForm::slices ? slices(best_runs().first, most_bytes) : tiles();
  }

  /// Only one form exists at a time, so the winner is built again.
  Form by_timing(SpmvForm only) const {
    Buffer<Scalar> const x(space_, matrix_.num_columns);
    Buffer<Scalar> const y(space_, matrix_.num_rows);
    for_each(space_, "bitkin::spmv::trial_vector", x.size(), SetToOne<Scalar>{x.data()});
    Index const most_bytes = only == SpmvForm::automatic ? matrix_.bytes() : no_limit;
    SpmvPlanSummary best;
    double least = std::numeric_limits<double>::infinity();
    for (SpmvForm const kind : {SpmvForm::diagonals, SpmvForm::slices, SpmvForm::tiles}) {
      if (only != SpmvForm::automatic && only != kind) continue;
      Form const form = in(kind, most_bytes);
      if (!form) continue;
      for (int const threads : launch_shapes(form->summary)) {
        form->summary.threads = threads;
        double const seconds = time(*form, {1, x.data(), 0, y.data()});
        if (seconds < least) best = form->summary;
        least = std::min(least, seconds);
      }
    }
    Form form = in(best.form, most_bytes);
    form->summary.threads = best.threads;
    return form;
  }

 private:
  /// One thread a row would leave most of a GPU idle, with long rows to work through; a CPU's loops would be too short.
  bool has_few_rows() const { return matrix_.num_rows < (space_.on_host() ? 64 : 32768) && longest_row_ > 16; }

  /// Odd, so that it meets every phase of most periods.
  Index sample_step() const { return matrix_.num_rows / sampled_rows | 1; }

  /// The length of run that takes the fewest bytes, with those bytes, both judged from a sample of rows.
  std::pair<Runs, Index> best_runs() const {
    // Sorting leaves about 16 slots of padding in a window for each entry that a row may have.
    Index const longest = std::clamp<Index>(4 * (matrix_.mean_row_length() + 1), 32, longest_sliced_row);
    std::pair<Runs, Index> best{{matrix_, 1, longest}, matrix_.num_entries * Index{sizeof(Scalar) + 2}};
    if (matrix_.num_entries == 0) return best;
    auto const sample_bytes = [&](int length) {
      return count_runs(space_, {matrix_, length, longest}, sample_step()) * (length * Index{sizeof(Scalar)} + 2);
    };
    auto const single = static_cast<double>(larger(sample_bytes(1), 1));
    auto const all = static_cast<double>(best.second);
    for (int length = 2; length <= smaller(longest_run, matrix_.num_columns); ++length) {
      auto const bytes = static_cast<Index>(all * static_cast<double>(larger(sample_bytes(length), 1)) / single);
      if (bytes < best.second) best = {{matrix_, length, longest}, bytes};
    }
    return best;
  }

  Form diagonals(Index most_bytes) const {
    Index const most = most_bytes / (pitch_for(matrix_.num_rows) * Index{sizeof(Scalar)} + Index{sizeof(int)});
    Buffer<int> offsets;
    auto const room = [&](Index count) -> int* {
      Index const slots = matrix_.num_rows * count;
      if (most_bytes == no_limit && FillError::refuses(slots, matrix_.num_entries))
        throw FillError("SpmvPlan: diagonals", slots, matrix_.num_entries);
      return count > most ? nullptr : (offsets = {space_, count}).data();
    };
    // Most matrices that have too many diagonals show it at little cost.
    bool const is_hopeless = longest_row_ > most || matrix_.num_columns / 8 > most_bytes ||
                             find_diagonals(space_, matrix_, sample_step(), [](Index) { return nullptr; }) > most;
    if (is_hopeless || find_diagonals(space_, matrix_, 1, room) > most) return nullptr;
    return std::make_unique<DiagonalForm<Scalar>>(space_, matrix_, std::move(offsets));
  }

  Form slices(Runs const& runs, Index most_bytes) const {
    SliceLayout layout = lay_out_runs(space_, runs);
    if (layout.offset_bits > most_offset_bits) {
      if (most_bytes != no_limit) return nullptr;
      throw InputError(concat("SpmvPlan: slices need the entries of any ", window_rows, " rows within 2^",
                              most_offset_bits, " columns; leave the form to the plan"));
    }
    LongRows long_rows = find_long_rows(space_, matrix_, longest_row_, runs.longest_row);
    if (SliceForm<Scalar>::bytes_for(layout, long_rows) > most_bytes) return nullptr;
    // Scattered columns within a band are found in a multiprocessor's cache only if it has many adjacent rows.
    int const team_threads = runs.length == 1 ? 512 : 128;
    return std::make_unique<SliceForm<Scalar>>(space_, matrix_.values, std::move(layout), std::move(long_rows),
                                               team_threads);
  }

  Form tiles() const {
    return std::make_unique<TileForm<Scalar>>(space_, matrix_, is_scattered(space_, matrix_, sample_step()));
  }

  std::vector<int> launch_shapes(SpmvPlanSummary const& summary) const {
    if (space_.on_host() || summary.form != SpmvForm::slices) return {summary.threads};
    return {128, 256, 512, most_team_threads};
  }

  double time(PlannedMatrix<Scalar> const& form, Operands<Scalar> const& vectors) const {
    double least = std::numeric_limits<double>::infinity();
    for (int round = 0; round < 4; ++round) {
      Timer const timer(space_);
      form.multiply(vectors);
      least = std::min(least, timer.seconds());
    }
    return least;
  }

  AnySpace space_;
  Csr<Scalar> matrix_;
  Index longest_row_;
};

}  // namespace

template <class Scalar>
std::unique_ptr<PlannedMatrix<Scalar>> PlannedMatrix<Scalar>::make(AnySpace const& space, Csr<Scalar> const& matrix,
                                                                   SpmvPlanOptions options) {
  ScopedRegion const region("bitkin::spmv::plan");
  Planner<Scalar> const planner(space, matrix);
  auto form = options.timed                         ? planner.by_timing(options.form)
              : options.form == SpmvForm::automatic ? planner.by_structure()
                                                    : planner.in(options.form, no_limit);
  // The caller may drop or change the values.
  space.fence("bitkin::spmv::plan");
  return form;
}

template class PlannedMatrix<float>;
template class PlannedMatrix<double>;

}  // namespace spmv_detail

std::string describe(SpmvPlanSummary const& summary) {
  if (summary.form == SpmvForm::diagonals) return concat(summary.diagonals, " diagonals");
  if (summary.form == SpmvForm::tiles) return "tiles of CSR";
  std::string const form = concat("slices with a ", summary.offset_bits, "-bit offset for ",
                                  summary.run == 1 ? "each column" : concat(summary.run, " adjacent columns"));
  return summary.long_rows == 0 ? form : concat(form, ", and ", summary.long_rows, " long rows in pieces");
}

}  // namespace bitkin
