#pragma once

#include <string>

namespace bitkin {

/// What an analysis asks of allele frequencies. The filters need to know this, and nothing else about the analysis.
struct FrequencyRules {
  /// What to do where a sample has an allele whose frequency is 0.
  enum class OnUnseenAllele { accept, warn, refuse };

  /// Whether only founders count, for the analysis and for the filter on minor allele frequency.
  bool from_founders = false;
  /// Whether the analysis itself uses frequencies.
  bool are_used = true;
  OnUnseenAllele on_unseen_allele = OnUnseenAllele::accept;
  /// For messages, such as "--method plink".
  std::string analysis = "the analysis";
};

}  // namespace bitkin
