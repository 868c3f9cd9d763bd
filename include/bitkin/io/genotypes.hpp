#pragma once

// Reads genotypes from any supported file format in one call. See docs/library.md.

#include <bitkin/io/plink.hpp>
#include <bitkin/io/vcf.hpp>

namespace bitkin::io {

/// Opens a file and applies the filters. A name that ends in .vcf or .bcf, optionally followed by .gz or .bgz, is read
/// as VCF or BCF. Any other name is the prefix of a PLINK file set, or the path of its .bed.
FilteredData read_genotypes(std::string const& path, Filters const& filters = {}, int autosomes = unknown_species);

}  // namespace bitkin::io
