#include "io/genotypes/chromosomes/ploidy.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/genotype_subsets.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace bitkin::io {
namespace {

constexpr Index max_samples = 1024;
/// A chromosome is read until a sample is expected to have this many heterozygous calls, or up to a limit.
constexpr double enough_hets = 100;
constexpr Index max_variants = 8192;
constexpr Index min_variants = 4;
constexpr std::size_t baseline_chromosomes = 256;

/// Calls visit(i) for each i in [0, count) until it returns false, in a golden-ratio order in which every prefix is
/// spread evenly. A simple stride would not do, because files often alternate males and females.
template <class Visit>
void visit_evenly(Index count, Visit const& visit) {
  auto step = static_cast<Index>(0.618034 * static_cast<double>(count)) + 1;
  while (std::gcd(step, count) > 1) ++step;
  for (Index i = 0; i < count && visit(i * step % count);) ++i;
}

/// Takes equally many males, females and samples of unknown sex, so that a few bulls among many cows are not missed.
std::vector<bool> choose_samples(std::vector<Sample> const& samples) {
  std::array<std::vector<Index>, 3> by_sex;
  for (std::size_t s = 0; s < samples.size(); ++s)
    by_sex[static_cast<int>(samples[s].sex)].push_back(static_cast<Index>(s));
  std::sort(by_sex.begin(), by_sex.end(), [](auto const& a, auto const& b) { return a.size() < b.size(); });
  std::vector<bool> chosen(samples.size());
  Index left = max_samples;
  Index groups = by_sex.size();
  for (std::vector<Index> const& group : by_sex) {
    Index const left_after = left - left / groups--;
    visit_evenly(static_cast<Index>(group.size()), [&](Index i) {
      chosen[group[i]] = true;
      return --left > left_after;
    });
  }
  return chosen;
}

/// Observed and expected counts of one sample, or of several together.
struct Counts {
  double hets = 0;
  double expected_hets = 0;
  double calls = 0;
  double expected_calls = 0;

  void add(Counts const& other, double sign = 1) {
    hets += sign * other.hets;
    expected_hets += sign * other.expected_hets;
    calls += sign * other.calls;
    expected_calls += sign * other.expected_calls;
  }
  double het_ratio() const { return expected_hets > 0 ? hets / expected_hets : 1; }
  double call_ratio() const { return expected_calls > 0 ? calls / expected_calls : 1; }
};

/// The calls sampled from one chromosome.
struct SampledCalls {
  Index pitch = 0;
  std::vector<std::uint32_t> rows;
  Index variants = 0;
  Index polymorphic = 0;
  /// The sums of 2pq and of its square over the variants.
  double sum = 0;
  double sum_of_squares = 0;
  /// Per-sample counts. The expectations assume Hardy-Weinberg proportions and no missing calls.
  std::vector<Counts> counts;

  std::uint32_t code(Index variant, Index sample) const {
    return code_at(rows[variant * pitch + sample / samples_per_word], sample);
  }

  void count_next_row() {
    auto const samples = static_cast<Index>(counts.size());
    std::uint32_t* const row = &rows[variants++ * pitch];
    Index const words = ceil_div(samples, samples_per_word);
    double alleles = 0;
    double copies = 2 * static_cast<double>(samples);
    for (Index w = 0; w < words; ++w) {
      row[w] = without_padding(row[w], w, samples);
      alleles += count_alleles(row[w]);
      copies -= 2 * popcount(missing_bits(row[w]));
    }
    double const expected = copies > 0 ? 2 * alleles * (copies - alleles) / (copies * (copies - 1)) : 0;
    polymorphic += expected > 0 ? 1 : 0;
    sum += expected;
    sum_of_squares += expected * expected;
    for (Index w = 0; w < words; ++w) {
      Counts* const own = &counts[w * samples_per_word];
      for (std::uint32_t bits = ~row[w] & row[w] >> 1 & 0x55555555U; bits != 0; bits &= bits - 1)
        ++own[lowest_bit(bits) / 2].hets;
      for (std::uint32_t bits = missing_bits(row[w]); bits != 0; bits &= bits - 1)
        own[lowest_bit(bits) / 2].add({0, expected, 1, 0}, -1);
    }
  }
};

SampledCalls read_calls(GenotypeSource const& genotypes, std::vector<std::int32_t> const& variants, Index limit) {
  // Read runs of adjacent variants, which take a disk no longer than a single one.
  constexpr Index run = 8;
  Range const all{0, static_cast<Index>(variants.size())};
  SampledCalls calls{genotypes.pitch() / 4};
  calls.counts.resize(genotypes.num_samples);
  visit_evenly(ceil_div(all.size(), run), [&](Index piece) {
    Range const some = piece_of(all, run, piece);
    calls.rows.resize((calls.variants + some.size()) * calls.pitch);
    read_rows(with_variants(genotypes, {variants.begin() + some.begin, variants.begin() + some.end}), {0, some.size()},
              reinterpret_cast<std::uint8_t*>(&calls.rows[calls.variants * calls.pitch]));
    for (Index v = 0; v < some.size(); ++v) calls.count_next_row();
    return calls.sum < enough_hets && calls.variants < limit;
  });
  auto const count = static_cast<double>(calls.variants);
  for (Counts& own : calls.counts) own.add({0, calls.sum, count, count});
  return calls;
}

Counts total_of(std::vector<Counts> const& counts) {
  Counts total;
  for (Counts const& own : counts) total.add(own);
  return total;
}

/// A deficit of heterozygous or called genotypes that suggests a sex chromosome or MT.
struct Deficit {
  ChromosomeKind kind = ChromosomeKind::autosome;
  /// The deficit as a fraction of the expected count, and its standard error on an autosome.
  double share = 0;
  double error = 1;
  Index samples = 0;
  std::string observation;

  double z() const { return share / error; }
  bool operator<(Deficit const& other) const { return z() < other.z(); }
};

/// Compares one chromosome with the rest of the genome, sample by sample.
class Comparison {
 public:
  Comparison(SampledCalls const& calls, std::vector<Counts> const& rest, std::vector<Sex> const& sexes,
             bool is_suspected)
      : calls_(calls), rest_(rest), is_suspected_(is_suspected), counts_(calls.counts) {
    for (Index s = 0; s < static_cast<Index>(sexes.size()); ++s) {
      // Inbred lines and failed samples are uninformative.
      bool const has_baseline = rest[s].expected_hets >= 3;
      if (has_baseline) counts_[s].expected_hets *= rest[s].het_ratio();
      if (has_baseline && rest[s].het_ratio() < 0.25) counts_[s].hets = counts_[s].expected_hets = 0;
      counts_[s].expected_calls *= rest[s].call_ratio();
      if (rest[s].call_ratio() < 0.5) counts_[s].calls = counts_[s].expected_calls = 0;
      has_baseline_ = has_baseline_ || has_baseline;
      all_.push_back(s);
      (sexes[s] == Sex::male ? males_ : sexes[s] == Sex::female ? females_ : unrecorded_).push_back(s);
    }
  }

  Counts total() const { return total_of(counts_); }

  /// Returns the most significant deficit, if any.
  Deficit deficit() const {
    if (!has_baseline_) return {};
    Deficit const y = uncalled_sex(females_, males_, ChromosomeKind::y, "females");
    Deficit const w = uncalled_sex(males_, females_, ChromosomeKind::w, "males");
    if (Deficit const& uncalled = std::max(y, w); uncalled.z() > 5) return uncalled;
    if (informative(all_).empty()) return std::max(y, w);
    // A few fixed differences between two populations have no heterozygote either.
    if (total().het_ratio() <= 0.1)
      return std::max({y, w, is_suspected_ || calls_.polymorphic >= 10 ? haploid_in_all() : Deficit{}});
    bool const records_contradict = has_normal_hets(males_) && has_normal_hets(females_);
    // Some programs give everyone the same sex.
    bool const records_are_uninformative = males_.size() == all_.size() || females_.size() == all_.size();
    return std::max({y, w, haploid_sex(males_, females_, "males"), haploid_sex(females_, males_, "females"),
                     records_contradict ? Deficit{} : split(records_are_uninformative ? all_ : unrecorded_)});
  }

  bool is_normal_in_all() const { return is_normal(all_) && total().call_ratio() >= 0.7; }
  bool is_normal_in_males() const { return is_normal(males_); }

 private:
  using Group = std::vector<Index>;

  template <class Test>
  Group select(Group const& group, Test const& test) const {
    Group selected;
    std::copy_if(group.begin(), group.end(), std::back_inserter(selected), [&](Index s) { return test(counts_[s]); });
    return selected;
  }

  static Counts sum_of(std::vector<Counts> const& counts, Group const& group) {
    Counts sum;
    for (Index const s : group) sum.add(counts[s]);
    return sum;
  }

  Counts sum_of(Group const& group) const { return sum_of(counts_, group); }

  Group informative(Group const& group) const {
    return select(group, [&](Counts const& own) { return own.expected_hets > calls_.sum / 10; });
  }

  bool has_normal_hets(Group const& group) const {
    Counts const sum = sum_of(group);
    return sum.hets >= 20 && sum.het_ratio() >= 0.7;
  }

  /// Looks for a split regardless of recorded sex, since some files give everyone the same sex.
  bool is_normal(Group const& group) const {
    return calls_.polymorphic >= 5 && has_normal_hets(group) && split(group).z() < 3;
  }

  /// The squared coefficient of variation of an outbred diploid's heterozygous calls, if its haplotypes were drawn from
  /// these homozygous samples. It is large for a short region or a cross, which have few haplotypes. Returns nullopt if
  /// the samples all share about the same haplotype.
  std::optional<double> variation_among(Group const& homozygous) const {
    Group few;
    visit_evenly(static_cast<Index>(homozygous.size()), [&](Index i) {
      few.push_back(homozygous[i]);
      return few.size() < 24;
    });
    double pairs = 0;
    double sum = 0;
    double sum_of_squares = 0;
    for (std::size_t i = 0; i < few.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        double differences = 0;
        for (Index v = 0; v < calls_.variants; ++v) {
          std::uint32_t const first = calls_.code(v, few[i]);
          differences += first % 3 == 0 && calls_.code(v, few[j]) == 3 - first ? 1 : 0;
        }
        ++pairs;
        sum += differences;
        sum_of_squares += differences * differences;
      }
    }
    if (pairs == 0) return 0;
    if (sum / pairs < calls_.sum / 5) return std::nullopt;
    return sum_of_squares * pairs / (sum * sum) - 1;
  }

  /// Two haplotypes that never pair up, in samples that lack heterozygotes elsewhere too, suggest two populations.
  bool could_be_fixed_differences(double variation) const {
    return !is_suspected_ && variation > 0.5 && total_of(rest_).het_ratio() < 0.95;
  }

  /// The standard error of the group's ratio of observed to expected heterozygous calls. It assumes the worst case, in
  /// which inbreeding makes a sample homozygous for a whole chromosome at a time.
  double standard_error(Group const& group, double variation) const {
    auto const size = static_cast<double>(group.size());
    // Among inbred samples, those that seem outbred may be so by chance.
    double const outbred =
        std::clamp(std::min(sum_of(rest_, group).het_ratio(), total_of(rest_).het_ratio()), 0.01, 1.0);
    variation = std::max(variation, size / sum_of(group).expected_hets);
    double const variance = (1 + variation) / outbred - 1;
    // The normal approximation fails for a few samples. By Cantelli's inequality, each is homozygous throughout with a
    // probability of at most variance / (1 + variance).
    double const min_variance = is_suspected_ ? 0 : 1 / (2 * std::log1p(1 / variance));
    return std::sqrt(std::max(variance, min_variance * std::pow(1 - sum_of(group).het_ratio(), 2)) / size);
  }

  Deficit haploid_sex(Group const& sex, Group const& other_sex, char const* name) const {
    Group const group = informative(sex);
    Counts const others = sum_of(other_sex);
    bool const others_are_diploid = others.expected_hets > 0 && others.het_ratio() >= 0.5;
    // The threshold allows for a pseudo-autosomal region and for a few samples with the wrong recorded sex.
    if (group.empty() || sum_of(group).het_ratio() > (others_are_diploid ? others.het_ratio() / 3 : 0.2) ||
        (others.expected_hets > 0 && !others_are_diploid))
      return {};
    std::optional<double> variation = variation_among(group);
    // The sons of inbred lines share their X. Assume the worst case, in which all variants are perfectly linked.
    if (!variation && others_are_diploid) variation = calls_.sum / calls_.sum_of_squares - 1;
    if (!variation) return {};
    return {ChromosomeKind::x, 1 - sum_of(group).het_ratio(), standard_error(group, *variation),
            static_cast<Index>(group.size()), fmt::format("{} are almost never heterozygous", name)};
  }

  Deficit haploid_in_all() const {
    Group const group = informative(all_);
    std::optional<double> const variation = variation_among(group);
    if (!variation || could_be_fixed_differences(*variation)) return {};
    return {total().call_ratio() < 0.8 ? ChromosomeKind::y : ChromosomeKind::mt, 1 - sum_of(group).het_ratio(),
            standard_error(group, *variation), static_cast<Index>(group.size()), "almost no call is heterozygous"};
  }

  /// For samples without recorded sex: looks for a clear split into homozygous and normal samples.
  Deficit split(Group const& candidates) const {
    Group const group = select(candidates, [](Counts const& own) { return own.expected_hets >= 5; });
    Group const low = select(group, [](Counts const& own) { return own.het_ratio() < 0.25; });
    Group const between =
        select(group, [](Counts const& own) { return own.het_ratio() >= 0.25 && own.het_ratio() < 0.5; });
    if (low.empty() || 2 * between.size() > low.size()) return {};
    double const share = 1 - sum_of(group).het_ratio();
    double const share_low = static_cast<double>(low.size()) / static_cast<double>(group.size());
    // On an autosome, as in a cross, the other samples make up for the homozygous ones.
    if (sum_of(low).het_ratio() > (share_low > 0.9 ? 0.1 : 0.15) || share_low < 0.05 || share < share_low / 2)
      return {};
    std::optional<double> const variation = variation_among(low);
    // Samples that are homozygous for one of only two haplotypes are inbred lines, not males.
    if (!variation || (!is_suspected_ && *variation > 0.7)) return {};
    return {
        ChromosomeKind::x, share, standard_error(group, *variation), static_cast<Index>(low.size()),
        fmt::format("{}% of the samples of unknown sex are almost never heterozygous", std::lround(100 * share_low))};
  }

  Deficit uncalled_sex(Group const& sex, Group const& other_sex, ChromosomeKind kind, char const* name) const {
    Group const group = select(sex, [](Counts const& own) { return own.expected_calls > 0; });
    Counts const others = sum_of(other_sex);
    if (group.empty() || sum_of(group).call_ratio() > 0.2 || others.calls == 0 || others.call_ratio() < 0.5) return {};
    // Calls are missing by sample and also by stretch of variants, as when the sexes were typed on different chips.
    double const odds = 1 / sum_of(rest_, group).call_ratio() - 1;
    double const variance =
        std::max(odds, 0.05) / static_cast<double>(group.size()) + odds * 5 / static_cast<double>(calls_.variants);
    return {kind, 1 - sum_of(group).call_ratio(), std::sqrt(variance), static_cast<Index>(group.size()),
            fmt::format("{} are not called", name)};
  }

  SampledCalls const& calls_;
  std::vector<Counts> const& rest_;
  bool is_suspected_;
  /// The expectations here are scaled by the rest of each sample's genome.
  std::vector<Counts> counts_;
  bool has_baseline_ = false;
  Group all_;
  Group males_;
  Group females_;
  Group unrecorded_;
};

/// Each sample's counts on the chromosomes that look diploid.
class Baseline {
 public:
  /// Chromosomes that were not read have empty counts.
  Baseline(std::vector<SampledCalls> const& chromosomes, Index samples) : chromosomes_(chromosomes), sum_(samples) {
    std::vector<Counts> totals;
    for (SampledCalls const& calls : chromosomes) {
      if (!calls.counts.empty()) totals.push_back(total_of(calls.counts));
    }
    // Use the upper quartile, since half of a small file may be on sex chromosomes.
    std::sort(totals.begin(), totals.end(), [](auto const& a, auto const& b) { return a.het_ratio() > b.het_ratio(); });
    double usual = 0;
    double left = total_of(totals).expected_hets / 4;
    for (Counts const& total : totals) {
      if (left <= 0) break;
      usual = total.het_ratio();
      left -= total.expected_hets;
    }
    min_ratio_ = 0.7 * usual;
    for (SampledCalls const& calls : chromosomes) add_if_diploid(calls, sum_, 1);
  }

  std::vector<Counts> without(Index chromosome) const {
    std::vector<Counts> rest = sum_;
    add_if_diploid(chromosomes_[chromosome], rest, -1);
    return rest;
  }

 private:
  void add_if_diploid(SampledCalls const& calls, std::vector<Counts>& sum, double sign) const {
    if (total_of(calls.counts).het_ratio() < min_ratio_) return;
    for (std::size_t s = 0; s < calls.counts.size(); ++s) sum[s].add(calls.counts[s], sign);
  }

  std::vector<SampledCalls> const& chromosomes_;
  double min_ratio_ = 0;
  std::vector<Counts> sum_;
};

/// The variation in heterozygosity among ordinary chromosomes of similar size. Family and population structure increase
/// it, however many samples there are.
class VariationBySize {
 public:
  void add(Index variants, Counts const& total) {
    Sums& sums = by_size_[bit_width(variants)];
    sums.weight += total.expected_hets;
    sums.first += total.hets;
    sums.second += total.hets * total.het_ratio();
  }

  double standard_deviation(Index variants) const {
    Sums near;
    for (Index size = max(bit_width(variants) - 2, 0); size <= bit_width(variants) + 2; ++size)
      near = {near.weight + by_size_[size].weight, near.first + by_size_[size].first,
              near.second + by_size_[size].second};
    if (near.weight == 0) return 0;
    return std::sqrt(std::max(near.second / near.weight - std::pow(near.first / near.weight, 2), 0.0));
  }

 private:
  struct Sums {
    double weight = 0;
    double first = 0;
    double second = 0;
  };

  std::array<Sums, 36> by_size_;
};

}  // namespace

std::vector<PloidyEvidence> examine_ploidy(GenotypeSource const& genotypes, std::vector<Sample> const& samples,
                                           std::vector<PloidyCandidate> const& candidates, int threads) {
  std::vector<bool> const chosen = choose_samples(samples);
  GenotypeSource const sampled = with_samples(genotypes, chosen);
  std::vector<Sex> sexes;
  for (std::size_t s = 0; s < samples.size(); ++s) {
    if (chosen[s]) sexes.push_back(samples[s].sex);
  }
  auto const count = static_cast<Index>(candidates.size());
  auto const size_of = [&](Index c) { return static_cast<Index>(candidates[c].variants.size()); };
  Index const variant_budget = std::clamp((Index{1} << 30) / genotypes.pitch(), max_variants, 16 * max_variants);
  auto const read = [&](Index c) {
    Index const limit =
        candidates[c].is_suspected ? max_variants : std::clamp(variant_budget / count, Index{64}, max_variants);
    return read_calls(sampled, candidates[c].variants, limit);
  };

  std::vector<Index> largest(count);
  std::iota(largest.begin(), largest.end(), 0);
  std::stable_sort(largest.begin(), largest.end(), [&](Index a, Index b) { return size_of(a) > size_of(b); });
  largest.resize(std::min(largest.size(), baseline_chromosomes));
  std::vector<SampledCalls> largest_calls(count);
  for_each_tile(static_cast<Index>(largest.size()), threads,
                [&](Index i) { largest_calls[largest[i]] = read(largest[i]); });
  Baseline const baseline(largest_calls, sampled.num_samples);

  std::vector<PloidyEvidence> evidence(count);
  std::vector<Deficit> deficits(count);
  std::vector<Counts> totals(count);
  for_each_tile(count, threads, [&](Index c) {
    bool const is_suspected = candidates[c].is_suspected;
    if (size_of(c) < min_variants && !is_suspected) return;
    std::optional<SampledCalls> own;
    SampledCalls const& calls = largest_calls[c].counts.empty() ? own.emplace(read(c)) : largest_calls[c];
    std::vector<Counts> const rest = baseline.without(c);
    Comparison const comparison(calls, rest, sexes, is_suspected);
    deficits[c] = comparison.deficit();
    totals[c] = comparison.total();
    evidence[c].is_normal_in_all = is_suspected && comparison.is_normal_in_all();
    evidence[c].is_normal_in_males = is_suspected && comparison.is_normal_in_males();
    evidence[c].has_calls = totals[c].call_ratio() > 0.05;
  });

  VariationBySize variation;
  for (Index c = 0; c < count; ++c) {
    if (deficits[c].z() < 3) variation.add(size_of(c), totals[c]);
  }
  for (Index c = 0; c < count; ++c) {
    Deficit& found = deficits[c];
    evidence[c].kind = found.kind;
    evidence[c].z = found.share / std::max(found.error, variation.standard_deviation(size_of(c)));
    evidence[c].samples = found.samples;
    evidence[c].observation = std::move(found.observation);
  }
  return evidence;
}

}  // namespace bitkin::io
