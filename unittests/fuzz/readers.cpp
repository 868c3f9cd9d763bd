// Feeds arbitrary bytes to every reader. A reader may refuse them with an InputError, and must not fail otherwise.
// scripts/fuzz links this with libFuzzer; the tests replay the files in corpus/.

#include "io/genotypes/bgen/sample_file.hpp"
#include "io/genotypes/filters/frequency_file.hpp"
#include "io/genotypes/filters/id_lists.hpp"
#include "io/genotypes/filters/updates.hpp"
#include "io/genotypes/plink/tables.hpp"
#include "io/genotypes/sample_table.hpp"
#include "io/results/svg.hpp"
#include "io/simulation/marker_map.hpp"
#include "io/simulation/qtl_file.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/genotypes.hpp>
#include <bitkin/io/matrix_market.hpp>
#include <bitkin/io/pca_files.hpp>
#include <bitkin/io/reml_files.hpp>
#include <bitkin/io/stored_grm.hpp>
#include <bitkin/io/variant_matching.hpp>

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace {

using namespace bitkin;
using namespace bitkin::io;

void require(bool condition, char const* what) {
  if (!condition) throw std::logic_error(what);
}

class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view bytes, char const* extension = "")
      : path_(std::filesystem::temp_directory_path() / fmt::format("bitkin-fuzz-{}{}", getpid(), extension)) {
    std::ofstream(path_, std::ios::binary) << bytes;
  }
  ~TemporaryFile() { std::remove(path_.c_str()); }
  TemporaryFile(TemporaryFile const&) = delete;
  TemporaryFile& operator=(TemporaryFile const&) = delete;

  std::string const& path() const { return path_; }

 private:
  std::string path_;
};

/// An ID must be a single word to survive being written to a table.
void require_word(std::string_view id) {
  require(!id.empty() && std::none_of(id.begin(), id.end(), [](unsigned char c) { return c <= ' '; }),
          "an ID is not one word");
}

void as_fam(std::string const& path) {
  std::vector<std::string> warnings;
  for (Sample const& sample : read_fam(path, warnings)) {
    require_word(sample.id.family);
    require_word(sample.id.individual);
  }
}

void as_bim(std::string const& path) {
  VariantTable variants(human_autosomes);
  read_bim(path, variants);
  for (Index v = 0; v < variants.size(); ++v) {
    require_word(variants[v].id);
    require(variants[v].other_allele.find('\t') == std::string_view::npos, "the alleles have shifted");
    require(arabic_number(variants[v].chromosome).value_or(0) <= 28, "a chromosome is beyond the set");
  }
}

void as_centimorgans(std::string const& path) {
  for (double const value : read_centimorgans(path)) require(std::isfinite(value), "not a position");
}

void require_consistent(ListMatches const& matches) {
  bool const any_listed = std::find(matches.listed.begin(), matches.listed.end(), true) != matches.listed.end();
  require(any_listed == (matches.ids > matches.unmatched), "the counts contradict the matches");
}

VariantTable some_variants() {
  VariantTable variants(human_autosomes);
  for (char const* const id : {"v1", "v2", "v2", "a;b", "."})
    require(variants.add({"1", id, "A", "G"}).empty(), "a variant was refused");
  return variants;
}

void as_sample_list(std::string const& path) {
  require_consistent(match_samples(path, {{{"f", "a"}}, {{"g", "a"}}, {{"0", "b"}}, {{"f", "#c"}}, {{"f", "id"}}}));
}

void as_list_for_a_vcf(std::string const& path) {
  require_consistent(match_samples(path, {{{"", "1"}}, {{"", "2"}}, {{"", "a"}}, {{"", "a_1"}}, {{"", "b"}}}));
}

void read_all(Input const& input) {
  Dataset all = open_genotypes(input, 1);
  if (all.phases)
    require(static_cast<Index>(count_by_variant(*all.phases, std::vector<bool>(all.samples.size()), 1).size()) ==
                all.variants.size(),
            "phases were lost");
  FilteredData const data = apply_filters(std::move(all), {}, GrmMethod::raw, 1);
  for (SampleId const& id : data.samples) require_word(id.individual);
  GenotypeSource const& source = data.genotypes;
  require(source.num_variants == data.variants.size() && source.num_samples == static_cast<Index>(data.samples.size()),
          "the genotypes do not fit the tables");
  std::vector<std::uint8_t> rows(source.num_variants * source.pitch());
  read_rows(source, {0, source.num_variants}, rows.data());
  // Backwards and one by one, so that no record can rely on the previous call.
  std::vector<float> dosages(source.num_samples);
  for (Index v = source.num_variants - 1; v >= 0; --v) {
    read_dosage_rows(source, {v, v + 1}, dosages.data());
    require(std::none_of(dosages.begin(), dosages.end(), [](float x) { return x < 0 || x > 2; }), "not a dosage");
  }
}

void as_vcf(std::string const& path) { read_all({InputFormat::vcf, {path}}); }

void as_vcf_with_options(std::string const& path) {
  Input input{InputFormat::vcf, {path}};
  input.vcf = {HalfCall::haploid, 3, 3, static_cast<DosageField>(std::filesystem::file_size(path) % 4), true};
  read_all(input);
}

void as_bgen(std::string const& path) { read_all({InputFormat::bgen, {path}}); }

void as_sample_file(std::string const& path) {
  std::vector<std::string> warnings;
  for (Sample const& sample : read_sample_file(path, warnings)) require_word(sample.id.individual);
}

void as_psam(std::string const& path) {
  std::vector<std::string> warnings;
  for (Sample const& sample : read_psam(path, warnings)) require_word(sample.id.individual);
}

/// The other files of the set are made to fit the header.
void as_pgen(std::string const& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  std::uint32_t counts[2] = {};
  if (bytes.str().size() > 11) bytes.str().copy(reinterpret_cast<char*>(counts), sizeof counts, 3);
  if (counts[0] == 0 || counts[0] > 100 || counts[1] > 600) return;
  std::string variants;
  for (std::uint32_t v = 0; v < counts[0]; ++v) variants += v == 2 ? "1 v 0 1 A,C G\n" : "1 v 0 1 A G\n";
  std::string samples = "#IID\n";
  for (std::uint32_t s = 0; s < counts[1]; ++s) samples += fmt::format("s{}\n", s);
  TemporaryFile const files[] = {TemporaryFile(bytes.str(), ".pgen"), TemporaryFile(variants, ".pvar"),
                                 TemporaryFile(samples, ".psam")};
  read_all({InputFormat::pgen, {path}});
}

void as_ped(std::string const& path) {
  TemporaryFile const map("1 a 0 1\n1 b 0 2\n", ".map");
  read_all({InputFormat::ped, {path}});
}

void as_table(std::string const& path) { read_all({InputFormat::table, {path}}); }

void as_table_with_options(std::string const& path) {
  Input input{InputFormat::table, {path}};
  input.table = {TableOptions::variants, TableOptions::minus_one_to_one, "9"};
  read_all(input);
}

void as_sample_table(std::string const& path) {
  SampleTable const table(path, {{"f", "a"}, {"g", "a"}, {"0", "b"}, {"", "1"}});
  for (Index at = 0; at < 4 * table.num_columns(); ++at) {
    if (table.has(at % 4))
      require(svg_text(table.cell(at % 4, at / 4), 9).find('<') == std::string::npos, "a cell becomes markup");
    require(table.heading(at / 4).find('\n') == std::string_view::npos, "a heading is not on one line");
  }
}

void as_loadings(std::string const& path) {
  Loadings const read = read_loadings(path);
  require(static_cast<Index>(read.model.loadings.size()) == read.variants.size() * read.model.components,
          "loadings were lost");
  require(static_cast<Index>(match_to_reference(read.variants, read.variants).matches.size()) <= read.variants.size(),
          "a variant matched twice");
}

void as_phenotypes(std::string const& path) {
  std::vector<SampleId> const samples{{"f", "a"}, {"g", "a"}, {"0", "b"}, {"", "1"}};
  Phenotypes const read = read_phenotypes({path, "", 1, "", path}, samples);
  require(read.phenotyped().size() <= samples.size() && read.phenotypes.size() == samples.size(),
          "samples were made up");
}

void as_sexes(std::string const& path) {
  std::vector<Sample> samples{{{"f", "a"}}, {{"", "1"}}};
  require(update_sex(samples, path) <= 2, "samples were made up");
}

void as_qtl(std::string const& path) {
  TraitModel const model = read_qtl(path, markers_at({{0, 0.1, 0.2}, {0}}));
  require(model.sites.size() == model.effects.size() && model.sites.back() < 4, "a site is not a marker");
}

void as_variant_list(std::string const& path) { require_consistent(match_variants(path, some_variants())); }

void as_frequencies(std::string const& path) {
  for (double const p : read_frequencies(path, some_variants()).frequencies)
    require(!(p < 0 || p > 1), "not a frequency");
}

void as_marker_map(std::string const& path) {
  MarkerMap const map = read_marker_map(path);
  require(map.size() == static_cast<Index>(map.kept.size()), "markers were lost");
  for (MappedChromosome const& one : (map.has_positions() ? markers_along(map, map.size() + 9) : map).chromosomes) {
    require_word(one.code);
    require(std::is_sorted(one.positions.begin(), one.positions.end()), "positions fall");
    require(std::is_sorted(one.centimorgans.begin(), one.centimorgans.end()), "centimorgans fall");
  }
}

void as_sparse_grm(std::string const& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  TemporaryFile const files[] = {TemporaryFile(bytes.str(), ".grm.sp"), TemporaryFile("f a\nf b\nf c\n", ".grm.id")};
  SparseEntries const entries = read_sparse_grm(path).entries;
  require(entries.size() <= 9, "a pair is there twice");
  for (int const row : entries.rows) require(row >= 0 && row < 3, "a sample was made up");
}

/// Whatever was read must survive a round trip through the writer.
void as_matrix_market(std::string const& path) {
  SparseEntries const read = read_matrix_market(path, 1).entries;
  try {
    write_matrix_market(path, read);
    SparseEntries const again = read_matrix_market(path, 1).entries;
    auto const same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    require(again.rows == read.rows && again.columns == read.columns &&
                std::equal(read.values.begin(), read.values.end(), again.values.begin(), same),
            "a matrix changed on its way through a file");
  } catch (InputError const& error) {
    require(false, error.what());
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size) {
  TemporaryFile const file({reinterpret_cast<char const*>(data), size});
  for (auto* const read : {as_fam,
                           as_bim,
                           as_vcf,
                           as_vcf_with_options,
                           as_bgen,
                           as_sample_file,
                           as_psam,
                           as_pgen,
                           as_ped,
                           as_table,
                           as_table_with_options,
                           as_sample_table,
                           as_loadings,
                           as_phenotypes,
                           as_sexes,
                           as_qtl,
                           as_sample_list,
                           as_list_for_a_vcf,
                           as_variant_list,
                           as_frequencies,
                           as_marker_map,
                           as_matrix_market,
                           as_sparse_grm,
                           as_centimorgans}) {
    try {
      read(file.path());
    } catch (InputError const& error) {
      require(std::string_view(error.what()).find(file.path()) == 0, "a refusal does not name the file");
    }
  }
  return 0;
}
