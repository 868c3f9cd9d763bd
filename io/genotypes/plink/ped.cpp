#include "io/genotypes/concatenation.hpp"
#include "io/genotypes/genotype_store.hpp"
#include "io/genotypes/plink/tables.hpp"
#include "io/genotypes/samples.hpp"

namespace bitkin::io {
namespace {

constexpr std::size_t pedigree_columns = 6;

/// Returns the variants without their alleles.
VariantTable read_map(std::string const& path, int autosomes) {
  TextRecords map(path, 3, "chromosome, ID, centimorgans (optional) and position");
  VariantTable variants(autosomes);
  while (map.next()) {
    std::vector<std::string_view> const& fields = map.fields();
    if (fields.size() > 4) throw map.error("found {} fields; a .map has three or four", fields.size());
    auto const is_number = [](std::string_view field) { return number_in(field).has_value(); };
    if (map.is_first() && std::none_of(fields.begin(), fields.end(), is_number)) continue;
    if (std::string const why = variants.add({fields[0], fields[1], "", "", position_in(fields.back(), map)});
        !why.empty())
      throw map.error("{}", why);
  }
  if (variants.size() == 0) throw InputError(path + " lists no variants");
  return variants;
}

/// The alleles of one variant, in the order of their first calls.
struct Alleles {
  std::string first;
  std::string second;
  bool has_more = false;

  /// 1 for the second allele, and otherwise 0.
  int number_of(std::string_view allele) {
    if (first.empty()) first = allele;
    if (allele == first) return 0;
    if (second.empty()) second = allele;
    has_more = has_more || allele != second;
    return 1;
  }
};

bool is_missing(std::string_view allele) {
  return allele.size() == 1 ? std::string_view("0.-N?").find(allele[0]) != std::string_view::npos
                            : allele == "NA" || allele == "-9";
}

/// Writes the current line's copies of each variant's second allele.
void read_calls(TextRecords const& ped, VariantTable const& map, std::vector<Alleles>& alleles, Dosage* cells) {
  std::string_view const* const calls = ped.fields().data() + pedigree_columns;
  bool const is_compound = ped.fields().size() == pedigree_columns + alleles.size();
  for (std::size_t v = 0; v < alleles.size(); ++v) {
    auto const error = [&](char const* what) {
      return ped.error("the call at {} {}", quoted_text(map.id_of(static_cast<Index>(v))), what);
    };
    if (is_compound && calls[v].size() != 2 && !is_missing(calls[v]))
      throw error("is not two letters; does the .map belong to this file?");
    bool const is_split = is_compound && !is_missing(calls[v]);
    std::string_view const a = is_split ? calls[v].substr(0, 1) : calls[is_compound ? v : 2 * v];
    std::string_view const b = is_split ? calls[v].substr(1) : calls[is_compound ? v : 2 * v + 1];
    if (a.empty() || b.empty() || (!ped.has_plain_words() && (has_blank(a) || has_blank(b))))
      throw error("has an empty allele, or a space in one");
    if (is_missing(a) != is_missing(b))
      throw error("has only one allele missing; 0, N, NA, -9, ?, - and . all mean missing");
    cells[v] =
        is_missing(a) ? no_dosage : static_cast<Dosage>((alleles[v].number_of(a) + alleles[v].number_of(b)) * one_copy);
  }
}

}  // namespace

std::string map_path_of(Input const& input) {
  if (!input.companion.empty()) return input.companion;
  return without_compression(input.paths.front()).replace_extension(".map").string();
}

Dataset read_ped(Reading const& reading) {
  FileContents contents{map_path_of(reading.input)};
  TextRecords ped(reading.input.paths.front(), pedigree_columns + 1, "the six columns of a .fam, and the calls");
  VariantTable const map = read_map(contents.name, reading.input.autosomes);
  std::vector<Alleles> alleles(map.size());
  std::vector<Dosage> row(map.size());
  CellStore cells(map.size(), reading.scratch);
  while (ped.next()) {
    std::vector<std::string_view> const& fields = ped.fields();
    if (ped.is_first() && is_fam_header(fields)) continue;
    if (fields.size() != pedigree_columns + 2 * alleles.size() && fields.size() != pedigree_columns + alleles.size()) {
      throw ped.error("found {} fields; expected the six of a .fam, and two alleles for each of the {} variants of {}",
                      fields.size(), map.size(), contents.name);
    }
    if (cells.height() == max_samples) throw ped.error("the limit is {} samples", max_samples);
    contents.samples.push_back(sample_of(fields[0], fields[1], fields[2], fields[3], fields[4]));
    read_calls(ped, map, alleles, row.data());
    cells.append(row.data());
  }
  if (cells.height() == 0) throw InputError(ped.path() + " lists no samples");
  warn_of_duplicates(contents.samples, ped.path(), contents.warnings);

  Concatenation all(reading.input.autosomes, false);
  GenotypeStore store(cells.height(), reading);
  cells.for_each_column([&](Index v, Dosage* dosages) {
    Alleles& own = alleles[v];
    if (own.has_more) return void(++contents.multiallelic);
    // As in plink, the minor allele is counted.
    Index excess = 0;
    for (Index s = 0; s < cells.height(); ++s) excess += dosages[s] == no_dosage ? 0 : dosages[s] - one_copy;
    if (excess > 0) std::swap(own.first, own.second);
    for (Index s = 0; excess > 0 && s < cells.height(); ++s)
      dosages[s] = dosages[s] == no_dosage ? no_dosage : two_copies - dosages[s];
    auto const shown = [](std::string const& allele) { return allele.empty() ? std::string_view(".") : allele; };
    Variant const variant{map[v].chromosome, map.id_of(v), shown(own.second), shown(own.first), map.position_of(v)};
    if (std::string const why = all.variants().add(variant); !why.empty())
      throw InputError("{}: {}", contents.name, why);
    store.append_dosages(dosages);
  });
  contents.genotypes = store.source();
  all.append(std::move(contents));
  return std::move(all).finish(reading.threads);
}

}  // namespace bitkin::io
