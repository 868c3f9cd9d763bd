#include <bitkin/core/host_tiles.hpp>
#include <bitkin/io/matrix_writers.hpp>

namespace bitkin::io::detail {
namespace {

void append_integer(std::string& text, std::int32_t value) {
  char buffer[16];
  text.append(buffer, std::to_chars(buffer, std::end(buffer), value).ptr).push_back('\t');
}

/// append_line(text, pair) is called on several threads at once.
template <class AppendLine>
GrmOutput table(OutputFile& file, double cutoff, int threads, AppendLine append_line) {
  return grm_pairs(cutoff, [&file, threads, append_line](GrmPair const* pairs, Index count) {
    constexpr Index pairs_per_piece = 2048;
    std::vector<std::string> pieces(ceil_div(count, pairs_per_piece));
    for_each_piece({0, count}, pairs_per_piece, threads, [&](Range some) {
      std::string text;
      for (Index p = some.begin; p < some.end; ++p) append_line(text, pairs[p]);
      pieces[some.begin / pairs_per_piece] = std::move(text);
    });
    for (std::string const& text : pieces) file.append(text);
  });
}

}  // namespace

GrmOutput sparse_table(OutputFile& file, double cutoff, int digits, int threads) {
  return table(file, cutoff, threads, [digits](std::string& text, GrmPair const& pair) {
    append_integer(text, pair.row);
    append_integer(text, pair.column);
    append_number(text, pair.value, digits);
    text += '\n';
  });
}

GrmOutput kinship_table(OutputFile& file, std::vector<SampleId> const& samples, double cutoff, int threads) {
  bool const with_families = has_families(samples);
  file.append(with_families ? "#FID1\tIID1\tFID2\tIID2" : "#IID1\tIID2");
  file.append("\tNSNP\tHETHET\tIBS0\tKINSHIP\n");
  auto const names = std::make_shared<std::vector<std::string>>();
  for (SampleId const& id : samples) names->push_back((with_families ? id.family + '\t' : "") + id.individual + '\t');

  GrmOutput output = table(file, cutoff, threads, [names](std::string& text, GrmPair const& pair) {
    if (pair.row == pair.column) return;
    text.append((*names)[pair.row]).append((*names)[pair.column]);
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
