// With all its calls, a sample's coordinates are y = L' z. If it has only the variants of the rows K of L, y shrinks.
// So z is fitted by L a at those variants, and the coordinates are those of that fit: L' L (K' K)^-1 K' z.

#include "core/system/limits.hpp"
#include "worklets/genotype/device_choice.hpp"
#include "worklets/genotype/shared_product.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/worklets/pca.hpp>
#include <bitkin/worklets/product.hpp>

#include <cmath>
#include <numeric>

namespace bitkin {
namespace {

using dense::Matrix;
using dense::OwnedMatrix;
using genotype_detail::sum_over;

constexpr genotype_detail::ArgumentCheck require{"project"};

/// Adds l l' to a lower triangle that is packed by rows, where l is a row of the loadings.
void add_outer_product(Matrix const& loadings, Index variant, double* triangle) {
  for (Index i = 0; i < loadings.columns; ++i) {
    for (Index j = 0; j <= i; ++j) *triangle++ += loadings(variant, i) * loadings(variant, j);
  }
}

std::vector<double> gram_of(Matrix const& loadings) {
  std::vector<double> triangle(triangle_size(loadings.columns));
  for (Index v = 0; v < loadings.rows; ++v) add_outer_product(loadings, v, triangle.data());
  return triangle;
}

/// Calls visit(sample) for each missing call of a packed row or a row of dosages among `samples`.
template <class Visit>
void for_each_missing(std::byte const* row, bool has_dosages, Range samples, Visit const& visit) {
  for (Index s = samples.begin; s < samples.end && has_dosages; ++s) {
    if (std::isnan(reinterpret_cast<float const*>(row)[s])) visit(s);
  }
  for (Index word = samples.begin / samples_per_word; word * samples_per_word < samples.end && !has_dosages; ++word) {
    std::uint32_t const codes = without_padding(reinterpret_cast<std::uint32_t const*>(row)[word], word, samples.end);
    for (std::uint32_t bits = missing_bits(codes); bits != 0; bits &= bits - 1)
      visit(word * samples_per_word + lowest_bit(bits) / 2);
  }
}

/// Column s of `lacking` receives the sum of l l' over the variants at which sample s is missing, and then their
/// number.
void add_missing_calls(GenotypeSource const& genotypes, Matrix const& loadings, Matrix const& lacking, int threads) {
  bool const has_dosages = bool(genotypes.read_dosages);
  Index const row_bytes = has_dosages ? genotypes.num_samples * Index{sizeof(float)} : genotypes.pitch();
  Index const height = ceil_div(8 * mebibyte, row_bytes + lacking.rows * Index{sizeof(double)});
  std::vector<std::byte> rows(height * row_bytes);
  for (Index piece = 0; piece < ceil_div(genotypes.num_variants, height); ++piece) {
    Range const chunk = piece_of({0, genotypes.num_variants}, height, piece);
    OwnedMatrix const terms(lacking.rows, chunk.size());
    for_each_piece(chunk, ceil_div(256 << 10, row_bytes), threads, [&](Range some) {
      std::byte* const to = &rows[(some.begin - chunk.begin) * row_bytes];
      has_dosages ? genotypes.read_dosages(some, reinterpret_cast<float*>(to))
                  : read_rows(genotypes, some, reinterpret_cast<std::uint8_t*>(to));
      for (Index v = some.begin; v < some.end; ++v) {
        add_outer_product(loadings, v, &terms(0, v - chunk.begin));
        terms(terms.rows - 1, v - chunk.begin) = 1;
      }
    });
    for_each_piece({0, genotypes.num_samples}, 256, threads, [&](Range samples) {
      for (Index v = 0; v < chunk.size(); ++v) {
        for_each_missing(&rows[v * row_bytes], has_dosages, samples, [&](Index s) {
          std::transform(&terms(0, v), &terms(0, v) + terms.rows, &lacking(0, s), &lacking(0, s), std::plus<>());
        });
      }
    });
  }
}

/// Solves A x = y in place by Cholesky's method. Returns false if A has next to nothing of `whole` in some direction.
bool solve(std::vector<double>& a, std::vector<double> const& whole, std::vector<double>& y) {
  auto const size = static_cast<Index>(y.size());
  auto const row = [&](Index i) { return &a[triangle_size(i)]; };
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) {
      double const rest = row(i)[j] - std::inner_product(row(i), row(i) + j, row(j), 0.0);
      if (j == i && !(rest > 1e-10 * whole[triangle_size(i) + i])) return false;
      row(i)[j] = j < i ? rest / row(j)[j] : std::sqrt(rest);
    }
    y[i] = (y[i] - std::inner_product(row(i), row(i) + i, y.begin(), 0.0)) / row(i)[i];
  }
  for (Index i = size - 1; i >= 0; --i) {
    y[i] /= row(i)[i];
    for (Index j = 0; j < i; ++j) y[j] -= row(i)[j] * y[i];
  }
  return true;
}

/// Turns Z L into coordinates. `present` is the Gram matrix of the genotypes' variants, and `whole` that of the
/// model's.
void correct(Matrix const& scores, std::vector<double> const& whole, std::vector<double> const& present,
             Matrix const& lacking, int threads) {
  Index const k = scores.columns;
  for_each_piece({0, scores.rows}, 256, threads, [&](Range samples) {
    std::vector<double> y(k);
    for (Index s = samples.begin; s < samples.end; ++s) {
      std::vector<double> a = present;
      if (lacking.columns > 0) std::transform(a.begin(), a.end(), &lacking(0, s), a.begin(), std::minus<>());
      for (Index c = 0; c < k; ++c) y[c] = scores(s, c);
      bool const is_placed = solve(a, whole, y);
      for (Index c = 0; c < k; ++c) {
        scores(s, c) = is_placed ? 0 : std::nan("");
        for (Index j = 0; j < k; ++j) scores(s, c) += whole[triangle_size(max(c, j)) + min(c, j)] * y[j];
      }
    }
  });
}

}  // namespace

PcaProjection project(AnySpace const& space, GenotypeSource const& genotypes, PcaModel const& model,
                      std::vector<VariantMatch> const& matches, PcaOptions const& options) {
  Index const k = model.components;
  Index const samples = genotypes.num_samples;
  Index const variants = genotypes.num_variants;
  require(k >= 1 && k <= max_components && static_cast<Index>(model.loadings.size()) == model.num_variants() * k,
          "the model has {} loadings for {} variants and {} components", model.loadings.size(), model.num_variants(),
          k);
  Index const matched =
      matches.empty() && !options.share.sum ? model.num_variants() : static_cast<Index>(matches.size());
  require(matched == variants, "the genotypes have {} variants; expected {}", variants, matched);
  require(!genotypes.on_device, "the genotypes must be readable on the host");
  ScopedRegion const region("bitkin::pca::project");

  ProductOptions chosen;
  static_cast<DeviceOptions&>(chosen) = options;
  Index const limit = options.host_memory > 0 ? options.host_memory : usable_memory() / 2;
  Index const own_bytes =
      Index{sizeof(double)} * (variants * (k + 1) + samples * (k + triangle_size(k) + 2)) + 16 * mebibyte;
  chosen.host_memory = max(limit - own_bytes, 1);
  PcaProjection result;
  try {
    result.plan = plan_product(space, genotypes, chosen);
  } catch (MemoryError const& error) {
    if (error.on_device) throw;
    throw MemoryError(fmt::format("project: {} components of {} samples", k, samples), false,
                      error.needed + static_cast<double>(own_bytes + 8 * variants), limit);
  }

  OwnedMatrix const loadings(variants, k);
  for (Index v = 0; v < variants; ++v) {
    VariantMatch const match = matches.empty() ? VariantMatch{v} : matches[v];
    require(match.reference >= 0 && match.reference < model.num_variants(), "variant {} matches none of the model's",
            v);
    double const p = model.frequencies[match.reference];
    chosen.frequencies.push_back(match.is_flipped ? 1 - p : p);
    for (Index c = 0; c < k; ++c) loadings(v, c) = (match.is_flipped ? -1 : 1) * model.loading(match.reference, c);
  }
  OwnedMatrix scores(samples, k);
  Index missing_calls = 0;
  {
    GenotypeOperator const z(space, genotypes, chosen);
    z.multiply(1, genotype_detail::block_of(loadings), 0, genotype_detail::block_of(scores));
    missing_calls = sum_over(options.share, z.summary().missing_calls);
  }
  OwnedMatrix const lacking(triangle_size(k) + 1, missing_calls > 0 ? samples : 0);
  if (missing_calls > 0) add_missing_calls(genotypes, loadings, lacking, options.threads);
  std::vector<double> present = gram_of(loadings);
  sum_over(options.share, scores.data, samples * k);
  sum_over(options.share, lacking.data, lacking.rows * lacking.columns);
  sum_over(options.share, present.data(), triangle_size(k));
  correct(scores, gram_of({const_cast<double*>(model.loadings.data()), model.num_variants(), k}), present, lacking,
          options.threads);

  result.num_samples = samples;
  result.coordinates = std::move(scores).release();
  result.calls.assign(samples, sum_over(options.share, variants));
  for (Index s = 0; s < lacking.columns; ++s) result.calls[s] -= static_cast<Index>(lacking(lacking.rows - 1, s));
  return result;
}

}  // namespace bitkin
