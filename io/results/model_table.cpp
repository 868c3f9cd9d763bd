#include "io/results/model_table.hpp"

#include "io/genotypes/plink/tables.hpp"

namespace bitkin::io {

std::string model_header(char const* kind, Index variants) {
  return fmt::format("##bitkin {}, format 1\n##variants={}\n#CHROM\tPOS\tID\tA1\tA2\tA1_FREQ", kind, variants);
}

void append_model_variant(std::string& text, Variant const& variant, double frequency) {
  text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}", variant.chromosome, variant.position, variant.id,
                      variant.counted_allele, variant.other_allele, frequency);
}

ModelTable::ModelTable(std::string const& path, char const* kind, char const* writer, std::size_t values)
    : TextRecords(path, first_value + values,
                  values > 0 ? "chromosome, position, ID, two alleles, frequency and loadings"
                             : "chromosome, position, ID, two alleles and frequency") {
  if (!TextRecords::next()) throw InputError("{} has no {}", path, kind);
  std::string const banner = fmt::format("##bitkin {}, format ", kind);
  std::vector<std::string> const& lines = metadata();
  if (lines.empty() || !starts_with(lines[0], banner))
    throw InputError("{} does not begin with '{}1'; {} writes such a file", path, banner, writer);
  if (number_in(std::string_view(lines[0]).substr(banner.size())) != 1)
    throw InputError("{} begins with {}, and this bitkin reads format 1", path, quoted_text(lines[0]));
  constexpr std::string_view key = "##variants=";
  std::optional<double> const count = lines.size() > 1 && starts_with(lines[1], key)
                                          ? number_in(std::string_view(lines[1]).substr(key.size()))
                                          : std::nullopt;
  if (!count || *count < 1 || *count > max_variants || fields()[0] != "#CHROM")
    throw InputError("{} lacks the line {}N or the header after it", path, key);
  declared_ = static_cast<Index>(*count);
}

bool ModelTable::next(VariantTable& variants, std::vector<double>& frequencies) {
  if (!TextRecords::next()) {
    if (variants.size() == declared_ && !ended_within_line()) return false;
    throw InputError("{} declares {} variants and has {} whole lines of them; is it truncated?", path(), declared_,
                     variants.size() - (ended_within_line() ? 1 : 0));
  }
  std::vector<std::string_view> const& own = fields();
  std::string const why = variants.add({own[0], own[2], own[3], own[4], position_in(own[1], *this)});
  if (!why.empty()) throw error("{}", why);
  if (frequencies.emplace_back(number(5)) < 0 || frequencies.back() > 1)
    throw error("the frequency is not between 0 and 1");
  return true;
}

double ModelTable::number(std::size_t column) const {
  if (std::optional<double> const value = number_in(fields()[column])) return *value;
  throw error("{} is not a number", quoted_text(fields()[column]));
}

}  // namespace bitkin::io
