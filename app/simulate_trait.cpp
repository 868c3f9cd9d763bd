#include "simulate.hpp"

#include <bitkin/io/qtl_file.hpp>

namespace bitkin::app {

std::optional<TraitModel> given_trait(Reporter& reporter, SimulateFlags const& flags, io::MarkerMap const& markers) {
  std::string const path = flags.qtl.empty() ? flags.bfile + ".qtl" : flags.qtl;
  if (flags.qtl.empty() && (flags.bfile.empty() || flags.new_trait)) return std::nullopt;
  if (flags.qtl.empty() && !io::is_bitkin_qtl(path)) {
    reporter.note(concat("Drawing a new trait, since there is no ", path, " of bitkin's; --qtl gives one."));
    return std::nullopt;
  }
  TraitModel model = io::read_qtl(path, markers);
  auto const causal = static_cast<Index>(model.sites.size());
  // A script may repeat the same flags at each step, and then means the same trait.
  if (flags.has_causal && smaller(flags.trait.causal_sites, markers.size()) != causal) {
    reporter.warn(concat("drawing a new trait, since --causal differs from the ", causal, " variants of ", path, '.'));
    return std::nullopt;
  }
  if (flags.qtl.empty() && model.heritability == 0 && flags.has_heritability && flags.trait.heritability > 0) {
    reporter.warn(concat("drawing a new trait, since that of ", path, " is not heritable."));
    return std::nullopt;
  }
  if (flags.has_heritability && flags.trait.heritability != model.heritability) {
    model.heritability = flags.trait.heritability;
    model.noise_variance.reset();
  }
  reporter.note(concat("The trait has the ", causal, " causal variants of ", path,
                       model.noise_variance
                           ? ", and the same noise."
                           : concat(", and noise for a heritability of ", model.heritability, " among the founders.")));
  return model;
}

}  // namespace bitkin::app
