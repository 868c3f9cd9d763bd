#include "io/genotypes/plink/tables.hpp"
#include "io/results/matrix_writers.hpp"
#include "io/results/number_rows.hpp"

#include <bitkin/io/pca_files.hpp>

#include <fmt/ranges.h>

namespace bitkin::io {
namespace {

constexpr std::string_view loadings_banner = "##bitkin loadings, format ";
constexpr char const* loadings_columns = "#CHROM\tPOS\tID\tA1\tA2\tA1_FREQ";
constexpr std::size_t first_loading = 6;

std::string header_of(std::string text, Index components) {
  for (Index c = 1; c <= components; ++c) text += fmt::format("\tPC{}", c);
  return text + '\n';
}

bool is_polymorphic(double frequency) { return frequency > 0 && frequency < 1; }

/// Returns the number of variants that the file declares.
Index check_banner(TextRecords const& file) {
  std::vector<std::string> const& lines = file.metadata();
  if (lines.empty() || !starts_with(lines[0], loadings_banner))
    throw InputError("{} does not begin with '{}1'; bitkin pca writes such a file", file.path(), loadings_banner);
  std::optional<double> const format = number_in(std::string_view(lines[0]).substr(loadings_banner.size()));
  if (format != 1)
    throw InputError("{} begins with {}, and this bitkin reads format 1", file.path(), quoted_text(lines[0]));
  constexpr std::string_view key = "##variants=";
  std::optional<double> const count = lines.size() > 1 && starts_with(lines[1], key)
                                          ? number_in(std::string_view(lines[1]).substr(key.size()))
                                          : std::nullopt;
  if (!count || *count < 1 || *count > max_variants || file.fields()[0] != "#CHROM")
    throw InputError("{} lacks the line {}N or the header after it", file.path(), key);
  return static_cast<Index>(*count);
}

}  // namespace

void write_eigenvec(OutputFile& file, std::vector<SampleId> const& samples, PcaCoordinates const& coordinates,
                    int threads) {
  Index const components = static_cast<Index>(coordinates.coordinates.size()) / max(coordinates.num_samples, 1);
  bool const with_families = detail::has_families(samples);
  file.append(header_of(with_families ? "#FID\tIID" : "#IID", components));
  write_rows(file, coordinates.num_samples, components, threads, [&](Index s, std::string& text) {
    if (with_families) text.append(samples[s].family) += '\t';
    text += samples[s].individual;
    for (Index c = 0; c < components; ++c) append_number(text, coordinates.coordinate(s, c), plink2_digits);
    text += '\n';
  });
}

void write_eigenval(OutputFile& file, std::vector<double> const& eigenvalues) {
  file.append(fmt::format("{:.6g}\n", fmt::join(eigenvalues, "\n")));
}

void write_loadings(OutputFile& file, VariantTable const& variants, PcaModel const& model, int threads) {
  file.append(fmt::format("{}1\n##variants={}\n{}", loadings_banner,
                          std::count_if(model.frequencies.begin(), model.frequencies.end(), is_polymorphic),
                          header_of(loadings_columns, model.components)));
  write_rows(file, model.num_variants(), model.components, threads, [&](Index v, std::string& text) {
    if (!is_polymorphic(model.frequencies[v])) return;
    Variant const own = variants[v];
    fmt::format_to(std::back_inserter(text), "{}\t{}\t{}\t{}\t{}\t{}", own.chromosome, own.position, own.id,
                   own.counted_allele, own.other_allele, model.frequencies[v]);
    for (Index c = 0; c < model.components; ++c) append_number(text, model.loading(v, c), gcta_digits);
    text += '\n';
  });
}

Loadings read_loadings(std::string const& path, Index components) {
  TextRecords file(path, first_loading + 1, "chromosome, position, ID, two alleles, frequency and loadings");
  if (!file.next()) throw InputError(path + " has no loadings");
  Index const declared = check_banner(file);
  auto const stored = static_cast<Index>(file.fields().size() - first_loading);
  if (components > stored) throw InputError("{} has {} components, not {}; ask for fewer", path, stored, components);
  Loadings loadings;
  PcaModel& model = loadings.model;
  model.components = components > 0 ? components : stored;
  std::vector<double> by_rows;
  while (file.next()) {
    std::vector<std::string_view> const& fields = file.fields();
    auto const number = [&](std::size_t column) {
      if (std::optional<double> const value = number_in(fields[column])) return *value;
      throw file.error("{} is not a number", quoted_text(fields[column]));
    };
    std::string const why =
        loadings.variants.add({fields[0], fields[2], fields[3], fields[4], position_in(fields[1], file)});
    if (!why.empty()) throw file.error("{}", why);
    if (!is_polymorphic(model.frequencies.emplace_back(number(5))))
      throw file.error("the frequency is not between 0 and 1");
    for (Index c = 0; c < model.components; ++c) by_rows.push_back(number(first_loading + c));
  }
  if (model.num_variants() != declared || file.ended_within_line())
    throw InputError("{} declares {} variants and has {} whole lines of them; is it truncated?", path, declared,
                     model.num_variants() - (file.ended_within_line() ? 1 : 0));
  model.loadings.resize(by_rows.size());
  for (Index at = 0; at < static_cast<Index>(by_rows.size()); ++at)
    model.loadings[at % model.components * declared + at / model.components] = by_rows[at];
  return loadings;
}

}  // namespace bitkin::io
