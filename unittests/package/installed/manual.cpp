// The C++ that the manual shows, among what it takes for granted. test_manual.py checks that all of it is here.

#include <bitkin/core/invoker.hpp>
#include <bitkin/core/one_to_many_assoc.hpp>
#include <bitkin/io/genotypes.hpp>
#include <bitkin/io/ld_files.hpp>
#include <bitkin/io/matrix_market.hpp>
#include <bitkin/worklets/drift.hpp>
#include <bitkin/worklets/genomes.hpp>
#include <bitkin/worklets/grm.hpp>
#include <bitkin/worklets/group_by_key.hpp>
#include <bitkin/worklets/pca.hpp>
#include <bitkin/worklets/product.hpp>
#include <bitkin/worklets/reml.hpp>
#include <bitkin/worklets/solve.hpp>
#include <bitkin/worklets/sparse_grm.hpp>
#include <bitkin/worklets/spmv.hpp>

#include <cmath>
#include <iostream>

using Space = Kokkos::DefaultExecutionSpace;

static void require(bool is_right, char const* page) {
  if (!is_right) throw std::runtime_error(std::string("a wrong result in the code of ") + page);
}

template <class T>
Kokkos::View<T*> view_of(std::vector<T> values) {
  Kokkos::View<T*> const view("values", values.size());
  Kokkos::deep_copy(view, Kokkos::View<T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

struct Scale {
  static constexpr char const* label = "my::scale";
  using Signature = void(bitkin::FieldIn, bitkin::FieldOut);
  float factor;
  KOKKOS_FUNCTION void operator()(float x, float& y) const { y = factor * x; }
};

static void arrays() {
  bitkin::ArrayHandle<float> x(std::vector<float>{1, 2, 3}), y;
  bitkin::Invoker invoke;
  invoke(Scale{2}, x, y);           // uploads x, sizes y, launches
  float last = y.read_portal()[2];  // waits, downloads y
  require(last == 6, "arrays");
}

static void grouping_by_key(Space const& space) {
  int const num_keys = 3;
  auto const keys = view_of<int>({2, 0, 2});
  auto const values = view_of<int>({7, 8, 9});

  auto grouping = bitkin::group_by_key(space, num_keys, keys, values);
  auto large = bitkin::group_by_key<std::int64_t>(space, num_keys, keys, values);  // 64-bit offsets

  bitkin::GroupWorkspace workspace;
  bitkin::group_by_key(space, num_keys, keys, values, grouping, workspace);  // in a loop, allocates nothing
  require(bitkin::to_host(space, grouping)[2][1] == 9 && bitkin::to_host(space, large)[0][0] == 8, "group_by_key");
}

void steps(Space const& space) {
  int const num_hits = 3;
  int const n = 3;
  int const capacity = n;
  auto const hit = view_of<int>({2, 0, 2});
  auto const track = view_of<std::uint16_t>({7, 8, 9});

  bitkin::OneToManyAssoc<std::uint16_t> tracks_of(space, num_hits, capacity);
  Kokkos::RangePolicy<Space> const pairs(space, 0, n);  // the same instance keeps the steps in order
  Kokkos::parallel_for(
      pairs, KOKKOS_LAMBDA(int i) { tracks_of.count(hit(i)); });
  tracks_of.finalize(space);
  Kokkos::parallel_for(
      pairs, KOKKOS_LAMBDA(int i) { tracks_of.fill(hit(i), track(i)); });
  tracks_of.require_complete(space);
  require(bitkin::to_host(space, tracks_of)[0][0] == 8, "OneToManyAssoc");
}

void team_counters(Space const& space) {
  using Policy = Kokkos::TeamPolicy<Space>;
  int const begin = 0;
  int const end = 3;
  auto const key = view_of<int>({2, 0, 2});
  bitkin::OneToManyAssoc<int> const assoc(space, 3, end);
  auto const scratch = Kokkos::PerTeam(bitkin::TeamCounters::scratch_bytes(3));
  Kokkos::parallel_for(
      Policy(space, 1, Kokkos::AUTO).set_scratch_size(0, scratch), KOKKOS_LAMBDA(Policy::member_type const& team) {
        // The launch asks for TeamCounters::scratch_bytes(num_keys) of scratch a team.
        bitkin::TeamCounters const counters(team, assoc.num_keys());
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, begin, end), [&](int i) { counters.count(key(i)); });
        assoc.add(team, counters);
      });
  assoc.finalize(space);
  require(bitkin::to_host(space, assoc).size(2) == 2, "TeamCounters");
}

/// The matrix is {{2, 1}, {0, 3}}.
static void sparse_products(Space const& space) {
  auto const x = view_of<double>({1, 10});
  auto const y = view_of<double>({0, 0});
  auto const new_values = view_of<double>({4, 2, 6});

  auto const file = bitkin::io::read_matrix_market("matrix.mtx.gz");
  auto const a = bitkin::to_csr(space, bitkin::upload<double>(space, file.entries));  // or your own CrsMatrix

  bitkin::spmv(space, 1, a, x, 0, y);  // one product, on the matrix as it is

  bitkin::SpmvPlan plan(space, a);  // many products
  plan.apply(1, x, 0, y);
  plan.load_values(new_values);

  plan.apply(1, x, 1, y);
  require(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), y)(0) == 12 + 24, "sparse products");
}

static void linear_systems(Space const& space) {
  auto const a = bitkin::to_csr(space, bitkin::upload(space, {2, 2, {0, 0, 1, 1}, {0, 1, 0, 1}, {1.5, 1, 1, 2.5}}));
  bitkin::SpmvPlan const plan(space, a);
  auto const b = view_of<double>({4, 7});
  auto const x = view_of<double>({0, 0});

  bitkin::SolveOptions options;
  options.shift = 0.5;
  bitkin::conjugate_gradients(space, plan, b, x, options, bitkin::Jacobi(space, a, options));

  require(std::abs(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x)(1) - 2) < 1e-7, "linear systems");
}

static void drift(Space const& space) {
  bitkin::DriftOptions options;
  options.engine = bitkin::DriftEngine::counts;
  options.organisms = 10000;
  options.generations = 100;
  options.replicates = 10000;
  options.seed = 1;
  bitkin::DriftSummary const summary = bitkin::drift(space, options);
  double const error = summary.heterozygosity - bitkin::neutral_heterozygosity(options);
  require(std::abs(error) < 5 * summary.standard_error, "drift");
}

static void sparse_grms(Space const& space, bitkin::GenotypeMatrix<> const& genotypes, bitkin::Index num_related) {
  bitkin::GrmOptions const options;
  bitkin::GrmSummary summary;

  auto related = bitkin::sparse_grm(space, genotypes, 0.05, bitkin::GrmOptions());
  auto large = bitkin::sparse_grm<float, std::int64_t>(space, genotypes, 0.05, options, &summary);
  require(related.nnz() == num_related && large.nnz() == num_related, "sparse GRMs");
}

static void genomes(Space const& space) {
  int const sites = 2000;
  int const animals = 60;
  std::vector<double> const frequencies(sites, 0.5);
  bitkin::Reproduction const reproduction;
  bitkin::GrmOptions const options;
  Kokkos::View<double**, Kokkos::HostSpace> const g("g", animals, animals);

  bitkin::Population herd(space, bitkin::GeneticMap::uniform(sites, 10, 10.0), animals, frequencies, reproduction);
  bitkin::AdditiveTrait const trait(herd, {0.3, 200});
  herd.advance(animals, bitkin::select_best(trait.measure(herd).phenotype, 0.1));
  bitkin::grm(space, herd.genotypes(), g, options);

  require(std::abs(g(0, 0) - 1) < 0.5, "Population");
  sparse_grms(space, herd.genotypes(),
              std::count_if(g.data(), g.data() + g.size(), [](double value) { return value >= 0.05; }));
}

static void from_a_file(Space const& space) {
  bitkin::io::Filters filters;
  filters.maf = 0.01;

  auto const cohort = bitkin::io::read_genotypes("cohort", filters);  // or "cohort.vcf.gz"
  auto const g = bitkin::dense_grm(space, cohort.genotypes);          // an n x n View of GCTA's matrix

  auto const related = bitkin::sparse_grm(space, cohort.genotypes, 0.3);
  auto const relatives = bitkin::relatives_of(space, related);  // relatives[i] lists {sample, value}

  // The first sample is the father of the third.
  double const kinship = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), g)(0, 2);
  auto const first = bitkin::to_host(space, relatives)[0][0];
  require(first.sample == 2 && first.value == kinship && std::abs(kinship - 0.5) < 0.15, "dense_grm");
}

static void products_and_components(Space const& space) {
  auto const cohort = bitkin::io::read_genotypes("cohort");
  bitkin::GenotypeOperator const z(space, cohort.genotypes);  // or a GenotypeMatrix
  Kokkos::View<double**> const b("b", z.num_samples(), 8), c("c", z.num_samples(), 8);
  Kokkos::View<float**> const t("t", z.num_variants(), 8);
  Kokkos::deep_copy(space, b, 1);
  z.multiply_transposed(1, b, 0, t);  // T = Z' B
  z.multiply(2, t, 0, c);             // C = 2 Z T
  z.multiply_grm(1, b, -1, c);        // C = G B - C
  // Centered genotypes add up to 0.
  require(std::abs(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), c)(5, 7)) < 1e-6, "GenotypeOperator");

  bitkin::PcaOptions options;
  options.components = 3;
  bitkin::PcaResult const pcs = bitkin::pca(space, cohort.genotypes, options);
  bitkin::PcaProjection const placed = bitkin::project(space, cohort.genotypes, pcs);
  require(std::abs(placed.coordinate(0, 2) - pcs.coordinate(0, 2)) < 0.01, "pca");
}

void breeding_values(Space const& space) {
  auto const cohort = bitkin::io::read_genotypes("cohort");
  std::vector<double> weights(cohort.samples.size());
  for (std::size_t s = 0; s < weights.size(); ++s) weights[s] = static_cast<double>(s / 5 % 3 + s % 4);

  bitkin::RemlData data;
  data.phenotypes = weights;  // NaN for a sample without a record
  bitkin::RemlResult const fit = bitkin::reml(space, cohort.genotypes, data);
  std::vector<double> const values = bitkin::predict(space, cohort.genotypes, fit);
  require(fit.heritability.error > 0 && std::abs(values[0] - fit.breeding_values[0]) < 0.1, "reml");
}

void linkage(Space const& space) {
  auto const cohort = bitkin::io::read_genotypes("cohort");

  bitkin::Pruning const rule{1000, false, 50, 0.2};
  auto const variants = bitkin::prune(space, cohort.genotypes, bitkin::io::places_of(cohort.variants), rule).is_kept;
  auto const samples = bitkin::unrelated(space, cohort.genotypes).is_kept;
  require(std::count(samples.begin(), samples.end(), true) == 40 && variants.size() == 2000, "prune and unrelated");
}

int main(int argc, char** argv) {
  try {
    Kokkos::ScopeGuard const kokkos(argc, argv);
    Space const space;
    arrays();
    for (auto* const page : {from_a_file, products_and_components, breeding_values, linkage, grouping_by_key, steps,
                             team_counters, sparse_products, linear_systems, drift, genomes})
      page(space);
  } catch (std::exception const& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
