#include "core/genotype/host_rows.hpp"
#include "worklets/genotype/device_choice.hpp"
#include "worklets/genotype/memory_left.hpp"
#include "worklets/grm/derived/tiles.hpp"
#include "worklets/grm/engine.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/worklets/derived_grm.hpp>
#include <bitkin/worklets/grm/compute.hpp>

#include <chrono>
#include <cstring>
#include <numeric>

namespace bitkin {
namespace {

using namespace grm_detail;

constexpr genotype_detail::ArgumentCheck require{"grm"};

/// Takes the caller's rows a panel at a time, and tells the outputs after each.
class PanelLoop {
 public:
  /// `holds_panel` says whether a HostPanel needs memory.
  PanelLoop(AnySpace const& space, GenotypeSource const& genotypes, GrmOptions const& options, bool holds_panel)
      : inner(options), caller_(options), samples_(genotypes.num_samples) {
    genotype_detail::MemoryLeft left(options, fmt::format("grm: {} samples", samples_));
    if (left.host_memory < 2048 * mebibyte) inner.tile = min(options.tile, 1024);
    if (holds_panel) {
      entries_ =
          max(min(left.host_memory / 4 / HostPanel::entry_bytes, triangle_size(samples_)), block_side * samples_);
      left.take(-1, entries_ * HostPanel::entry_bytes);
    }
    left.take(-1, Forwarder::bytes(min(inner.tile, samples_), samples_) + 64 * genotypes.num_variants);
    inner.host_memory = left.host_memory;
    inner.survey = false;
    inner.progress = nullptr;
    if (!inner.workspace) inner.workspace.emplace();
    GrmOutput outline = grm_tiles(GrmLayout::triangle, [](GrmTile const& /*tile*/) {});
    outline.tiles_have_counts = true;
    left.check([&] { plan_grm(space, genotypes, outline, inner); });
  }

  /// compute() returns the summary of the rows in `inner`.
  template <class Compute>
  GrmSummary run(std::vector<GrmOutput> const& outputs, Compute const& compute) {
    Range const all{min(caller_.rows.begin, samples_), min(caller_.rows.end, samples_)};
    GrmSummary summary;
    summary.rows = {all.begin, all.begin};
    // Until a panel has been timed, its size must suit a slow machine.
    double timed_entries = caller_.panel_seconds > 0 ? 1 << 26 : HUGE_VAL;
    while (summary.rows.end < all.end) {
      Range& rows = inner.rows = {summary.rows.end, summary.rows.end};
      do {
        rows.end = min(round_up(rows.end + 1, block_side), all.end);
      } while (rows.end < all.end && entries_of({rows.begin, min(rows.end + block_side, all.end)}) <=
                                         std::min(static_cast<double>(entries_), timed_entries));
      auto const start = std::chrono::steady_clock::now();
      GrmSummary const later = compute();
      if (caller_.panel_seconds > 0) {
        std::chrono::duration<double> const taken = std::chrono::steady_clock::now() - start;
        timed_entries = entries_of(rows) * std::min(caller_.panel_seconds, 30.0) / taken.count();
      }
      summary.plan = later.plan;
      summary.append(later);
      for (auto const callback : {&GrmOutput::flush, &GrmOutput::after_panel}) {
        for (GrmOutput const& output : outputs) {
          if (output.*callback) (output.*callback)(summary);
        }
      }
      if (caller_.progress) caller_.progress(entries_of(summary.rows) / entries_of(all));
    }
    return summary;
  }

  /// For the calls of grm.
  GrmOptions inner;

 private:
  static double entries_of(Range rows) {
    return static_cast<double>(triangle_size(rows.end) - triangle_size(rows.begin));
  }

  GrmOptions const& caller_;
  Index samples_;
  Index entries_ = triangle_size(max_samples);
};

/// The given frequency if there is one, and otherwise own(variant).
template <class Own>
std::vector<double> given_or(GenotypeSource const& genotypes, GrmOptions const& options, Own const& own) {
  std::vector<double> frequencies = frequencies_of(genotypes, options);
  frequencies.resize(genotypes.num_variants, std::nan(""));
  for (Index v = 0; v < genotypes.num_variants; ++v)
    frequencies[v] = std::isnan(frequencies[v]) ? own(v) : frequencies[v];
  return frequencies;
}

/// With p the minor allele's frequency, the dominance codes are -p/q, 1 and -q/p. A product of two is the sum of
/// w (I - f)(I' - f) over three indicators I with means f, and each of those is a weighted product of allele counts:
///
///   heterozygous, f = 2pq, w = 1/pq;   minor homozygous, f = pp, w = (q - p)/ppq;   carrier, f = 1 - qq, w = (p -
///   q)/pqq.
///
/// If no sample is a minor homozygote, the first alone suffices, with f = p and w = 1/qq.
class DominanceTerms {
 public:
  enum Indicator { heterozygous, homozygous, carrier };

  DominanceTerms(GenotypeSource const& genotypes, GrmOptions const& options)
      : genotypes_(genotypes),
        counts_(count_by_variant(genotypes, std::vector<bool>(genotypes.num_samples), options.threads)),
        frequencies_(given_or(genotypes, options,
                              [&](Index v) { return counts_[v].all.calls == 0 ? 0 : counts_[v].all.frequency(); })) {}

  /// Adds the indicator's product, without the sign of w, to the output.
  GrmSummary multiply(AnySpace const& space, Indicator indicator, GrmOutput const& output, GrmOptions options) const {
    std::vector<double> weights(genotypes_.num_variants);
    options.frequencies.assign(weights.size(), 0);
    for (Index v = 0; v < genotypes_.num_variants; ++v) {
      if (frequencies_[v] == 0 || frequencies_[v] == 1) continue;
      auto const [mean, weight] = term(indicator, v);
      options.frequencies[v] = mean / 2;
      weights[v] = weight;
    }
    GenotypeSource source{genotypes_.num_samples, genotypes_.num_variants};
    source.read = [&](Range variants, std::uint8_t* rows) { read_indicator(indicator, variants, rows); };
    Task task{source, output, options, plan_grm(space, source, output, options)};
    task.given_weights = weights.data();
    return compute(space, task);
  }

 private:
  std::pair<double, double> term(Indicator indicator, Index v) const {
    double const p = std::min(frequencies_[v], 1 - frequencies_[v]);
    double const q = 1 - p;
    CallCounts const& own = counts_[v].all;
    if ((frequencies_[v] > 0.5 ? 2 * own.calls - own.alleles : own.alleles) == own.heterozygous)
      return indicator == heterozygous ? std::pair(p, 1 / (q * q)) : std::pair(1.0, 0.0);
    if (p * p * max_weight < 1.01) {
      throw InputError(
          "variant {} of those used has a homozygote of an allele with a frequency of {:.2g}, whose square would swamp "
          "the dominance "
          "matrix; leave out rare variants with --maf 0.0002 or more",
          v + 1, p);
    }
    if (indicator == heterozygous) return {2 * p * q, 1 / (p * q)};
    return indicator == homozygous ? std::pair(p * p, (q - p) / (p * p * q))
                                   : std::pair(1 - q * q, (q - p) / (p * q * q));
  }

  /// A call becomes one copy or none, so that the product needs only one plane.
  void read_indicator(Indicator indicator, Range variants, std::uint8_t* rows) const {
    constexpr std::uint64_t low_bits = 0x5555555555555555U;
    read_rows(genotypes_, variants, rows);
    for (Index v = variants.begin; v < variants.end; ++v) {
      std::uint64_t const flip = frequencies_[v] > 0.5 ? 0 : ~std::uint64_t{0};
      std::uint64_t const with_one = indicator == homozygous ? 0 : low_bits;
      std::uint64_t const with_two = indicator == heterozygous ? 0 : low_bits;
      for (std::uint8_t* const end = rows + genotypes_.pitch(); rows < end; rows += sizeof(std::uint64_t)) {
        std::uint64_t codes = 0;
        std::memcpy(&codes, rows, sizeof codes);
        std::uint64_t const high = codes >> 1;
        std::uint64_t const missing = codes & ~high & low_bits;
        codes = ~((~codes & high & with_one) | ((codes ^ flip) & (high ^ flip) & with_two) | missing << 1);
        std::memcpy(rows, &codes, sizeof codes);
      }
    }
  }

  GenotypeSource const& genotypes_;
  std::vector<VariantCounts> counts_;
  std::vector<double> frequencies_;
};

/// The entry without the variants of `part`. For vanraden, that part is not divided by its sum of variances.
inline Entry without(GrmMethod method, Entry whole, Entry part, double whole_variance, double part_variance) {
  std::int32_t const count = whole.count - part.count;
  if (method == GrmMethod::vanraden)
    return {(whole.value * whole_variance - part.value) / (whole_variance - part_variance), count};
  if (!is_weighted(method)) return {whole.value - part.value, count};
  if (count == 0) return {method == GrmMethod::plink ? not_a_number : 0, 0};
  return {(whole.value * whole.count - (part.count == 0 ? 0 : part.value * part.count)) / count, count};
}

/// The variants of one chromosome.
struct Part {
  GenotypeSource genotypes;
  std::vector<double> frequencies;

  /// It nearly always reads only the first few variants.
  bool has_polymorphic_variant(int threads) const {
    for (Index piece = 0; piece < ceil_div(genotypes.num_variants, 16); ++piece) {
      Range const some = piece_of({0, genotypes.num_variants}, 16, piece);
      std::vector<std::int32_t> variants(some.size());
      std::iota(variants.begin(), variants.end(), some.begin);
      std::vector<VariantSums> const sums =
          sum_dosages_by_variant(with_variants(genotypes, variants), std::vector<bool>(genotypes.num_samples), threads);
      for (Index v = some.begin; v < some.end; ++v) {
        DosageSum const& own = sums[v - some.begin].all;
        double const p = frequencies.empty() || std::isnan(frequencies[v]) ? own.frequency() : frequencies[v];
        if (own.calls > 0 && p > 0 && p < 1) return true;
      }
    }
    return false;
  }
};

std::vector<Part> parts_of(GenotypeSource const& genotypes, std::vector<int> const& chromosomes, std::size_t count,
                           GrmOptions const& options) {
  require(static_cast<Index>(chromosomes.size()) == genotypes.num_variants, "there are {} chromosomes for {} variants",
          chromosomes.size(), genotypes.num_variants);
  require(count >= 2, "leaving one chromosome out needs at least two");
  std::vector<double> const& given = frequencies_of(genotypes, options);
  std::vector<std::vector<std::int32_t>> variants(count);
  std::vector<Part> parts(count);
  for (std::int32_t v = 0; v < genotypes.num_variants; ++v) {
    require(static_cast<std::size_t>(chromosomes[v]) < count, "variant {} is on a chromosome without an output", v);
    variants[chromosomes[v]].push_back(v);
    if (!given.empty()) parts[chromosomes[v]].frequencies.push_back(given[v]);
  }
  for (std::size_t c = 0; c < count; ++c) {
    require(!variants[c].empty(), "chromosome {} has no variant", c);
    parts[c].genotypes = with_variants(genotypes, std::move(variants[c]));
  }
  return parts;
}

}  // namespace

GrmSummary x_grm(AnySpace const& space, GenotypeSource const& genotypes, std::vector<bool> const& is_male,
                 DosageCompensation compensation, GrmOutput const& output, GrmOptions const& options) {
  require(options.method == GrmMethod::gcta, "the matrix of X is defined for gcta");
  detail::require_flags(genotypes, is_male, "x_grm");
  PanelLoop loop(space, genotypes, options, false);
  std::vector<VariantSums> const sums = sum_dosages_by_variant(genotypes, is_male, options.threads);
  loop.inner.frequencies = given_or(genotypes, options, [&](Index v) {
    Index const alleles = 2 * sums[v].all.calls - sums[v].marked.calls;
    return alleles == 0 ? 0 : (sums[v].all.alleles - sums[v].marked.alleles / 2) / static_cast<double>(alleles);
  });
  double const of_male = compensation == DosageCompensation::full   ? 1
                         : compensation == DosageCompensation::none ? 0.5
                                                                    : std::sqrt(0.5);
  std::vector<double> scales(is_male.size());
  std::transform(is_male.begin(), is_male.end(), scales.begin(), [&](bool male) { return male ? of_male : 1; });
  Forwarder forwarder(genotypes.num_samples, options.threads, true);
  return loop.run({output}, [&] {
    auto const scaled = [&](Index i, Index j, Entry entry) {
      return Entry{entry.value * (scales[i] * scales[j]), entry.count};
    };
    GrmSummary summary = grm(space, genotypes, forwarder.changing(output, loop.inner.rows, scaled), loop.inner);
    summary.survey = forwarder.survey();
    return summary;
  });
}

GrmSummary dominance_grm(AnySpace const& space, GenotypeSource const& genotypes, GrmOutput const& output,
                         GrmOptions const& options) {
  require(options.method == GrmMethod::gcta, "the dominance matrix is defined for gcta");
  GenotypeSource calls = genotypes;
  calls.read_dosages = nullptr;
  PanelLoop loop(space, calls, options, true);
  DominanceTerms const terms(calls, options);
  Forwarder forwarder(genotypes.num_samples, options.threads, true);
  return loop.run({output}, [&] {
    HostPanel const panel(loop.inner.rows);
    terms.multiply(space, DominanceTerms::homozygous, panel.adding(1, options.threads), loop.inner);
    terms.multiply(space, DominanceTerms::carrier, panel.adding(-1, options.threads), loop.inner);
    auto const added = [&](Index i, Index j, Entry entry) {
      return Entry{entry.value + panel(i, j).value, entry.count};
    };
    GrmSummary summary = terms.multiply(space, DominanceTerms::heterozygous,
                                        forwarder.changing(output, loop.inner.rows, added), loop.inner);
    summary.survey = forwarder.survey();
    return summary;
  });
}

GrmSummary loco_grm(AnySpace const& space, GenotypeSource const& genotypes, std::vector<int> const& chromosomes,
                    std::vector<GrmOutput> const& outputs, GrmOptions const& options) {
  require(options.method != GrmMethod::king, "kinship is not a sum over variants, so no chromosome can be left out");
  PanelLoop loop(space, genotypes, options, true);
  std::vector<Part> const parts = parts_of(genotypes, chromosomes, outputs.size(), options);
  std::vector<bool> adds_nothing(parts.size());
  for (std::size_t c = 0; c < parts.size() && options.method == GrmMethod::gcta; ++c)
    adds_nothing[c] = !parts[c].has_polymorphic_variant(options.threads);
  // vanraden's divisor is known only after a product, so it is taken from one with the first row alone.
  std::vector<double> divisors(parts.size());
  auto const of_part = [&](std::size_t c, Range rows, GrmOutput const& output) {
    GrmOptions own = loop.inner;
    own.frequencies = parts[c].frequencies;
    own.rows = rows;
    own.survey = false;
    // gcta refuses a part that adds nothing. Its tiles are needed all the same.
    if (own.method == GrmMethod::vanraden || adds_nothing[c]) own.method = GrmMethod::centered;
    return grm(space, parts[c].genotypes, output, own);
  };
  GrmOutput const ignored = grm_tiles(GrmLayout::triangle, [](GrmTile const& /*tile*/) {});
  for (std::size_t c = 0; c < parts.size() && options.method == GrmMethod::vanraden; ++c)
    divisors[c] = of_part(c, {0, 1}, ignored).variance_sum;

  loop.inner.survey = true;
  Forwarder forwarder(genotypes.num_samples, options.threads, false);
  return loop.run(outputs, [&] {
    HostPanel const panel(loop.inner.rows);
    GrmSummary whole = grm(space, genotypes, panel.adding(1, options.threads), loop.inner);
    for (std::size_t c = 0; c < parts.size(); ++c) {
      require(options.method != GrmMethod::vanraden || whole.variance_sum - divisors[c] > 1e-9 * whole.variance_sum,
              "only one chromosome has polymorphic variants");
      auto const rest = [&panel, method = options.method, all = whole.variance_sum, own = divisors[c],
                         is_empty = bool(adds_nothing[c])](Index i, Index j, Entry part) {
        return without(method, panel(i, j), is_empty ? Entry() : part, all, own);
      };
      of_part(c, loop.inner.rows, forwarder.changing(outputs[c], loop.inner.rows, rest));
    }
    return whole;
  });
}

}  // namespace bitkin
