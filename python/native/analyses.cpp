// Each analysis returns the fields of its result class in Python, without the IDs.

#include "python/native/conversions.hpp"

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/ld_files.hpp>

#include <cmath>

namespace bitkin::python {
namespace {

using namespace nb::literals;

/// with_variants cannot take genotypes on a GPU.
OwnedGenotypes some_variants(Genotypes const& genotypes, io::Indices const& variants) {
  if (static_cast<Index>(variants.size()) == genotypes.data.variants.size())
    return {genotypes.data.genotypes, genotypes.memory};
  OwnedGenotypes const readable = genotypes.on_host();
  return {with_variants(readable.source, variants), readable.memory};
}

nb::dict components(Call& call, Genotypes const& genotypes, Index count) {
  io::Indices used;
  PcaResult const result = without_gil([&] {
    auto options = call.options<PcaOptions>();
    options.components = count;
    used = io::variants_for_pca(call, genotypes.data.genotypes, call.threads());
    return pca(space(), some_variants(genotypes, used).source, options);
  });
  io::report_pca(call, result, genotypes.data.samples);
  nb::dict fields;
  fields["eigenvalues"] = array_of(result.eigenvalues);
  fields["eigenvectors"] = array_of(result.coordinates);
  fields["loadings"] = array_of(result.loadings);
  fields["trace"] = result.trace;
  fields["used"] = array_of(used);
  return fields;
}

nb::dict fit(Call& call, Genotypes const& genotypes, HostVector<double> const& phenotypes,
             std::vector<std::string> const& names, std::vector<HostVector<double>> const& covariates,
             RemlSolver solver, std::optional<double> heritability, int max_iterations) {
  RemlData data{vector_of(phenotypes)};
  for (std::size_t c = 0; c < covariates.size(); ++c)
    data.covariates.push_back({names.at(c), vector_of(covariates[c])});
  auto options = call.options<RemlOptions>();
  options.solver = solver;
  options.heritability = heritability;
  options.max_iterations = max_iterations;
  RemlResult const result = without_gil([&] {
    return reml(space(), solver == RemlSolver::iterative ? genotypes.data.genotypes : genotypes.on_host().source, data,
                options);
  });
  io::report_fit(call, result, genotypes.data.samples);
  auto const pair_of = [](Estimate const& own) { return nb::make_tuple(own.value, own.error); };
  nb::list fixed;
  for (Estimate const& own : result.fixed_effects) fixed.append(pair_of(own));
  nb::dict fields;
  fields["estimates"] =
      nb::make_tuple(pair_of(result.heritability), pair_of(result.variances[0]), pair_of(result.variances[1]));
  fields["fixed_effects"] = fixed;
  fields["log_likelihood"] = result.log_likelihood;
  fields["null_log_likelihood"] = result.null_log_likelihood;
  fields["solver"] = nb::cast(result.solver);
  fields["breeding_values"] = array_of(result.breeding_values);
  fields["reliabilities"] = array_of(result.reliabilities);
  fields["frequencies"] = array_of(result.frequencies);
  fields["effects"] = array_of(result.effects);
  return fields;
}

/// Without the model's variants, the genotypes must have the same ones in the same order.
nb::object prediction(Call& call, Genotypes const& genotypes, io::VariantTable const* variants,
                      HostVector<double> const& frequencies, HostVector<double> const& effects) {
  VariantEffects const model{vector_of(frequencies), vector_of(effects)};
  if (variants != nullptr && static_cast<Index>(frequencies.size()) != variants->size())
    throw InputError("the model has {} frequencies for {} variants", frequencies.size(), variants->size());
  return array_of(without_gil([&] {
    OwnedGenotypes const readable = genotypes.on_host();
    io::FilteredData data = genotypes.data;
    data.genotypes = readable.source;
    io::MatchedVariants matched;
    if (variants != nullptr) {
      matched = io::match_and_report(call, data, *variants, model.frequencies, "the model",
                                     io::MatchesNeeded::to_predict(variants->size()), call.threads());
      data.genotypes = with_variants(data.genotypes, matched.variants);
    }
    std::vector<double> values = predict(space(), data.genotypes, model, matched.matches, call.options<RemlOptions>());
    io::report_prediction(call, data.genotypes, data.samples, call.threads());
    return values;
  }));
}

/// The founders at the variants that have a place.
struct Mapped {
  io::Indices variants;
  VariantPlaces places;
  OwnedGenotypes genotypes;

  Mapped(Call& call, Genotypes const& all, bool uses_kb, bool nonfounders, Index fewest)
      : variants(io::variants_for_ld(call, all.data.variants)), genotypes(some_variants(all, variants)) {
    io::VariantTable table = all.data.variants;
    table.keep(variants);
    places = io::places_for_ld(call, table, uses_kb);
    genotypes.source = io::samples_for_ld(call, genotypes.source, all.data.pedigree, nonfounders, fewest);
  }
};

nb::dict pairs_in_ld(Call& call, Genotypes const& genotypes, Index variants, Index base_pairs, double min_r2,
                     bool nonfounders) {
  std::vector<LdPair> pairs;
  without_gil([&] {
    Mapped const mapped(call, genotypes, variants == max_variants, nonfounders, 2);
    auto const take = [&](std::vector<LdPair> const& more) {
      require_room_for_pairs(pairs.size() + more.size());
      for (LdPair const& own : more)
        pairs.push_back({mapped.variants[own.first], mapped.variants[own.second], own.r2, own.is_negative});
    };
    ld_pairs(space(), mapped.genotypes.source, mapped.places, {variants, base_pairs, min_r2}, take,
             call.options<LdOptions>());
  });
  nb::dict fields;
  fields["first"] = array_of(pairs, &LdPair::first);
  fields["second"] = array_of(pairs, &LdPair::second);
  fields["r2"] = array_of(pairs, &LdPair::r2);
  fields["r"] = array_of(pairs, [](LdPair const& own) { return std::sqrt(own.r2) * (own.is_negative ? -1 : 1); });
  return fields;
}

nb::object pruned(Call& call, Genotypes const& genotypes, Index window, bool is_in_base_pairs, Index step,
                  double max_r2, int order, bool nonfounders, bool allows_few) {
  std::vector<bool> is_kept(genotypes.data.variants.size());
  without_gil([&] {
    Mapped const mapped(call, genotypes, is_in_base_pairs, nonfounders, allows_few ? 2 : io::enough_founders_to_prune);
    PruningResult const result = prune(space(), mapped.genotypes.source, mapped.places,
                                       {window, is_in_base_pairs, step, max_r2, order}, call.options<LdOptions>());
    for (std::size_t v = 0; v < result.is_kept.size(); ++v) is_kept[mapped.variants[v]] = result.is_kept[v];
  });
  return array_of(is_kept);
}

nb::dict without_relatives(Call& call, Genotypes const& genotypes, GrmMethod method, double cutoff) {
  auto options = call.options<UnrelatedOptions>();
  options.method = method;
  options.cutoff = cutoff;
  UnrelatedResult const result = without_gil([&] {
    OwnedGenotypes readable = genotypes.on_host();
    if (method == GrmMethod::king) {
      io::use_hard_calls(call, readable.source, "KING");
      io::require_defined_kinship(readable.source, call.threads(), "use --grm-cutoff");
    }
    return unrelated(space(), readable.source, options);
  });
  io::report_relatives(call, options, result, genotypes.data.samples);
  nb::dict fields;
  fields["keep"] = array_of(result.is_kept);
  fields["first"] = array_of(result.related, &GrmPair::column);
  fields["second"] = array_of(result.related, &GrmPair::row);
  fields["kinship"] = array_of(result.related, &GrmPair::value);
  fields["relation"] = texts_of(static_cast<Index>(result.related.size()),
                                [&](Index i) { return io::name_of(result.related[i].relation); });
  return fields;
}

}  // namespace

void bind_analyses(nb::module_& module) {
  nb::enum_<RemlSolver>(module, "Solver")
      .value("auto", RemlSolver::automatic)
      .value("exact", RemlSolver::exact)
      .value("iterative", RemlSolver::iterative);
  module.attr("max_variants") = max_variants;
  module.def("pca", components);
  module.def("reml", fit, "call"_a, "genotypes"_a, "phenotypes"_a, "names"_a, "covariates"_a, "solver"_a,
             "heritability"_a.none(), "max_iterations"_a);
  module.def("predict", prediction, "call"_a, "genotypes"_a, "variants"_a.none(), "frequencies"_a, "effects"_a);
  module.def("ld", pairs_in_ld);
  module.def("prune", pruned);
  module.def("unrelated", without_relatives);
}

}  // namespace bitkin::python
