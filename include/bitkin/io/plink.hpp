#pragma once

#include <bitkin/io/filters.hpp>

namespace bitkin::io {

/// Reads each PREFIX.fam and PREFIX.bim, and opens PREFIX.bed, which is read on demand. The file sets have the same
/// samples in the same order, and their variants follow one another. Throws an InputError if a file is missing,
/// malformed or empty, or if they do not fit together. `scratch` is for a sample-major .bed.
Dataset open_plink(std::vector<std::string> const& prefixes, int autosomes = unknown_species,
                   Scratch const& scratch = {}, int threads = 0);

/// The prefixes that a file lists, one a line, as for GCTA's --mbfile.
std::vector<std::string> read_prefix_list(std::string const& path);

using PlinkData = FilteredData;

/// One file set without filters. Its genotypes carry no frequencies, so every method takes them from all calls.
PlinkData read_plink(std::string const& prefix, int autosomes = unknown_species);

}  // namespace bitkin::io
