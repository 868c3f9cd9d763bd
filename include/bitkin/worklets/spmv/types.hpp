#pragma once

#include <bitkin/core/errors.hpp>

namespace bitkin {

enum class CsrKernel {
  /// Uses 2 to 32 threads per row, depending on the mean row length.
  vector,
  /// Uses one thread per row.
  scalar,
  /// Gives each team the same number of rows plus entries.
  merge_path,
};

struct SpmvOptions {
  CsrKernel csr_kernel = CsrKernel::vector;
  /// Reads x through a GPU's read-only cache, as CUSP's `_tex` kernels do.
  bool read_only_cache = true;
};

/// How a plan stores its matrix.
enum class SpmvForm {
  automatic,
  /// DIA, which stores no column indices.
  diagonals,
  /// SELL-C-sigma: rows sorted by length into slices of 32, with one short offset per run of adjacent columns.
  slices,
  /// Merge-path CSR: the matrix's own pattern, split into tiles of equal work.
  tiles,
  /// Compressed sparse blocks, whose parts of x and y fit into a CPU's cache. It is slow on a GPU.
  blocks,
};

struct SpmvPlanOptions {
  SpmvForm form = SpmvForm::automatic;
  /// Times the forms and team sizes, and keeps the fastest. By default, the matrix's structure decides.
  bool timed = false;
  /// Also keeps the values in CSR order, for fast products with several columns in LayoutRight.
  bool several_columns = false;
  /// Also plans the transpose, for apply_transposed.
  bool transposed = false;
};

/// What a plan chose.
struct SpmvPlanSummary {
  SpmvForm form = SpmvForm::automatic;
  Index diagonals = 0;
  /// For SELL-C-sigma: the number of adjacent columns that share an offset, and the width of that offset.
  int run = 0;
  int offset_bits = 0;
  /// For SELL-C-sigma: the team size on a GPU, and the number of rows that are too long for a slice and are split.
  int threads = 0;
  Index long_rows = 0;
  /// The memory that the plan allocates, excluding the shared pattern.
  Index bytes = 0;
};

/// Returns a short description, such as "5 diagonals".
std::string describe(SpmvPlanSummary const& summary);

/// Thrown when a padded format would need too many slots for the entries that it holds.
class FillError : public InputError {
 public:
  /// CUSP's limit on fill, evaluated in single precision as CUSP does.
  static bool refuses(Index slots, Index entries) {
    auto const size = static_cast<float>(slots);
    return size > 1e6F && size / static_cast<float>(max(entries, 1)) > 3.0F;
  }

  FillError(std::string const& format, Index slots, Index entries)
      : InputError("{} would take {} slots for {} entries, over a million and over 3 for each; use CSR, HYB or a plan",
                   format, slots, entries),
        slots_(slots),
        entries_(entries) {}

  Index slots() const { return slots_; }
  Index entries() const { return entries_; }

 private:
  Index slots_;
  Index entries_;
};

}  // namespace bitkin
