#pragma once

// Genotypes from a file of any supported kind, in one call. See docs/library.md.

#include <bitkin/io/plink.hpp>
#include <bitkin/io/vcf.hpp>

namespace bitkin::io {

/// Opens a file and applies the filters. A name that ends in .vcf or .bcf, with or without .gz or .bgz, is a VCF or BCF
/// file. Any other is the prefix of a PLINK file set, or its .bed.
FilteredData read_genotypes(std::string const& path, Filters const& filters = {}, int autosomes = unknown_species);

}  // namespace bitkin::io
