#pragma once

// PLINK's two text files. Both readers throw an InputError if the file is malformed or lists nothing.

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

std::vector<Sample> read_fam(std::string const& path, std::vector<std::string>& warnings);

/// Returns how many variants it added.
Index read_bim(std::string const& path, VariantTable& variants);

}  // namespace bitkin::io
