#include "io/results/model_table.hpp"
#include "io/results/number_rows.hpp"
#include "io/text/table_rows.hpp"

#include <bitkin/io/reml_files.hpp>

#include <cmath>
#include <filesystem>
#include <unordered_map>

namespace bitkin::io {
namespace {

constexpr char const* frequency_kind = "training frequencies";

/// GCTA's six decimals, or more where those would show under four digits of the scale.
std::string estimate_text(Estimate const& estimate, double scale) {
  int const decimals = scale > 0 && scale < 1e-3 ? 6 - static_cast<int>(std::log10(scale)) : 6;
  return fmt::format("{:.{}f}\t{}\n", estimate.value, decimals,
                     std::isnan(estimate.error) ? "NA" : fmt::format("{:.{}f}", estimate.error, decimals));
}

std::string family_of(SampleId const& id) { return id.family.empty() ? "0" : id.family; }

StoredEffects polymorphic_part(StoredEffects stored, std::string const& path) {
  Indices kept;
  VariantEffects model;
  for (std::int32_t v = 0; v < stored.variants.size(); ++v) {
    if (!is_polymorphic(stored.model.frequencies[v])) continue;
    kept.push_back(v);
    model.frequencies.push_back(stored.model.frequencies[v]);
    model.effects.push_back(stored.model.effects[v]);
  }
  if (kept.empty()) throw InputError(path + " has no polymorphic variant");
  stored.variants.keep(kept);
  return {std::move(stored.variants), std::move(model)};
}

}  // namespace

std::string hsq_text(RemlResult const& result, bool with_fixed_effects, std::optional<double> on_liability_scale) {
  std::size_t const matrices = result.shares.size();
  auto const name = [&](std::size_t k) { return matrices == 1 ? "V(G)" : fmt::format("V(G{})", k + 1); };
  std::string text = "Source\tVariance\tSE\n";
  for (std::size_t k = 0; k <= matrices; ++k)
    text += (k < matrices ? name(k) : "V(e)") + '\t' + estimate_text(result.variances[k], result.total.value);
  text += "Vp\t" + estimate_text(result.total, result.total.value);
  auto const append_shares = [&](char const* scale, double factor) {
    auto const scaled = [&](Estimate const& own) { return estimate_text({factor * own.value, factor * own.error}, 1); };
    for (std::size_t k = 0; k < matrices; ++k)
      text += fmt::format("{}/{}\t{}", name(k), scale, scaled(result.shares[k]));
    if (matrices > 1) text += fmt::format("\nSum of V(G)/{}\t{}", scale, scaled(result.heritability));
  };
  append_shares("Vp", 1);
  if (on_liability_scale) append_shares("Vp_L", *on_liability_scale);

  double const ratio = std::fmax(2 * (result.log_likelihood - result.null_log_likelihood), 0);
  // The null lies on the boundary, so the p-value is half the tail of chi-square.
  text += fmt::format("logL\t{:.3f}\nlogL0\t{:.3f}\nLRT\t{:.3f}\ndf\t1\nPval\t{:.4e}\nn\t{}\n", result.log_likelihood,
                      result.null_log_likelihood, ratio, std::erfc(std::sqrt(ratio / 2)) / 2, result.phenotyped.size());
  if (!with_fixed_effects) return text;
  text += "\nFix_eff\tSE\n";
  for (Estimate const& effect : result.fixed_effects) text += estimate_text(effect, effect.error);
  return text;
}

void write_individual_blup(OutputFile& file, std::vector<SampleId> const& samples, RemlResult const& result,
                           int threads) {
  write_rows(file, static_cast<Index>(result.phenotyped.size()), 4, threads, [&](Index i, std::string& text) {
    SampleId const& id = samples[result.phenotyped[i]];
    text += family_of(id) + '\t' + id.individual;
    for (std::size_t k = 0; k < result.variances.size(); ++k) {
      double const weight = result.variances[k].value * result.projected_phenotypes[i];
      append_number(text, weight, gcta_digits);
      append_number(text, k < result.genetic_values.size() ? result.genetic_values[k][i] : weight, gcta_digits);
    }
    text += "\t\n";
  });
}

void write_breeding_values(OutputFile& file, std::vector<SampleId> const& samples, RemlResult const& result,
                           int threads) {
  file.append("FID\tIID\tEBV\tRELIABILITY\tPHENOTYPED\n");
  write_rows(file, static_cast<Index>(samples.size()), 4, threads, [&](Index s, std::string& text) {
    text += id_as_text(family_of(samples[s])) + '\t' + id_as_text(samples[s].individual);
    append_number(text, result.breeding_values[s], gcta_digits);
    append_number(text, result.reliabilities.empty() ? std::nan("") : result.reliabilities[s], plink2_digits);
    text += result.phenotyped.empty()                                                   ? "\tNA\n"
            : std::binary_search(result.phenotyped.begin(), result.phenotyped.end(), s) ? "\t1\n"
                                                                                        : "\t0\n";
  });
}

void write_effects(OutputFile& effects, OutputFile& frequencies, VariantTable const& variants, RemlResult const& result,
                   int threads) {
  write_rows(effects, variants.size(), 4, threads, [&](Index v, std::string& text) {
    text.append(variants[v].id).append("\t").append(variants[v].counted_allele);
    append_number(text, result.effects[v], gcta_digits);
    append_number(text, result.effects[v] * result.variances[1].value / result.variances[0].value, gcta_digits);
    text += "\t\n";
  });
  frequencies.append(model_header(frequency_kind, variants.size()) + '\n');
  write_rows(frequencies, variants.size(), 4, threads, [&](Index v, std::string& text) {
    append_model_variant(text, variants[v], result.frequencies[v]);
    text += '\n';
  });
}

std::string frequency_path_of(std::string const& effects_path) {
  return std::filesystem::path(effects_path).replace_extension(".freq");
}

StoredEffects read_effects(std::string const& path) {
  TextRecords file(path, 3, "ID, allele and effect");
  std::string const beside = frequency_path_of(path);
  if (std::error_code absent; !std::filesystem::exists(beside, absent))
    throw InputError("{} needs the training frequencies in {}, which bitkin reml writes beside it", path, beside);
  StoredEffects stored;
  for (ModelTable table(beside, frequency_kind, "bitkin reml", 0);
       table.next(stored.variants, stored.model.frequencies);)
    stored.model.effects.push_back(std::nan(""));

  // Variants with the same ID and allele, such as those without IDs, are in the same order in both files.
  auto const key_of = [](std::string_view id, std::string_view allele) {
    return std::string(id) + ' ' + lower_case(allele);
  };
  std::unordered_map<std::string, std::vector<Index>> waiting;
  for (Index v = stored.variants.size() - 1; v >= 0; --v)
    waiting[key_of(stored.variants.id_of(v), stored.variants[v].counted_allele)].push_back(v);
  while (file.next()) {
    std::optional<double> const effect = number_in(file.fields()[2]);
    if (!effect && file.is_first() && !means_missing(file.fields()[2])) continue;
    if (!effect) throw file.error("{} is not a number", quoted_text(file.fields()[2]));
    std::vector<Index>& same = waiting[key_of(file.fields()[0], file.fields()[1])];
    if (same.empty())
      throw file.error("{} has no such variant and allele; the files must come from one run of bitkin reml", beside);
    stored.model.effects[same.back()] = *effect;
    same.pop_back();
  }
  for (Index v = 0; v < stored.variants.size(); ++v) {
    if (!std::isnan(stored.model.effects[v])) continue;
    throw InputError("{} lacks the variant {} of {}; is it truncated? --extract chooses variants", path,
                     quoted_text(stored.variants.id_of(v)), beside);
  }
  return polymorphic_part(std::move(stored), path);
}

}  // namespace bitkin::io
