#pragma once

#include "io/genotypes/dosages.hpp"
#include "io/genotypes/reading.hpp"
#include "io/genotypes/row_store.hpp"

namespace bitkin::io {

/// The genotypes of a file that can be read only once. Dosages are stored only for the variants that have fractions.
class GenotypeStore {
 public:
  GenotypeStore(Index num_samples, Reading const& reading);

  /// Both append one variant. `row` is in .bed encoding.
  void append_calls(std::uint8_t const* row);
  void append_dosages(Dosage const* dosages);

  /// Valid beyond this object's life.
  GenotypeSource source() const;

 private:
  struct Rows {
    Rows(Index num_samples, Scratch const& scratch);
    void read_dosages(Range variants, float* rows) const;

    Index samples;
    RowStore calls;
    RowStore dosages;
    /// The variant of each row of `dosages`.
    Indices with_dosages;
  };

  std::shared_ptr<Rows> rows_;
  bool keeps_dosages_;
  double threshold_;
  std::vector<std::uint8_t> packed_;
};

/// A table of 16-bit cells that is written row by row, and then read by rows or by columns.
class CellStore {
 public:
  using Visit = std::function<void(Index number, Dosage* cells)>;

  CellStore(Index width, Scratch const& scratch);

  void append(Dosage const* row) { rows_.append(row); }
  Index height() const { return rows_.size(); }
  Index width() const { return width_; }

  /// `visit` may change the cells that it is given.
  void for_each_row(Visit const& visit) const;
  void for_each_column(Visit const& visit) const;

 private:
  Index width_;
  Index slab_bytes_;
  RowStore rows_;
};

}  // namespace bitkin::io
