#pragma once

#include <bitkin/io/output_files.hpp>
#include <bitkin/io/plink.hpp>
#include <bitkin/worklets/grm/types.hpp>

namespace bitkin::io {

enum class GrmFormat {
  grm_bin,  ///< GCTA's PREFIX.grm.bin, .grm.N.bin and .grm.id.
  rel,      ///< plink2's text triangle PREFIX.rel, and .rel.id.
  npy,      ///< The float64 square PREFIX.npy, and PREFIX.id.
};

/// Adds the format's files to `files` and returns the output that fills them. Pass that to one call of grm, with the
/// same `options`; then commit `files`.
GrmOutput grm_to_files(OutputFiles& files, std::string const& prefix, GrmFormat format,
                       std::vector<SampleId> const& samples, Index num_variants, GrmOptions const& options);

}  // namespace bitkin::io
