#pragma once

#include "io/files/binary_file.hpp"
#include "io/genotypes/plink/file_set.hpp"

namespace bitkin::io {

/// The third byte of a .bed (0 or 1) or .pgen, or -1 if the first two are not plink's.
int storage_mode(BinaryFile const& file);

struct PgenSources {
  GenotypeSource genotypes;
  GenotypeSource phases;
};

/// Reads the header of a .pgen, and returns sources that decode its records on demand. The counts and the list of
/// multiallelic records come from the set's other files; the sources must not be asked for those records. With a
/// `threshold`, the hard calls come from the dosages. The genotypes have dosages if any record has.
PgenSources open_pgen(FileSet const& set, BinaryFile file, Index num_samples, Index num_records,
                      Indices const& multiallelic, std::optional<double> threshold);

}  // namespace bitkin::io
