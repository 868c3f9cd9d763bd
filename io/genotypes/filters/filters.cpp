#include "io/genotypes/chromosomes/classify.hpp"
#include "io/genotypes/filters/frequency_file.hpp"
#include "io/genotypes/filters/id_lists.hpp"
#include "io/genotypes/filters/updates.hpp"
#include "io/genotypes/filters/variant_rules.hpp"
#include "io/text/lines.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/filters.hpp>

#include <cmath>
#include <numeric>

namespace bitkin::io {
namespace {

/// As in plink2, a rate that equals its threshold passes regardless of rounding.
constexpr double tolerance = 0x1p-44;
constexpr Index enough_for_frequencies = 50;

void require_up_to(char const* flag, std::optional<double> value, double limit) {
  if (value && !(*value >= 0 && *value <= limit))
    throw InputError("{} is {:g}; expected 0 to {:g}", flag, *value, limit);
}

Indices all_of(Index count) {
  Indices all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Returns the number of indices removed.
template <class Predicate>
Index remove_where(Indices& kept, Predicate const& should_remove) {
  auto const before = static_cast<Index>(kept.size());
  kept.erase(std::remove_if(kept.begin(), kept.end(), should_remove), kept.end());
  return before - static_cast<Index>(kept.size());
}

class FilterRun {
 public:
  FilterRun(Dataset data, Filters const& filters, std::optional<FrequencyRules> const& rules, int threads)
      : data_(std::move(data)),
        filters_(filters),
        rules_(rules.value_or(FrequencyRules())),
        serves_any_analysis_(!rules),
        threads_(threads),
        samples_(all_of(data_.genotypes.num_samples)),
        variants_(all_of(data_.variants.size())) {
    result_.samples_in_file = data_.genotypes.num_samples;
    result_.variants_in_file = data_.variants.size() + data_.multiallelic;
    result_.notes = data_.notes;
    result_.warnings = data_.warnings;
    if (data_.multiallelic > 0)
      result_.notes.push_back(fmt::format("Left out {} multiallelic records.", data_.multiallelic));
  }

  FilteredData run() && {
    if (!filters_.id_template.empty())
      set_variant_ids(data_.variants, data_.chromosomes.numbering, filters_.id_template);
    if (!filters_.update_sex.empty())
      result_.notes.push_back(
          fmt::format("--update-sex gave {} samples a sex.", update_sex(data_.samples, filters_.update_sex)));
    result_.with_negative_position =
        remove_where(variants_, [&](Index v) { return data_.variants.position_of(v) < 0; });
    if (variants_.empty()) refuse_unusable();
    choose_chromosomes();
    if (filters_.snps_only != SnpsOnly::off)
      apply("--snps-only", variants_, [&](Index v) { return !passes(filters_.snps_only, data_.variants[v]); });
    choose_positions();
    auto const variant_matches = [&](std::string const& path) { return match_variants(path, data_.variants); };
    apply_lists("--extract", filters_.extract, true, variants_, variant_matches);
    apply_lists("--exclude", filters_.exclude, false, variants_, variant_matches);
    if (filters_.thin_count > 0) thin_variants();
    apply_sample_lists();
    // plink2 counts a sample's missing calls on X, Y and MT too.
    if (filters_.mind) filter_samples_by_calls(*filters_.mind);
    filters_.x_only ? keep_only_x() : leave_out_sex_chromosomes();
    if (variants_.empty()) refuse_unusable();
    if (!filters_by_calls()) require_decided_chromosomes();
    filter_variants_by_calls();
    require_decided_chromosomes();
    check_kept_calls();
    result_.genotypes = genotypes_of(variants_);
    result_.genotypes.frequencies = frequencies_;
    for (Index const s : samples_) {
      result_.samples.push_back(data_.samples[s].id);
      result_.pedigree.push_back(std::move(data_.samples[s]));
    }
    data_.variants.keep(variants_);
    result_.variants = std::move(data_.variants);
    result_.chromosomes = std::move(data_.chromosomes);
    return std::move(result_);
  }

  SampleChoice choose_samples() && {
    apply_sample_lists();
    return {std::move(samples_), std::move(result_.notes), std::move(result_.warnings)};
  }

 private:
  void apply_sample_lists() {
    auto const matches = [&](std::string const& path) { return match_samples(path, data_.samples); };
    apply_lists("--keep", filters_.keep, true, samples_, matches);
    apply_lists("--remove", filters_.remove, false, samples_, matches);
  }

  bool filters_by_frequency() const { return filters_.maf || filters_.max_maf || filters_.mac; }
  bool filters_by_calls() const { return filters_.geno || filters_.hwe || filters_by_frequency(); }

  GenotypeSource genotypes_of(Indices variants) const {
    std::vector<bool> kept(data_.samples.size());
    for (Index const s : samples_) kept[s] = true;
    return with_samples(with_variants(data_.genotypes, std::move(variants)), kept);
  }

  template <class Predicate>
  void apply(std::string const& flag, Indices& kept, Predicate const& should_remove, std::string const& hint = "") {
    char const* const what = &kept == &samples_ ? "sample" : "variant";
    Index const removed = remove_where(kept, should_remove);
    if (kept.empty()) throw InputError("{} leaves no {}{}", flag, what, hint);
    result_.notes.push_back(fmt::format("{} left out {} {}{}", flag, removed, what, removed == 1 ? "." : "s."));
  }

  /// Polyploid calls count as missing, so if nothing is left, report them as the cause.
  template <class Predicate>
  void apply_to_missing(std::string const& flag, Indices& kept, Predicate const& should_remove) {
    if (std::all_of(kept.begin(), kept.end(), should_remove)) check_kept_calls();
    apply(flag, kept, should_remove);
  }

  [[noreturn]] void refuse_unusable() const {
    std::string const& reasons = data_.chromosomes.reasons;
    throw InputError("{} has no usable variant: {} are on X, Y or MT and {} have a negative position{}{}", data_.name,
                     result_.on_x_y_or_mt, result_.with_negative_position, reasons.empty() ? "" : "; ", reasons);
  }

  void choose_chromosomes() {
    if (!filters_.chr.empty()) {
      std::vector<bool> chosen(data_.variants.chromosomes().size());
      for (ChromosomeRange const& range : ChromosomeRange::parse(filters_.chr, data_.chromosomes.numbering))
        choose_range(range, chosen);
      apply("--chr", variants_, [&](Index v) { return !chosen[data_.variants.chromosome_of(v)]; });
    }
    if (!filters_.not_chr.empty()) {
      std::vector<bool> listed(data_.variants.chromosomes().size());
      for (ChromosomeRange const& range : ChromosomeRange::parse(filters_.not_chr, data_.chromosomes.numbering)) {
        for (std::size_t c = 0; c < listed.size(); ++c)
          listed[c] = listed[c] || range.has(data_.variants.chromosomes()[c]);
      }
      apply("--not-chr", variants_, [&](Index v) { return listed[data_.variants.chromosome_of(v)]; });
    }
    if (filters_.autosome) apply("--autosome", variants_, [&](Index v) { return !may_be_autosome(data_.kind_of(v)); });
  }

  void choose_positions() {
    if (!filters_.from_bp && !filters_.to_bp) return;
    int const chromosome = data_.variants.chromosome_of(variants_.front());
    auto const is_elsewhere = [&](Index v) { return data_.variants.chromosome_of(v) != chromosome; };
    if (std::any_of(variants_.begin(), variants_.end(), is_elsewhere))
      throw InputError("--from-bp and --to-bp need one chromosome; choose it with --chr");
    char const* const flags = !filters_.to_bp ? "--from-bp" : !filters_.from_bp ? "--to-bp" : "--from-bp with --to-bp";
    apply(flags, variants_, [&](Index v) {
      auto const position = static_cast<double>(data_.variants.position_of(v));
      return position < filters_.from_bp.value_or(position) || position > filters_.to_bp.value_or(position);
    });
  }

  void thin_variants() {
    std::vector<bool> const chosen =
        choose_at_random(filters_.thin_count, static_cast<Index>(variants_.size()), filters_.seed);
    std::vector<bool> is_kept(data_.variants.size());
    for (std::size_t i = 0; i < chosen.size(); ++i) is_kept[variants_[i]] = chosen[i];
    apply("--thin-count", variants_, [&](Index v) { return !is_kept[v]; });
  }

  void choose_range(ChromosomeRange const& range, std::vector<bool>& chosen) {
    auto const refuse = [&](std::string_view code) {
      return InputError(
          "--chr names {}, a sex chromosome or MT; leave it out of --chr. grm --xchr computes the matrix of X",
          quoted_text(code));
    };
    // Refuse a sex chromosome even if the file does not have it.
    if (Numbering const by_name{data_.variants.autosomes(), data_.chromosomes.numbering.has_ix};
        is_left_out(by_name.kind_of(range.text())))
      throw refuse(range.text());
    bool is_present = false;
    for (std::size_t c = 0; c < chosen.size(); ++c) {
      if (!range.has(data_.variants.chromosomes()[c])) continue;
      if (is_left_out(data_.chromosomes.kinds[c])) throw refuse(data_.variants.chromosomes()[c]);
      chosen[c] = is_present = true;
    }
    if (!is_present)
      result_.warnings.push_back(fmt::format("--chr names {}, but no variant is there", quoted_text(range.text())));
  }

  bool is_left_out(ChromosomeKind kind) const {
    return is_sex_or_mt(kind) && !(filters_.x_only && kind == ChromosomeKind::x);
  }

  void keep_only_x() {
    auto const is_elsewhere = [&](Index v) {
      return data_.kind_of(v) != ChromosomeKind::x && data_.kind_of(v) != ChromosomeKind::undecided;
    };
    apply("--xchr", variants_, is_elsewhere, "; none is on X. If a number stands for X, name the species");
    for (Index const v : variants_) {
      if (is_any_of(data_.variants[v].chromosome, {"z", "chrz"}))
        throw InputError("--xchr takes males to have one copy, which is not so on Z; call it X and exchange the sexes");
    }
    auto const lacks_sex = [&](Index s) { return data_.samples[s].sex == Sex::unknown; };
    if (auto const first = std::find_if(samples_.begin(), samples_.end(), lacks_sex); first != samples_.end()) {
      throw InputError("--xchr needs every sample's sex, and {} have none, the first {}; give it with --update-sex",
                       std::count_if(first, samples_.end(), lacks_sex), quoted_text(data_.samples[*first].id.name()));
    }
  }

  /// On X a male has one allele. The sums are doubled, so that the calls stay whole.
  void count_on_x(std::vector<VariantSums>& counts) const {
    std::vector<bool> is_male;
    for (Index const s : samples_) is_male.push_back(data_.samples[s].sex == Sex::male);
    std::vector<VariantSums> const sums = sum_dosages_by_variant(genotypes_of(variants_), is_male, threads_);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      counts[variants_[i]].all = counts[variants_[i]].marked = {2 * sums[i].all.alleles - sums[i].marked.alleles,
                                                                2 * sums[i].all.calls - sums[i].marked.calls};
    }
  }

  void leave_out_sex_chromosomes() {
    std::vector<bool> was_present(data_.variants.chromosomes().size());
    result_.on_x_y_or_mt = remove_where(variants_, [&](Index v) {
      if (is_sex_or_mt(data_.kind_of(v))) was_present[data_.variants.chromosome_of(v)] = true;
      return is_sex_or_mt(data_.kind_of(v));
    });
    std::string codes;
    Index count = 0;
    for (std::size_t c = 0; c < was_present.size(); ++c) {
      if (was_present[c] && ++count <= 5)
        codes += (count == 1 ? "" : ", ") + quoted_text(data_.variants.chromosomes()[c]);
    }
    std::string note = count == 0 ? ""
                                  : fmt::format("Left out {} variants on X, Y or MT ({}{})", result_.on_x_y_or_mt,
                                                codes, count > 5 ? fmt::format(" and {} more", count - 5) : "");
    if (std::string const& reasons = data_.chromosomes.reasons; !reasons.empty())
      note +=
          fmt::format("{}: {}. --chr-set would fix what the numbers mean", count == 0 ? "Chromosomes" : "", reasons);
    if (!note.empty()) result_.notes.push_back(note + '.');
  }

  void require_decided_chromosomes() const {
    for (Index const v : variants_) {
      if (data_.kind_of(v) == ChromosomeKind::undecided)
        throw undecided_chromosome(data_.name, data_.variants[v].chromosome);
    }
  }

  void check_kept_calls() {
    if (!data_.check_kept) return;
    Indices used = variants_;
    remove_where(used, [&](Index v) { return is_left_out(data_.kind_of(v)); });
    if (std::string warning = data_.check_kept(samples_, used); !warning.empty())
      result_.warnings.push_back(std::move(warning));
  }

  template <class Match>
  void apply_lists(char const* flag, std::vector<std::string> const& paths, bool keeps, Indices& kept,
                   Match const& match) {
    std::vector<bool> listed;
    std::string hint;
    for (std::string const& path : paths) {
      ListMatches const matches = match(path);
      listed.resize(matches.listed.size());
      for (std::size_t i = 0; i < listed.size(); ++i) listed[i] = listed[i] || matches.listed[i];
      std::string const first = matches.unmatched > 0 ? ", the first " + matches.first_unmatched : "";
      std::string const summary = matches.ids == 0 ? path + " lists no IDs"
                                                   : fmt::format("{} of the {} IDs in {} matched nothing{}",
                                                                 matches.unmatched, matches.ids, path, first);
      if (matches.unmatched == 0 && matches.ids > 0) {
        result_.notes.push_back(fmt::format("{}: {}.", flag, summary));
        continue;
      }
      result_.warnings.push_back(fmt::format("{}: {}", flag, summary));
      hint += ": " + summary;
    }
    auto const is_removed = [&](Index i) { return listed[i] != keeps; };
    if (!paths.empty()) apply(flag, kept, is_removed, hint);
  }

  /// Y counts only for males, and W only for females.
  void filter_samples_by_calls(double max_missing) {
    std::vector<Index> missing(data_.samples.size());
    std::vector<Index> variants(data_.samples.size());
    for (Sex const sex : {Sex::unknown, Sex::male, Sex::female}) {
      Indices some = variants_;
      remove_where(some, [&](Index v) {
        ChromosomeKind const kind = data_.kind_of(v);
        return sex != (kind == ChromosomeKind::y ? Sex::male : kind == ChromosomeKind::w ? Sex::female : Sex::unknown);
      });
      std::vector<Index> const here = count_missing_by_sample(with_variants(data_.genotypes, some), threads_);
      for (Index const s : samples_) {
        if (sex != Sex::unknown && sex != data_.samples[s].sex) continue;
        missing[s] += here[s];
        variants[s] += static_cast<Index>(some.size());
      }
    }
    apply_to_missing("--mind", samples_, [&](Index s) {
      return static_cast<double>(missing[s]) > max_missing * (1 + tolerance) * static_cast<double>(variants[s]);
    });
  }

  void filter_variants_by_calls() {
    bool const counts_founders = !filters_.nonfounders && (rules_.from_founders || serves_any_analysis_);
    std::vector<bool> is_founder;
    for (Index const s : samples_) is_founder.push_back(!counts_founders || data_.samples[s].is_founder);
    auto const num_samples = static_cast<Index>(samples_.size());
    Index const founders = std::count(is_founder.begin(), is_founder.end(), true);
    bool const has_own_frequencies = !filters_.read_freq.empty() || (rules_.are_used && founders < num_samples);

    bool const needs_sums = filters_by_frequency() || has_own_frequencies;
    // As in plink2, frequencies come from the dosages, but a call is missing if its hard call is.
    bool const has_dosages = bool(data_.genotypes.read_dosages);
    std::vector<VariantSums> counts(filters_.geno || needs_sums ? data_.variants.size() : 0);
    auto const count_in = [&](GenotypeSource const& genotypes) {
      std::vector<VariantSums> const sums = sum_dosages_by_variant(genotypes, is_founder, threads_);
      for (std::size_t i = 0; i < sums.size(); ++i) counts[variants_[i]] = sums[i];
    };
    if (filters_.geno || (needs_sums && !has_dosages)) {
      GenotypeSource hard_calls = genotypes_of(variants_);
      hard_calls.read_dosages = nullptr;
      count_in(hard_calls);
    }
    if (filters_.geno) {
      apply_to_missing("--geno", variants_, [&](Index v) {
        return static_cast<double>(num_samples - counts[v].all.calls) >
               *filters_.geno * (1 + tolerance) * static_cast<double>(num_samples);
      });
    }
    if (filters_.hwe) filter_by_hardy_weinberg(*filters_.hwe);

    if (needs_sums && filters_.x_only) {
      count_on_x(counts);
    } else if (needs_sums && has_dosages) {
      count_in(genotypes_of(variants_));
    }
    std::vector<double> const given = given_frequencies();
    auto const is_estimated = [&](Index v) { return given.empty() || std::isnan(given[v]); };
    auto const counted = [&](Index v) { return rules_.from_founders ? counts[v].marked : counts[v].all; };
    auto const frequency = [&](Index v) { return is_estimated(v) ? counted(v).frequency() : given[v]; };
    auto const minor_frequency = [&](Index v) { return std::min(frequency(v), 1 - frequency(v)); };
    bool const estimates_any = std::any_of(variants_.begin(), variants_.end(), is_estimated);
    if (estimates_any) check_sample_size(rules_.from_founders ? founders : num_samples);
    if (filters_.maf) {
      apply("--maf", variants_, [&](Index v) { return minor_frequency(v) < *filters_.maf * (1 - tolerance); });
    }
    if (filters_.max_maf) {
      apply("--max-maf", variants_, [&](Index v) { return minor_frequency(v) > *filters_.max_maf * (1 + tolerance); });
    }
    if (filters_.mac) {
      if (rules_.from_founders) require_founders(founders, "--mac");
      apply("--mac", variants_, [&](Index v) {
        return std::min(counted(v).alleles, counted(v).other_alleles()) < *filters_.mac * (filters_.x_only ? 2 : 1);
      });
    }
    if (!has_own_frequencies) return;

    frequencies_ = std::make_shared<AlleleFrequencies>();
    frequencies_->lacks_founders = founders == 0 && estimates_any && rules_.are_used;
    bool const keeps_founders = rules_.are_used && (rules_.from_founders || serves_any_analysis_);
    Indices contradicted;
    for (std::int32_t const v : variants_) {
      double const p = frequency(v);
      DosageSum const& all = counts[v].all;
      if ((p == 0 && all.alleles > 0) || (p == 1 && all.other_alleles() > 0)) contradicted.push_back(v);
      if (!given.empty()) frequencies_->given.push_back(given[v]);
      if (keeps_founders) frequencies_->of_founders.push_back(is_estimated(v) ? counts[v].marked.frequency() : p);
    }
    result_.frequencies = keeps_founders && rules_.from_founders ? frequencies_->of_founders : frequencies_->given;
    if (!contradicted.empty()) report_unseen_alleles(contradicted, is_estimated(contradicted.front()));
  }

  void require_founders(Index founders, char const* flag) const {
    if (founders > 0) return;
    throw InputError(
        "none of the {} samples is a founder (both parents 0), and {} counts founders; add --nonfounders to use all "
        "samples",
        samples_.size(), flag);
  }

  /// The test assumes unrelated samples, so it counts the founders whatever the analysis does.
  void filter_by_hardy_weinberg(HardyWeinbergFilter const& filter) {
    std::vector<bool> is_counted;
    for (Index const s : samples_) is_counted.push_back(filters_.nonfounders || data_.samples[s].is_founder);
    require_founders(std::count(is_counted.begin(), is_counted.end(), true), "--hwe");
    std::vector<VariantCounts> const counts = count_by_variant(genotypes_of(variants_), is_counted, threads_);
    std::vector<char> fails(data_.variants.size());
    for_each_piece({0, static_cast<Index>(counts.size())}, 4096, threads_, [&](Range some) {
      for (Index i = some.begin; i < some.end; ++i) fails[variants_[i]] = passes(filter, counts[i].marked) ? 0 : 1;
    });
    apply("--hwe", variants_, [&](Index v) { return fails[v] != 0; });
  }

  std::vector<double> given_frequencies() {
    if (filters_.read_freq.empty()) return {};
    FrequencyFile file = read_frequencies(filters_.read_freq, data_.variants);
    auto const kept = static_cast<Index>(variants_.size());
    Index const given =
        std::count_if(variants_.begin(), variants_.end(), [&](Index v) { return !std::isnan(file.frequencies[v]); });
    std::string const summary = fmt::format(
        "--read-freq: {} gives the frequencies of {} of the {} variants; of its {} lines, {} matched no ID and {} have "
        "other alleles",
        filters_.read_freq, given, kept, file.lines, file.unknown_ids, file.other_alleles);
    if (given == 0) throw InputError(summary);
    given == kept ? result_.notes.push_back(summary + '.')
                  : result_.warnings.push_back(summary + ". The other frequencies come from the calls");
    return std::move(file.frequencies);
  }

  /// `count` is the number of samples whose calls give the frequencies.
  void check_sample_size(Index count) {
    if (count == 0 && (rules_.are_used || filters_.maf || filters_.max_maf)) {
      throw InputError(
          "none of the {} samples is a founder (both parents 0), and {} takes its frequencies from founders; add "
          "--nonfounders to use all samples, or give --read-freq",
          samples_.size(),
          rules_.are_used ? rules_.analysis
          : filters_.maf  ? "--maf"
                          : "--max-maf");
    }
    if (count >= enough_for_frequencies || !rules_.are_used) return;
    bool const are_all = count == static_cast<Index>(samples_.size());
    result_.warnings.push_back(fmt::format(
        "the allele frequencies come from only {} {}; with fewer than {} they bias the matrix. Consider {}--read-freq",
        count, are_all ? "samples" : "founders", enough_for_frequencies, are_all ? "" : "--nonfounders or "));
  }

  /// At these variants a sample has an allele whose frequency is 0.
  void report_unseen_alleles(Indices const& variants, bool first_is_estimated) {
    std::string const first = quoted_text(data_.variants[variants.front()].id);
    if (rules_.on_unseen_allele == FrequencyRules::OnUnseenAllele::warn) {
      result_.warnings.push_back(fmt::format(
          "{} variants, the first {}, have an allele that {} gives a frequency of 0; they are left out as monomorphic",
          variants.size(), first, filters_.read_freq));
    } else if (rules_.on_unseen_allele == FrequencyRules::OnUnseenAllele::refuse) {
      throw InputError(
          "variant {} has an allele that {}, so {} would divide by zero; {}leave such variants out with --maf", first,
          first_is_estimated ? "no founder has" : filters_.read_freq + " gives a frequency of 0", rules_.analysis,
          first_is_estimated ? "add --nonfounders to use all samples' frequencies, or " : "");
    }
  }

  Dataset data_;
  Filters const& filters_;
  FrequencyRules rules_;
  bool serves_any_analysis_;
  int threads_;
  Indices samples_;
  Indices variants_;
  std::shared_ptr<AlleleFrequencies> frequencies_;
  FilteredData result_;
};

}  // namespace

FilteredData apply_filters(Dataset data, Filters const& filters, std::optional<FrequencyRules> const& rules,
                           int threads) {
  require_up_to("--mind", filters.mind, 1);
  require_up_to("--geno", filters.geno, 1);
  require_up_to("--maf", filters.maf, 0.5);
  require_up_to("--max-maf", filters.max_maf, 0.5);
  require_up_to("--mac", filters.mac, max_samples);
  if (filters.hwe) require_up_to("--hwe", filters.hwe->min_p_value, 1);
  if (filters.from_bp.value_or(0) > filters.to_bp.value_or(HUGE_VAL)) throw InputError("--to-bp is below --from-bp");
  if (filters.x_only && filters.autosome) throw InputError("--xchr does not go with --autosome");
  if (filters.x_only && filters.hwe) throw InputError("--hwe has no test for X, and so does not go with --xchr");
  if (filters.thin_count < 0) throw InputError("--thin-count is negative");
  return FilterRun(std::move(data), filters, rules, threads).run();
}

SampleChoice apply_sample_lists(std::vector<Sample> const& samples, Filters const& filters) {
  return FilterRun({"", VariantTable(), samples, {static_cast<Index>(samples.size())}}, filters, {}, 1)
      .choose_samples();
}

}  // namespace bitkin::io
