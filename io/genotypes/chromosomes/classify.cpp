#include "io/genotypes/chromosomes/classify.hpp"

#include "io/genotypes/chromosomes/ploidy.hpp"
#include "io/text/lines.hpp"

#include <cmath>
#include <unordered_map>

namespace bitkin::io {
namespace {

constexpr Index human_x = 23;
constexpr Index human_y = 24;
constexpr Index human_mt = 26;
constexpr Index last_human_code = 28;

/// The z-score threshold for the three human codes. It is lower because they are suspected a priori.
constexpr double z_for_suspected = 3;

class Classifier {
 public:
  Classifier(Dataset& data, int threads)
      : codes_(data.variants.chromosomes()),
        result_(data.chromosomes),
        has_species_(result_.numbering.autosomes != unknown_species) {
    Numbering const& numbering = result_.numbering;
    bool needs_calls = false;
    std::vector<PloidyCandidate> candidates;
    for (std::string const& code : codes_) {
      result_.kinds.push_back(numbering.kind_of(code));
      candidate_of_code_.push_back(-1);
      if (is_sex_or_mt(result_.kinds.back())) continue;
      auto const [entry, is_new] = candidate_of_key_.emplace(numbering.key_of(code), candidates.size());
      if (is_new) candidates.push_back({{}, !has_species_ && is_human_sex_or_mt_number(code)});
      candidate_of_code_.back() = entry->second;
      needs_calls = needs_calls || is_decided_by_calls(result_.kinds.size() - 1);
    }
    if (!needs_calls) return;
    for (std::int32_t v = 0; v < data.variants.size(); ++v) {
      Index const candidate = candidate_of_code_[data.variants.chromosome_of(v)];
      if (candidate >= 0 && data.variants.position_of(v) >= 0) candidates[candidate].variants.push_back(v);
    }
    evidence_ = examine_ploidy(data.genotypes, data.samples, candidates, threads);
    // A multiple-testing threshold: under a normal tail, an ordinary file loses any autosome with probability < 0.001.
    z_for_any_ = std::sqrt(2 * std::log(1000.0 * static_cast<double>(candidates.size())));
  }

  /// `against_human` is the evidence from the codes alone; see why_not_human.
  void decide(std::string against_human) {
    if (evidence_.empty()) return;
    if (!has_species_) decide_human_codes(std::move(against_human));
    Index found = 0;
    for (std::size_t c = 0; c < codes_.size(); ++c) {
      if (!is_decided_by_calls(c) || !is_strong(evidence_[candidate_of_code_[c]])) continue;
      PloidyEvidence const& evidence = evidence_[candidate_of_code_[c]];
      result_.kinds[c] = evidence.kind;
      if (++found <= 3) explain(fmt::format("on chromosome {}, {}", quoted_text(codes_[c]), evidence.observation));
    }
    if (found > 3) explain(fmt::format("the calls of {} more show one copy or none", found - 3));
  }

 private:
  /// The calls cannot override a name, nor a number if the species is known.
  bool is_decided_by_calls(std::size_t code) const {
    return !is_sex_or_mt(result_.kinds[code]) && !(has_species_ && result_.numbering.number_of(codes_[code]));
  }

  bool is_strong(PloidyEvidence const& evidence) const { return evidence.z >= z_for_any_ && evidence.samples >= 4; }

  /// Returns null if the file has no such chromosome.
  PloidyEvidence const* evidence_for(Index number) const {
    auto const found = candidate_of_key_.find(std::to_string(number));
    return found == candidate_of_key_.end() ? nullptr : &evidence_[found->second];
  }

  std::string calls_against_human() const {
    PloidyEvidence const* const x = evidence_for(human_x);
    if (x != nullptr && x->is_normal_in_males) return "males are heterozygous on 23";
    for (Index const number : {human_y, human_mt}) {
      if (evidence_for(number) != nullptr && evidence_for(number)->is_normal_in_all)
        return fmt::format("{} is normally heterozygous in everyone", number);
    }
    if (x != nullptr && x->z >= z_for_suspected) return "";
    for (std::size_t c = 0; c < codes_.size(); ++c) {
      // Unplaced variants and pseudo-autosomal regions of a human file may look like X.
      Index const number = arabic_number(codes_[c]).value_or(0);
      if (number == 0 || number > human_y || (number == human_y && x != nullptr && !x->is_normal_in_all)) continue;
      PloidyEvidence const& evidence = evidence_[candidate_of_code_[c]];
      if (is_strong(evidence) && evidence.kind == ChromosomeKind::x) return fmt::format("{} is X or Z", number);
    }
    return "";
  }

  std::string calls_for_human() const {
    PloidyEvidence const* const x = evidence_for(human_x);
    PloidyEvidence const* const y = evidence_for(human_y);
    for (Index const number : {human_x, human_mt, human_y}) {
      // If 24 were Y, its carriers would not be heterozygous on 23.
      if (number == human_y && x != nullptr && x->is_normal_in_all) continue;
      if (PloidyEvidence const* const own = evidence_for(number); own != nullptr && own->z >= z_for_suspected)
        return fmt::format("on chromosome {}, {}", number, own->observation);
    }
    return y != nullptr && !y->has_calls ? "nobody is called on 24" : "";
  }

  void decide_human_codes(std::string against) {
    if (against.empty()) against = calls_against_human();
    std::string const in_favour = against.empty() ? calls_for_human() : "";
    if (has_human_codes()) {
      if (!against.empty()) explain("23, 24 and 26 are not the human codes for X, Y and MT, since " + against);
      if (!in_favour.empty()) explain("23, 24 and 26 are the human codes for X, Y and MT, since " + in_favour);
    }
    // A human file without 23, 24 and 26 may still use 25, 27 and 28 for its pseudo-autosomal regions.
    bool const is_undecided = against.empty() && in_favour.empty();
    if (!against.empty() || (is_undecided && evidence_for(human_autosomes) == nullptr && !has_human_codes())) return;
    result_.numbering.autosomes = human_autosomes;
    for (std::size_t c = 0; c < codes_.size(); ++c) {
      if (!arabic_number(codes_[c])) continue;
      result_.kinds[c] = is_undecided && is_human_sex_or_mt_number(codes_[c]) ? ChromosomeKind::undecided
                                                                              : result_.numbering.kind_of(codes_[c]);
    }
  }

  bool has_human_codes() const { return std::any_of(codes_.begin(), codes_.end(), is_human_sex_or_mt_number); }

  void explain(std::string const& clause) { result_.reasons += (result_.reasons.empty() ? "" : "; ") + clause; }

  std::vector<std::string> const& codes_;
  Chromosomes& result_;
  bool has_species_;
  /// -1 for codes that the name or the species already identifies as a sex chromosome or MT.
  std::vector<Index> candidate_of_code_;
  std::unordered_map<std::string, Index> candidate_of_key_;
  std::vector<PloidyEvidence> evidence_;
  double z_for_any_ = 0;
};

}  // namespace

std::string why_not_human(std::vector<std::string> const& codes, Numbering numbering) {
  for (std::string const& code : codes) {
    if (numbering.kind_of(code) == ChromosomeKind::x) return quoted_text(code) + " appears by name";
    if (arabic_number(code).value_or(0) > last_human_code) return "there is a chromosome " + quoted_text(code);
  }
  return "";
}

bool is_human_sex_or_mt_number(std::string_view code) {
  Index const number = arabic_number(code).value_or(0);
  return number == human_x || number == human_y || number == human_mt;
}

InputError undecided_chromosome(std::string const& file, std::string_view code) {
  return InputError(
      "{} has a chromosome {}, and nothing in it tells whether 23, 24 and 26 are autosomes or PLINK's codes for human "
      "X, Y and MT; add --human, or give the species' number of autosomes with --chr-set",
      file, quoted_text(code));
}

void classify_chromosomes(Dataset& data, std::vector<std::string> declared, int threads) {
  std::vector<std::string> const& codes = data.variants.chromosomes();
  declared.insert(declared.begin(), codes.begin(), codes.end());
  Numbering& numbering = data.chromosomes.numbering;
  numbering.autosomes = data.variants.autosomes();
  for (std::string const& code : declared) numbering.observe(code);
  Classifier(data, threads).decide(why_not_human(declared, numbering));
}

}  // namespace bitkin::io
