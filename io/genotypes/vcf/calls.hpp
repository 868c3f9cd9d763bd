#pragma once

// The rules that turn a record's GT, DP and GQ into calls, for both VCF and BCF.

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
      : options_(options), codes_(round_up(samples, 4)), faults_(codes_.size()) {}

  /// A record counts as imputed if it has DS, GP or HDS.
  void begin_record(int alt_index, bool is_imputed) {
    alt_index_ = alt_index;
    drops_zero_depth_ = !options_.min_dp && !is_imputed;
    if (std::exchange(has_faults_, false)) std::fill(faults_.begin(), faults_.end(), no_fault);
  }

  /// depth() and quality() give DP and GQ, or NaN. They are called only if they matter.
  template <class Depth, class Quality>
  void set(Index sample, Genotype const& genotype, Depth const& depth, Quality const& quality) {
    int call = call_of(sample, genotype);
    if (call != missing_call &&
        ((call == 0 && drops_zero_depth_ && !genotype.is_phased && depth() == 0) ||
         (options_.min_dp > 0 && depth() < *options_.min_dp) || (options_.min_gq > 0 && quality() < options_.min_gq))) {
      ++unreliable_calls;
      call = missing_call;
    }
    codes_[sample] = static_cast<std::uint8_t>(code_of_call(call));
  }

  /// One byte per sample.
  std::uint8_t* codes() { return codes_.data(); }

  bool has_faults() const { return has_faults_; }
  void append_calls(std::vector<std::uint8_t>& rows) const { pack(codes_, rows); }
  void append_faults(std::vector<std::uint8_t>& rows) const { pack(faults_, rows); }

  /// The number of calls set to missing because of their DP or GQ.
  Index unreliable_calls = 0;

 private:
  int call_of(Index sample, Genotype const& genotype) {
    auto const missing_for = [&](CallFault fault) {
      faults_[sample] = fault;
      has_faults_ = true;
      return missing_call;
    };
    if (genotype.is_malformed) return missing_for(fatal);
    if (!genotype.has_allele) return missing_call;
    if (genotype.ploidy > 2) return missing_for(polyploid);
    int const high = std::max(genotype.alleles[0], genotype.alleles[1]);
    int low = genotype.ploidy == 1 ? high : std::min(genotype.alleles[0], genotype.alleles[1]);
    if (low == Genotype::no_allele) {
      if (options_.half_call == HalfCall::missing) return missing_for(half_or_unlisted);
      if (options_.half_call == HalfCall::error) return missing_for(fatal);
      low = options_.half_call == HalfCall::haploid ? high : 0;
    }
    int const copies = (low != 0 ? 1 : 0) + (high != 0 ? 1 : 0);
    return low + high == copies * alt_index_ && (high == 0 || high == alt_index_) ? copies
                                                                                  : missing_for(half_or_unlisted);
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
  };

  std::vector<Record> records;
  /// `calls` has a row for each record, and `faults` for each record that has faults.
  std::vector<std::uint8_t> calls;
  std::vector<std::uint8_t> faults;
  Index lines = 0;
  Index multiallelic = 0;
  Index without_gt = 0;
  Index unreliable_calls = 0;
  /// The error in the batch's last line, if any.
  std::string error;

  void add(Variant const& variant, CallPacker& packer) {
    records.push_back({variant, lines, packer.has_faults()});
    packer.append_calls(calls);
    if (packer.has_faults()) packer.append_faults(faults);
    unreliable_calls += std::exchange(packer.unreliable_calls, 0);
  }

  /// Keeps the vectors' capacity.
  void clear() {
    records.clear();
    calls.clear();
    faults.clear();
    *this = {std::move(records), std::move(calls), std::move(faults)};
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
