#pragma once

// The outputs behind GrmFileSet. The files, samples and queue must outlive them.

#include <bitkin/io/dataset.hpp>
#include <bitkin/io/write_queue.hpp>
#include <bitkin/worklets/grm/output.hpp>

namespace bitkin::io::detail {

inline bool has_families(std::vector<SampleId> const& samples) {
  return samples.empty() || !samples.front().family.empty();
}

struct MatrixShape {
  Index side = 0;
  GrmLayout layout = GrmLayout::triangle;
  /// Ignored for a square.
  bool has_diagonal = true;
  /// The first row in the file.
  Index first_row = 0;

  /// The number of values in a row, and the number that precede it in the file.
  Index length(Index row) const { return layout == GrmLayout::square ? side : has_diagonal ? row + 1 : row; }
  Index start(Index row) const { return start_in_matrix(row) - start_in_matrix(first_row); }

 private:
  Index start_in_matrix(Index row) const {
    return layout == GrmLayout::square ? row * side : triangle_size(has_diagonal ? row : row - 1);
  }
};

/// The queue that does a writer's I/O, and the number of threads that format its values.
struct Workers {
  WriteQueue& queue;
  int threads;
};

/// For a square of doubles.
std::string npy_header(Index side);

/// Writes floats or doubles after a header of `header_bytes`.
template <class Stored>
GrmOutput binary_matrix(OutputFile const& file, MatrixShape shape, Index header_bytes, Workers workers);
/// `constant_count` is N for methods that do not count it pair by pair.
GrmOutput grm_bin(OutputFile const& values, OutputFile const& counts, MatrixShape shape,
                  std::optional<Index> constant_count, Workers workers);

GrmOutput text_triangle(OutputFile& file, MatrixShape shape, int digits, Workers workers);
GrmOutput triplets(OutputFile& file, MatrixShape shape, int digits, Workers workers);
/// Converts a binary square of doubles to text.
void write_text_square(OutputFile const& values, OutputFile& file, Index side, int digits, int threads);
void write_csv(OutputFile const& values, OutputFile& file, std::vector<SampleId> const& samples, int digits,
               int threads);

GrmOutput sparse_table(OutputFile& file, double cutoff, int digits, Workers workers);
GrmOutput kinship_table(OutputFile& file, std::vector<SampleId> const& samples, double cutoff, Workers workers);

}  // namespace bitkin::io::detail
