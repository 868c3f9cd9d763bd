#pragma once

// Conversions between haplotypes (one row each) and genotypes (one row per site). Each thread transposes a block of 16
// samples by 32 sites.

#include "worklets/genomes/rare_events.hpp"
#include "worklets/genotype/variant_counts.hpp"

#include <bitkin/core/genotype_codes.hpp>
#include <bitkin/worklets/genomes/detail/bit_rows.hpp>

namespace bitkin::genome_detail {

inline constexpr std::uint32_t low_bits = 0x55555555U;

/// The packed genotypes of a range of sites.
template <class Word>
struct CallRows {
  /// Neighbouring threads take a square of blocks, so that both their reads and their writes cover whole cache lines.
  static constexpr Index side = 16;

  Word* words;
  Index samples;
  Range sites;

  BITKIN_INLINE Word* row(Index site) const { return words + (site - sites.begin) * (row_pitch(samples) / 4); }
  BITKIN_INLINE Index sample_words() const { return ceil_div(samples, samples_per_word); }
  BITKIN_INLINE Range site_words() const { return {sites.begin / 32, ceil_div(sites.end, 32)}; }
  BITKIN_INLINE Index threads() const { return round_up(sample_words(), side) * round_up(site_words().size(), side); }

  /// Calls body(sample word, site word), unless the thread's block lies outside the matrix.
  template <class Body>
  BITKIN_INLINE void with_block_of(Index thread, Body const& body) const {
    Index const square = thread / (side * side);
    Index const across = ceil_div(sample_words(), side);
    Index const sample_word = square % across * side + thread % side;
    Index const site_word = site_words().begin + square / across * side + thread / side % side;
    if (sample_word < sample_words() && site_word < site_words().end) body(sample_word, site_word);
  }
};

struct CallGenotypes {
  /// The samples are the individuals of `first`, which may be empty, followed by those of `second`.
  Haplotypes first;
  Haplotypes second;
  Draws draws;
  RareEvents missing;
  CallRows<std::uint32_t> calls;
  bool gives_phases;

  BITKIN_INLINE void operator()(Index thread) const {
    calls.with_block_of(thread, [&](Index sample_word, Index site_word) {
      std::uint32_t block[32];
      BITKIN_UNROLL
      for (int r = 0; r < 32; ++r) {
        Index const haplotype = 32 * sample_word + r;
        Index const in_second = haplotype - 2 * first.individuals;
        block[r] = haplotype >= 2 * calls.samples
                       ? 0
                       : (in_second < 0 ? first.row(haplotype) : second.row(in_second))[site_word];
      }
      transpose_bits(block);
      auto const is_wanted = [&](Index site) { return site >= calls.sites.begin && site < calls.sites.end; };
      BITKIN_UNROLL
      for (int r = 0; r < 32; ++r) {
        std::uint32_t const other = gives_phases ? block[r] : block[r] >> 1;
        std::uint32_t const any = (block[r] | other) & low_bits;
        std::uint32_t const both = block[r] & other & low_bits;
        if (is_wanted(32 * site_word + r)) calls.row(32 * site_word + r)[sample_word] = ~(any | both << 1);
      }
      missing.draw(32 * samples_per_word, draws.stream(Purpose::missing_calls, sample_word, site_word), [&](int call) {
        Index const site = 32 * site_word + call / samples_per_word;
        if (!is_wanted(site)) return;
        Index const shift = 2 * (call % samples_per_word);
        std::uint32_t& codes = calls.row(site)[sample_word];
        codes = (codes & ~(3U << shift)) | missing_code << shift;
      });
    });
  }
};

struct CountAlleles {
  CallRows<std::uint32_t const> calls;
  genotype_detail::AlleleCounts* counts;

  BITKIN_INLINE void operator()(Index i) const {
    counts[i] = genotype_detail::count_variant(reinterpret_cast<std::uint8_t const*>(calls.row(calls.sites.begin + i)),
                                               calls.samples);
  }
};

/// Gives each heterozygote its known phase, or a random one. A missing call gets two alleles drawn from the site's
/// called alleles, or two zeros if the site has no calls.
struct PhaseGenotypes : CountAlleles {
  /// Its words are null if no phase is known.
  CallRows<std::uint32_t const> phases;
  Draws draws;
  Haplotypes founders;

  BITKIN_INLINE void operator()(Index thread) const {
    calls.with_block_of(thread, [&](Index sample_word, Index site_word) {
      PhiloxStream stream = draws.stream(Purpose::phase, sample_word, site_word);
      std::uint32_t block[32]{};
      BITKIN_DO_NOT_UNROLL
      for (Index site = 32 * site_word; site < min(32 * site_word + 32, calls.sites.end); ++site) {
        std::uint32_t const codes = without_padding(calls.row(site)[sample_word], sample_word, calls.samples);
        std::uint32_t const phase = phases.words == nullptr ? low_bits : phases.row(site)[sample_word];
        block[site % 32] = alleles_of(codes, phase, counts[site - calls.sites.begin], stream);
      }
      transpose_bits(block);
      for (Index haplotype = 32 * sample_word; haplotype < min(32 * sample_word + 32, 2 * calls.samples); ++haplotype)
        founders.row(haplotype)[site_word] = block[haplotype % 32];
    });
  }

  BITKIN_INLINE std::uint32_t alleles_of(std::uint32_t codes, std::uint32_t phase,
                                         genotype_detail::AlleleCounts const& count, PhiloxStream& stream) const {
    auto const called_alleles = static_cast<std::uint32_t>(2 * (calls.samples - count.missing));
    std::uint32_t const homozygous = ~codes & ~codes >> 1 & low_bits;
    std::uint32_t const heterozygous = ~codes & codes >> 1 & low_bits;
    std::uint32_t const is_unknown = phase ^ phase >> 1;
    std::uint32_t const coins = (stream.next() & is_unknown) | (~phase & ~is_unknown);
    std::uint32_t alleles = 3 * homozygous | (heterozygous & coins) | (heterozygous & ~coins) << 1;
    for (std::uint32_t rest = 3 * missing_bits(codes); rest != 0 && called_alleles > 0; rest &= rest - 1)
      alleles |= stream.below(called_alleles) < static_cast<std::uint32_t>(count.alleles) ? 1U << lowest_bit(rest) : 0;
    return alleles;
  }
};

/// Sums over individuals and units.
struct CountHeterozygous {
  Haplotypes population;

  BITKIN_INLINE void operator()(Index i, Index& count) const {
    Index const individual = i / population.row_units();
    Unit const first = population.units(2 * individual)[i % population.row_units()];
    Unit const second = population.units(2 * individual + 1)[i % population.row_units()];
    for (int w = 0; w < unit_words; ++w) count += popcount(first.words[w] ^ second.words[w]);
  }
};

struct ScoreIndividuals {
  Haplotypes population;
  int const* sites;
  int const* weights;
  Index count;
  Index* scores;

  BITKIN_INLINE void operator()(Index individual) const {
    Index score = 0;
    for (Index k = 0; k < count; ++k) {
      auto const allele = [&](Index haplotype) {
        return population.row(haplotype)[sites[k] / 32] >> sites[k] % 32 & 1;
      };
      score += Index{weights[k]} * (allele(2 * individual) + allele(2 * individual + 1));
    }
    scores[individual] = score;
  }
};

}  // namespace bitkin::genome_detail
