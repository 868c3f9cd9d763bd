#pragma once

#include <bitkin/core/sparse_entries.hpp>
#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

/// GCTA's PREFIX.grm.id and PREFIX.grm.bin.
class StoredGrm {
 public:
  /// Reads the IDs. Throws an InputError unless the size of the matrix fits them.
  explicit StoredGrm(std::string const& prefix);

  std::vector<SampleId> const& samples() const { return samples_; }

  /// Reads the lower triangle, packed by rows, of these samples in this order.
  std::vector<float> read(Indices const& samples, int threads = 0) const;

  /// Reads the whole square of the matrix, or with `counts` that of PREFIX.grm.N.bin.
  void read_square(float* square, bool counts = false, int threads = 0) const;

 private:
  std::string prefix_;
  std::vector<SampleId> samples_;
};

struct StoredSparseGrm {
  std::vector<SampleId> samples;
  /// Each pair of the file, followed by its mirror image.
  SparseEntries entries;
};

/// Reads GCTA's PREFIX.grm.id and PREFIX.grm.sp, or with `gzipped` PREFIX.grm.sp.gz. Throws an InputError that names
/// the line at fault.
StoredSparseGrm read_sparse_grm(std::string const& prefix, bool gzipped = false);

}  // namespace bitkin::io
