#include <bitkin/core/errors.hpp>
#include <bitkin/worklets/grm/summary.hpp>

#include <algorithm>
#include <cmath>

namespace bitkin {

void GrmSummary::append(GrmSummary const& later) {
  if (later.rows.size() == 0) return;
  if (rows.size() == 0) rows = {later.rows.begin, later.rows.begin};
  if (later.rows.begin != rows.end)
    throw InputError("GrmSummary: the rows end at {}, and the later ones begin at {}", rows.end, later.rows.begin);

  // The later survey assumed that all samples of these rows have calls, so subtract the pairs of those that have none.
  GrmSurvey const& more = later.survey;
  auto const uncalled = [](GrmSurvey const& of) { return std::count(of.calls.begin(), of.calls.end(), 0); };
  survey.pairs_without_shared_calls +=
      more.pairs_without_shared_calls - uncalled(survey) * (static_cast<Index>(more.calls.size()) - uncalled(more));
  survey.calls.insert(survey.calls.end(), more.calls.begin(), more.calls.end());
  auto& examples = survey.examples_without_shared_calls;
  for (GrmPair const& pair : more.examples_without_shared_calls) {
    bool const has_calls = pair.column < rows.begin || survey.calls[pair.column - rows.begin] > 0;
    if (has_calls && examples.size() < GrmSurvey::max_examples) examples.push_back(pair);
  }
  survey.diagonal.insert(survey.diagonal.end(), more.diagonal.begin(), more.diagonal.end());
  survey.least = std::isnan(more.least) ? more.least : std::min(survey.least, more.least);
  survey.most = std::max(survey.most, more.most);
  survey.pairs_kept += more.pairs_kept;

  rows.end = later.rows.end;
  samples_read = later.samples_read;
  missing_calls = later.missing_calls;
  variance_sum = later.variance_sum;
  polymorphic_variants = later.polymorphic_variants;
}

}  // namespace bitkin
