// Scans the calls of a text VCF on several threads. htslib's parser is slower, and rejects fields that we do not use.

#include "io/files/hts_stream.hpp"
#include "io/genotypes/vcf/calls.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <condition_variable>
#include <cstring>
#include <mutex>

namespace bitkin::io {
namespace {

constexpr Index fixed_columns = 9;
/// The limit on a record's length grows by this much per sample.
constexpr std::size_t line_bytes_per_sample = 256;

inline std::string_view take_field(std::string_view& text, char separator) {
  std::string_view const field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

/// Empty if the cell has too few subfields or `index` is negative. Subfields are too short to gain from memchr.
inline std::string_view subfield(std::string_view cell, int index) {
  auto const is_colon = [](char c) { return c == ':'; };
  for (int i = 0; i < index; ++i) take_until(cell, is_colon);
  return index < 0 ? std::string_view() : take_until(cell, is_colon);
}

double number_or_nan(std::string_view text) {
  return text.size() == 1 && is_digit(text[0]) ? text[0] - '0' : number_in(text).value_or(std::nan(""));
}

bool is_allele_separator(char c) { return c == '/' || c == '|'; }

Genotype parse_genotype(std::string_view text) {
  Genotype genotype;
  text = trimmed(text);
  genotype.is_phased = text.find('|') != std::string_view::npos && text.find('/') == std::string_view::npos;
  genotype.is_malformed = !text.empty() && is_allele_separator(text.back());
  // Since VCF 4.4, a phase indicator may precede the first allele.
  if (!text.empty() && is_allele_separator(text.front())) text.remove_prefix(1);
  while (!text.empty()) {
    std::string_view const allele = take_until(text, is_allele_separator);
    genotype.is_malformed = genotype.is_malformed || (allele != "." && !is_digits(allele));
    genotype.add(is_digits(allele) ? static_cast<int>(std::fmin(number_or_nan(allele), 1e9)) : Genotype::no_allele);
  }
  return genotype;
}

DosageValues parse_dosages(std::string_view text) {
  DosageValues values;
  for (text = trimmed(text); !text.empty();) {
    std::string_view const value = take_until(text, [](char c) { return c == ','; });
    if (value == ".") {
      values.has_gap = true;
    } else {
      values.add(number_or_nan(value));
    }
  }
  return values;
}

/// A fast path for cells such as 0/1, 1|1 and ./., each followed by a tab. Returns false if any cell has another form.
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
bool scan_plain_cells(char const* __restrict cells, Index count, std::uint8_t* __restrict codes) {
  std::uint32_t is_other = 0;
  for (Index s = 0; s < count; ++s) {
    std::uint32_t cell = 0;
    std::memcpy(&cell, cells + 4 * s, sizeof cell);
    std::uint32_t const separators = cell & 0xFF00FF00U;
    std::uint32_t const alleles = cell & 0x00FF00FFU;
    std::uint32_t const copies = (cell & 1U) + (cell >> 16 & 1U);
    bool const is_missing = alleles == ('.' << 16 | '.');
    is_other |=
        static_cast<std::uint32_t>(separators != ('\t' << 24 | '/' << 8) && separators != ('\t' << 24 | '|' << 8));
    is_other |= static_cast<std::uint32_t>((alleles & 0x00FE00FEU) != ('0' << 16 | '0') && !is_missing);
    codes[s] = static_cast<std::uint8_t>(is_missing ? missing_code : 3 - copies - copies / 2);
  }
  return is_other == 0;
}

class RecordParser {
 public:
  RecordParser(Index samples, VcfOptions const& options) : samples_(samples), packer_(samples, options) {}

  /// Stops at the first invalid line.
  void parse(std::string_view text, RecordBatch& batch) {
    while (!text.empty() && batch.error.empty()) {
      ++batch.lines;
      if (std::string_view const line = trimmed(take_line(text)); !line.empty()) batch.error = parse_line(line, batch);
    }
  }

 private:
  struct Format {
    int gt = -1;
    int dp = -1;
    int gq = -1;
    /// By DosageField.
    int dosages[4] = {-1, -1, -1, -1};

    int index_of(DosageField field) const { return dosages[static_cast<int>(field)]; }

    explicit Format(std::string_view keys) {
      for (int index = 0; !keys.empty(); ++index) {
        std::string_view const key = take_field(keys, ':');
        if (key == "GT") gt = index;
        if (key == "DP") dp = index;
        if (key == "GQ") gq = index;
        for (DosageField const field : {DosageField::ds, DosageField::gp, DosageField::hds}) {
          if (key == key_of(field)) dosages[static_cast<int>(field)] = index;
        }
      }
    }
  };

  std::string parse_line(std::string_view line, RecordBatch& batch) {
    std::string_view cells = line;
    std::string_view fixed[fixed_columns];
    for (std::string_view& column : fixed) column = trimmed(take_field(cells, '\t'));
    AltAllele alt;
    std::string_view alts = fixed[4];
    for (int number = 1; !alts.empty(); ++number) alt.add(take_field(alts, ','), number);
    Format const format(fixed[8]);
    packer_.begin_record(alt.index, format.gt >= 0, [&](DosageField field) { return format.index_of(field) >= 0; });

    bool const has_calls = !alt.is_multiallelic && (format.gt >= 0 || packer_.field != DosageField::none);
    if (!has_calls || !scan_cells(cells, format, alt.index)) {
      Index const columns = std::count(line.begin(), line.end(), '\t') + 1;
      if (columns != fixed_columns + samples_) {
        return fmt::format("found {} tab-separated columns, but the header has {}{}", columns, fixed_columns + samples_,
                           columns < fixed_columns + samples_ ? "; is the file damaged or truncated?" : "");
      }
    }
    std::optional<double> const position = fixed[1] == "." ? 0 : number_in(fixed[1]);
    if (!position || std::abs(*position) > 1e18)
      return fmt::format("the position {} is not a number", quoted_text(fixed[1]));
    if (alt.is_multiallelic) {
      ++batch.multiallelic;
      return "";
    }
    if (!has_calls) std::fill_n(packer_.codes(), samples_, missing_code);
    batch.add({fixed[0], fixed[2], alt.text, fixed[3], static_cast<Index>(*position)}, format.gt >= 0, packer_);
    return "";
  }

  /// Returns false unless there is exactly one cell per sample.
  bool scan_cells(std::string_view cells, Format const& format, int alt_index) {
    Index sample = 0;
    int const dosage = format.index_of(packer_.field);
    if (dosage < 0 && !packer_.keeps_phases() && format.gt == 0 && alt_index == 1 &&
        static_cast<Index>(cells.size()) == 4 * samples_ - 1 &&
        scan_plain_cells(cells.data(), samples_ - 1, packer_.codes())) {
      sample = samples_ - 1;
      cells.remove_prefix(4 * sample);
    }
    for (; sample < samples_ && !cells.empty(); ++sample) {
      std::string_view const cell = take_field(cells, '\t');
      bool const is_plain = format.gt == 0 && (cell.size() == 3 || (cell.size() > 3 && cell[3] == ':')) &&
                            is_digit(cell[0]) && is_allele_separator(cell[1]) && is_digit(cell[2]);
      Genotype const genotype = is_plain ? Genotype{2, {cell[0] - '0', cell[2] - '0'}, true, cell[1] == '|'}
                                         : parse_genotype(subfield(cell, format.gt));
      auto const number = [&](int index) {
        return number_or_nan(is_plain && cell.size() > 3 ? subfield(cell.substr(4), index - 1) : subfield(cell, index));
      };
      auto const depth = [&] { return number(format.dp); };
      auto const quality = [&] { return number(format.gq); };
      auto const dosages = [&](DosageField field) { return parse_dosages(subfield(cell, format.index_of(field))); };
      dosage < 0 ? packer_.set(sample, genotype, depth, quality)
                 : packer_.set_dosage(sample, genotype, dosages, depth, quality);
    }
    return sample == samples_ && cells.empty();
  }

  Index samples_;
  CallPacker packer_;
};

/// Removes and returns the last line that is not blank.
std::string_view take_last_line(std::string_view& text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  auto const start = static_cast<std::size_t>(text.rend() - std::find_if(text.rbegin(), text.rend(), is_line_end));
  return std::exchange(text, text.substr(0, start)).substr(start);
}

std::string_view last_cell(std::string_view line) { return line.substr(line.rfind('\t') + 1); }

/// Whether the last cell of an unterminated line was cut short, judged by the cells beside it and the one above. The
/// cell alone cannot tell: 0/1:12 cut to 0/1 or 0 is still a valid call.
bool ends_within_call(std::string_view line, std::string_view above) {
  auto const fields = [](std::string_view cell) { return std::count(cell.begin(), cell.end(), ':'); };
  std::string_view const last = last_cell(line);
  Genotype const own = parse_genotype(subfield(last, 0));
  if (last.back() == ':' || last.back() == ',' || is_allele_separator(last.back())) return true;
  line.remove_suffix(last.size());
  std::string_view format;
  for (Index column = 0; column < fixed_columns; ++column) format = take_field(line, '\t');
  if (fields(last) == fields(format) && (fields(last) > 0 || own.ploidy > 1)) return false;
  auto const has_same_form = [&](std::string_view cell) {
    Genotype const other = parse_genotype(subfield(cell, 0));
    return other.ploidy == own.ploidy && other.has_allele == own.has_allele && fields(cell) == fields(last);
  };
  // A diploid missing call loses nothing with its other fields.
  bool is_whole = has_same_form(above) || (!own.has_allele && own.ploidy > 1);
  while (!is_whole && !line.empty()) is_whole = has_same_form(take_field(line, '\t'));
  return !is_whole;
}

class TextReader {
 public:
  TextReader(HtsStream stream, VcfOptions const& options, int threads, VcfConsumer const& consumer)
      : file_(std::move(stream), threads), options_(options), threads_(threads), consumer_(consumer) {}

  void read() {
    VcfHeader header = read_header();
    samples_ = static_cast<Index>(header.samples.size());
    consumer_.take_header(std::move(header));
    for_each_tile(threads_, threads_, [&](Index /*worker*/) {
      try {
        work();
      } catch (...) {
        std::lock_guard const lock(turn_mutex_);
        has_failed_ = true;
        turn_changed_.notify_all();
        throw;
      }
    });
  }

 private:
  VcfHeader read_header() {
    VcfHeader header;
    for (bool has_begun = false;;) {
      if (unread_.empty()) unread_ = file_.next(header_buffer_, max_line_bytes);
      bool const is_cut = !unread_.empty() && !is_line_end(unread_.back());
      bool const is_end = unread_.empty();
      ++header.lines;
      std::string_view line = trimmed(take_line(unread_));
      if (starts_with(line, byte_order_mark)) line.remove_prefix(byte_order_mark.size());
      if (line.empty() && !is_end) continue;
      if (!std::exchange(has_begun, true) && !starts_with(line, "##fileformat=VCF"))
        throw InputError(file_.path() + " is neither BCF nor VCF, which begins with ##fileformat=VCF");
      if (is_cut) throw error_at(file_.path(), header.lines, "{}", line_too_long(max_line_bytes));
      if (starts_with(line, "##chrSet")) header.species_lines.emplace_back(line);
      if (constexpr std::string_view contig = "##contig=<ID="; starts_with(line, contig))
        header.contigs.emplace_back(line.substr(contig.size(), line.find_first_of(",>") - contig.size()));
      // A spreadsheet puts quotes around a line that has commas.
      if (starts_with(line, "##") || starts_with(line, "\"##")) continue;
      if (!equal_ignoring_case(line.substr(0, 7), "#CHROM\t"))
        throw error_at(file_.path(), header.lines,
                       "the header must end with a #CHROM line, with tabs between its columns");
      for (Index column = 0; !line.empty(); ++column) {
        std::string_view const name = unquoted(take_field(line, '\t'));
        if (column >= fixed_columns) header.samples.emplace_back(name);
      }
      return header;
    }
  }

  /// Each thread reads a block, parses it, and passes it to the consumer in file order.
  void work() {
    RecordParser parser(samples_, options_);
    std::size_t const limit = max_line_bytes + line_bytes_per_sample * samples_;
    std::string buffer;
    RecordBatch batch;
    while (true) {
      std::unique_lock reading(read_mutex_);
      if (has_ended_) return;
      // Set first, so that the other threads stop if reading throws.
      has_ended_ = true;
      std::string_view const text = unread_.empty() ? file_.next(buffer, limit) : std::exchange(unread_, {});
      bool const is_too_long = !text.empty() && !is_line_end(text.back());
      has_ended_ = text.empty() || is_too_long;
      bool const is_truncated = !is_too_long && ends_within_last_call(text);
      Index const ticket = tickets_++;
      reading.unlock();

      batch.clear();
      if (is_too_long) {
        batch.lines = 1;
        batch.error = line_too_long(limit);
      } else {
        parser.parse(text, batch);
      }
      if (is_truncated && batch.error.empty())
        batch.error = "the file ends inside this line's last call, so it is truncated";

      std::unique_lock waiting(turn_mutex_);
      turn_changed_.wait(waiting, [&] { return turn_ == ticket || has_failed_; });
      if (has_failed_) return;
      consumer_.take_batch(batch);
      ++turn_;
      turn_changed_.notify_all();
    }
  }

  /// Must be called for every block, in order.
  bool ends_within_last_call(std::string_view text) {
    std::string_view const line = take_last_line(text);
    if (line.empty()) return false;
    if (!file_.ended_within_line()) {
      cell_above_ = last_cell(line);
      return false;
    }
    std::string_view const above = take_last_line(text);
    return ends_within_call(line, above.empty() ? cell_above_ : last_cell(above));
  }

  TextBlocks file_;
  VcfOptions const& options_;
  int threads_;
  VcfConsumer const& consumer_;
  Index samples_ = 0;

  std::mutex read_mutex_;
  /// unread_ is the rest of the header's last block, and points into header_buffer_.
  std::string header_buffer_;
  std::string_view unread_;
  std::string cell_above_;
  bool has_ended_ = false;
  Index tickets_ = 0;

  std::mutex turn_mutex_;
  std::condition_variable turn_changed_;
  Index turn_ = 0;
  bool has_failed_ = false;
};

}  // namespace

void read_vcf_text(HtsStream stream, VcfOptions const& options, int threads, VcfConsumer const& consumer) {
  TextReader(std::move(stream), options, threads, consumer).read();
}

}  // namespace bitkin::io
