#pragma once

#include "app/batch/batch_job.hpp"
#include "io/simulation/marker_map.hpp"

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/io/genotypes.hpp>
#include <bitkin/worklets/genomes/selection.hpp>
#include <bitkin/worklets/genomes/types.hpp>

namespace bitkin::app {

/// A count of 0 or a negative length means that its flag was not given.
struct SimulateFlags {
  Index samples = 0;
  Index generations = 0;
  Reproduction reproduction;
  bool has_seed = false;

  /// This has no paths unless --bfile, --pfile or --vcf is given.
  io::Input founders;
  std::string update_sex;
  std::string spectrum = "neutral";
  double min_maf = 0.01;

  Index variants = 0;
  Index chromosomes = 0;
  double morgans = -1;
  std::string map;
  int autosomes = io::unknown_species;

  TraitOptions trait;
  bool has_heritability = false;
  bool has_causal = false;
  std::string qtl;
  bool new_trait = false;
  Selection selection;

  std::string out;
  double missing = 0;
  bool with_parents = false;
  bool pedigree = false;
  /// ".vcf", ".vcf.gz", or empty.
  std::string vcf_extension;
  BatchFlags batch;

  bool has_founders() const { return !founders.paths.empty(); }
};

/// What a simulation starts from.
struct Origin {
  io::MarkerMap markers;
  /// This has no samples unless a file gives them.
  GenotypeSource founders;
  /// This is empty if a new trait is to be drawn.
  std::optional<TraitModel> trait;
  std::optional<GenotypeSource> phases;
  std::vector<bool> is_male;
};

/// Reads or makes the markers, and reports where they come from.
Origin origin_of(Reporter& reporter, SimulateFlags const& flags);

/// The founders' file without its extensions, beside which their .qtl would be.
std::string founders_stem(SimulateFlags const& flags);

/// Reads the trait from --qtl or from the founders' own .qtl. Returns nullopt if a new trait is to be drawn.
std::optional<TraitModel> given_trait(Reporter& reporter, SimulateFlags const& flags, io::MarkerMap const& markers);

/// Lists every setting that affects the bytes of the output. It reads all the founders' genotypes for a checksum.
io::Settings settings_of(SimulateFlags const& flags, Origin const& origin);

void run_simulate(BatchJob& job, SimulateFlags const& given, CommonFlags const& common);

}  // namespace bitkin::app
