#include "benchmarks/product/trials.hpp"

#include "benchmarks/grm/command_files.hpp"
#include "benchmarks/harness/scramble.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/worklets/product.hpp>

#include <cmath>
#include <numeric>
#include <random>

namespace bitkin::bench {
namespace {

void check_product(Cohort const& cohort, bool is_transposed, std::vector<double> const& b,
                   std::vector<double> const& c) {
  GenotypeSource const& source = cohort.source();
  std::vector<VariantCounts> const counts = count_by_variant(source, std::vector<bool>(cohort.samples(), true));
  Index const terms = is_transposed ? cohort.samples() : cohort.variants();
  Index const rows = is_transposed ? cohort.variants() : cohort.samples();
  std::vector<double> z(terms);
  for (Index probe = 0; probe < 64; ++probe) {
    Index const row = probe * (rows - 1) / 63;
    for (Index t = 0; t < terms; ++t) {
      Index const v = is_transposed ? row : t;
      Index const s = is_transposed ? t : row;
      int const call = call_of_code(code_at(source.rows[v * source.pitch() + s / 4], s));
      double const p = counts[v].all.frequency();
      z[t] = call == missing_call || p == 0 || p == 1 ? 0 : (call - 2 * p) / std::sqrt(2 * p * (1 - p));
    }
    auto const dot = [terms](double const* u, double const* v) { return std::inner_product(u, u + terms, v, 0.0); };
    for (Index column = 0; column < static_cast<Index>(b.size()) / terms; ++column) {
      double const* const own = &b[column * terms];
      if (!(std::abs(c[column * rows + row] - dot(z.data(), own)) <=
            1e-10 * std::sqrt(dot(z.data(), z.data()) * dot(own, own))))
        throw Error("row {} of column {} is {}, not {}", row, column, c[column * rows + row], dot(z.data(), own));
    }
  }
}

/// Of a random combination of the eigenvectors, relative to the first eigenvalue. The files' six digits add about 2e-6.
double residual_of(Cohort const& cohort, std::string const& prefix) {
  std::ifstream value_file(prefix + ".eigenval");
  std::vector<double> const values{std::istream_iterator<double>(value_file), {}};
  std::ifstream file(prefix + ".eigenvec");
  std::string word;
  std::getline(file, word);
  bool const has_families = word.rfind("#FID", 0) == 0;
  Index const n = cohort.samples();
  std::vector<double> mixed(n);
  std::vector<double> difference(n);
  for (Index s = 0; s < n; ++s) {
    if (has_families) file >> word;
    file >> word;
    for (std::size_t c = 0; c < values.size() && file >> word; ++c) {
      double const term =
          (scramble(c) % 2 == 0 ? 1 : -1) * std::stod(word) / std::sqrt(static_cast<double>(values.size()));
      mixed[s] += term;
      difference[s] += values[c] * term;
    }
  }
  if (values.empty() || !file ||
      std::abs(std::inner_product(mixed.begin(), mixed.end(), mixed.begin(), 0.0) - 1) > 1e-4)
    throw Error("the eigenvectors are incomplete or not orthonormal");
  ProductOptions options;
  options.device = GrmDevice::cpu;
  GenotypeOperator(Kokkos::DefaultHostExecutionSpace(), cohort.source(), options)
      .multiply_grm(1, DenseBlock{mixed.data(), false, n}, -1, DenseBlock{difference.data(), false, n});
  return std::sqrt(std::inner_product(difference.begin(), difference.end(), difference.begin(), 0.0)) / values[0];
}

}  // namespace

Trial product_trial(Cohort const& cohort, Memory memory, bool is_transposed, Index columns,
                    DenseProduct const& multiply) {
  std::vector<double> values((is_transposed ? cohort.samples() : cohort.variants()) * columns);
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  for (double& value : values) value = normal(random);
  auto const b_bytes = static_cast<Index>(values.size() * sizeof(double));
  Index const entries = (is_transposed ? cohort.variants() : cohort.samples()) * columns;
  Bytes const b = allocate(memory, b_bytes);
  Bytes const c = allocate(memory, 8 * entries);
  auto const copy = [memory](void* to, void const* from, Index bytes) {
    memory == Memory::device ? copy_bytes(to, from, bytes) : void(std::memcpy(to, from, bytes));
  };
  copy(b.get(), values.data(), b_bytes);
  return {[=] { multiply(reinterpret_cast<double const*>(b.get()), reinterpret_cast<double*>(c.get())); },
          [=, &cohort] {
            std::vector<double> found(entries);
            copy(found.data(), c.get(), 8 * entries);
            check_product(cohort, is_transposed, values, found);
          }};
}

Trial pca_trial(std::shared_ptr<Cohort> const& cohort, Words words, double tolerance) {
  auto const files = std::make_shared<Files>(*cohort);
  words.insert(words.end(), {"--bfile", files->path("in"), "--out", files->path("out")});
  auto const residual = std::make_shared<double>();
  auto const check = [=] {
    *residual = residual_of(*cohort, files->path("out"));
    if (!(*residual <= tolerance)) throw Error("the residual is {:.2g} of the first eigenvalue", *residual);
  };
  return {[=] { execute(words, files->path("transcript")); }, check,
          [=] { return fmt::format("residual of the files {:.1e}", *residual); }};
}

}  // namespace bitkin::bench
