#include "io/results/matrix_writers.hpp"
#include "io/results/model_table.hpp"
#include "io/results/number_rows.hpp"

#include <bitkin/io/pca_files.hpp>

#include <fmt/ranges.h>

namespace bitkin::io {
namespace {

std::string header_of(std::string text, Index components) {
  for (Index c = 1; c <= components; ++c) text += fmt::format("\tPC{}", c);
  return text + '\n';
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
  Index const used = std::count_if(model.frequencies.begin(), model.frequencies.end(), is_polymorphic);
  file.append(header_of(model_header("loadings", used), model.components));
  write_rows(file, model.num_variants(), model.components, threads, [&](Index v, std::string& text) {
    if (!is_polymorphic(model.frequencies[v])) return;
    append_model_variant(text, variants[v], model.frequencies[v]);
    for (Index c = 0; c < model.components; ++c) append_number(text, model.loading(v, c), gcta_digits);
    text += '\n';
  });
}

Loadings read_loadings(std::string const& path, Index components) {
  ModelTable file(path, "loadings", "bitkin pca", 1);
  auto const stored = static_cast<Index>(file.fields().size() - ModelTable::first_value);
  if (components > stored) throw InputError("{} has {} components, not {}; ask for fewer", path, stored, components);
  Loadings loadings;
  PcaModel& model = loadings.model;
  model.components = components > 0 ? components : stored;
  std::vector<double> by_rows;
  while (file.next(loadings.variants, model.frequencies)) {
    for (Index c = 0; c < model.components; ++c) by_rows.push_back(file.number(ModelTable::first_value + c));
  }
  model.loadings.resize(by_rows.size());
  for (Index at = 0; at < static_cast<Index>(by_rows.size()); ++at)
    model.loadings[at % model.components * model.num_variants() + at / model.components] = by_rows[at];
  return loadings;
}

}  // namespace bitkin::io
