#pragma once

#include <bitkin/core/errors.hpp>

namespace bitkin {

enum class CsrKernel {
  /// 2 to 32 threads a row, by the mean length of a row.
  vector,
  /// One thread a row.
  scalar,
  /// The same number of rows plus entries for each team.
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
  /// No indices at all.
  diagonals,
  /// Rows sorted by length in slices of 32, with a short column offset for each run of adjacent entries.
  slices,
  /// The matrix's own pattern, cut evenly along its merge path.
  tiles,
};

struct SpmvPlanOptions {
  SpmvForm form = SpmvForm::automatic;
  /// Times the forms and launch shapes and keeps the fastest, where otherwise the structure decides.
  bool timed = false;
};

/// What a plan chose.
struct SpmvPlanSummary {
  SpmvForm form = SpmvForm::automatic;
  Index diagonals = 0;
  /// Of slices: the adjacent columns that share an offset, and that offset's size.
  int run = 0;
  int offset_bits = 0;
  /// Of slices: the threads of a team on a GPU, and the rows that are too long for them and are cut into pieces.
  int threads = 0;
  Index long_rows = 0;
  /// Memory of the plan's own.
  Index bytes = 0;
};

/// As "5 diagonals".
std::string describe(SpmvPlanSummary const& summary);

/// A padded format would take too many slots for the entries it holds.
class FillError : public InputError {
 public:
  /// CUSP's rule, in its arithmetic.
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
