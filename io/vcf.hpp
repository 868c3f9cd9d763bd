#pragma once

#include <bitkin/io/dataset.hpp>
#include <bitkin/io/row_store.hpp>

namespace bitkin::io {

/// Reads the GT calls of a VCF, gzipped VCF or BCF file into memory or `scratch`, at two bits each, and counts ALT.
/// Multiallelic records are skipped. Throws an InputError if the file is damaged or has a half or polyploid call.
Dataset open_vcf(std::string const& path, int autosomes = human_autosomes, int threads = 0,
                 Scratch const& scratch = {});

}  // namespace bitkin::io
