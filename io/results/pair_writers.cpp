#include "io/results/matrix_writers.hpp"
#include "io/text/pieces.hpp"

namespace bitkin::io::detail {
namespace {

void append_integer(std::string& text, std::int32_t value) {
  char buffer[16];
  text.append(buffer, std::to_chars(buffer, std::end(buffer), value).ptr).push_back('\t');
}

/// append_line(text, pair) is called on several threads at once.
template <class AppendLine>
GrmOutput table(OutputFile& file, double cutoff, Workers workers, AppendLine append_line) {
  return grm_pairs(cutoff, [&file, workers, append_line](GrmPair const* pairs, Index count) {
    constexpr Index pairs_per_piece = 2048;
    auto const format = [&](Range some, std::string& text) {
      for (Index p = some.begin; p < some.end; ++p) append_line(text, pairs[p]);
    };
    write_text_pieces({0, count}, pairs_per_piece, workers.threads, format,
                      [&](std::string_view text) { workers.queue.append(file, text); });
  });
}

}  // namespace

GrmOutput sparse_table(OutputFile& file, double cutoff, int digits, Workers workers) {
  return table(file, cutoff, workers, [digits](std::string& text, GrmPair const& pair) {
    append_integer(text, pair.row);
    append_integer(text, pair.column);
    append_number(text, pair.value, digits);
    text += '\n';
  });
}

GrmOutput kinship_table(OutputFile& file, std::vector<SampleId> const& samples, double cutoff, Workers workers) {
  GrmOutput output = table(file, cutoff, workers, [&samples](std::string& text, GrmPair const& pair) {
    if (pair.row == pair.column) return;
    for (SampleId const* const id : {&samples[pair.row], &samples[pair.column]}) {
      if (has_families(samples)) text.append(id->family) += '\t';
      text.append(id->individual) += '\t';
    }
    append_integer(text, pair.count);
    for (double const count : {pair.both_heterozygous, pair.opposite_homozygous}) {
      append_number(text, pair.count == 0 ? std::nan("") : count / pair.count, plink2_digits);
      text += '\t';
    }
    append_number(text, pair.value, plink2_digits);
    text += '\n';
  });
  output.pairs->keeps_nan = true;
  return output;
}

}  // namespace bitkin::io::detail
