#pragma once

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

 private:
  std::string path_;
  std::vector<SampleId> samples_;
};

}  // namespace bitkin::io
