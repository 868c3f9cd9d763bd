// BCF's values have no alignment, and htslib would otherwise load them as if they had.
#define HTS_ALLOW_UNALIGNED 0

#include "io/files/hts_stream.hpp"
#include "io/genotypes/vcf/calls.hpp"

#include <bitkin/core/interrupt.hpp>

#include <htslib/bgzf.h>
#include <htslib/vcf.h>

#include <tuple>

namespace bitkin::io {
namespace {

/// Reads the values in place: bcf_get_format_values exits on a type that it does not expect.
class FormatField {
 public:
  FormatField(bcf_hdr_t const* header, bcf1_t* record, char const* key) : field_(bcf_get_fmt(header, record, key)) {
    if (field_ != nullptr && (field_->p == nullptr || field_->n < 1)) field_ = nullptr;
  }

  bool exists() const { return field_ != nullptr; }
  bool has_integers() const { return exists() && field_->type >= BCF_BT_INT8 && field_->type <= BCF_BT_INT32; }

  /// Returns NaN for a missing value, which BCF encodes as a negative integer or a NaN.
  double number(Index sample) const {
    if (exists() && field_->type == BCF_BT_FLOAT) return le_to_float(field_->p + sample * field_->size);
    return has_integers() && integer(sample, 0) >= 0 ? static_cast<double>(integer(sample, 0)) : std::nan("");
  }

  DosageValues dosages(Index sample) const {
    DosageValues values;
    for (int k = 0; exists() && k < field_->n; ++k) {
      if (field_->type != BCF_BT_FLOAT) return {1, {std::nan("")}};
      float const value = le_to_float(field_->p + sample * field_->size + 4 * Index{k});
      if (bcf_float_is_vector_end(value) != 0) break;
      if (bcf_float_is_missing(value) != 0) {
        values.has_gap = true;
      } else {
        values.add(value);
      }
    }
    return values;
  }

  Genotype genotype(Index sample) const {
    Genotype genotype;
    for (int k = 0; k < field_->n; ++k) {
      Index const value = integer(sample, k);
      if (value < 0) break;
      genotype.add(static_cast<int>(bcf_gt_allele(value)));
      genotype.is_phased = k > 0 && bcf_gt_is_phased(value) != 0;
    }
    return genotype;
  }

 private:
  Index integer(Index sample, int k) const {
    std::uint8_t* end = nullptr;
    return bcf_dec_int1(field_->p + sample * field_->size + (k << bcf_type_shift[field_->type]), field_->type, &end);
  }

  bcf_fmt_t const* field_;
};

VcfHeader describe(bcf_hdr_t const& header) {
  VcfHeader described{{header.samples, header.samples + header.n[BCF_DT_SAMPLE]}};
  described.unit = "record";
  for (int c = 0; c < header.n[BCF_DT_CTG]; ++c) {
    if (char const* const name = header.id[BCF_DT_CTG][c].key) described.contigs.emplace_back(name);
  }
  for (int line = 0; line < header.nhrec; ++line) {
    bcf_hrec_t const& record = *header.hrec[line];
    for (int k = 0; k < record.nkeys && std::string_view(record.key) == "chrSet"; ++k)
      described.species_lines.push_back(fmt::format("##chrSet=<{}={}>", record.keys[k], record.vals[k]));
  }
  return described;
}

/// Returns an error message, or an empty string on success.
std::string add_record(bcf_hdr_t const* header, bcf1_t* record, CallPacker& packer, RecordBatch& batch) {
  Index const samples = bcf_hdr_nsamples(header);
  if (record->n_sample != samples && record->n_fmt + record->n_sample > 0)
    return fmt::format("it has {} samples, but the header has {}", Index{record->n_sample}, samples);
  if (bcf_unpack(record, BCF_UN_STR | BCF_UN_FMT) != 0 || record->n_allele < 1) return "the record is malformed";
  AltAllele alt;
  for (int number = 1; number < record->n_allele; ++number) alt.add(record->d.allele[number], number);
  if (alt.is_multiallelic) {
    ++batch.multiallelic;
    return "";
  }
  auto const field = [&](char const* key) { return FormatField(header, record, key); };
  FormatField const gt = field("GT");
  FormatField const dp = field("DP");
  FormatField const gq = field("GQ");
  if (gt.exists() && !gt.has_integers()) return "its GT is malformed";
  packer.begin_record(alt.index, gt.exists(), [&](DosageField which) { return field(key_of(which)).exists(); });
  FormatField const dosage = field(key_of(packer.field));
  FormatField const ds = field("DS");
  for (Index s = 0; s < samples; ++s) {
    Genotype const genotype = gt.exists() ? gt.genotype(s) : Genotype{};
    auto const depth = [&] { return dp.number(s); };
    auto const quality = [&] { return gq.number(s); };
    auto const dosages = [&](DosageField which) { return (which == DosageField::ds ? ds : dosage).dosages(s); };
    packer.field == DosageField::none ? packer.set(s, genotype, depth, quality)
                                      : packer.set_dosage(s, genotype, dosages, depth, quality);
  }
  batch.add({bcf_seqname_safe(header, record), record->d.id, alt.text, record->d.allele[0], record->pos + 1},
            gt.exists(), packer);
  return "";
}

}  // namespace

void read_bcf(HtsStream stream, VcfOptions const& options, int threads, VcfConsumer const& consumer) {
  std::string const& path = stream.file.path();
  std::unique_ptr<htsFile, int (*)(htsFile*)> const file(hts_hopen(stream.handle.get(), "input", "r"), hts_close);
  if (!file) throw InputError(path + " cannot be opened as BCF");
  std::ignore = stream.handle.release();
  std::unique_ptr<bcf_hdr_t, void (*)(bcf_hdr_t*)> const header(bcf_hdr_read(file.get()), bcf_hdr_destroy);
  if (!header) throw InputError(path + " has a damaged header, or names a sample twice; bcftools view -h tells which");
  std::unique_ptr<bcf1_t, void (*)(bcf1_t*)> const record(bcf_init(), bcf_destroy);
  if (!record) throw std::bad_alloc();
  consumer.take_header(describe(*header));
  if (threads > 1) hts_set_threads(file.get(), threads);

  CallPacker packer(bcf_hdr_nsamples(header), options);
  RecordBatch batch;
  for (int status = 0; status == 0; batch.clear()) {
    throw_if_interrupted();
    status = bcf_read(file.get(), header.get(), record.get());
    batch.lines = 1;
    if (status == 0) batch.error = add_record(header.get(), record.get(), packer, batch);
    if (status != 0 || !batch.error.empty()) stream.file.require_unchanged();
    // Damage between two records, or a pipe that stops there, can look like the end.
    if (status < -1 || (status == -1 && (file->fp.bgzf->errcode != 0 || file->fp.bgzf->no_eof_block != 0)))
      batch.error = "the file is damaged or truncated, or the record has the wrong number of samples";
    consumer.take_batch(batch);
  }
}

}  // namespace bitkin::io
