#include "io/files/hts_stream.hpp"
#include "io/genotypes/chromosomes/classify.hpp"
#include "io/genotypes/row_store.hpp"
#include "io/genotypes/vcf/calls.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/genotype_subsets.hpp>

#include <htslib/hts.h>

#include <unordered_set>

namespace bitkin::io {
namespace {

/// Faults in samples and calls, held until the filters have decided which are used.
struct DeferredFaults {
  struct Record {
    std::int32_t variant;
    Index line;
  };

  std::string path;
  char const* unit = "";
  bool half_calls_are_fatal = false;
  std::vector<std::string> names;
  GenotypeSource genotypes;
  /// The records that have faults, and a row of CallFaults for each.
  std::vector<Record> records;
  std::optional<RowStore> rows;

  std::string check(Indices const& samples, Indices const& variants) const {
    require_distinct_names(samples);
    std::vector<Index> polyploid_calls(names.size());
    std::vector<std::uint8_t> row(genotypes.pitch());
    Index count = 0;
    std::string first;
    for (Index r = 0; r < static_cast<Index>(records.size()); ++r) {
      if (!std::binary_search(variants.begin(), variants.end(), records[r].variant)) continue;
      rows->read({r, r + 1}, row.data());
      for (Index const s : samples) {
        std::uint32_t const fault = code_at(row[s / 4], s);
        if (fault == no_fault) continue;
        if (fault == fatal) throw fatal_call(records[r].line, s);
        if (count++ == 0) first = fmt::format("sample {} on {} {}", quoted_text(names[s]), unit, records[r].line);
        polyploid_calls[s] += fault == polyploid ? 1 : 0;
      }
    }
    if (count == 0) return "";
    require_diploids(polyploid_calls, variants);
    return fmt::format(
        "{} has {} {} with one allele missing, more than two alleles, or an allele that ALT does not list, first for "
        "{}; such calls count as missing",
        path, count, count == 1 ? "call" : "calls", first);
  }

  void require_distinct_names(Indices const& samples) const {
    std::unordered_set<std::string_view> seen;
    for (Index const s : samples) {
      if (seen.insert(names[s]).second) continue;
      throw InputError("{}: the header names the sample {} twice; rename one, or leave both out with --remove", path,
                       quoted_text(names[s]));
    }
  }

  InputError fatal_call(Index line, Index sample) const {
    return InputError("{}, {} {}: sample {} has {}a malformed GT; expected allele numbers such as 0/1", path, unit,
                      line, quoted_text(names[sample]),
                      half_calls_are_fatal ? "a half call, which --vcf-half-call error refuses, or " : "");
  }

  void require_diploids(std::vector<Index> const& polyploid_calls, Indices const& variants) const {
    if (*std::max_element(polyploid_calls.begin(), polyploid_calls.end()) < 2) return;
    std::vector<Index> const missing = count_missing_by_sample(with_variants(genotypes, variants));
    for (std::size_t s = 0; s < names.size(); ++s) {
      Index const diploid_calls = static_cast<Index>(variants.size()) - missing[s];
      if (polyploid_calls[s] < 2 || polyploid_calls[s] < 9 * diploid_calls) continue;
      throw InputError(
          "{}: sample {} is polyploid, with more than two alleles in {} calls, and bitkin takes diploids; leave it out "
          "with --remove",
          path, quoted_text(names[s]), polyploid_calls[s]);
    }
  }
};

class DatasetBuilder {
 public:
  DatasetBuilder(std::string const& path, int autosomes, Scratch scratch, VcfOptions const& options)
      : data_{path, VariantTable(autosomes)}, scratch_(std::move(scratch)), options_(options) {
    faults_->path = path;
    faults_->half_calls_are_fatal = options.half_call == HalfCall::error;
  }

  void take_header(VcfHeader header) {
    samples_ = static_cast<Index>(header.samples.size());
    if (samples_ == 0) throw InputError(data_.name + " lists no samples");
    if (samples_ > max_samples) throw InputError("{}: the limit is {} samples", data_.name, max_samples);
    name_samples(header.samples);
    data_.variants.read_species(header.species_lines);
    contigs_ = std::move(header.contigs);
    lines_ = header.lines;
    faults_->unit = header.unit;
    calls_ = std::make_shared<RowStore>(samples_, scratch_);
    faults_->rows.emplace(samples_, Scratch{scratch_.beside, scratch_.memory / 8});
  }

  void take_batch(RecordBatch const& batch) {
    auto const error = [&](Index line, std::string const& text) {
      return InputError("{}, {} {}: {}", data_.name, faults_->unit, lines_ + line, text);
    };
    std::uint8_t const* calls = batch.calls.data();
    std::uint8_t const* faults = batch.faults.data();
    for (RecordBatch::Record const& record : batch.records) {
      auto const variant = static_cast<std::int32_t>(data_.variants.size());
      if (std::string const why = data_.variants.add(record.variant); !why.empty()) throw error(record.line, why);
      calls_->append(std::exchange(calls, calls + bed_bytes(samples_)));
      if (!record.has_faults) continue;
      faults_->records.push_back({variant, lines_ + record.line});
      faults_->rows->append(std::exchange(faults, faults + bed_bytes(samples_)));
    }
    if (!batch.error.empty()) throw error(batch.lines, batch.error);
    lines_ += batch.lines;
    data_.multiallelic += batch.multiallelic;
    without_gt_ += batch.without_gt;
    unreliable_calls_ += batch.unreliable_calls;
  }

  Dataset finish(int threads) && {
    if (data_.variants.size() == without_gt_) {
      throw InputError("{} has no usable variant: {} records are multiallelic and {} have no GT", data_.name,
                       data_.multiallelic, without_gt_);
    }
    if (without_gt_ > 0)
      data_.warnings.push_back(
          fmt::format("{} has {} records without GT, whose calls count as missing", data_.name, without_gt_));
    if (unreliable_calls_ > 0) {
      data_.notes.push_back(
          std::to_string(unreliable_calls_) +
          (options_.min_dp || options_.min_gq > 0
               ? " calls count as missing for their DP or GQ."
               : " reference calls have no reads (DP is 0) and count as missing; --vcf-min-dp 0 keeps them."));
    }
    auto const read = [calls = calls_](Range variants, std::uint8_t* rows) { calls->read(variants, rows); };
    faults_->genotypes = data_.genotypes = {samples_, data_.variants.size(), nullptr, false, read};
    data_.check_kept = [faults = faults_](Indices const& samples, Indices const& variants) {
      return faults->check(samples, variants);
    };
    classify_chromosomes(data_, std::move(contigs_), threads);
    return std::move(data_);
  }

 private:
  /// An ID must be one word in the files that list the samples.
  void name_samples(std::vector<std::string> const& names) {
    Index with_spaces = 0;
    std::string first;
    for (std::string const& name : names) {
      std::string id(trimmed(name));
      if (id.empty() || !is_plain_text(id))
        throw InputError("{}: the name of sample {} is empty or not text", data_.name, data_.samples.size() + 1);
      bool const has_space = has_blank(id);
      std::replace_if(id.begin(), id.end(), is_blank, '_');
      if (has_space && with_spaces++ == 0) first = fmt::format("{} is {}", quoted_text(name), quoted_text(id));
      data_.samples.push_back({{"", id}});
      faults_->names.push_back(std::move(id));
    }
    if (with_spaces > 0)
      data_.notes.push_back(fmt::format("Spaces became _ in the names of {} samples: {}.", with_spaces, first));
  }

  Dataset data_;
  Scratch scratch_;
  VcfOptions options_;
  Index samples_ = 0;
  Index lines_ = 0;
  Index without_gt_ = 0;
  Index unreliable_calls_ = 0;
  std::vector<std::string> contigs_;
  std::shared_ptr<RowStore> calls_;
  std::shared_ptr<DeferredFaults> faults_ = std::make_shared<DeferredFaults>();
};

}  // namespace

Dataset open_vcf(std::string const& path, int autosomes, int threads, Scratch const& scratch,
                 VcfOptions const& options) {
  HtsSilence const silence;
  HtsStream stream(path == "-" ? InputFile::standard_input() : InputFile(path));
  htsFormat format{};
  // Anything but BCF is read as text, which must then be VCF. htslib would follow an htsget ticket.
  bool const is_bcf = hts_detect_format(stream.handle.get(), &format) == 0 && format.format == bcf;
  DatasetBuilder builder(stream.file.path(), autosomes, scratch, options);
  VcfConsumer const consumer{[&](VcfHeader header) { builder.take_header(std::move(header)); },
                             [&](RecordBatch const& batch) { builder.take_batch(batch); }};
  (is_bcf ? read_bcf : read_vcf_text)(std::move(stream), options, host_threads(threads), consumer);
  return std::move(builder).finish(threads);
}

}  // namespace bitkin::io
