#pragma once

#include "io/text/lines.hpp"

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

inline std::string percent(Index part, double whole) {
  return fmt::format("{:.3g}%", 100 * static_cast<double>(part) / whole);
}

/// Lists the first few of `count` items, for a message. Only the first `known` have names.
template <class NameOf>
std::string examples(Index count, NameOf const& name_of, Index known = 5) {
  std::string text;
  Index const shown = min(count, known);
  for (Index i = 0; i < shown; ++i) text += (i == 0 ? "" : ", ") + name_of(i);
  if (count == shown) return text;
  return shown > 0 ? fmt::format("{} and {} more", text, count - shown) : fmt::format("{} in all", count);
}

/// The same for the samples with these indices.
inline std::string some_names(std::vector<SampleId> const& samples, std::vector<Index> const& which) {
  return examples(static_cast<Index>(which.size()), [&](Index i) { return quoted_text(samples[which[i]].name()); });
}

}  // namespace bitkin::io
