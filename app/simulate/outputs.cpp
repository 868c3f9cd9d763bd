#include "app/simulate/outputs.hpp"

#include "io/simulation/breeding_files.hpp"
#include "io/simulation/qtl_file.hpp"

#include <algorithm>
#include <filesystem>

namespace bitkin::app {
namespace {

constexpr char const* history_extensions[] = {".pedigree", ".generations.tsv", ".generations.svg"};

std::vector<std::string> history_paths(SimulateFlags const& flags) {
  if (!flags.pedigree) return {};
  std::vector<std::string> paths;
  for (char const* const extension : history_extensions) paths.push_back(flags.out + extension);
  return paths;
}

}  // namespace

std::vector<std::string> SimulateOutputs::paths_of(SimulateFlags const& flags) {
  std::vector<std::string> paths;
  for (char const* const extension : {".bed", ".bim", ".fam", ".phen", ".qtl"}) paths.push_back(flags.out + extension);
  for (std::string const& path : history_paths(flags)) paths.push_back(path);
  if (!flags.vcf_extension.empty()) paths.push_back(flags.out + flags.vcf_extension);
  return paths;
}

std::vector<std::string> SimulateOutputs::left_over(SimulateFlags const& flags) {
  std::vector<std::string> const own = paths_of(flags);
  std::vector<std::string> others;
  std::vector<char const*> extensions(std::begin(history_extensions), std::end(history_extensions));
  extensions.insert(extensions.end(), {".vcf", ".vcf.gz"});
  for (char const* const extension : extensions) {
    std::string const path = flags.out + extension;
    if (std::error_code ignored;
        std::count(own.begin(), own.end(), path) == 0 && std::filesystem::exists(path, ignored))
      others.push_back(path);
  }
  return others;
}

SimulateOutputs::SimulateOutputs(io::PartialFileOptions const& options, SimulateFlags const& flags,
                                 io::MarkerMap const& markers, Index samples)
    : flags_(flags),
      markers_(markers),
      files_(options),
      plink_(files_, flags.out, samples, markers.size()),
      qtl_(files_.add(flags.out + ".qtl")) {
  for (std::string const& path : history_paths(flags)) history_files_.push_back(&files_.add(path));
  if (!flags.vcf_extension.empty()) vcf_file_ = &files_.add(flags.out + flags.vcf_extension);
}

void SimulateOutputs::write_variants(TraitModel const& trait) {
  plink_.write_markers(markers_);
  io::write_qtl(qtl_, trait, markers_);
}

void SimulateOutputs::append_samples(Generation const& generation, std::vector<Parents> const& parents) {
  Index const number = generation.number;
  std::vector<io::PedigreeRow> rows;
  for (Index i = 0; i < generation.size(); ++i) {
    rows.push_back({"sim", io::simulated_id(number, i), io::simulated_id(number - 1, parents[i].father),
                    io::simulated_id(number - 1, parents[i].mother), generation.sex_of(i), generation.phenotype[i],
                    generation.genetic[i]});
    if (vcf_file_ != nullptr) vcf_samples_.push_back(rows.back().individual);
    if (rows.size() == 1 << 16) plink_.append_samples(std::exchange(rows, {}));
  }
  plink_.append_samples(rows);
}

void SimulateOutputs::append_genotypes(Range variants, std::uint8_t* calls, std::uint8_t const* phases) {
  if (vcf_file_ != nullptr) {
    if (!vcf_)
      vcf_.emplace(*vcf_file_, flags_.vcf_extension == ".vcf.gz", markers_, vcf_samples_, flags_.reproduction.threads);
    vcf_->append(variants, calls, phases);
  }
  plink_.write_genotypes(variants, calls);
}

void SimulateOutputs::write_history(BreedingHistory const& history) {
  if (history_files_.empty()) return;
  io::write_pedigree(*history_files_[0], history);
  io::write_generations(*history_files_[1], history.generations);
  history_files_[2]->append(io::generations_picture(history.generations));
}

}  // namespace bitkin::app
