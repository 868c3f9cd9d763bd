#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_subsets.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <mutex>

namespace bitkin {
namespace {

constexpr Index word_samples = 32;
constexpr std::uint64_t low_bits = 0x5555555555555555U;

void require_host(GenotypeSource const& source, char const* function) {
  if (source.on_device) throw InputError("{}: the genotypes are in device memory", function);
}

/// A mask with both bits set for each sample whose flag is true.
std::vector<std::uint64_t> mask_of(GenotypeSource const& source, std::vector<bool> const& flags, char const* function) {
  require_host(source, function);
  if (static_cast<Index>(flags.size()) != source.num_samples) {
    throw InputError("{}: there are {} flags for {} samples", function, flags.size(), source.num_samples);
  }
  std::vector<std::uint64_t> mask(ceil_div(source.num_samples, word_samples));
  for (Index s = 0; s < source.num_samples; ++s) {
    if (flags[s]) mask[s / word_samples] |= std::uint64_t{3} << 2 * (s % word_samples);
  }
  return mask;
}

/// Calls visit(variant, its row as words) for each of these variants.
template <class Visit>
void for_each_row(GenotypeSource const& source, Range variants, Visit const& visit) {
  Index const height = min(variants_per_tile(source), variants.size());
  Index const words = source.pitch() / Index{sizeof(std::uint64_t)};
  std::vector<std::uint64_t> rows(height * words);
  for (Index first = variants.begin; first < variants.end; first += height) {
    Range const some{first, min(first + height, variants.end)};
    read_rows(source, some, reinterpret_cast<std::uint8_t*>(rows.data()));
    for (Index v = some.begin; v < some.end; ++v) visit(v, rows.data() + (v - first) * words);
  }
}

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

// Clang does not emit inline functions that only a cloned function uses, so this one calls none.
#ifdef __x86_64__
__attribute__((target_clones("popcnt", "default")))
#endif
CallCounts
count_calls(std::uint64_t const* row, std::uint64_t const* mask, std::size_t words) {
  CallCounts counts{0, 0, 0};
  for (std::size_t w = 0; w < words; ++w) {
    std::uint64_t const carriers = ~row[w] & low_bits & mask[w];
    counts.alleles += __builtin_popcountll(carriers | ((carriers << 1) & ~row[w]));
    counts.calls += __builtin_popcountll((~row[w] | row[w] >> 1) & low_bits & mask[w]);
    counts.heterozygous += __builtin_popcountll(carriers & row[w] >> 1);
  }
  return counts;
}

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
  auto const read = [source, list](Range wanted, std::uint8_t* rows) {
    for (Range run{wanted.begin, wanted.begin}; run.begin < wanted.end; run.begin = run.end) {
      Index const first = (*list)[run.begin];
      while (run.end < wanted.end && (*list)[run.end] == first + run.size()) ++run.end;
      read_rows(source, {first, first + run.size()}, rows + (run.begin - wanted.begin) * source.pitch());
    }
  };
  GenotypeSource subset{source.num_samples, count, nullptr, false, read};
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
  return {count, source.num_variants, nullptr, false, read, frequencies};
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
  whole.read = [parts = std::move(parts), ends](Range wanted, std::uint8_t* rows) {
    for (Index first = wanted.begin; first < wanted.end;) {
      auto const p = std::upper_bound(ends.begin(), ends.end(), first) - ends.begin();
      Index const origin = ends[p] - parts[p].num_variants;
      Index const end = min(wanted.end, ends[p]);
      read_rows(parts[p], {first - origin, end - origin}, rows + (first - wanted.begin) * parts[p].pitch());
      first = end;
    }
  };
  return whole;
}

std::vector<VariantCounts> count_by_variant(GenotypeSource const& source, std::vector<bool> const& marked,
                                            int threads) {
  std::vector<std::uint64_t> const some = mask_of(source, marked, "count_by_variant");
  std::vector<std::uint64_t> const all = mask_of(source, std::vector<bool>(marked.size(), true), "count_by_variant");
  bool const all_marked = some == all;
  std::vector<VariantCounts> counts(source.num_variants);
  if (source.num_samples == 0) return counts;
  for_each_piece({0, source.num_variants}, variants_per_tile(source), threads, [&](Range variants) {
    for_each_row(source, variants, [&](Index variant, std::uint64_t const* row) {
      CallCounts const among_all = count_calls(row, all.data(), all.size());
      counts[variant] = {among_all, all_marked ? among_all : count_calls(row, some.data(), some.size())};
    });
  });
  return counts;
}

std::vector<Index> count_missing_by_sample(GenotypeSource const& source, int threads) {
  std::vector<std::uint64_t> const all =
      mask_of(source, std::vector<bool>(source.num_samples, true), "count_missing_by_sample");
  std::vector<Index> missing(source.num_samples);
  std::mutex mutex;
  if (source.num_samples == 0) return missing;
  for_each_piece({0, source.num_variants}, 1024, threads, [&](Range variants) {
    std::vector<std::uint16_t> own(source.num_samples);
    for_each_row(source, variants, [&](Index /*variant*/, std::uint64_t const* row) {
      for (std::size_t w = 0; w < all.size(); ++w) {
        for (std::uint64_t bits = row[w] & ~(row[w] >> 1) & low_bits & all[w]; bits != 0; bits &= bits - 1) {
          ++own[w * word_samples + __builtin_ctzll(bits) / 2];
        }
      }
    });
    std::lock_guard const lock(mutex);
    for (Index s = 0; s < source.num_samples; ++s) missing[s] += own[s];
  });
  return missing;
}

HeterozygousSamples count_heterozygous_samples(GenotypeSource const& source, Index enough, int threads) {
  std::vector<std::uint64_t> const all =
      mask_of(source, std::vector<bool>(source.num_samples, true), "count_heterozygous_samples");
  // A sample's low bit is set once it has a call, and its high bit once it has a heterozygous one.
  std::vector<std::uint64_t> seen(all.size());
  std::mutex mutex;
  HeterozygousSamples counts;
  for (Index first = 0; first < source.num_variants && counts.with_heterozygous_call < enough; first = 2 * first + 64) {
    Range const next{first, min(2 * first + 64, source.num_variants)};
    for_each_piece(next, max(variants_per_tile(source), 16), threads, [&](Range variants) {
      std::vector<std::uint64_t> own(all.size());
      for_each_row(source, variants, [&](Index /*variant*/, std::uint64_t const* row) {
        for (std::size_t w = 0; w < all.size(); ++w)
          own[w] |= ((~row[w] | row[w] >> 1) & low_bits) | (row[w] & ~row[w] << 1 & ~low_bits);
      });
      std::lock_guard const lock(mutex);
      for (std::size_t w = 0; w < all.size(); ++w) seen[w] |= own[w] & all[w];
    });
    counts = {};
    for (std::uint64_t const word : seen) {
      counts.with_call += popcount(word & low_bits);
      counts.with_heterozygous_call += popcount(word & ~low_bits);
    }
  }
  return counts;
}

}  // namespace bitkin
