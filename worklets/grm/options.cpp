#include "worklets/genotype/device_choice.hpp"
#include "worklets/genotype/planes.hpp"
#include "worklets/grm/shapes.hpp"

#include <bitkin/worklets/grm/options.hpp>

#include <fmt/ranges.h>

#include <algorithm>

namespace bitkin {

FrequencyRules frequency_rules(GrmMethod method) {
  using OnUnseen = FrequencyRules::OnUnseenAllele;
  if (method == GrmMethod::plink) return {true, true, OnUnseen::refuse, "--method plink"};
  return {!is_centered(method), is_centered(method), method == GrmMethod::gcta ? OnUnseen::warn : OnUnseen::accept};
}

std::vector<std::string> grm_shapes() {
  std::vector<std::string> names;
  names.reserve(grm_detail::tile_shapes.size());
  for (auto const& shape : grm_detail::tile_shapes) names.push_back(shape.name());
  return names;
}

std::size_t grm_detail::shape_index(std::string const& name) {
  std::vector<std::string> const names = grm_shapes();
  auto const found = std::find(names.begin(), names.end(), name);
  if (found == names.end())
    throw InputError("grm: there is no shape '{}'; choose from {}", name, fmt::join(names, " "));
  return found - names.begin();
}

void check_grm_options(GrmOptions const& options) {
  using genotype_detail::block_side;
  genotype_detail::ArgumentCheck const require{"grm"};
  require(options.tile >= block_side && options.tile <= 4096 && options.tile % block_side == 0,
          "the tile size is {}; expected a multiple of 256 from 256 to 4096", options.tile);
  require(options.rows.begin >= 0 && options.rows.size() >= 0, "the rows run from {} to {}", options.rows.begin,
          options.rows.end);
  require(options.panel_seconds >= 0, "a panel cannot take {:g} seconds", options.panel_seconds);
  require(has_shapes(options.kernel) || (options.shape.empty() && !options.naive),
          "only the kernels wmma and mma have shapes and a naive form; choose one of them");
  if (!options.shape.empty()) grm_detail::shape_index(options.shape);
}

}  // namespace bitkin
