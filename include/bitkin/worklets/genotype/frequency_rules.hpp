#pragma once

#include <string>

namespace bitkin {

/// What an analysis requires of allele frequencies. This is all that the filters need to know about the analysis.
struct FrequencyRules {
  /// What to do where a sample has an allele whose frequency is 0.
  enum class OnUnseenAllele { accept, warn, refuse };

  /// Whether frequencies come from founders only, both for the analysis and for the minor allele frequency filter.
  bool from_founders = false;
  bool are_used = true;
  OnUnseenAllele on_unseen_allele = OnUnseenAllele::accept;
  /// Names the analysis in messages, for example "--method plink".
  std::string analysis = "the analysis";
};

}  // namespace bitkin
