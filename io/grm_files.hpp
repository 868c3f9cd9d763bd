#pragma once

#include <bitkin/io/output_files.hpp>
#include <bitkin/io/plink.hpp>
#include <bitkin/worklets/grm/types.hpp>

namespace bitkin::io {

enum class GrmFormat {
  grm_bin,  ///< GCTA's PREFIX.grm.bin, .grm.N.bin and .grm.id.
  rel,      ///< plink2's PREFIX.rel or .rel.bin, and .rel.id.
  npy,      ///< The float64 square PREFIX.npy, and PREFIX.id.
  sparse,   ///< GCTA's PREFIX.grm.sp and .grm.id.
  kin0,     ///< plink2's table PREFIX.kin0, for king alone.
  king,     ///< plink2's PREFIX.king or .king.bin, and .king.id: as rel, but a triangle has no diagonal.
};

enum class Encoding { text, float64, float32 };

inline constexpr double default_sparse_cutoff = 0.05;

struct GrmFileFormat {
  GrmFileFormat(GrmFormat chosen = GrmFormat::grm_bin) : format(chosen) {}

  GrmFormat format;
  /// For rel and king.
  GrmLayout layout = GrmLayout::triangle;
  Encoding encoding = Encoding::text;
  /// For sparse and kin0. Without one, sparse takes default_sparse_cutoff and kin0 every pair.
  std::optional<double> cutoff;
};

/// Throws an InputError if the format cannot hold the method's result, or has no use for a cutoff that it is given.
void check_format(GrmFileFormat const& format, GrmMethod method);

/// Adds the format's files to `files` and returns the output that fills them. Pass that to one call of grm, with the
/// same `options`; then commit `files`.
GrmOutput grm_to_files(OutputFiles& files, std::string const& prefix, GrmFileFormat const& format,
                       std::vector<SampleId> const& samples, Index num_variants, GrmOptions const& options);

}  // namespace bitkin::io
