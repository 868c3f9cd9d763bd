#include <bitkin/core/genotype_subsets.hpp>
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

/// Indices of samples or variants, which rise.
using Kept = std::vector<std::int32_t>;

Kept all_of(Index count) {
  Kept all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Returns how many it removed.
template <class Goes>
Index remove_where(Kept& kept, Goes const& goes) {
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
        autosomes_(data.variants.autosomes()),
        samples_(all_of(data.genotypes.num_samples)),
        variants_(all_of(data.variants.size())) {
    result_.variants_in_file = data.variants.size() + data.multiallelic;
    result_.warnings = data.warnings;
    if (data.multiallelic > 0)
      result_.notes.push_back(concat("Left out ", data.multiallelic, " multiallelic records."));
  }

  FilteredData run() && {
    result_.with_negative_position =
        remove_where(variants_, [&](Index v) { return data_.variants.has_negative_position(v); });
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
    result_.on_x_y_or_mt = remove_where(variants_, on_chromosomes([&](std::string const& code) {
                                          return classify_chromosome(code, autosomes_) == Chromosome::x_y_or_mt;
                                        }));
    if (variants_.empty()) refuse_unusable();
    filter_variants_by_calls();
    if (method_ == GrmMethod::gcta) note_what_gcta_leaves_out();

    for (Index const s : samples_) result_.samples.push_back(data_.samples[s].id);
    result_.genotypes = genotypes_of(std::move(variants_));
    return std::move(result_);
  }

 private:
  GenotypeSource genotypes_of(Kept variants) const {
    std::vector<bool> kept(data_.samples.size());
    for (Index const s : samples_) kept[s] = true;
    return with_samples(with_variants(data_.genotypes, std::move(variants)), kept);
  }

  /// Turns a test of a chromosome's code into one of a variant.
  template <class Test>
  std::function<bool(Index)> on_chromosomes(Test const& test) const {
    std::vector<bool> passes;
    for (std::string const& code : data_.variants.chromosomes()) passes.push_back(test(code));
    return [this, passes](Index v) { return passes[data_.variants.chromosome_of(v)]; };
  }

  template <class Goes>
  void apply(std::string const& flag, Kept& kept, Goes const& goes, std::string const& hint = "") {
    char const* const what = &kept == &samples_ ? "sample" : "variant";
    Index const removed = remove_where(kept, goes);
    if (kept.empty()) throw InputError(concat(flag, " leaves no ", what, hint));
    result_.notes.push_back(concat(flag, " left out ", removed, ' ', what, removed == 1 ? "." : "s."));
  }

  [[noreturn]] void refuse_unusable() const {
    throw InputError(concat(data_.name, " has no usable variant: ", result_.on_x_y_or_mt, " are on X, Y or MT and ",
                            result_.with_negative_position, " have a negative position; if the species has more than ",
                            autosomes_, " autosomes, say so with --chr-set"));
  }

  void choose_chromosomes() {
    if (!filters_.chr.empty()) {
      ChromosomeChoice const choice(filters_.chr, autosomes_);
      apply("--chr", variants_, on_chromosomes([&](std::string const& code) { return !choice.has(code); }));
      for (std::string const& item : choice.absent_from(data_.variants.chromosomes())) {
        result_.warnings.push_back(concat("--chr names ", quoted_text(item), ", but no variant is there"));
      }
    }
    if (filters_.autosome) apply("--autosome", variants_, off_autosomes());
  }

  std::function<bool(Index)> off_autosomes() const {
    return on_chromosomes([&](std::string const& code) {
      int const number = chromosome_number(code, autosomes_).value_or(0);
      return number < 1 || number > autosomes_;
    });
  }

  void note_what_gcta_leaves_out() {
    Index const count = std::count_if(variants_.begin(), variants_.end(), off_autosomes());
    if (count == 0) return;
    result_.notes.push_back(concat("Using ", count,
                                   " variants on chromosome 0, XY or a named contig, which GCTA itself leaves out; "
                                   "--autosome does so too."));
  }

  template <class Match>
  void apply_lists(char const* flag, std::vector<std::string> const& paths, bool keeps, Kept& kept,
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
      bool const is_misread = &kept == &samples_ && matches.ids > 0 && matches.unmatched == matches.ids;
      std::string const advice =
          is_misread ? "; a line is FID and IID, or IID alone, unless a header names the columns" : "";
      result_.warnings.push_back(concat(flag, ": ", tally, advice));
      hint += concat(": ", tally, advice);
    }
    if (!paths.empty())
      apply(
          flag, kept, [&](Index i) { return listed[i] != keeps; }, hint);
  }

  /// Y counts for males alone.
  void filter_samples_by_calls(double most_missing) {
    Kept off_y = variants_;
    Kept on_y = variants_;
    auto const is_on_y = on_chromosomes([&](std::string const& code) { return is_y_chromosome(code, autosomes_); });
    remove_where(off_y, is_on_y);
    remove_where(on_y, std::not_fn(is_on_y));
    std::vector<Index> const missing = count_missing_by_sample(with_variants(data_.genotypes, off_y), threads_);
    std::vector<Index> const missing_on_y = count_missing_by_sample(with_variants(data_.genotypes, on_y), threads_);
    apply("--mind", samples_, [&](Index s) {
      bool const male = data_.samples[s].is_male;
      auto const variants = static_cast<double>(male ? variants_.size() : off_y.size());
      return static_cast<double>(missing[s] + (male ? missing_on_y[s] : 0)) > most_missing * (1 + slack) * variants;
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
      apply("--geno", variants_,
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
    Kept contradicted;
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
  int autosomes_;
  Kept samples_;
  Kept variants_;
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
