#pragma once

#include <bitkin/core/bits.hpp>

namespace bitkin {

/// The diploids of each genotype at one locus. All are 0 once a population has died out.
struct GenotypeCounts {
  Index aa = 0;
  Index ab = 0;
  Index bb = 0;

  BITKIN_INLINE Index total() const { return aa + ab + bb; }
  bool operator==(GenotypeCounts const& other) const { return aa == other.aa && ab == other.ab && bb == other.bb; }
};

struct DriftRow {
  Index replicate = 0;
  Index generation = 0;
  GenotypeCounts counts;
};

/// Recorded generations, replicate by replicate. Record k is of generation k * every, or of the last.
struct DriftRows {
  Range replicates;
  Range records;
  Index every = 1;
  Index last_generation = 0;
  GenotypeCounts const* counts = nullptr;

  Index size() const { return replicates.size() * records.size(); }
  /// Whether the last record is that of the last generation.
  bool reach_the_end() const { return size() > 0 && (records.end - 1) * every >= last_generation; }

  DriftRow operator[](Index row) const {
    Index const record = records.begin + row % records.size();
    return {replicates.begin + row / records.size(), smaller(record * every, last_generation), counts[row]};
  }
};

}  // namespace bitkin
