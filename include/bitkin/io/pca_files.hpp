#pragma once

// The files of `bitkin pca`, whose formats docs/pca.md gives.

#include <bitkin/io/dataset.hpp>
#include <bitkin/io/output_files.hpp>
#include <bitkin/worklets/pca.hpp>

namespace bitkin::io {

/// plink2's .eigenvec and .eigenval. A coordinate that is NaN becomes NA.
void write_eigenvec(OutputFile& file, std::vector<SampleId> const& samples, PcaCoordinates const& coordinates,
                    int threads = 0);
void write_eigenval(OutputFile& file, std::vector<double> const& eigenvalues);

/// Leaves out the variants whose frequency is 0 or 1.
void write_loadings(OutputFile& file, VariantTable const& variants, PcaModel const& model, int threads = 0);

struct Loadings {
  VariantTable variants;
  PcaModel model;
};

/// Reads the first `components`, or all if that is 0.
Loadings read_loadings(std::string const& path, Index components = 0);

/// An SVG of PC1 against PC2 and of the shares of variance. `groups` is empty, or names each sample's group. Its size
/// does not grow with the number of samples.
std::string pca_picture(PcaResult const& result, std::vector<std::string> const& groups = {});

}  // namespace bitkin::io
