#pragma once

#include "io/files/binary_file.hpp"
#include "io/genotypes/dosages.hpp"

namespace bitkin::io {

/// The byte that tells how a record of a .pgen is encoded, and which tracks follow its hard calls.
struct PgenType {
  std::uint8_t bits;

  int encoding() const { return bits & 7; }
  /// Whether the calls are differences from the latest record that is not like this.
  bool is_ld_compressed() const { return encoding() == 2 || encoding() == 3; }
  bool is_multiallelic() const { return (bits & 0x08) != 0; }
  bool has_phase() const { return (bits & 0x10) != 0; }
  bool has_dosages() const { return (bits & 0x60) != 0; }
  bool has_phased_dosages() const { return (bits & 0x80) != 0; }
};

// These functions throw Damage. Rows are in .bed encoding, count ALT, and have row_pitch(num_samples) bytes.

/// Takes the hard calls from the front of a record. `base` is the row that an LD-compressed record refers to.
void decode_pgen_calls(PgenType type, ByteReader& record, Index num_samples, std::uint8_t const* base,
                       std::uint8_t* row);

/// Decodes the rest of a biallelic record, whose hard calls are in `row`.
void decode_pgen_dosages(PgenType type, ByteReader record, Index num_samples, std::uint8_t const* row, Dosage* dosages);

/// Likewise, but writes a row of Dataset::phases.
void decode_pgen_phases(PgenType type, ByteReader record, Index num_samples, std::uint8_t const* row,
                        std::uint8_t* phases);

}  // namespace bitkin::io
