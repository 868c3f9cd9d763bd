#pragma once

// A gamete follows one of its parent's two strands. It switches strands at each crossover, and with probability 1/2 at
// the start of each chromosome. It is built in pieces of 4,096 sites, which draw their switches independently. Each
// unit is copied whole from the strand on which it ends, and the few units that contain a switch are then corrected.

#include "worklets/genomes/rare_events.hpp"

#include <bitkin/worklets/genomes/detail/bit_rows.hpp>
#include <bitkin/worklets/genomes/types.hpp>

namespace bitkin::genome_detail {

/// One bit of a 32-bit word represents each unit of a piece.
inline constexpr int piece_units = 32;
inline constexpr int piece_sites = piece_units * unit_sites;
static_assert(piece_sites <= RareEvents::max_trials);

inline constexpr Index one_morgan = Index{1} << 32;

template <class T>
using HostTable = std::vector<T>;
template <class T>
using RawTable = T const*;

template <template <class> class Table>
struct MapTables {
  /// Each site's genetic position in units of 2^-32 Morgans, with the chromosomes laid end to end.
  Table<Index> positions;
  /// A guide table for searches: guide[k] is the first site past the position k << guide_shift, or the last site.
  Table<int> guide;
  int guide_shift = 0;
  /// Each chromosome's first site, followed by the number of sites.
  Table<int> chromosome_starts;
  /// For each piece, the first chromosome that does not start before it.
  Table<int> first_chromosomes;
};

MapTables<HostTable> tables_of(GeneticMap const& map);

/// Turns a uniform word into a Poisson variate of mean 1, whose probabilities are accurate to 2^-31.
BITKIN_INLINE int crossovers_in_morgan(std::uint32_t uniform) {
  constexpr std::uint32_t none = 0x5E2D58D9;  // 2^32 / e
  int count = 0;
  for (std::uint32_t term = none; term != 0 && uniform >= term; term /= ++count) uniform -= term;
  return count;
}

struct ParentList {
  /// If null, the candidates are 0, 1, ..., size - 1.
  int const* candidates = nullptr;
  std::uint32_t size = 0;

  BITKIN_INLINE int choose(PhiloxStream& stream) const {
    std::uint32_t const candidate = stream.below(size);
    return candidates != nullptr ? candidates[candidate] : static_cast<int>(candidate);
  }
};

/// Draws the parents of each offspring of one generation.
struct ParentSampler {
  Draws draws;
  std::uint64_t cloning = 0;
  ParentList fathers;
  ParentList mothers;

  BITKIN_INLINE Parents parents_of(Index offspring) const {
    PhiloxStream stream = draws.stream(Purpose::parents, offspring);
    bool const is_clone = stream.next_64() >> (64 - probability_bits) < cloning;
    int const father = fathers.choose(stream);
    return {father, is_clone ? Parents::nobody : mothers.choose(stream)};
  }
};

struct Meiosis {
  MapTables<RawTable> map;
  int sites;
  RareEvents mutations;
  ParentSampler sampler;
  Haplotypes parents;
  Haplotypes offspring;

  BITKIN_INLINE int pieces() const { return static_cast<int>(ceil_div(sites, piece_sites)); }
  BITKIN_INLINE int units() const { return static_cast<int>(parents.row_units()); }
};

class Gamete {
 public:
  /// `number` is the gamete's row among the offspring's haplotypes.
  BITKIN_INLINE Gamete(Meiosis const& meiosis, Index number)
      : meiosis_(meiosis), number_(number), output_(meiosis.offspring.units(number)) {
    Parents const parents = meiosis.sampler.parents_of(number / 2);
    bool const is_clone = parents.mother == Parents::nobody;
    Index const parent = is_clone || number % 2 == 0 ? parents.father : parents.mother;
    first_strand_ = meiosis.parents.units(2 * parent + (is_clone ? number % 2 : 0));
    second_strand_ = is_clone ? first_strand_ : meiosis.parents.units(2 * parent + 1);
  }

  /// Bit u is set if the piece has an odd number of switches up to the end of its unit u. Calls inside(site) for each
  /// switch that is not between two units.
  template <class Inside>
  BITKIN_INLINE std::uint32_t strands_in(int piece, Inside const& inside) const {
    std::uint32_t strands = 0;
    for_each_switch(piece, [&](int site) {
      strands ^= ~0U << site / unit_sites % piece_units;
      if (site % unit_sites != 0) inside(site);
    });
    return strands;
  }

  /// The lowest bit of `which` selects the strand.
  BITKIN_INLINE Unit const* strand(std::uint32_t which) const {
    return which % 2 == 0 ? first_strand_ : second_strand_;
  }
  BITKIN_INLINE Unit* output() const { return output_; }

  /// The bits that switch the sites that precede `site` within its unit to the other strand.
  BITKIN_INLINE Unit correction(int site) const {
    Unit bits = first_strand_[site / unit_sites];
    Unit const second = second_strand_[site / unit_sites];
    BITKIN_UNROLL
    for (int word = 0; word < unit_words; ++word) {
      int const before = site % unit_sites - 32 * word;
      std::uint32_t const mask = before >= 32 ? ~0U : before <= 0 ? 0U : (1U << before) - 1;
      bits.words[word] = (bits.words[word] ^ second.words[word]) & mask;
    }
    return bits;
  }

  /// Corrects the units that contain a switch. Call it after copying the piece's units.
  BITKIN_INLINE void correct(int piece) const {
    strands_in(piece, [&](int site) {
      Unit const bits = correction(site);
      for (int word = 0; word < unit_words; ++word) output_[site / unit_sites].words[word] ^= bits.words[word];
    });
  }

  BITKIN_INLINE void mutate(int piece) const {
    int const first = piece * piece_sites;
    meiosis_.mutations.draw(end_of(piece) - first, stream(Purpose::site_mutations, piece), [&](int trial) {
      meiosis_.offspring.row(number_)[(first + trial) / 32] ^= 1U << trial % 32;
    });
  }

 private:
  BITKIN_INLINE PhiloxStream stream(Purpose purpose, Index part) const {
    return meiosis_.sampler.draws.stream(purpose, number_, part);
  }

  BITKIN_INLINE int end_of(int piece) const {
    return static_cast<int>(min(Index{piece + 1} * piece_sites, meiosis_.sites));
  }

  /// Calls visit(site), in no particular order, for each switch between a site of the piece and the site before it.
  template <class Visit>
  BITKIN_INLINE void for_each_switch(int piece, Visit const& visit) const {
    if (first_strand_ == second_strand_) return;
    MapTables<RawTable> const& map = meiosis_.map;
    int const end = end_of(piece);
    int chromosome = map.first_chromosomes[piece];
    for (std::uint32_t coins = 0; map.chromosome_starts[chromosome] < end; ++chromosome) {
      if (chromosome % 32 == 0 || chromosome == map.first_chromosomes[piece])
        coins = stream(Purpose::assortment, chromosome / 32).next();
      if ((coins >> chromosome % 32 & 1) != 0) visit(map.chromosome_starts[chromosome]);
    }

    // Crossovers are drawn per whole Morgan, so pieces that overlap the same Morgan see the same crossovers.
    Range const span{map.positions[piece == 0 ? 0 : piece * piece_sites - 1], map.positions[end - 1]};
    for (Index morgan = span.begin >> 32; span.size() > 0 && morgan * one_morgan < span.end; ++morgan) {
      PhiloxStream random = stream(Purpose::crossovers, morgan);
      for (int left = crossovers_in_morgan(random.next()); left > 0; --left) {
        Index const position = morgan * one_morgan + random.next();
        if (position >= span.begin && position < span.end) visit(first_site_past(position));
      }
    }
  }

  BITKIN_INLINE int first_site_past(Index position) const {
    MapTables<RawTable> const& map = meiosis_.map;
    int low = map.guide[position >> map.guide_shift];
    for (int high = map.guide[(position >> map.guide_shift) + 1]; low < high;) {
      int const middle = low + (high - low) / 2;
      if (map.positions[middle] > position) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  Meiosis const& meiosis_;
  Index number_;
  Unit* output_;
  Unit const* first_strand_;
  Unit const* second_strand_;
};

/// One thread makes a whole gamete.
struct MakeGamete : Meiosis {
  // GCC would otherwise leave calls in the loop over pieces, which cost a tenth of the speed.
  [[gnu::flatten]] BITKIN_INLINE void operator()(Index number) const {
    Gamete const gamete(*this, number);
    std::uint32_t strands = 0;
    for (int piece = 0; piece < pieces(); ++piece) {
      bool needs_correction = false;
      strands = gamete.strands_in(piece, [&](int /*site*/) { needs_correction = true; }) ^ (0U - (strands >> 31));
      auto const end = static_cast<int>(min(Index{piece + 1} * piece_units, units()));
      for (int unit = piece * piece_units; unit < end; ++unit)
        gamete.output()[unit] = gamete.strand(strands >> unit % piece_units)[unit];
      if (needs_correction) gamete.correct(piece);
      gamete.mutate(piece);
    }
  }
};

}  // namespace bitkin::genome_detail
