#include "app/simulate/simulate.hpp"
#include "io/genotypes/reading.hpp"
#include "io/simulation/qtl_file.hpp"

namespace bitkin::app {

std::string founders_stem(SimulateFlags const& flags) {
  if (!flags.has_founders()) return "";
  std::string const& path = flags.founders.paths.front();
  return flags.founders.format == io::InputFormat::vcf ? io::without_compression(path).replace_extension().string()
                                                       : path;
}

std::optional<TraitModel> given_trait(Reporter& reporter, SimulateFlags const& flags, io::MarkerMap const& markers) {
  std::string const path = flags.qtl.empty() ? founders_stem(flags) + ".qtl" : flags.qtl;
  if (flags.qtl.empty() && (!flags.has_founders() || flags.new_trait)) return std::nullopt;
  if (flags.qtl.empty() && !io::is_bitkin_qtl(path)) {
    reporter.note("Drawing a new trait, since there is no {} of bitkin's; --qtl gives one.", path);
    return std::nullopt;
  }
  TraitModel model = io::read_qtl(path, markers);
  auto const causal = static_cast<Index>(model.sites.size());
  // A script may pass the same --causal at every step, so a matching count keeps the trait.
  if (flags.has_causal && min(flags.trait.causal_sites, markers.size()) != causal) {
    reporter.warn("drawing a new trait, since --causal differs from the {} variants of {}.", causal, path);
    return std::nullopt;
  }
  if (flags.qtl.empty() && model.heritability == 0 && flags.has_heritability && flags.trait.heritability > 0) {
    reporter.warn("drawing a new trait, since that of {} is not heritable.", path);
    return std::nullopt;
  }
  if (flags.has_heritability && flags.trait.heritability != model.heritability) {
    model.heritability = flags.trait.heritability;
    model.noise_variance.reset();
  }
  reporter.note("The trait has the {} causal variants of {}{}", causal, path,
                model.noise_variance
                    ? ", and the same noise."
                    : fmt::format(", and noise for a heritability of {:g} among the founders.", model.heritability));
  return model;
}

}  // namespace bitkin::app
