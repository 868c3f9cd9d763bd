#pragma once

// The files of `bitkin ld` and `bitkin unrelated`, whose formats docs/ld.md gives.

#include <bitkin/io/dataset.hpp>
#include <bitkin/io/output_files.hpp>
#include <bitkin/worklets/ld.hpp>
#include <bitkin/worklets/relatives.hpp>

namespace bitkin::io {

/// Throws an InputError that names the first variant out of order.
VariantPlaces places_of(VariantTable const& variants);

/// plink2's .vcor: its header, and the lines of some pairs. With r, the counted alleles follow the IDs.
std::string vcor_header(LdStatistic statistic);
void write_vcor(OutputFile& file, VariantTable const& variants, std::vector<LdPair> const& pairs, LdStatistic statistic,
                int threads = 0);

/// The square as an .npy, and the table of its variants.
void write_ld_matrix(OutputFile& values, OutputFile& list, VariantTable const& variants, double const* square);

inline constexpr Index max_plotted_variants = 500;
/// An SVG heat map of the square.
std::string ld_picture(VariantTable const& variants, double const* square, LdStatistic statistic);

/// plink2's list of the samples whose flag is `wanted`.
std::string sample_list(std::vector<SampleId> const& samples, std::vector<bool> const& flags, bool wanted);
/// DUP, PO, FS, 2nd or 3rd, as KING writes them.
char const* name_of(Relation relation);
void write_related(OutputFile& file, std::vector<SampleId> const& samples, std::vector<RelatedPair> const& pairs,
                   int threads = 0);

}  // namespace bitkin::io
