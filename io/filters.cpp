#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/chromosomes.hpp>
#include <bitkin/io/filters.hpp>
#include <bitkin/io/frequency_file.hpp>
#include <bitkin/io/id_lists.hpp>
#include <bitkin/io/text_lines.hpp>

#include <cmath>
#include <numeric>

namespace bitkin::io {
namespace {

/// As in plink2, a share that equals its threshold passes however the two were rounded.
constexpr double slack = 0x1p-44;
constexpr Index enough_for_frequencies = 50;

void require_share(char const* flag, std::optional<double> share, double most) {
  if (share && !(*share >= 0 && *share <= most))
    throw InputError(concat(flag, " is ", *share, "; expected 0 to ", most));
}

Indices all_of(Index count) {
  Indices all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Returns how many it removed.
template <class Goes>
Index remove_where(Indices& kept, Goes const& goes) {
  auto const before = static_cast<Index>(kept.size());
  kept.erase(std::remove_if(kept.begin(), kept.end(), goes), kept.end());
  return before - static_cast<Index>(kept.size());
}

class Sieve {
 public:
  Sieve(Dataset const& data, Filters const& filters, GrmMethod method, int threads)
      : data_(data),
        filters_(filters),
        method_(method),
        threads_(threads),
        samples_(all_of(data.genotypes.num_samples)),
        variants_(all_of(data.variants.size())) {
    result_.variants_in_file = data.variants.size() + data.multiallelic;
    result_.notes = data.notes;
    result_.warnings = data.warnings;
    if (data.multiallelic > 0)
      result_.notes.push_back(concat("Left out ", data.multiallelic, " multiallelic records."));
  }

  FilteredData run() && {
    result_.with_negative_position =
        remove_where(variants_, [&](Index v) { return data_.variants.position_of(v) < 0; });
    if (variants_.empty()) refuse_unusable();
    choose_chromosomes();
    auto const of_variants = [&](std::string const& path) { return match_variants(path, data_.variants); };
    auto const of_samples = [&](std::string const& path) { return match_samples(path, data_.samples); };
    apply_lists("--extract", filters_.extract, true, variants_, of_variants);
    apply_lists("--exclude", filters_.exclude, false, variants_, of_variants);
    apply_lists("--keep", filters_.keep, true, samples_, of_samples);
    apply_lists("--remove", filters_.remove, false, samples_, of_samples);
    // plink2 counts a sample's missing calls on X, Y and MT too.
    if (filters_.mind) filter_samples_by_calls(*filters_.mind);
    leave_out_sex_chromosomes();
    if (variants_.empty()) refuse_unusable();
    if (!filters_.geno && !filters_.maf) require_decided_chromosomes();
    filter_variants_by_calls();
    require_decided_chromosomes();
    check_kept_calls();
    if (method_ == GrmMethod::gcta) note_what_gcta_leaves_out();

    for (Index const s : samples_) result_.samples.push_back(data_.samples[s].id);
    result_.genotypes = genotypes_of(std::move(variants_));
    return std::move(result_);
  }

 private:
  GenotypeSource genotypes_of(Indices variants) const {
    std::vector<bool> kept(data_.samples.size());
    for (Index const s : samples_) kept[s] = true;
    return with_samples(with_variants(data_.genotypes, std::move(variants)), kept);
  }

  template <class Goes>
  void apply(std::string const& flag, Indices& kept, Goes const& goes, std::string const& hint = "") {
    char const* const what = &kept == &samples_ ? "sample" : "variant";
    Index const removed = remove_where(kept, goes);
    if (kept.empty()) throw InputError(concat(flag, " leaves no ", what, hint));
    result_.notes.push_back(concat(flag, " left out ", removed, ' ', what, removed == 1 ? "." : "s."));
  }

  /// Polyploid calls count as missing, and that is the cause to name if nothing is left.
  template <class Goes>
  void apply_to_missing(std::string const& flag, Indices& kept, Goes const& goes) {
    if (std::all_of(kept.begin(), kept.end(), goes)) check_kept_calls();
    apply(flag, kept, goes);
  }

  [[noreturn]] void refuse_unusable() const {
    std::string const& reasons = data_.chromosomes.reasons;
    throw InputError(concat(data_.name, " has no usable variant: ", result_.on_x_y_or_mt, " are on X, Y or MT and ",
                            result_.with_negative_position, " have a negative position", reasons.empty() ? "" : "; ",
                            reasons));
  }

  void choose_chromosomes() {
    if (!filters_.chr.empty()) {
      std::vector<bool> chosen(data_.variants.chromosomes().size());
      for (ChromosomeRange const& range : ChromosomeRange::parse(filters_.chr, data_.chromosomes.numbering))
        choose_range(range, chosen);
      apply("--chr", variants_, [&](Index v) { return !chosen[data_.variants.chromosome_of(v)]; });
    }
    if (filters_.autosome) apply("--autosome", variants_, [&](Index v) { return !may_be_autosomal(v); });
  }

  void choose_range(ChromosomeRange const& range, std::vector<bool>& chosen) {
    auto const refuse = [&](std::string_view code) {
      return InputError(concat("--chr names ", quoted_text(code),
                               ", a sex chromosome or MT, and bitkin has no matrix for those; leave it out of --chr"));
    };
    // Also where the file lacks it.
    if (Numbering const by_name{data_.variants.autosomes(), data_.chromosomes.numbering.has_ix};
        is_sex_or_mt(by_name.kind_of(range.text())))
      throw refuse(range.text());
    bool is_present = false;
    for (std::size_t c = 0; c < chosen.size(); ++c) {
      if (!range.has(data_.variants.chromosomes()[c])) continue;
      if (is_sex_or_mt(data_.chromosomes.kinds[c])) throw refuse(data_.variants.chromosomes()[c]);
      chosen[c] = is_present = true;
    }
    if (!is_present)
      result_.warnings.push_back(concat("--chr names ", quoted_text(range.text()), ", but no variant is there"));
  }

  bool may_be_autosomal(Index variant) const {
    return data_.kind_of(variant) == ChromosomeKind::autosome || data_.kind_of(variant) == ChromosomeKind::undecided;
  }

  void leave_out_sex_chromosomes() {
    std::vector<bool> is_left_out(data_.variants.chromosomes().size());
    result_.on_x_y_or_mt = remove_where(variants_, [&](Index v) {
      if (is_sex_or_mt(data_.kind_of(v))) is_left_out[data_.variants.chromosome_of(v)] = true;
      return is_sex_or_mt(data_.kind_of(v));
    });
    std::string codes;
    Index count = 0;
    for (std::size_t c = 0; c < is_left_out.size(); ++c) {
      if (is_left_out[c] && ++count <= 5)
        codes += (count == 1 ? "" : ", ") + quoted_text(data_.variants.chromosomes()[c]);
    }
    std::string note = count == 0 ? ""
                                  : concat("Left out ", result_.on_x_y_or_mt, " variants on X, Y or MT (", codes,
                                           count > 5 ? concat(" and ", count - 5, " more") : "", ')');
    if (std::string const& reasons = data_.chromosomes.reasons; !reasons.empty())
      note += concat(count == 0 ? "Chromosomes" : "", ": ", reasons, ". --chr-set would fix what the numbers mean");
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
    remove_where(used, [&](Index v) { return is_sex_or_mt(data_.kind_of(v)); });
    if (std::string warning = data_.check_kept(samples_, used); !warning.empty())
      result_.warnings.push_back(std::move(warning));
  }

  void note_what_gcta_leaves_out() {
    Index const count =
        std::count_if(variants_.begin(), variants_.end(), [&](Index v) { return !may_be_autosomal(v); });
    if (count == 0) return;
    result_.notes.push_back(concat("Using ", count,
                                   " variants on chromosome 0, XY or a named contig, which GCTA itself leaves out; "
                                   "--autosome does so too."));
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
      std::string const tally = matches.ids == 0 ? path + " lists no IDs"
                                                 : concat(matches.unmatched, " of the ", matches.ids, " IDs in ", path,
                                                          " matched nothing", first);
      if (matches.unmatched == 0 && matches.ids > 0) {
        result_.notes.push_back(concat(flag, ": ", tally, '.'));
        continue;
      }
      result_.warnings.push_back(concat(flag, ": ", tally));
      hint += ": " + tally;
    }
    if (!paths.empty())
      apply(
          flag, kept, [&](Index i) { return listed[i] != keeps; }, hint);
  }

  /// Y counts for males alone, and W for females.
  void filter_samples_by_calls(double most_missing) {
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
      return static_cast<double>(missing[s]) > most_missing * (1 + slack) * static_cast<double>(variants[s]);
    });
  }

  void filter_variants_by_calls() {
    bool const is_plink = method_ == GrmMethod::plink;
    bool const from_all = filters_.nonfounders || (is_centered(method_) && !is_plink);
    std::vector<bool> gives_frequency;
    for (Index const s : samples_) gives_frequency.push_back(from_all || data_.samples[s].is_founder);
    Index const givers = std::count(gives_frequency.begin(), gives_frequency.end(), true);
    bool const own_frequencies =
        !filters_.read_freq.empty() || (is_plink && givers < static_cast<Index>(samples_.size()));

    std::vector<VariantCounts> counts(filters_.geno || filters_.maf || own_frequencies ? data_.variants.size() : 0);
    if (!counts.empty()) {
      std::vector<VariantCounts> const of_kept = count_by_variant(genotypes_of(variants_), gives_frequency, threads_);
      for (std::size_t i = 0; i < of_kept.size(); ++i) counts[variants_[i]] = of_kept[i];
    }
    if (filters_.geno) {
      auto const samples = static_cast<double>(samples_.size());
      apply_to_missing("--geno", variants_,
                       [&](Index v) { return samples - counts[v].all.calls > *filters_.geno * (1 + slack) * samples; });
    }

    std::vector<double> const given = given_frequencies();
    auto const is_estimated = [&](Index v) { return given.empty() || std::isnan(given[v]); };
    auto const frequency = [&](Index v) { return is_estimated(v) ? counts[v].marked.frequency() : given[v]; };
    if (std::any_of(variants_.begin(), variants_.end(), is_estimated)) check_givers(givers);
    if (filters_.maf) {
      apply("--maf", variants_,
            [&](Index v) { return std::min(frequency(v), 1 - frequency(v)) < *filters_.maf * (1 - slack); });
    }
    if (!own_frequencies) return;
    Indices contradicted;
    for (std::int32_t const v : variants_) {
      double const p = frequency(v);
      CallCounts const& all = counts[v].all;
      if ((p == 0 && all.alleles > 0) || (p == 1 && all.alleles < 2 * all.calls)) contradicted.push_back(v);
      result_.frequencies.push_back(is_plink || !is_estimated(v) ? p : std::nan(""));
    }
    if (contradicted.empty()) return;
    if (is_plink) refuse_unseen_allele(contradicted.front(), is_estimated(contradicted.front()));
    if (method_ != GrmMethod::gcta) return;
    result_.warnings.push_back(concat(contradicted.size(), " variants, the first ",
                                      quoted_text(data_.variants[contradicted.front()].id), ", have an allele that ",
                                      filters_.read_freq, " gives a frequency of 0; they are left out as monomorphic"));
  }

  std::vector<double> given_frequencies() {
    if (filters_.read_freq.empty()) return {};
    FrequencyFile file = read_frequencies(filters_.read_freq, data_.variants);
    auto const kept = static_cast<Index>(variants_.size());
    Index const given =
        std::count_if(variants_.begin(), variants_.end(), [&](Index v) { return !std::isnan(file.frequencies[v]); });
    std::string const tally = concat("--read-freq: ", filters_.read_freq, " gives the frequencies of ", given,
                                     " of the ", kept, " variants; of its ", file.lines, " lines, ", file.unknown_ids,
                                     " matched no ID and ", file.other_alleles, " have other alleles");
    if (given == 0) throw InputError(tally);
    given == kept ? result_.notes.push_back(tally + '.')
                  : result_.warnings.push_back(tally + ". The other frequencies come from the calls");
    return std::move(file.frequencies);
  }

  /// Of the samples whose calls give frequencies.
  void check_givers(Index givers) {
    if (givers == 0 && (method_ == GrmMethod::plink || filters_.maf)) {
      throw InputError(concat("none of the ", samples_.size(), " samples is a founder (both parents 0), and ",
                              method_ == GrmMethod::plink ? "--method plink" : "--maf",
                              " takes its frequencies from founders; add --nonfounders to use all samples, or give "
                              "--read-freq"));
    }
    if (givers >= enough_for_frequencies || !is_centered(method_)) return;
    bool const all_give = givers == static_cast<Index>(samples_.size());
    result_.warnings.push_back(concat("the allele frequencies come from only ", givers,
                                      all_give ? " samples" : " founders", "; with fewer than ", enough_for_frequencies,
                                      " they bias the matrix. Consider ", all_give ? "" : "--nonfounders or ",
                                      "--read-freq"));
  }

  [[noreturn]] void refuse_unseen_allele(Index variant, bool is_estimated) const {
    throw InputError(concat("variant ", quoted_text(data_.variants[variant].id), " has an allele that ",
                            is_estimated ? "no founder has" : filters_.read_freq + " gives a frequency of 0",
                            ", so --method plink would divide by zero; ",
                            is_estimated ? "add --nonfounders to use all samples' frequencies, or " : "",
                            "leave such variants out with --maf"));
  }

  Dataset const& data_;
  Filters const& filters_;
  GrmMethod method_;
  int threads_;
  Indices samples_;
  Indices variants_;
  FilteredData result_;
};

}  // namespace

FilteredData apply_filters(Dataset const& data, Filters const& filters, GrmMethod method, int threads) {
  require_share("--mind", filters.mind, 1);
  require_share("--geno", filters.geno, 1);
  require_share("--maf", filters.maf, 0.5);
  return Sieve(data, filters, method, threads).run();
}

}  // namespace bitkin::io
