#include "io/genotypes/plink/pgen_file.hpp"

#include "io/genotypes/plink/pgen_record.hpp"

#include <algorithm>

namespace bitkin::io {
namespace {

constexpr Index block_records = 65536;

class PgenFile {
 public:
  PgenFile(FileSet const& set, BinaryFile file, Index num_samples, Index num_records)
      : file_(std::move(file)), num_samples_(num_samples), num_records_(num_records) {
    int const mode = storage_mode(file_);
    bool const has_index = mode == 0x20 || mode == 0x21;
    if (mode < 2 || (mode > 4 && mode != 0x10 && mode != 0x11 && !has_index))
      throw InputError("{} is not a .pgen file of a kind that bitkin knows; plink2 --make-pgen writes one",
                       file_.path());
    std::optional<BinaryFile> index;
    if (has_index && storage_mode(index.emplace(file_.path() + ".pgi", false)) != mode + 0x10)
      throw InputError("{} is not the index of {}", index->path(), file_.path());
    try {
      read_header(set, index ? *index : file_, mode);
    } catch (Damage const& damage) {
      throw(index ? *index : file_).error(-1, damage);
    }
    // Modes 0x11 and 0x21 may have extensions after the records.
    check_records(mode == 0x11 || mode == 0x21);
  }

  PgenType type_of(Index record) const { return types_[record]; }

  void read_calls(Range records, std::uint8_t* rows) const {
    Index const pitch = row_pitch(num_samples_);
    std::vector<std::uint8_t> const earlier = base_before(records.begin);
    std::uint8_t const* base = earlier.data();
    file_.for_each_record(offsets_, records, [&](Index r, ByteReader record) {
      std::uint8_t* const row = rows + (r - records.begin) * pitch;
      decode_pgen_calls(types_[r], record, num_samples_, base, row);
      if (!types_[r].is_ld_compressed()) base = row;
    });
  }

  void visit_dosages(Range records, VisitDosages const& visit) const {
    std::vector<Dosage> dosages(num_samples_);
    after_calls(records, [&](Index r, ByteReader rest, std::uint8_t const* row) {
      decode_pgen_dosages(types_[r], rest, num_samples_, row, dosages.data());
      visit(r, dosages.data());
    });
  }

  void read_phases(Range records, std::uint8_t* rows) const {
    after_calls(records, [&](Index r, ByteReader rest, std::uint8_t const* row) {
      decode_pgen_phases(types_[r], rest, num_samples_, row, rows + (r - records.begin) * row_pitch(num_samples_));
    });
  }

 private:
  /// Calls visit(record's number, its bytes after the calls, its calls).
  template <class Visit>
  void after_calls(Range records, Visit const& visit) const {
    std::vector<std::uint8_t> base = base_before(records.begin);
    std::vector<std::uint8_t> row;
    file_.for_each_record(offsets_, records, [&](Index r, ByteReader record) {
      row.resize(row_pitch(num_samples_));
      decode_pgen_calls(types_[r], record, num_samples_, base.data(), row.data());
      visit(r, record, row.data());
      if (!types_[r].is_ld_compressed()) base.swap(row);
    });
  }

  void read_header(FileSet const& set, BinaryFile const& from, int mode) {
    BinaryStream header(from);
    header.skip(3);
    Index const records = header.number(4);
    Index const samples = header.number(4);
    if (records != num_records_ || samples != num_samples_) {
      throw InputError(
          "{} has {} samples and {} variants, but {} lists {} and {} lists {}; the files do not belong together",
          from.path(), samples, records, set.samples, num_samples_, set.variants, num_records_);
    }
    Index const control = header.number(1);
    bool const marks_provisional_refs = control >> 6 == 3;
    if (mode > 4) return read_blocks(header, control, mode >= 0x20);
    if (marks_provisional_refs) header.skip(ceil_div(records, 8));
    constexpr std::uint8_t fixed_types[] = {0x00, 0x40, 0xc0};
    types_.assign(records, {fixed_types[mode - 2]});
    Index const length = bed_bytes(samples) + 2 * samples * (mode - 2);
    for (Index r = 0; r <= records; ++r) offsets_.push_back(header.position() + r * length);
  }

  void read_blocks(BinaryStream& header, Index control, bool is_index) {
    if ((control & 8) != 0) throw Damage("it uses a reserved layout");
    Index const length_bytes = control % 4 + 1;
    bool const has_wide_types = (control & 4) != 0;
    std::vector<Index> starts(ceil_div(num_records_, block_records));
    for (Index& start : starts) start = header.number(8);
    offsets_.reserve(num_records_ + 1);
    offsets_.push_back(starts.front());
    if (starts.front() < 0 || starts.front() > file_.size()) throw Damage("the records begin past the end of the file");
    for (std::size_t block = 0; block < starts.size(); ++block) {
      if (starts[block] != offsets_.back())
        throw Damage("block {} does not begin where the previous one ends", block + 1);
      Index const count = min(block_records, num_records_ - static_cast<Index>(types_.size()));
      std::string const types = header.text(has_wide_types ? count : ceil_div(count, 2));
      std::string const lengths = header.text(count * length_bytes).append(ByteReader::padding, '\0');
      for (Index i = 0; i < count; ++i) {
        types_.push_back({static_cast<std::uint8_t>(has_wide_types ? types[i] : types[i / 2] >> 4 * (i % 2) & 15)});
        offsets_.push_back(
            offsets_.back() +
            ByteReader::number_at(reinterpret_cast<std::uint8_t const*>(&lengths[i * length_bytes]), length_bytes));
      }
      // The numbers of alleles, which the .pvar has too, and the marks of provisional REF alleles.
      header.skip(count * (control >> 4 & 3) + (control >> 6 == 3 ? ceil_div(count, 8) : 0));
    }
    if (starts.front() < (is_index ? 3 : header.position())) throw Damage("the records begin inside it");
  }

  void check_records(bool may_have_footer) const {
    for (Index r = 0; r < num_records_; ++r) {
      if (offsets_[r + 1] > file_.size()) throw file_.error(r, Damage("it runs past the end of the file"));
      if (types_[r].encoding() == 5 || (r % block_records == 0 && types_[r].is_ld_compressed()))
        throw file_.error(r, Damage("its type {:#04x} is invalid", types_[r].bits));
    }
    if (!may_have_footer && offsets_.back() < file_.size())
      throw file_.error(num_records_ - 1, Damage("{} more bytes follow it", file_.size() - offsets_.back()));
  }

  /// The calls that this record refers to; empty if it is not LD-compressed.
  std::vector<std::uint8_t> base_before(Index record) const {
    if (record == num_records_ || !types_[record].is_ld_compressed()) return {};
    while (types_[record].is_ld_compressed()) --record;
    std::vector<std::uint8_t> base(row_pitch(num_samples_));
    file_.for_each_record(offsets_, {record, record + 1}, [&](Index r, ByteReader bytes) {
      decode_pgen_calls(types_[r], bytes, num_samples_, nullptr, base.data());
    });
    return base;
  }

  BinaryFile file_;
  Index num_samples_;
  Index num_records_;
  std::vector<PgenType> types_;
  /// Where each record begins, and where the last ends.
  std::vector<Index> offsets_;
};

}  // namespace

int storage_mode(BinaryFile const& file) {
  std::uint8_t magic[3] = {};
  if (file.size() >= 3) file.read(0, 1, 3, magic, 3);
  return magic[0] == 0x6c && magic[1] == 0x1b ? magic[2] : -1;
}

PgenSources open_pgen(FileSet const& set, BinaryFile file, Index num_samples, Index num_records,
                      Indices const& multiallelic, std::optional<double> threshold) {
  auto const pgen = std::make_shared<PgenFile const>(set, std::move(file), num_samples, num_records);
  bool has_dosages = false;
  for (Index r = 0; r < num_records; ++r) {
    PgenType const type = pgen->type_of(r);
    if ((!type.is_multiallelic() && !type.has_dosages()) ||
        std::binary_search(multiallelic.begin(), multiallelic.end(), r))
      continue;
    if (type.is_multiallelic()) {
      throw InputError("{}, record {}: it has several ALT alleles, but {} lists one; the files do not belong together",
                       set.genotypes, r + 1, set.variants);
    }
    has_dosages = true;
  }
  GenotypeSource source{num_samples, num_records};
  if (has_dosages) {
    auto const rows = [pgen](Range records, VisitDosages const& visit) { pgen->visit_dosages(records, visit); };
    source = source_of_dosages(num_samples, num_records, rows, threshold.value_or(0));
  }
  if (!has_dosages || !threshold)
    source.read = [pgen](Range records, std::uint8_t* rows) { pgen->read_calls(records, rows); };
  return {source, {num_samples, num_records, nullptr, false, [pgen](Range records, std::uint8_t* rows) {
                     pgen->read_phases(records, rows);
                   }}};
}

}  // namespace bitkin::io
