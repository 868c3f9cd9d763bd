#pragma once

#include "app/simulate/simulate.hpp"
#include "io/simulation/plink_writer.hpp"
#include "io/simulation/vcf_writer.hpp"

namespace bitkin::app {

/// The files of one simulation.
class SimulateOutputs {
 public:
  /// All but the log.
  static std::vector<std::string> paths_of(SimulateFlags const& flags);
  /// Existing files that a run with other flags would write.
  static std::vector<std::string> left_over(SimulateFlags const& flags);

  SimulateOutputs(io::PartialFileOptions const& options, SimulateFlags const& flags, io::MarkerMap const& markers,
                  Index samples);

  io::OutputFiles& files() { return files_; }
  bool needs_phases() const { return vcf_file_ != nullptr; }

  /// The .bim and the .qtl.
  void write_variants(TraitModel const& trait);
  /// For each generation whose genotypes are written.
  void append_samples(Generation const& generation, std::vector<Parents> const& parents);
  /// Takes the variants in order, after the samples. It overwrites the rows of calls.
  void append_genotypes(Range variants, std::uint8_t* calls, std::uint8_t const* phases);
  void write_history(BreedingHistory const& history);

 private:
  SimulateFlags const& flags_;
  io::MarkerMap const& markers_;
  io::OutputFiles files_;
  io::PlinkWriter plink_;
  io::OutputFile& qtl_;
  /// The pedigree, the table and the picture, or none.
  std::vector<io::OutputFile*> history_files_;
  io::OutputFile* vcf_file_ = nullptr;
  std::vector<std::string> vcf_samples_;
  std::optional<io::VcfWriter> vcf_;
};

}  // namespace bitkin::app
