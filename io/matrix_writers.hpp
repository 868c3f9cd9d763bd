#pragma once

// The outputs behind grm_to_files. The files must outlive them.

#include <bitkin/io/grm_files.hpp>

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

  /// The values of a row, and those before it.
  Index length(Index row) const { return layout == GrmLayout::square ? side : has_diagonal ? row + 1 : row; }
  Index start(Index row) const {
    return layout == GrmLayout::square ? row * side : triangle_size(has_diagonal ? row : row - 1);
  }
};

/// After `header_bytes` bytes that the caller writes.
GrmOutput binary_matrix(OutputFile const& file, MatrixShape shape, Encoding encoding, Index header_bytes = 0);
GrmOutput text_matrix(OutputFile& file, MatrixShape shape, int digits, int threads);
/// `count_of_all` stands for N where a method does not count it pair by pair.
GrmOutput grm_bin(OutputFile const& values, OutputFile const& counts, Index side, std::optional<Index> count_of_all,
                  int threads);

GrmOutput sparse_table(OutputFile& file, double cutoff, int digits, int threads);
GrmOutput kinship_table(OutputFile& file, std::vector<SampleId> const& samples, double cutoff, int threads);

}  // namespace bitkin::io::detail
