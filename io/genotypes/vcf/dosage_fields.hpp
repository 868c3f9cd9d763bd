#pragma once

// The FORMAT fields DS, GP and HDS, read as plink2 reads them.

#include <bitkin/io/vcf.hpp>

#include <algorithm>
#include <cmath>

namespace bitkin::io {

inline char const* key_of(DosageField field) {
  return field == DosageField::ds ? "DS" : field == DosageField::gp ? "GP" : "HDS";
}

/// The field from which a record's dosages are read. has(field) tells whether the record has one.
template <class Has>
DosageField field_to_read(DosageField wanted, Has const& has) {
  // As in plink2, DS stands in for HDS.
  if (wanted == DosageField::hds && !has(wanted)) wanted = DosageField::ds;
  return wanted != DosageField::none && has(wanted) ? wanted : DosageField::none;
}

/// The first of the dosage fields that a record has.
template <class Has>
DosageField first_field(Has const& has) {
  for (DosageField const field : {DosageField::ds, DosageField::hds, DosageField::gp}) {
    if (has(field)) return field;
  }
  return DosageField::none;
}

/// One sample's values of a dosage field, without the missing ones. A value that is not a number is NaN.
struct DosageValues {
  int count = 0;
  /// Only the first three values are stored.
  double values[3] = {};
  /// Whether some but not all are missing.
  bool has_gap = false;

  void add(double value) {
    if (count < 3) values[count] = value;
    ++count;
  }

  bool is_missing(DosageField field) const {
    return count == 0 || has_gap ||
           (field == DosageField::gp && count > 1 && values[0] == 0 && values[1] == 0 && values[2] == 0);
  }

  /// Copies of ALT, doubled in a haploid; NaN if the values are invalid.
  double copies(DosageField field, bool is_haploid) const {
    // Programs that print two or three decimals may round a little past the limit.
    constexpr double slack = 0.011;
    double const limit = field == DosageField::ds && !is_haploid ? 2 : 1;
    int const max_count = field == DosageField::ds ? 1 : field == DosageField::hds ? 2 : 3;
    auto const is_valid = [&](double value) { return value >= -slack && value <= limit + slack; };
    if (count > max_count || (field == DosageField::gp && count == 1) || !std::all_of(values, values + 3, is_valid))
      return std::nan("");
    double const total = values[0] + values[1] + values[2];
    double const sum = field != DosageField::gp ? total
                       : total > 0              ? (values[1] + 2 * values[2]) / total
                                                : std::nan("");
    return std::clamp((field == DosageField::ds ? is_haploid : count < max_count) ? 2 * sum : sum, 0.0, 2.0);
  }
};

}  // namespace bitkin::io
