#pragma once

// The outputs behind GrmFileSet. The files, samples and queue must outlive them.

#include <bitkin/io/dataset.hpp>
#include <bitkin/io/write_queue.hpp>
#include <bitkin/worklets/grm/output.hpp>

#include <charconv>
#include <cmath>

namespace bitkin::io::detail {

inline constexpr int plink2_digits = 6;

/// As printf's %g, but with plink2_digits a decimal tie goes to the even digit, as in plink2, although a double is
/// always a little to one side of it. Ratios of counts are often such ties.
inline void append_number(std::string& text, double value, int digits) {
  if (digits == plink2_digits && std::abs(value) > 1e-12 && std::abs(value) < 1e5) {
    double scale = 10;
    while (std::abs(value) * scale < 1e5) scale *= 10;
    double const tie = std::floor(value * scale) + 0.5;
    if (std::abs(value * scale - tie) < 5e-9) value = std::nearbyint(tie) / scale;
  }
  char buffer[32];
  text.append(buffer, std::to_chars(buffer, std::end(buffer), value, std::chars_format::general, digits).ptr);
}

inline bool has_families(std::vector<SampleId> const& samples) {
  return samples.empty() || !samples.front().family.empty();
}

struct MatrixShape {
  Index side = 0;
  GrmLayout layout = GrmLayout::triangle;
  /// A square always has it.
  bool has_diagonal = true;
  /// The row with which the file begins.
  Index first_row = 0;

  /// The values of a row, and those before it in the file.
  Index length(Index row) const { return layout == GrmLayout::square ? side : has_diagonal ? row + 1 : row; }
  Index start(Index row) const { return in_whole(row) - in_whole(first_row); }

 private:
  Index in_whole(Index row) const {
    return layout == GrmLayout::square ? row * side : triangle_size(has_diagonal ? row : row - 1);
  }
};

/// Where a writer's work is done.
struct Workers {
  WriteQueue& queue;
  int threads;
};

/// Of float or double, after `header_bytes` bytes.
template <class Stored>
GrmOutput binary_matrix(OutputFile const& file, MatrixShape shape, Index header_bytes, Workers workers);
/// `count_of_all` stands for N where a method does not count it pair by pair.
GrmOutput grm_bin(OutputFile const& values, OutputFile const& counts, MatrixShape shape,
                  std::optional<Index> count_of_all, Workers workers);

GrmOutput text_triangle(OutputFile& file, MatrixShape shape, int digits, Workers workers);
/// From a binary square of double.
void write_text_square(OutputFile const& values, OutputFile& file, Index side, int digits, int threads);

GrmOutput sparse_table(OutputFile& file, double cutoff, int digits, Workers workers);
GrmOutput kinship_table(OutputFile& file, std::vector<SampleId> const& samples, double cutoff, Workers workers);

}  // namespace bitkin::io::detail
