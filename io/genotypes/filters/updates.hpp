#pragma once

// Changes to the tables of variants and samples.

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

/// In the template, @ is the chromosome, # the position, $r and $a the alleles, and $1 and $2 the same in sorted order.
void set_variant_ids(VariantTable& variants, Numbering const& numbering, std::string const& id_template);

/// Returns the number of samples that the file gives a sex.
Index update_sex(std::vector<Sample>& samples, std::string const& path);

}  // namespace bitkin::io
