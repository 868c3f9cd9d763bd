#include "io/files/hts_stream.hpp"
#include "io/genotypes/concatenation.hpp"
#include "io/genotypes/genotype_store.hpp"
#include "io/genotypes/samples.hpp"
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
    DosageField field;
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
      rows->read({r, r + 1}, row.data(), genotypes.pitch());
      for (Index const s : samples) {
        std::uint32_t const fault = code_at(row[s / 4], s);
        if (fault == no_fault) continue;
        if (fault == fatal) throw fatal_call(records[r], s);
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

  InputError fatal_call(Record const& record, Index sample) const {
    std::string const of_dosages =
        record.field == DosageField::none
            ? ""
            : fmt::format(" and {}", record.field == DosageField::ds ? "one DS from 0 to 2, or to 1 in a haploid"
                                     : record.field == DosageField::gp
                                         ? "three GP from 0 to 1, which are not Phred-scaled"
                                         : "two HDS from 0 to 1");
    return InputError("{}, {} {}: sample {} has {}a malformed GT{}; expected allele numbers such as 0/1{}", path, unit,
                      record.line, quoted_text(names[sample]),
                      half_calls_are_fatal ? "a half call, which --vcf-half-call error refuses, or " : "",
                      record.field == DosageField::none ? "" : " or dosage", of_dosages);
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

/// Counts of the records of all files.
struct RecordCounts {
  Index without_calls = 0;
  Index with_dosages = 0;
  /// A dosage field that a record has beside its GT, and that was not read.
  DosageField unread_field = DosageField::none;
};

class VcfReader {
 public:
  VcfReader(Reading const& reading, VariantTable& variants, RecordCounts& counts)
      : reading_(reading), options_(reading.input.vcf), variants_(variants), counts_(counts) {}

  FileContents read(std::string const& path) && {
    HtsSilence const silence;
    HtsStream stream(path == "-" ? InputFile::standard_input() : InputFile(path));
    htsFormat format{};
    // Anything but BCF is read as text, which must then be VCF. htslib would follow an htsget ticket.
    bool const is_bcf = hts_detect_format(stream.handle.get(), &format) == 0 && format.format == bcf;
    faults_->path = contents_.name = contents_.samples_name = stream.file.path();
    faults_->half_calls_are_fatal = options_.half_call == HalfCall::error;
    VcfConsumer const consumer{[&](VcfHeader header) { take_header(std::move(header)); },
                               [&](RecordBatch const& batch) { take_batch(batch); }};
    (is_bcf ? read_bcf : read_vcf_text)(std::move(stream), options_, host_threads(reading_.threads), consumer);

    report();
    faults_->genotypes = contents_.genotypes = store_->source();
    if (phases_) contents_.phases = phases_->source();
    contents_.check_kept = [faults = faults_](Indices const& samples, Indices const& variants) {
      return faults->check(samples, variants);
    };
    return std::move(contents_);
  }

 private:
  void take_header(VcfHeader header) {
    contents_.samples = samples_named(header.samples, contents_.name, contents_.notes);
    samples_ = static_cast<Index>(header.samples.size());
    for (Sample const& sample : contents_.samples) faults_->names.push_back(sample.id.individual);
    variants_.read_species(header.species_lines);
    contents_.contigs = std::move(header.contigs);
    lines_ = header.lines;
    faults_->unit = header.unit;
    store_.emplace(samples_, reading_);
    if (options_.keeps_phases) phases_.emplace(samples_, reading_);
    faults_->rows.emplace(bed_bytes(samples_), Scratch{reading_.scratch.beside, reading_.scratch.memory / 8});
  }

  void take_batch(RecordBatch const& batch) {
    auto const error = [&](Index line, std::string const& text) {
      return InputError("{}, {} {}: {}", contents_.name, faults_->unit, lines_ + line, text);
    };
    std::uint8_t const* calls = batch.calls.data();
    std::uint8_t const* faults = batch.faults.data();
    Dosage const* dosages = batch.dosages.data();
    std::uint8_t const* phases = batch.phases.data();
    for (RecordBatch::Record const& record : batch.records) {
      if (std::string const why = variants_.add(record.variant); !why.empty()) throw error(record.line, why);
      record.field == DosageField::none ? store_->append_calls(std::exchange(calls, calls + bed_bytes(samples_)))
                                        : store_->append_dosages(std::exchange(dosages, dosages + samples_));
      if (phases_) phases_->append_calls(std::exchange(phases, phases + bed_bytes(samples_)));
      if (record.has_faults) {
        faults_->records.push_back({num_variants_, lines_ + record.line, record.field});
        faults_->rows->append(std::exchange(faults, faults + bed_bytes(samples_)));
      }
      count(record);
    }
    if (!batch.error.empty()) throw error(batch.lines, batch.error);
    lines_ += batch.lines;
    contents_.multiallelic += batch.multiallelic;
    unreliable_calls_ += batch.unreliable_calls;
  }

  void count(RecordBatch::Record const& record) {
    ++num_variants_;
    if (record.field != DosageField::none) {
      ++counts_.with_dosages;
      field_ = record.field;
    } else if (!record.has_gt) {
      ++without_calls_;
    } else if (record.offered_field != DosageField::none) {
      counts_.unread_field = record.offered_field;
    }
  }

  void report() {
    counts_.without_calls += without_calls_;
    if (without_calls_ > 0) {
      contents_.warnings.push_back(
          fmt::format("{} has {} records without GT, whose calls count as missing", contents_.name, without_calls_));
    }
    if (field_ != DosageField::none) {
      contents_.notes.push_back(fmt::format(
          "Using the dosages in {}{}.", key_of(field_),
          options_.dosage == DosageField::none ? " where there is no GT" : ", and GT only where they are missing"));
    }
    if (unreliable_calls_ == 0) return;
    contents_.notes.push_back(
        std::to_string(unreliable_calls_) +
        (options_.min_dp || options_.min_gq > 0
             ? " calls count as missing for their DP or GQ."
             : " reference calls have no reads (DP is 0) and count as missing; --vcf-min-dp 0 keeps them."));
  }

  Reading const& reading_;
  VcfOptions const& options_;
  VariantTable& variants_;
  RecordCounts& counts_;
  FileContents contents_;
  Index samples_ = 0;
  std::int32_t num_variants_ = 0;
  Index lines_ = 0;
  Index without_calls_ = 0;
  Index unreliable_calls_ = 0;
  DosageField field_ = DosageField::none;
  std::optional<GenotypeStore> store_;
  std::optional<GenotypeStore> phases_;
  std::shared_ptr<DeferredFaults> faults_ = std::make_shared<DeferredFaults>();
};

bool can_be_read_again(std::string const& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_regular_file(path, ignored);
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): it calls itself once, with a dosage field
Dataset read_vcfs(Reading const& reading) {
  Input const& input = reading.input;
  Concatenation all(input.autosomes, true);
  RecordCounts counts;
  Reading const each = reading.shared_by(input.paths.size());
  for (std::string const& path : input.paths) all.append(VcfReader(each, all.variants(), counts).read(path));
  Dataset data = std::move(all).finish(reading.threads);

  if (input.vcf.dosage != DosageField::none && counts.with_dosages == 0) {
    throw InputError("{} has no record with {}; {}", data.name, key_of(input.vcf.dosage),
                     counts.unread_field == DosageField::none
                         ? "leave out dosage= to read GT"
                         : fmt::format("try dosage={}", key_of(counts.unread_field)));
  }
  if (counts.without_calls == data.variants.size()) {
    throw InputError("{} has no usable variant: {} records are multiallelic and {} have no GT", data.name,
                     data.multiallelic, counts.without_calls);
  }
  if (input.vcf.dosage != DosageField::none || counts.unread_field == DosageField::none) return data;

  char const* const key = key_of(counts.unread_field);
  if (count_heterozygous_samples(data.genotypes, 1, reading.threads).with_call > 0) {
    data.notes.push_back(fmt::format(
        "Using the calls in GT, not the dosages in {0}; dosage={0} after the file's name reads those.", key));
    return data;
  }
  // Some programs write a missing GT beside every dosage.
  if (!std::all_of(input.paths.begin(), input.paths.end(), can_be_read_again))
    throw InputError("{} has no call in GT; add dosage={} after its name", data.name, key);
  data = Dataset();
  Input again = input;
  again.vcf.dosage = counts.unread_field;
  return read_vcfs({again, reading.threads, reading.scratch});
}

Dataset open_vcf(std::string const& path, int autosomes, int threads, Scratch const& scratch,
                 VcfOptions const& options) {
  Input input{InputFormat::vcf, {path}, "", autosomes};
  input.vcf = options;
  return open_genotypes(input, threads, scratch);
}

}  // namespace bitkin::io
