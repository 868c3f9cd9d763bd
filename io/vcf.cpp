#include <bitkin/core/grm_options.hpp>
#include <bitkin/core/host_tiles.hpp>
#include <bitkin/io/hts_silence.hpp>
#include <bitkin/io/text_lines.hpp>
#include <bitkin/io/vcf.hpp>

#include <htslib/bgzf.h>
#include <htslib/kseq.h>
#include <htslib/vcf.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

namespace bitkin::io {
namespace {

/// Blanks INFO and drops the fields after GT, so that htslib neither spends time on them nor finds fault with them.
void keep_only_calls(kstring_t& line) {
  constexpr int info_column = 7;
  char* to = line.s;
  std::string_view rest(line.s, line.l);
  bool begins_with_gt = false;
  for (int column = 0; !rest.empty(); ++column) {
    bool const is_done = column > info_column + 1 && !begins_with_gt;
    std::string_view cell = is_done ? std::exchange(rest, {}) : take_until(rest, [](char c) { return c == '\t'; });
    if (column == info_column + 1) begins_with_gt = cell.substr(0, 3) == "GT:";
    if (begins_with_gt) cell = cell.substr(0, cell.find(':'));
    if (column == info_column && !cell.empty()) cell = ".";
    if (column > 0) *to++ = '\t';
    to = static_cast<char*>(std::memmove(to, cell.data(), cell.size())) + cell.size();
  }
  *to = 0;
  line.l = to - line.s;
}

class VcfReader {
 public:
  VcfReader(std::string path, int threads) : path_(std::move(path)) {
    require_readable(path_);
    // An absolute path, which htslib cannot take for a URL.
    file_.reset(hts_open(std::filesystem::absolute(path_).c_str(), "r"));
    htsExactFormat const format = file_ ? hts_get_format(file_.get())->format : unknown_format;
    if (format != vcf && format != bcf) {
      throw InputError(path_ + " is neither BCF nor VCF, which begins with ##fileformat=VCF, with nothing before it");
    }
    is_text_ = format == vcf;
    if (hts_check_EOF(file_.get()) == 0) throw InputError(path_ + " is truncated: it lacks BGZF's end-of-file marker");
    header_.reset(bcf_hdr_read(file_.get()));
    if (!header_) {
      throw InputError(path_ + " has a damaged header: it needs a #CHROM line with tabs, and no sample named twice");
    }
    // Text takes far longer to parse than to inflate.
    if (!is_text_) hts_set_threads(file_.get(), threads);
    if (!record_) throw std::bad_alloc();
  }

  ~VcfReader() { std::free(alleles_); }
  VcfReader(VcfReader const&) = delete;
  VcfReader& operator=(VcfReader const&) = delete;

  std::vector<Sample> samples() const {
    if (num_samples() == 0) throw InputError(path_ + " lists no samples");
    if (num_samples() > grm_max_samples)
      throw InputError(concat(path_, ": the limit is ", grm_max_samples, " samples"));
    std::vector<Sample> all;
    for (Index s = 0; s < num_samples(); ++s) {
      std::string const name(trimmed(header_->samples[s]));
      if (has_blank(name)) {
        throw InputError(
            concat(path_, ": sample ", quoted_text(name), " has a space in it; replace that, with _ for instance"));
      }
      all.push_back({{"", name}});
    }
    return all;
  }

  /// False at the end.
  bool next() {
    ++records_;
    int const status = is_text_ ? next_line() : bcf_read(file_.get(), header_.get(), record_.get());
    // Damage between two records, or a pipe that stops there, can look like the end.
    bool const is_cut_short =
        file_->is_bgzf != 0 && (file_->fp.bgzf->errcode != 0 || file_->fp.bgzf->no_eof_block != 0);
    if (status == -1 && !is_cut_short) return false;
    if (status < 0) throw error("the file is damaged or truncated");
    if (bcf_unpack(record_.get(), BCF_UN_STR) != 0 || record_->n_allele < 1) throw error("the record is malformed");
    return true;
  }

  bool is_multiallelic() const { return record_->n_allele > 2; }

  Variant variant() const {
    char** const alleles = record_->d.allele;
    return {bcf_seqname_safe(header_.get(), record_.get()), record_->d.id, record_->n_allele > 1 ? alleles[1] : ".",
            alleles[0], record_->pos + 1 < 0};
  }

  /// False, with all calls missing, if the record has no GT. Unless `is_used`, a call that is not diploid is missing.
  bool pack(std::vector<std::uint8_t>& row, bool is_used) {
    int const count = bcf_get_genotypes(header_.get(), record_.get(), &alleles_, &capacity_);
    std::fill(row.begin(), row.end(), count > 0 ? 0 : 0x55);
    if (count <= 0) return false;
    Index const ploidy = count / num_samples();
    for (Index s = 0; s < num_samples(); ++s) row[s / 4] |= code_of_call(call_of(s, ploidy, is_used)) << 2 * (s % 4);
    return true;
  }

  template <class... Parts>
  InputError error(Parts const&... parts) const {
    return InputError(
        concat(path_, is_text_ ? ", line " : ", record ", is_text_ ? file_->lineno : records_, ": ", parts...));
  }

 private:
  Index num_samples() const { return bcf_hdr_nsamples(header_); }

  /// As bcf_read, which would take a blank line for a record and ignore columns that are too many.
  int next_line() {
    kstring_t& line = file_->line;
    do {
      if (int const status = hts_getline(file_.get(), KS_SEP_LINE, &line); status < 0) return status;
      while (line.l > 0 && is_blank(line.s[line.l - 1])) line.s[--line.l] = 0;
    } while (line.l == 0);
    constexpr Index fixed_columns = 9;
    Index const columns = std::count(line.s, line.s + line.l, '\t') + 1;
    if (columns != fixed_columns + num_samples()) {
      throw error("found ", columns, " tab-separated columns, but the header has ", fixed_columns + num_samples(),
                  columns < fixed_columns + num_samples() ? "; is the file damaged or truncated?" : "");
    }
    keep_only_calls(line);
    if (vcf_parse(&line, header_.get(), record_.get()) != 0) throw error("the record is malformed");
    return 0;
  }

  int call_of(Index sample, Index ploidy, bool is_used) const {
    std::int32_t const* const own = alleles_ + sample * ploidy;
    auto const refuse = [&](char const* what) {
      if (is_used) throw error("sample ", quoted_text(header_->samples[sample]), what);
      return missing_call;
    };
    auto const is_missing = [](std::int32_t allele) { return allele < 0 || bcf_gt_is_missing(allele); };
    if (ploidy > 2 && own[1] != bcf_int32_vector_end && own[2] != bcf_int32_vector_end) {
      return refuse(" has more than two alleles; bitkin takes diploids");
    }
    std::int32_t const first = own[0];
    std::int32_t const second = ploidy < 2 || own[1] == bcf_int32_vector_end ? first : own[1];
    if (is_missing(first) && is_missing(second)) return missing_call;
    if (is_missing(first) || is_missing(second)) {
      return refuse(" has a half call, such as 0/.; make it missing, with plink2 --vcf-half-call m for instance");
    }
    if (larger(bcf_gt_allele(first), bcf_gt_allele(second)) >= record_->n_allele) {
      return refuse(" has an allele that ALT does not list");
    }
    return bcf_gt_allele(first) + bcf_gt_allele(second);
  }

  std::string path_;
  HtsSilence silence_;
  std::unique_ptr<htsFile, int (*)(htsFile*)> file_{nullptr, hts_close};
  std::unique_ptr<bcf_hdr_t, void (*)(bcf_hdr_t*)> header_{nullptr, bcf_hdr_destroy};
  std::unique_ptr<bcf1_t, void (*)(bcf1_t*)> record_{bcf_init(), bcf_destroy};
  bool is_text_ = false;
  Index records_ = 0;
  std::int32_t* alleles_ = nullptr;
  int capacity_ = 0;
};

}  // namespace

Dataset open_vcf(std::string const& path, int autosomes, int threads, Scratch const& scratch) {
  Dataset data{path, VariantTable(autosomes)};
  VcfReader reader(path, host_threads(threads));
  data.samples = reader.samples();
  auto const num_samples = static_cast<Index>(data.samples.size());
  auto const packed = std::make_shared<RowStore>(num_samples, scratch);
  std::vector<std::uint8_t> row(bed_bytes(num_samples));
  Index without_calls = 0;
  while (reader.next()) {
    if (reader.is_multiallelic()) {
      ++data.multiallelic;
      continue;
    }
    if (std::string const why = data.variants.add(reader.variant()); !why.empty()) throw reader.error(why);
    if (!reader.pack(row, classify_chromosome(reader.variant().chromosome, autosomes) == Chromosome::diploid))
      ++without_calls;
    packed->append(row.data());
  }
  if (data.variants.size() == without_calls) {
    throw InputError(concat(path, " has no usable variant: ", data.multiallelic, " records are multiallelic and ",
                            without_calls, " have no GT"));
  }
  if (without_calls > 0) {
    data.warnings.push_back(concat(path, " has ", without_calls, " records without GT, whose calls count as missing"));
  }
  auto const read = [packed](Range variants, std::uint8_t* rows) { packed->read(variants, rows); };
  data.genotypes = {num_samples, data.variants.size(), nullptr, false, read};
  return data;
}

}  // namespace bitkin::io
