#include "core/genotype/host_rows.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_subsets.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

namespace bitkin {
namespace {

using namespace detail;

/// Packs the chosen samples of a row together, a byte at a time.
class SampleCompactor {
 public:
  explicit SampleCompactor(std::vector<std::uint64_t> const& mask) {
    for (Index byte = 0; byte < 8 * static_cast<Index>(mask.size()); ++byte) {
      auto const chosen = static_cast<std::uint8_t>(mask[byte / 8] >> 8 * (byte % 8));
      // The low bits of the four fields, as a number below 16.
      auto const choice = static_cast<std::uint8_t>((chosen & 5U) | (chosen >> 3 & 0xAU));
      if (chosen != 0) steps_.push_back({static_cast<std::int32_t>(byte), choice, popcount(std::uint32_t{chosen})});
    }
    for (unsigned choice = 0; choice < 16; ++choice) {
      unsigned const fields = (choice & 5U) | (choice & 0xAU) << 3;
      for (unsigned codes = 0; codes < 256; ++codes) {
        unsigned compacted = 0;
        for (int bit = 6; bit >= 0; bit -= 2)
          compacted = (fields >> bit & 1U) != 0 ? compacted << 2 | (codes >> bit & 3U) : compacted;
        compacted_[choice][codes] = static_cast<std::uint8_t>(compacted);
      }
    }
  }

  void compact(std::uint8_t const* from, std::uint8_t* to) const {
    std::uint64_t pending = 0;
    int bits = 0;
    for (Step const& step : steps_) {
      pending |= std::uint64_t{compacted_[step.choice][from[step.byte]]} << bits;
      bits += step.bits;
      if (bits < 32) continue;
      std::memcpy(to, &pending, 4);
      to += 4;
      pending >>= 32;
      bits -= 32;
    }
    std::memcpy(to, &pending, ceil_div(bits, 8));
  }

 private:
  struct Step {
    std::int32_t byte;
    std::uint8_t choice;
    int bits;
  };

  std::vector<Step> steps_;
  std::uint8_t compacted_[16][256] = {};
};

/// Appends to `to` the frequencies of the variants variant_at(0) ... variant_at(count - 1) of the source.
template <class VariantAt>
void append_frequencies(AlleleFrequencies& to, GenotypeSource const& source, Index count, VariantAt const& variant_at) {
  AlleleFrequencies const none;
  AlleleFrequencies const& from = source.frequencies ? *source.frequencies : none;
  for (Index i = 0; i < count; ++i) {
    to.given.push_back(from.given.empty() ? std::nan("") : from.given[variant_at(i)]);
    to.of_founders.push_back(from.of_founders.empty() ? to.given.back() : from.of_founders[variant_at(i)]);
  }
  to.lacks_founders = to.lacks_founders || from.lacks_founders;
}

/// Returns a function that reads the listed variants through read(variants, rows), in runs of adjacent ones.
template <class Value, class Read>
auto reading_listed(std::shared_ptr<std::vector<std::int32_t> const> const& list, Index pitch, Read const& read) {
  return [=](Range wanted, Value* rows) {
    for (Range run{wanted.begin, wanted.begin}; run.begin < wanted.end; run.begin = run.end) {
      Index const first = (*list)[run.begin];
      while (run.end < wanted.end && (*list)[run.end] == first + run.size()) ++run.end;
      read(Range{first, first + run.size()}, rows + (run.begin - wanted.begin) * pitch);
    }
  };
}

/// Returns a function that reads from concatenated sources. `ends` has the end of each one's variants.
template <class Value>
auto reading_parts(std::shared_ptr<std::vector<GenotypeSource> const> const& parts, std::vector<Index> const& ends,
                   Index pitch, void (*read)(GenotypeSource const&, Range, Value*)) {
  return [=](Range wanted, Value* rows) {
    for (Index first = wanted.begin; first < wanted.end;) {
      auto const p = std::upper_bound(ends.begin(), ends.end(), first) - ends.begin();
      Index const origin = ends[p] - (*parts)[p].num_variants;
      Index const end = min(wanted.end, ends[p]);
      read((*parts)[p], {first - origin, end - origin}, rows + (first - wanted.begin) * pitch);
      first = end;
    }
  };
}

/// Returns a function that reads the dosages of the listed samples, or none if the source has no dosages.
std::function<void(Range, float*)> reading_dosages_of(GenotypeSource const& source, std::vector<std::int32_t> samples) {
  if (!source.read_dosages) return {};
  return [source, samples = std::move(samples)](Range wanted, float* rows) {
    for_each_dosage_row(source, wanted, [&](Index /*variant*/, float const* row) {
      for (std::int32_t const s : samples) *rows++ = row[s];
    });
  };
}

}  // namespace

GenotypeSource with_variants(GenotypeSource const& source, std::vector<std::int32_t> variants) {
  require_host(source, "with_variants");
  auto const count = static_cast<Index>(variants.size());
  if (count > 0 && (variants.front() < 0 || variants.back() >= source.num_variants ||
                    std::adjacent_find(variants.begin(), variants.end(), std::greater_equal<>()) != variants.end())) {
    throw InputError("with_variants: the indices must rise, from 0 to below {}", source.num_variants);
  }
  if (count == source.num_variants) return source;
  auto const list = std::make_shared<std::vector<std::int32_t> const>(std::move(variants));
  auto const read = [source](Range run, std::uint8_t* rows) { read_rows(source, run, rows); };
  GenotypeSource subset{source.num_samples, count, nullptr, false,
                        reading_listed<std::uint8_t>(list, source.pitch(), read)};
  if (source.read_dosages) subset.read_dosages = reading_listed<float>(list, source.num_samples, source.read_dosages);
  if (!source.frequencies) return subset;
  auto const frequencies = std::make_shared<AlleleFrequencies>();
  append_frequencies(*frequencies, source, count, [&](Index i) { return (*list)[i]; });
  subset.frequencies = frequencies;
  return subset;
}

GenotypeSource with_samples(GenotypeSource const& source, std::vector<bool> const& kept) {
  auto const compactor = std::make_shared<SampleCompactor const>(mask_of(source, kept, "with_samples"));
  Index const count = std::count(kept.begin(), kept.end(), true);
  if (count == source.num_samples) return source;
  auto const read = [source, compactor, pitch = row_pitch(count)](Range wanted, std::uint8_t* rows) {
    for_each_row(source, wanted, [&](Index variant, std::uint64_t const* row) {
      compactor->compact(reinterpret_cast<std::uint8_t const*>(row), rows + (variant - wanted.begin) * pitch);
    });
  };
  // The founders' frequencies may come from samples that are no longer there.
  auto const frequencies =
      source.frequencies ? std::make_shared<AlleleFrequencies>(AlleleFrequencies{source.frequencies->given}) : nullptr;
  return {count, source.num_variants, nullptr, false, read, frequencies, reading_dosages_of(source, indices_of(kept))};
}

GenotypeSource reordered(GenotypeSource const& source, std::vector<std::int32_t> order) {
  require_host(source, "reordered");
  std::vector<bool> is_listed(source.num_samples);
  for (Index const s : order) {
    if (s >= 0 && s < source.num_samples) is_listed[s] = true;
  }
  if (order.size() != is_listed.size() || std::count(is_listed.begin(), is_listed.end(), false) > 0)
    throw InputError("reordered: the order must name each of the {} samples once", source.num_samples);
  if (std::is_sorted(order.begin(), order.end())) return source;
  auto const read = [source, order](Range wanted, std::uint8_t* rows) {
    for_each_row(source, wanted, [&](Index variant, std::uint64_t const* row) {
      for (Index first = 0; first < source.num_samples; first += word_samples) {
        std::uint64_t word = 0;
        for (Index s = min(first + word_samples, source.num_samples) - 1; s >= first; --s)
          word = word << 2 | code_at(row[order[s] / word_samples], order[s]);
        std::memcpy(rows + (variant - wanted.begin) * source.pitch() + first / 4, &word, sizeof word);
      }
    });
  };
  return {source.num_samples,
          source.num_variants,
          nullptr,
          false,
          read,
          source.frequencies,
          reading_dosages_of(source, std::move(order))};
}

GenotypeSource joined(std::vector<GenotypeSource> parts) {
  if (parts.size() <= 1) return parts.empty() ? GenotypeSource{} : parts.front();
  GenotypeSource whole{parts.front().num_samples};
  std::vector<Index> ends;
  for (GenotypeSource const& part : parts) {
    require_host(part, "joined");
    if (part.num_samples != whole.num_samples) {
      throw InputError("joined: one part has {} samples and another {}", whole.num_samples, part.num_samples);
    }
    ends.push_back(whole.num_variants += part.num_variants);
  }
  if (std::any_of(parts.begin(), parts.end(), [](GenotypeSource const& part) { return part.frequencies != nullptr; })) {
    auto const frequencies = std::make_shared<AlleleFrequencies>();
    for (GenotypeSource const& part : parts)
      append_frequencies(*frequencies, part, part.num_variants, [](Index v) { return v; });
    whole.frequencies = frequencies;
  }
  auto const shared = std::make_shared<std::vector<GenotypeSource> const>(std::move(parts));
  whole.read = reading_parts(shared, ends, whole.pitch(), read_rows);
  if (std::any_of(shared->begin(), shared->end(), [](GenotypeSource const& part) { return bool(part.read_dosages); }))
    whole.read_dosages = reading_parts(shared, ends, whole.num_samples, read_dosage_rows);
  return whole;
}

}  // namespace bitkin
