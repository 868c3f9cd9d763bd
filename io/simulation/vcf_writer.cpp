#include "io/simulation/vcf_writer.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/genotype_codes.hpp>

#include <htslib/bgzf.h>

namespace bitkin::io {
namespace {

/// Empty text gives the block that marks the end of a file.
void append_bgzf_block(std::string_view text, std::string& to) {
  std::size_t const start = to.size();
  std::size_t size = BGZF_MAX_BLOCK_SIZE;
  to.resize(start + size);
  if (bgzf_compress(&to[start], &size, text.data(), text.size(), -1) != 0) throw Error("cannot compress the VCF");
  to.resize(start + size);
}

}  // namespace

VcfWriter::VcfWriter(OutputFile& file, bool compresses, MarkerMap const& markers,
                     std::vector<std::string> const& samples, int threads)
    : file_(file), compresses_(compresses), num_samples_(static_cast<Index>(samples.size())), threads_(threads) {
  markers.for_each([&](Variant const& own, double /*centimorgans*/) {
    heads_.push_back(fmt::format("{}\t{}\t{}\t{}\t{}\t.\t.\t.\tGT", own.chromosome, own.position, own.id,
                                 is_placeholder(own.other_allele) ? "N" : own.other_allele,
                                 is_placeholder(own.counted_allele) ? "." : own.counted_allele));
  });
  std::string header = "##fileformat=VCFv4.2\n##source=bitkin simulate\n";
  for (MappedChromosome const& own : markers.chromosomes) header += fmt::format("##contig=<ID={}>\n", own.code);
  header +=
      "##FORMAT=<ID=GT,Number=1,Type=String,Description=\"Genotype, with the paternal allele first\">\n"
      "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT";
  for (std::string const& sample : samples) header += '\t' + sample;
  file_.append(encoded(header + '\n'));
}

void VcfWriter::append(Range variants, std::uint8_t const* calls, std::uint8_t const* phases) const {
  Index const pitch = row_pitch(num_samples_);
  // The pieces do not depend on the threads, and so neither do the compressed bytes.
  Index const piece_rows = ceil_div(1 << 18, num_samples_ + 8);
  Index const round_rows = 64 * piece_rows;
  for (Index round = 0; round < ceil_div(variants.size(), round_rows); ++round) {
    Range const rows = piece_of({0, variants.size()}, round_rows, round);
    std::vector<std::string> texts(ceil_div(rows.size(), piece_rows));
    for_each_tile(static_cast<Index>(texts.size()), threads_, [&](Index piece) {
      Range const own = piece_of(rows, piece_rows, piece);
      std::string text;
      for (Index row = own.begin; row < own.end; ++row) {
        text += heads_[variants.begin + row];
        std::size_t const start = text.size();
        text.resize(start + 4 * num_samples_ + 1, '\n');
        for (Index s = 0; s < num_samples_; ++s) {
          constexpr std::string_view cells[] = {"\t./.", "\t0|0", "\t0|1", "\t1|1", "\t1|0"};
          int const call = call_of_code(code_at(calls[row * pitch + s / 4], s));
          bool const is_first = call == 1 && code_at(phases[row * pitch + s / 4], s) == code_of_call(2);
          cells[is_first ? 4 : call - missing_call].copy(&text[start + 4 * s], 4);
        }
      }
      texts[piece] = encoded(std::move(text));
    });
    for (std::string const& text : texts) file_.append(text);
  }
  if (!compresses_ || variants.end < static_cast<Index>(heads_.size())) return;
  std::string end;
  append_bgzf_block("", end);
  file_.append(end);
}

std::string VcfWriter::encoded(std::string text) const {
  if (!compresses_) return text;
  std::string blocks;
  for (std::size_t at = 0; at < text.size(); at += BGZF_BLOCK_SIZE)
    append_bgzf_block(std::string_view(text).substr(at, BGZF_BLOCK_SIZE), blocks);
  return blocks;
}

}  // namespace bitkin::io
