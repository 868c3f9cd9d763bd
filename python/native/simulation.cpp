#include "io/simulation/breeding_files.hpp"
#include "io/simulation/marker_map.hpp"
#include "python/native/conversions.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/worklets/breeding.hpp>
#include <bitkin/worklets/drift.hpp>

namespace bitkin::python {
namespace {

using namespace nb::literals;

/// Returns the counts as replicates x records x 3.
nb::object run_drift(Call& call, DriftOptions options) {
  options.threads = call.threads();
  options.progress = [&](double share) { call.report(share); };
  return without_gil([&] {
           check_drift_options(options);
           Index const records = ceil_div(options.generations, options.every) + 1;
           NewArray counts("the recorded generations", shape_of(options.replicates, records, 3), nb::dtype<Index>());
           drift(space(), options, [&](DriftRows const& rows) {
             for (Index r = 0; r < rows.replicates.size(); ++r) {
               std::copy_n(rows.counts + r * rows.records.size(), rows.records.size(),
                           counts.data<GenotypeCounts>() + (rows.replicates.begin + r) * records + rows.records.begin);
             }
           });
           return counts;
         })
      .to_python();
}

struct SimulationOptions : Reproduction, Selection, TraitOptions {
  Index samples = 0;
  Index generations = 0;
  Index variants = 0;
  Index chromosomes = 0;
  std::optional<double> morgans;
  Spectrum spectrum = Spectrum::neutral;
  double min_maf = 0;
  double missing = 0;
};

class Simulation {
 public:
  Simulation(Call& call, SimulationOptions options, Genotypes const* founders, Genotypes const* phases)
      : call_(call), options_(options), founders_(founders), phases_(phases) {
    options_.threads = call.threads();
  }

  void run() {
    check_selection(options_, options_, options_.samples);
    Index const variants = founders_ != nullptr ? founders_->data.variants.size() : options_.variants;
    auto const samples = static_cast<double>(options_.samples);
    require_memory("the genomes and their pedigree", (samples + 256) * static_cast<double>(variants) +
                                                         128 * samples * static_cast<double>(options_.generations + 1));
    make_markers();
    space().visit([&](auto const& instance) { breed(instance); });
  }

  nb::dict fields() && {
    nb::dict fields;
    fields["genotypes"] = std::move(last_);
    using Individual = BreedingHistory::Individual;
    auto const& all = history_.individuals;
    fields["genetic"] = array_of(all, &Individual::genetic);
    fields["phenotype"] = array_of(all, &Individual::phenotype);
    fields["estimate"] = array_of(all, &Individual::estimate);
    fields["sex"] = array_of(all, &Individual::sex);
    fields["father"] = array_of(all, [](Individual const& own) { return own.parents.father; });
    fields["mother"] = array_of(all, [](Individual const& own) { return own.parents.mother; });
    fields["mean"] = array_of(history_.generations, &GenerationSummary::mean);
    fields["variance"] = array_of(history_.generations, &GenerationSummary::variance);
    fields["inbreeding"] = array_of(history_.generations, &GenerationSummary::inbreeding);
    fields["accuracy"] = array_of(history_.generations, &GenerationSummary::accuracy);
    fields["causal"] = array_of(trait_.sites);
    fields["effects"] = array_of(trait_.effects);
    return fields;
  }

 private:
  void make_markers() {
    if (founders_ == nullptr) {
      double const morgans = options_.morgans.value_or(options_.chromosomes);
      markers_ = io::markers_at(GeneticMap::uniform(options_.variants, options_.chromosomes, morgans).chromosomes());
      return;
    }
    markers_ = io::markers_of(founders_->data.variants, founders_->data.chromosomes, "the founders");
    if (markers_.left_out > 0) call_.warn("left out {} variants on chromosome 0.", markers_.left_out);
    if (!options_.morgans && !markers_.has_positions())
      throw InputError("the founders' variants have no positions; give the map's length with morgans");
    options_.morgans ? io::place_evenly(markers_, *options_.morgans) : io::place_by_position(markers_);
  }

  template <class Space>
  Population<Space> make_founders(Space const& space) const {
    GeneticMap const map(markers_.morgans());
    if (founders_ == nullptr) {
      return {space, map, options_.samples,
              draw_frequencies(map.num_sites(), options_.spectrum, options_.min_maf, options_.seed), options_};
    }
    OwnedGenotypes const calls = founders_->on_host();
    OwnedGenotypes const phases = phases_ != nullptr ? phases_->on_host() : OwnedGenotypes();
    return {space, map, with_variants(calls.source, markers_.kept), options_,
            phases_ != nullptr ? std::optional(with_variants(phases.source, markers_.kept)) : std::nullopt};
  }

  template <class Space>
  void breed(Space const& space) {
    Population<Space> population = make_founders(space);
    AdditiveTrait const trait(population, static_cast<TraitOptions const&>(options_));
    BreedingProgramme programme(population, trait, options_, call_.device(),
                                founders_ != nullptr ? io::males_among(founders_->data.pedigree) : std::vector<bool>());
    for (Generation current;; programme.advance(options_.samples, current)) {
      call_.report(static_cast<double>(population.generation()) / static_cast<double>(options_.generations + 1));
      current = programme.evaluate();
      history_.add(current, population.parents(), programme.summarize(current));
      if (current.number < options_.generations) continue;
      keep(population.genotypes({options_.missing}).source(), current);
      break;
    }
    trait_ = trait.model();
  }

  /// Copies the genotypes out of their View, which may not outlive Kokkos.
  void keep(GenotypeSource source, Generation const& generation) {
    std::shared_ptr<void> const rows =
        allocate_memory("the genotypes", static_cast<double>(source.pitch() * source.num_variants));
    fetch_rows(source, {0, source.num_variants}, static_cast<std::uint8_t*>(rows.get()), call_.threads());
    source.rows = static_cast<std::uint8_t const*>(rows.get());
    last_.data.genotypes = source;
    last_.memory = rows;
    io::FilteredData& data = last_.data;
    for (Index i = 0; i < generation.size(); ++i) {
      data.samples.push_back({"", io::simulated_id(generation.number, i)});
      data.pedigree.push_back({data.samples.back(), true, static_cast<io::Sex>(generation.sex_of(i))});
    }
    markers_.for_each([&](io::Variant const& marker, double /*centimorgans*/) {
      if (std::string const fault = data.variants.add(marker); !fault.empty()) throw InputError(fault);
    });
    data.chromosomes.kinds.resize(data.variants.chromosomes().size(), io::ChromosomeKind::autosome);
  }

  Call& call_;
  SimulationOptions options_;
  Genotypes const* founders_;
  Genotypes const* phases_;
  io::MarkerMap markers_;
  TraitModel trait_;
  BreedingHistory history_;
  Genotypes last_;
};

nb::dict simulate(Call& call, SimulationOptions const& options, Genotypes const* founders, Genotypes const* phases) {
  Simulation simulation(call, options, founders, phases);
  without_gil([&] { simulation.run(); });
  return std::move(simulation).fields();
}

void bind_drift(nb::module_& module) {
  nb::enum_<DriftEngine>(module, "DriftEngine")
      .value("individuals", DriftEngine::individuals)
      .value("counts", DriftEngine::counts);
  nb::class_<DriftOptions>(module, "DriftOptions")
      .def(nb::init<>())
      .def("set_start",
           [](DriftOptions& own, Index aa, Index ab, Index bb) {
             own.start = {aa, ab, bb};
           })
      .def("set_fitness",
           [](DriftOptions& own, double aa, double ab, double bb) {
             own.fitness = {aa, ab, bb};
           })
      .def("add_change",
           [](DriftOptions& own, Index generation, Index size) {
             own.schedule.push_back({generation, size});
           })
      .def_rw("engine", &DriftOptions::engine)
      .def_rw("organisms", &DriftOptions::organisms)
      .def_rw("generations", &DriftOptions::generations)
      .def_rw("replicates", &DriftOptions::replicates)
      .def_rw("cloning", &DriftOptions::cloning)
      .def_rw("a_to_b", &DriftOptions::a_to_b)
      .def_rw("b_to_a", &DriftOptions::b_to_a)
      .def_rw("seed", &DriftOptions::seed)
      .def_rw("every", &DriftOptions::every);
  module.def("drift", run_drift);
}

}  // namespace

void bind_simulation(nb::module_& module) {
  using Options = SimulationOptions;
  bind_drift(module);
  nb::enum_<Spectrum>(module, "Spectrum").value("neutral", Spectrum::neutral).value("uniform", Spectrum::uniform);
  nb::enum_<SelectOn>(module, "SelectOn")
      .value("phenotype", SelectOn::phenotype)
      .value("true", SelectOn::genetic_value)
      .value("gblup", SelectOn::gblup);
  nb::class_<Options>(module, "SimulationOptions")
      .def(nb::init<>())
      .def_rw("samples", &Options::samples)
      .def_rw("generations", &Options::generations)
      .def_rw("variants", &Options::variants)
      .def_rw("chromosomes", &Options::chromosomes)
      .def_rw("morgans", &Options::morgans, nb::arg().none())
      .def_rw("spectrum", &Options::spectrum)
      .def_rw("min_maf", &Options::min_maf)
      .def_rw("missing", &Options::missing)
      .def_rw("cloning", &Options::cloning)
      .def_rw("mutation", &Options::mutation)
      .def_rw("seed", &Options::seed)
      .def_rw("heritability", &Options::heritability)
      .def_rw("causal", &Options::causal_sites)
      .def_rw("select", &Options::share)
      .def_rw("select_on", &Options::on)
      .def_rw("sires", &Options::sires)
      .def_rw("dams", &Options::dams);
  module.def("simulate", simulate, "call"_a, "options"_a, "founders"_a.none(), "phases"_a.none());
}

}  // namespace bitkin::python
