#pragma once

#include <bitkin/io/dataset.hpp>

#include <optional>

namespace bitkin::io {

/// What a call such as 0/. means.
enum class HalfCall { missing, haploid, reference, error };

/// The FORMAT field that gives dosages.
enum class DosageField { none, ds, gp, hds };

/// plink2's --vcf-half-call, --vcf-min-dp, --vcf-min-gq and dosage=.
struct VcfOptions {
  HalfCall half_call = HalfCall::missing;
  /// If unset, only unphased reference calls with DP = 0 become missing, except in imputed records.
  std::optional<double> min_dp;
  double min_gq = 0;
  /// With `none`, dosages are read only where there is no GT.
  DosageField dosage = DosageField::none;
  /// Whether to fill Dataset::phases, which doubles the memory.
  bool keeps_phases = false;
};

/// Reads the GT calls of a VCF, gzipped VCF or BCF file into memory or `scratch`, as ALT counts at two bits each. The
/// path "-" is standard input. Multiallelic records are skipped. Throws an InputError if the file is damaged. Faults in
/// individual samples and calls are left to apply_filters, since the filters may remove them.
Dataset open_vcf(std::string const& path, int autosomes = unknown_species, int threads = 0, Scratch const& scratch = {},
                 VcfOptions const& options = {});

}  // namespace bitkin::io
