// Chooses a plan's form and team size.

#include "worklets/spmv/forms.hpp"
#include "worklets/spmv/several_columns.hpp"
#include "worklets/spmv/sparse_blocks.hpp"

#include <bitkin/core/timer.hpp>

namespace bitkin {
namespace spmv_detail {
namespace {

constexpr Index sampled_rows = 2048;
constexpr Index no_limit = std::numeric_limits<Index>::max();

template <class Space, class Scalar>
class Planner {
 public:
  using Form = std::unique_ptr<PlannedMatrix<Scalar>>;

  Planner(Space const& space, Csr<Scalar> const& matrix)
      : space_(space), matrix_(matrix), longest_row_(Patterns<Space>::check_pattern(space, "SpmvPlan", matrix)) {}

  /// A product is limited by memory bandwidth, so this prefers the form with the fewest bytes.
  Form by_structure() const {
    if (matrix_.num_entries == 0 || has_few_rows()) return merge_path();
    auto const [runs, sell_bytes] = best_runs();
    // sell_bytes counts only the entries. SELL has no row offsets, but needs two bytes per row for its row order.
    Index const max_for_diagonals = sell_bytes + 2 * matrix_.num_rows;
    if (Form form = diagonals(min(max_for_diagonals, matrix_.bytes()))) return form;
    // If gathering x dominates the cost, SELL's row permutation would only add scattered stores to y.
    bool const has_short_rows = is_gpu<Space> && matrix_.mean_row_length() < 4;
    if (has_short_rows) return merge_path();
    Form form = !is_scattered(space_, matrix_, sample_step()) ? sell(runs, matrix_.bytes())
                : gains_from_blocks()                         ? blocks(matrix_.bytes())
                                                              : nullptr;
    return form ? std::move(form) : merge_path();
  }

  /// Returns null if the form would take more than `max_bytes`.
  Form build(SpmvForm form, Index max_bytes) const {
    if (form == SpmvForm::diagonals) return diagonals(max_bytes);
    if (form == SpmvForm::blocks) return blocks(max_bytes);
    return form == SpmvForm::slices ? sell(best_runs().first, max_bytes) : merge_path();
  }

  /// To bound memory, only one form exists at a time, so the fastest is built again at the end.
  Form by_timing(SpmvForm only) const {
    Buffer<Scalar> const x(space_, matrix_.num_columns);
    Buffer<Scalar> const y(space_, matrix_.num_rows);
    Kokkos::deep_copy(space_, Kokkos::View<Scalar*, typename Space::memory_space>(x.data(), x.size()), Scalar{1});
    Index const max_bytes = only == SpmvForm::automatic ? matrix_.bytes() : no_limit;
    SpmvPlanSummary best;
    double min_seconds = std::numeric_limits<double>::infinity();
    for (SpmvForm const kind : {SpmvForm::diagonals, SpmvForm::slices, SpmvForm::tiles, SpmvForm::blocks}) {
      if (only == SpmvForm::automatic ? is_gpu<Space> && kind == SpmvForm::blocks : only != kind) continue;
      Form const form = build(kind, max_bytes);
      if (!form) continue;
      for (int const threads : team_sizes(form->summary)) {
        form->summary.threads = threads;
        double const seconds = time(*form, {1, x.data(), 0, y.data()});
        if (seconds < min_seconds) best = form->summary;
        min_seconds = std::min(min_seconds, seconds);
      }
    }
    Form form = build(best.form, max_bytes);
    form->summary.threads = best.threads;
    return form;
  }

  Form with_several_columns(Form form) const {
    return std::make_unique<WithSeveralColumns<Space, Scalar>>(space_, matrix_, longest_row_, std::move(form));
  }

 private:
  /// Sparse blocks pay off only if x outgrows a core's cache. They cannot split a row, so none may be very long.
  bool gains_from_blocks() const {
    return !is_gpu<Space> && matrix_.num_columns * Index{sizeof(Scalar)} > 1 << 20 &&
           16 * longest_row_ <= matrix_.num_entries;
  }

  /// With a few long rows, one thread per row leaves most of a GPU idle, and a CPU's vector loops are too short.
  bool has_few_rows() const { return matrix_.num_rows < (is_gpu<Space> ? 32768 : 64) && longest_row_ > 16; }

  /// The step is odd, so that the sample does not alias with most periodic structures.
  Index sample_step() const { return matrix_.num_rows / sampled_rows | 1; }

  /// Returns the run length that takes the fewest bytes, and those bytes, both estimated from a sample of rows.
  std::pair<Runs, Index> best_runs() const {
    // Rows are capped because each unit of allowed length leaves about 16 slots of padding per sorted window.
    Index const longest = std::clamp<Index>(4 * (matrix_.mean_row_length() + 1), 32, longest_sliced_row);
    std::pair<Runs, Index> best{{matrix_, 1, longest}, matrix_.num_entries * Index{sizeof(Scalar) + 2}};
    if (matrix_.num_entries == 0) return best;
    auto const sample_bytes = [&](int length) {
      return count_runs(space_, {matrix_, length, longest}, sample_step()) * (length * Index{sizeof(Scalar)} + 2);
    };
    auto const single = static_cast<double>(max(sample_bytes(1), 1));
    auto const all = static_cast<double>(best.second);
    for (int length = 2; length <= min(longest_run, matrix_.num_columns); ++length) {
      auto const bytes = static_cast<Index>(all * static_cast<double>(max(sample_bytes(length), 1)) / single);
      if (bytes < best.second) best = {{matrix_, length, longest}, bytes};
    }
    return best;
  }

  Form diagonals(Index max_bytes) const {
    Index const max_diagonals = max_bytes / (pitch_for(matrix_.num_rows) * Index{sizeof(Scalar)} + Index{sizeof(int)});
    Buffer<int> offsets;
    auto const allocate = [&](Index count) -> int* {
      Index const slots = matrix_.num_rows * count;
      if (max_bytes == no_limit && FillError::refuses(slots, matrix_.num_entries))
        throw FillError("SpmvPlan: diagonals", slots, matrix_.num_entries);
      return count > max_diagonals ? nullptr : (offsets = {space_, count}).data();
    };
    // Cheap tests reject most matrices that have too many diagonals, before the full scan.
    bool const is_too_large =
        longest_row_ > max_diagonals || matrix_.num_columns / 8 > max_bytes ||
        Patterns<Space>::find_diagonals(space_, matrix_, sample_step(), [](Index) { return nullptr; }) > max_diagonals;
    if (is_too_large || Patterns<Space>::find_diagonals(space_, matrix_, 1, allocate) > max_diagonals) return nullptr;
    return std::make_unique<DiagonalForm<Space, Scalar>>(space_, matrix_, std::move(offsets));
  }

  Form sell(Runs const& runs, Index max_bytes) const {
    SellLayout layout = lay_out_runs(space_, runs);
    if (layout.offset_bits > max_offset_bits) {
      if (max_bytes != no_limit) return nullptr;
      throw InputError(
          "SpmvPlan: SELL-C-sigma needs the entries of any {} rows within 2^{} columns; leave the form to the plan",
          window_rows, max_offset_bits);
    }
    LongRows long_rows = find_long_rows(space_, matrix_, longest_row_, runs.longest_row);
    if (SellForm<Space, Scalar>::bytes_for(layout, long_rows) > max_bytes) return nullptr;
    // Scattered columns within a band hit in a multiprocessor's cache only if it works on many adjacent rows.
    int const team_threads = runs.length == 1 ? 512 : 128;
    return std::make_unique<SellForm<Space, Scalar>>(space_, matrix_.values, std::move(layout), std::move(long_rows),
                                                     team_threads);
  }

  Form merge_path() const { return std::make_unique<MergePathForm<Space, Scalar>>(space_, matrix_); }

  Form blocks(Index max_bytes) const {
    using Blocks = BlockForm<Space, Scalar>;
    if (Blocks::bytes_for(Blocks::layout_of(space_, matrix_)) > max_bytes) return nullptr;
    return std::make_unique<Blocks>(space_, matrix_);
  }

  std::vector<int> team_sizes(SpmvPlanSummary const& summary) const {
    if (!is_gpu<Space> || summary.form != SpmvForm::slices) return {summary.threads};
    return {128, 256, 512, max_team_threads};
  }

  double time(PlannedMatrix<Scalar> const& form, Operands<Scalar> const& vectors) const {
    double min_seconds = std::numeric_limits<double>::infinity();
    for (int repeat = 0; repeat < 4; ++repeat) {
      Timer const timer(space_);
      form.multiply(vectors);
      min_seconds = std::min(min_seconds, timer.seconds());
    }
    return min_seconds;
  }

  Space space_;
  Csr<Scalar> matrix_;
  Index longest_row_;
};

}  // namespace

template <class Space, class Scalar>
std::unique_ptr<PlannedMatrix<Scalar>> make_plan(Space const& space, Csr<Scalar> const& matrix,
                                                 SpmvPlanOptions options) {
  ScopedRegion const region("bitkin::spmv::plan");
  Planner<Space, Scalar> const planner(space, matrix);
  auto form = options.timed                         ? planner.by_timing(options.form)
              : options.form == SpmvForm::automatic ? planner.by_structure()
                                                    : planner.build(options.form, no_limit);
  if (options.several_columns) form = planner.with_several_columns(std::move(form));
  // The caller may drop or change the values.
  fence(space, "bitkin::spmv::plan");
  return form;
}

#define BITKIN_INSTANTIATE(Space)                                                                             \
  template std::unique_ptr<PlannedMatrix<float>> make_plan(Space const&, Csr<float> const&, SpmvPlanOptions); \
  template std::unique_ptr<PlannedMatrix<double>> make_plan(Space const&, Csr<double> const&, SpmvPlanOptions);
BITKIN_FOR_EACH_SPACE(BITKIN_INSTANTIATE)

}  // namespace spmv_detail

std::string describe(SpmvPlanSummary const& summary) {
  if (summary.form == SpmvForm::diagonals) return fmt::format("{} diagonals", summary.diagonals);
  if (summary.form == SpmvForm::tiles) return "merge-path CSR";
  if (summary.form == SpmvForm::blocks) return "compressed sparse blocks";
  std::string const form =
      fmt::format("SELL-C-sigma with a {}-bit offset for {}", summary.offset_bits,
                  summary.run == 1 ? "each column" : fmt::format("{} adjacent columns", summary.run));
  return summary.long_rows == 0 ? form : fmt::format("{}, and {} long rows in pieces", form, summary.long_rows);
}

}  // namespace bitkin
