#include "io/results/matrix_writers.hpp"
#include "io/results/number_rows.hpp"
#include "io/results/svg.hpp"
#include "io/text/lines.hpp"

#include <bitkin/io/ld_files.hpp>

#include <fmt/format.h>

#include <array>
#include <map>

namespace bitkin::io {

VariantPlaces places_of(VariantTable const& variants) {
  std::map<std::string, int> numbers;
  std::vector<int> of_code;
  for (std::string const& code : variants.chromosomes())
    of_code.push_back(numbers.emplace(Numbering().key_of(code), numbers.size()).first->second);
  std::vector<bool> has_begun(numbers.size());
  VariantPlaces places;
  for (Index v = 0; v < variants.size(); ++v) {
    int const own = of_code[variants.chromosome_of(v)];
    bool const continues = v > 0 && own == places.chromosomes.back();
    if (continues ? variants.position_of(v) < places.positions.back() : has_begun[own]) {
      throw InputError(
          "the variants are not sorted: {} at {}:{} comes after {}:{}; sort them, as with plink2 --sort-vars "
          "--make-pgen",
          quoted_text(variants.id_of(v)), variants[v].chromosome, variants.position_of(v), variants[v - 1].chromosome,
          variants.position_of(v - 1));
    }
    has_begun[own] = true;
    places.chromosomes.push_back(own);
    places.positions.push_back(variants.position_of(v));
  }
  return places;
}

std::string vcor_header(LdStatistic statistic) {
  return statistic == LdStatistic::r2 ? "#CHROM_A\tPOS_A\tID_A\tCHROM_B\tPOS_B\tID_B\tUNPHASED_R2\n"
                                      : "#CHROM_A\tPOS_A\tID_A\tA1_A\tCHROM_B\tPOS_B\tID_B\tA1_B\tUNPHASED_R\n";
}

void write_vcor(OutputFile& file, VariantTable const& variants, std::vector<LdPair> const& pairs, LdStatistic statistic,
                int threads) {
  write_rows(file, static_cast<Index>(pairs.size()), 6, threads, [&](Index at, std::string& text) {
    LdPair const& pair = pairs[at];
    for (Index const v : {pair.first, pair.second}) {
      Variant const own = variants[v];
      text.append(v == pair.first ? "" : "\t").append(own.chromosome).append("\t");
      text.append(fmt::format_int(own.position).c_str()).append("\t").append(own.id);
      if (statistic == LdStatistic::r) text.append("\t").append(own.counted_allele);
    }
    append_number(text, statistic == LdStatistic::r2 ? pair.r2 : std::sqrt(pair.r2) * (pair.is_negative ? -1 : 1),
                  plink2_digits);
    text += '\n';
  });
}

void write_ld_matrix(OutputFile& values, OutputFile& list, VariantTable const& variants, double const* square) {
  Index const side = variants.size();
  values.append(detail::npy_header(side));
  values.append({reinterpret_cast<char const*>(square), side * side * sizeof(double)});
  list.append("#CHROM\tPOS\tID\tA1\tA2\n");
  write_rows(list, side, 5, 1, [&](Index v, std::string& text) {
    Variant const own = variants[v];
    text +=
        fmt::format("{}\t{}\t{}\t{}\t{}\n", own.chromosome, own.position, own.id, own.counted_allele, own.other_allele);
  });
}

std::string ld_picture(VariantTable const& variants, double const* square, LdStatistic statistic) {
  Index const side = variants.size();
  constexpr int shades = 16;
  constexpr int undefined = shades + 1;
  auto const shade_of = [](double value) {
    return std::isnan(value) ? undefined : static_cast<int>(std::lround(value * shades));
  };
  auto const colour_of = [](int shade) {
    int const pale = 255 - 235 * std::abs(shade) / shades;
    int const strong = 255 - 75 * std::abs(shade) / shades;
    return shade == undefined
               ? "#bbb"
               : fmt::format("rgb({},{},{})", shade < 0 ? pale : strong, pale, shade < 0 ? strong : pale);
  };
  // One path for each colour, with a stroke for each run of cells.
  std::map<int, std::string> paths;
  for (Index row = 0; row < side; ++row) {
    for (Index begin = 0, end = 0; begin <= row; begin = end) {
      int const shade = shade_of(square[row * side + begin]);
      while (end <= row && shade_of(square[row * side + end]) == shade) ++end;
      if (shade != 0) paths[shade] += fmt::format("M{} {}.5h{}", begin, row, end - begin);
    }
  }
  constexpr double left = 170;
  constexpr double top = 50;
  constexpr double size = 600;
  double const cell = size / static_cast<double>(side);
  std::string text =
      fmt::format("<g transform='translate({} {}) scale({})' shape-rendering='crispEdges'>\n", left, top, cell);
  for (auto const& [shade, path] : paths) text += fmt::format("<path stroke='{}' d='{}'/>\n", colour_of(shade), path);
  text += fmt::format("</g>\n<path fill='none' stroke='#444' d='M{} {}v{}h{}'/>\n", left, top, size, size);
  for (Index v = 0; v < side; v += ceil_div(side, 30))
    text +=
        svg_label(left - 6, top + cell * (static_cast<double>(v) + 0.5) + 4, svg_text(variants.id_of(v), 18), "end");
  auto const place = [&](Index v) {
    return fmt::format("{}:{}", svg_text(variants[v].chromosome, 18), variants.position_of(v));
  };
  text += svg_label(left, top + size + 20, place(0), "start") +
          svg_label(left + size, top + size + 20, place(side - 1), "end");

  int const lowest = statistic == LdStatistic::r ? -shades : 0;
  for (int shade = lowest; shade <= shades; ++shade) {
    double const y = top + 30 + 6 * (shades - shade);
    text +=
        fmt::format("<rect x='{}' y='{}' width='20' height='6' fill='{}'/>\n", left + size - 60, y, colour_of(shade));
    if (shade % (shades / 2) == 0)
      text += svg_label(left + size - 34, y + 7, fmt::format("{}", shade / double{shades}), "start");
  }
  text += svg_label(left + size - 50, top + 20, statistic == LdStatistic::r ? "r" : "r&#178;");
  return svg_document(800, 690, "Linkage disequilibrium", text);
}

std::string sample_list(std::vector<SampleId> const& samples, std::vector<bool> const& flags, bool wanted) {
  bool const with_families = detail::has_families(samples);
  std::string text = with_families ? "#FID\tIID\n" : "#IID\n";
  for (std::size_t s = 0; s < samples.size(); ++s) {
    if (flags[s] == wanted) text += (with_families ? samples[s].family + '\t' : "") + samples[s].individual + '\n';
  }
  return text;
}

char const* name_of(Relation relation) {
  return std::array{"DUP", "PO", "FS", "2nd", "3rd"}[static_cast<int>(relation)];
}

void write_related(OutputFile& file, std::vector<SampleId> const& samples, std::vector<RelatedPair> const& pairs,
                   int threads) {
  bool const with_families = detail::has_families(samples);
  file.append(fmt::format("{}\tNSNP\tHETHET\tIBS0\tKINSHIP\tRELATION\n",
                          with_families ? "#FID1\tIID1\tFID2\tIID2" : "#IID1\tIID2"));
  write_rows(file, static_cast<Index>(pairs.size()), 8, threads, [&](Index at, std::string& text) {
    RelatedPair const& pair = pairs[at];
    for (Index const s : {pair.row, pair.column}) {
      if (with_families) text += id_as_text(samples[s].family) + '\t';
      text += id_as_text(samples[s].individual) + '\t';
    }
    text += std::to_string(pair.count);
    for (double const count : {pair.both_heterozygous, pair.opposite_homozygous})
      append_number(text, count / pair.count, plink2_digits);
    append_number(text, pair.value, plink2_digits);
    text.append("\t").append(name_of(pair.relation)) += '\n';
  });
}

}  // namespace bitkin::io
