#include "io/genotypes/genotype_store.hpp"

#include <algorithm>

namespace bitkin::io {
namespace {

constexpr Index dosage_bytes = sizeof(Dosage);

}  // namespace

GenotypeStore::Rows::Rows(Index num_samples, Scratch const& scratch)
    : samples(num_samples),
      calls(bed_bytes(num_samples), scratch),
      dosages(num_samples * dosage_bytes, spilling_early({scratch.beside, scratch.memory / 8})) {}

void GenotypeStore::Rows::read_dosages(Range variants, float* rows) const {
  std::vector<Dosage> own(samples);
  std::vector<std::uint8_t> packed(bed_bytes(samples));
  Index next = std::lower_bound(with_dosages.begin(), with_dosages.end(), variants.begin) - with_dosages.begin();
  for (Index v = variants.begin; v < variants.end; ++v, rows += samples) {
    if (next < dosages.size() && with_dosages[next] == v) {
      dosages.read_part(next++, {0, samples * dosage_bytes}, own.data());
    } else {
      calls.read_part(v, {0, bed_bytes(samples)}, packed.data());
      unpack_hard_calls(packed.data(), samples, own.data());
    }
    convert_to_floats(own.data(), samples, rows);
  }
}

GenotypeStore::GenotypeStore(Index num_samples, Reading const& reading)
    : rows_(std::make_shared<Rows>(num_samples, reading.scratch)),
      keeps_dosages_(!reading.input.hard_calls),
      threshold_(reading.hard_call_threshold()),
      packed_(bed_bytes(num_samples)) {}

void GenotypeStore::append_calls(std::uint8_t const* row) { rows_->calls.append(row); }

void GenotypeStore::append_dosages(Dosage const* dosages) {
  if (keeps_dosages_ && has_fraction(dosages, rows_->samples)) {
    rows_->with_dosages.push_back(static_cast<std::int32_t>(rows_->calls.size()));
    rows_->dosages.append(dosages);
  }
  pack_hard_calls(dosages, rows_->samples, threshold_, packed_.data());
  append_calls(packed_.data());
}

GenotypeSource GenotypeStore::source() const {
  GenotypeSource source{rows_->samples, rows_->calls.size()};
  source.read = [rows = rows_](Range variants, std::uint8_t* to) {
    rows->calls.read(variants, to, row_pitch(rows->samples));
  };
  if (!rows_->with_dosages.empty())
    source.read_dosages = [rows = rows_](Range variants, float* to) { rows->read_dosages(variants, to); };
  return source;
}

CellStore::CellStore(Index width, Scratch const& scratch)
    : width_(width),
      slab_bytes_(min(scratch.memory / 2, 32 * mebibyte)),
      rows_(width * dosage_bytes, spilling_early({scratch.beside, scratch.memory / 4})) {}

void CellStore::for_each_row(Visit const& visit) const {
  std::vector<Dosage> cells(width_);
  for (Index row = 0; row < height(); ++row) {
    rows_.read_part(row, {0, width_ * dosage_bytes}, cells.data());
    visit(row, cells.data());
  }
}

void CellStore::for_each_column(Visit const& visit) const {
  // A slab of columns takes one read from each row. An odd number of cache lines apart, its columns do not conflict.
  Index const pitch = round_up(height(), 64) + 32;
  Index const slab = min(slab_bytes_ / (pitch * dosage_bytes) + 1, width_);
  std::vector<Dosage> part(slab);
  std::vector<Dosage> cells(slab * pitch);
  for (Index piece = 0; piece < ceil_div(width_, slab); ++piece) {
    Range const columns = piece_of({0, width_}, slab, piece);
    for (Index row = 0; row < height(); ++row) {
      rows_.read_part(row, {columns.begin * dosage_bytes, columns.end * dosage_bytes}, part.data());
      for (Index c = 0; c < columns.size(); ++c) cells[c * pitch + row] = part[c];
    }
    for (Index c = 0; c < columns.size(); ++c) visit(columns.begin + c, &cells[c * pitch]);
  }
}

}  // namespace bitkin::io
