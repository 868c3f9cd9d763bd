#pragma once

// The rules that turn a record's GT, DP, GQ and dosages into calls, for both VCF and BCF.

#include "io/genotypes/dosages.hpp"
#include "io/genotypes/vcf/dosage_fields.hpp"
#include "io/text/lines.hpp"

#include <bitkin/io/vcf.hpp>

#include <cmath>
#include <utility>

namespace bitkin::io {

/// One sample's GT.
struct Genotype {
  static constexpr int no_allele = -1;

  int ploidy = 0;
  /// Only the first two alleles are stored.
  int alleles[2] = {no_allele, no_allele};
  bool has_allele = false;
  bool is_phased = false;
  bool is_malformed = false;

  void add(int allele) {
    if (ploidy < 2) alleles[ploidy] = allele;
    ++ploidy;
    has_allele = has_allele || allele != no_allele;
  }
};

/// Why a call is missing although its GT is not. It is stored in two bits, like the calls.
enum CallFault : std::uint8_t { no_fault, half_or_unlisted, polyploid, fatal };

/// Finds the one real allele among a record's ALTs.
struct AltAllele {
  std::string_view text = ".";
  /// The allele's number in GT; 0 if there is none.
  int index = 0;
  bool is_multiallelic = false;

  void add(std::string_view allele, int number) {
    // These are placeholders for unobserved alleles.
    if (allele.empty() || allele == "." || allele == "<*>" || allele == "<NON_REF>" || allele == "<X>") return;
    is_multiallelic = is_multiallelic || index != 0;
    text = allele;
    index = number;
  }
};

/// Packs the calls of one record at a time in .bed encoding.
class CallPacker {
 public:
  CallPacker(Index samples, VcfOptions const& options)
      : options_(options),
        codes_(round_up(samples, 4)),
        faults_(codes_.size()),
        phases_(options.keeps_phases ? codes_.size() : 0),
        samples_(samples) {}

  /// has(field) tells whether the record has a dosage field. If it has any, it counts as imputed.
  template <class Has>
  void begin_record(int alt_index, bool has_gt, Has const& has) {
    alt_index_ = alt_index;
    offered_field = first_field(has);
    field = options_.dosage == DosageField::none && !has_gt ? offered_field : field_to_read(options_.dosage, has);
    if (field != DosageField::none) dosages_.resize(samples_);
    drops_zero_depth_ = !options_.min_dp && offered_field == DosageField::none;
    if (std::exchange(has_faults_, false)) std::fill(faults_.begin(), faults_.end(), no_fault);
    std::fill(phases_.begin(), phases_.end(), missing_code);
  }

  /// depth() and quality() give DP and GQ, or NaN. They are called only if they matter.
  template <class Depth, class Quality>
  void set(Index sample, Genotype const& genotype, Depth const& depth, Quality const& quality) {
    int call = call_of(sample, genotype);
    if (call != missing_call &&
        ((call == 0 && drops_zero_depth_ && !genotype.is_phased && depth() == 0) || is_unreliable(depth, quality))) {
      ++unreliable_calls;
      call = missing_call;
    }
    codes_[sample] = static_cast<std::uint8_t>(code_of_call(call));
    if (keeps_phases() && call == 1 && genotype.is_phased)
      phases_[sample] = static_cast<std::uint8_t>(code_of_call(genotype.alleles[0] > 0 ? 2 : 0));
  }

  /// Replaces `set` in a record that has a `field`. values_of(field) gives the sample's values. A dosage overrides GT.
  template <class ValuesOf, class Depth, class Quality>
  void set_dosage(Index sample, Genotype const& genotype, ValuesOf const& values_of, Depth const& depth,
                  Quality const& quality) {
    DosageField own = field;
    DosageValues values = values_of(own);
    // plink2 writes HDS only for the phased samples.
    if (own == DosageField::hds && values.is_missing(own)) values = values_of(own = DosageField::ds);
    if (values.is_missing(own) || genotype.is_malformed || (genotype.has_allele && genotype.ploidy > 2)) {
      set(sample, genotype, depth, quality);
      dosages_[sample] = dosage_of_call(codes_[sample]);
      return;
    }
    double const copies = values.copies(own, genotype.has_allele && genotype.ploidy == 1);
    bool const is_dropped = is_unreliable(depth, quality);
    unreliable_calls += is_dropped ? 1 : 0;
    if (std::isnan(copies)) missing_for(sample, fatal);
    dosages_[sample] = is_dropped || std::isnan(copies) ? no_dosage : rounded_dosage(copies);
  }

  /// One byte per sample.
  std::uint8_t* codes() { return codes_.data(); }

  bool keeps_phases() const { return options_.keeps_phases; }
  bool has_faults() const { return has_faults_; }
  void append_calls(std::vector<std::uint8_t>& rows) const { pack(codes_, rows); }
  void append_dosages(std::vector<Dosage>& rows) const { rows.insert(rows.end(), dosages_.begin(), dosages_.end()); }
  void append_faults(std::vector<std::uint8_t>& rows) const { pack(faults_, rows); }
  void append_phases(std::vector<std::uint8_t>& rows) const { pack(phases_, rows); }

  /// The number of calls set to missing because of their DP or GQ.
  Index unreliable_calls = 0;
  /// The current record's first dosage field, and the one that is read.
  DosageField offered_field = DosageField::none;
  DosageField field = DosageField::none;

 private:
  template <class Depth, class Quality>
  bool is_unreliable(Depth const& depth, Quality const& quality) const {
    return (options_.min_dp > 0 && depth() < *options_.min_dp) || (options_.min_gq > 0 && quality() < options_.min_gq);
  }

  int missing_for(Index sample, CallFault fault) {
    faults_[sample] = fault;
    has_faults_ = true;
    return missing_call;
  }

  int call_of(Index sample, Genotype const& genotype) {
    if (genotype.is_malformed) return missing_for(sample, fatal);
    if (!genotype.has_allele) return missing_call;
    if (genotype.ploidy > 2) return missing_for(sample, polyploid);
    int const high = std::max(genotype.alleles[0], genotype.alleles[1]);
    int low = genotype.ploidy == 1 ? high : std::min(genotype.alleles[0], genotype.alleles[1]);
    if (low == Genotype::no_allele) {
      if (options_.half_call == HalfCall::missing) return missing_for(sample, half_or_unlisted);
      if (options_.half_call == HalfCall::error) return missing_for(sample, fatal);
      low = options_.half_call == HalfCall::haploid ? high : 0;
    }
    int const copies = (low != 0 ? 1 : 0) + (high != 0 ? 1 : 0);
    return low + high == copies * alt_index_ && (high == 0 || high == alt_index_)
               ? copies
               : missing_for(sample, half_or_unlisted);
  }

  static void pack(std::vector<std::uint8_t> const& codes, std::vector<std::uint8_t>& rows) {
    std::size_t const bytes = codes.size() / 4;
    rows.resize(rows.size() + bytes);
    std::uint8_t* const row = &rows[rows.size() - bytes];
    std::uint8_t const* const from = codes.data();
    for (std::size_t b = 0; b < bytes; ++b)
      row[b] = from[4 * b] | from[4 * b + 1] << 2 | from[4 * b + 2] << 4 | from[4 * b + 3] << 6;
  }

  VcfOptions options_;
  std::vector<std::uint8_t> codes_;
  std::vector<std::uint8_t> faults_;
  std::vector<std::uint8_t> phases_;
  Index samples_;
  std::vector<Dosage> dosages_;
  int alt_index_ = 0;
  bool drops_zero_depth_ = false;
  bool has_faults_ = false;
};

/// Consecutive records. The strings of their variants point into the reader's buffer.
struct RecordBatch {
  struct Record {
    Variant variant;
    /// The line or record number within the batch, counted from 1.
    Index line = 0;
    bool has_faults = false;
    bool has_gt = false;
    /// See CallPacker.
    DosageField offered_field = DosageField::none;
    DosageField field = DosageField::none;
  };

  std::vector<Record> records;
  /// A record has a row in `dosages` if it has a field, and otherwise in `calls`. It has one in `faults` if it has any.
  std::vector<std::uint8_t> calls;
  std::vector<std::uint8_t> faults;
  std::vector<Dosage> dosages;
  /// A row for each record, if the phases are kept.
  std::vector<std::uint8_t> phases;
  Index lines = 0;
  Index multiallelic = 0;
  Index unreliable_calls = 0;
  /// The error in the batch's last line, if any.
  std::string error;

  void add(Variant const& variant, bool has_gt, CallPacker& packer) {
    records.push_back({variant, lines, packer.has_faults(), has_gt, packer.offered_field, packer.field});
    packer.field == DosageField::none ? packer.append_calls(calls) : packer.append_dosages(dosages);
    if (packer.has_faults()) packer.append_faults(faults);
    if (packer.keeps_phases()) packer.append_phases(phases);
    unreliable_calls += std::exchange(packer.unreliable_calls, 0);
  }

  /// Keeps the vectors' capacity.
  void clear() {
    records.clear();
    calls.clear();
    faults.clear();
    dosages.clear();
    phases.clear();
    *this = {std::move(records), std::move(calls), std::move(faults), std::move(dosages), std::move(phases)};
  }
};

struct VcfHeader {
  std::vector<std::string> samples;
  std::vector<std::string> contigs;
  /// The header lines that begin with ##chrSet.
  std::vector<std::string> species_lines;
  /// What messages count ("line" or "record"), and how many of those precede the first record.
  char const* unit = "line";
  Index lines = 0;
};

/// Receives a file's header and then its records, in order, on one thread at a time.
struct VcfConsumer {
  std::function<void(VcfHeader)> take_header;
  std::function<void(RecordBatch const&)> take_batch;
};

struct HtsStream;

void read_vcf_text(HtsStream stream, VcfOptions const& options, int threads, VcfConsumer const& consumer);
void read_bcf(HtsStream stream, VcfOptions const& options, int threads, VcfConsumer const& consumer);

}  // namespace bitkin::io
