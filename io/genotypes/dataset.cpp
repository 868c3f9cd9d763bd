#include "io/text/lines.hpp"

#include <bitkin/core/detail/huge_pages.hpp>
#include <bitkin/io/dataset.hpp>

#include <array>
#include <cstring>

namespace bitkin::io {
namespace {

/// Sets bit 5 in every byte, so that case does not matter.
std::uint64_t hash_ignoring_case(std::string_view id) {
  std::uint64_t hash = id.size();
  auto const mix = [&](std::uint64_t bytes) {
    hash = (hash ^ (bytes | 0x2020202020202020U)) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 29;
  };
  std::uint64_t bytes = 0;
  // The last eight bytes may overlap the previous ones.
  for (std::size_t at = 0; at < id.size() && id.size() >= 8; at += 8) {
    std::memcpy(&bytes, id.data() + std::min(at, id.size() - 8), 8);
    mix(bytes);
  }
  for (std::size_t at = 0; at < id.size() && id.size() < 8; ++at)
    bytes = bytes << 8 | static_cast<unsigned char>(id[at]);
  mix(bytes);
  return hash * 0x9E3779B97F4A7C15U;
}

}  // namespace

VariantTable::VariantTable(int autosomes) : autosomes_(autosomes) {
  if (autosomes < 0 || autosomes > max_autosomes) {
    throw InputError("a species with {} autosomes; expected 1 to {}", autosomes, max_autosomes);
  }
}

void VariantTable::read_species(std::vector<std::string> const& header_lines) {
  if (autosomes_ == unknown_species) autosomes_ = autosomes_in_header(header_lines);
}

void VariantTable::reserve(Index file_bytes) {
  constexpr Index usual_line_bytes = 24;
  file_bytes = min(file_bytes, Index{1} << 30);
  entries_.reserve(file_bytes / usual_line_bytes);
  text_.reserve(file_bytes / 2);
  prefer_huge_pages(entries_.data(), static_cast<Index>(entries_.capacity() * sizeof(Entry)));
  prefer_huge_pages(text_.data(), static_cast<Index>(text_.capacity()));
}

std::string VariantTable::add(Variant const& variant) {
  if (size() == max_variants) return fmt::format("the limit is {} variants", max_variants);
  int chromosome = entries_.empty() ? -1 : entries_.back().chromosome;
  if (chromosome < 0 || chromosomes_[chromosome] != variant.chromosome) {
    std::string code(variant.chromosome);
    auto entry = chromosome_numbers_.find(code);
    if (entry == chromosome_numbers_.end()) {
      if (std::string fault = Numbering{autosomes_}.fault_of(code); !fault.empty()) return fault;
      entry = chromosome_numbers_.emplace(code, static_cast<int>(chromosomes_.size())).first;
      chromosomes_.push_back(std::move(code));
    }
    chromosome = entry->second;
  }
  text_.insert(text_.end(), variant.id.begin(), variant.id.end());
  for (char const c : variant.counted_allele) text_.push_back(c);
  text_.push_back('\t');
  for (char const c : variant.other_allele) text_.push_back(c);
  entries_.push_back(
      {static_cast<Index>(text_.size()), variant.position, chromosome, static_cast<std::uint32_t>(variant.id.size())});
  return "";
}

void VariantTable::keep(Indices const& variants) {
  if (static_cast<Index>(variants.size()) == size()) return;
  // Compact in place. If the previous entry has been overwritten, it was by itself, so its text_end is still valid.
  Index end = 0;
  for (std::size_t place = 0; place < variants.size(); ++place) {
    Index const variant = variants[place];
    Index const begin = variant == 0 ? 0 : entries_[variant - 1].text_end;
    Entry entry = entries_[variant];
    std::memmove(text_.data() + end, text_.data() + begin, entry.text_end - begin);
    entry.text_end = end += entry.text_end - begin;
    entries_[place] = entry;
  }
  entries_.resize(variants.size());
  text_.resize(end);
}

Variant VariantTable::operator[](Index variant) const {
  Entry const& entry = entries_[variant];
  std::string_view const id = id_of(variant);
  std::string_view alleles(id.end(), text_.data() + entry.text_end - id.end());
  std::string_view const counted = take_until(alleles, [](char c) { return c == '\t'; });
  return {chromosomes_[entry.chromosome], id, counted, alleles, entry.position};
}

template <class Matches>
std::size_t VariantFinder::slot_of(std::uint64_t hash, Matches const& matches) const {
  for (std::size_t at = hash >> 32;; ++at) {
    at &= slots_.size() - 1;
    Slot const& slot = slots_[at];
    if (slot.variant < 0 || (slot.hash == static_cast<std::uint32_t>(hash) && matches(variants_.id_of(slot.variant))))
      return at;
  }
}

VariantFinder::VariantFinder(VariantTable const& variants) : variants_(variants), next_(variants.size()) {
  Index const slots = Index{1} << bit_width(variants.size() * 3 / 2);
  slots_.reserve(slots);
  prefer_huge_pages(slots_.data(), slots * Index{sizeof(Slot)});
  slots_.assign(slots, {0, -1});
  // Insert in reverse, so that each list is in increasing order, and in batches, so that cache misses overlap.
  std::array<std::uint64_t, 32> hashes{};
  for (Index end = variants.size(); end > 0; end -= Index{hashes.size()}) {
    Index const count = min(end, hashes.size());
    for (Index i = 0; i < count; ++i) {
      hashes[i] = hash_ignoring_case(variants.id_of(end - 1 - i));
      __builtin_prefetch(&slots_[hashes[i] >> 32 & (slots_.size() - 1)]);
    }
    for (Index i = 0; i < count; ++i) {
      auto const v = static_cast<std::int32_t>(end - 1 - i);
      Slot& slot = slots_[slot_of(hashes[i], [&](std::string_view id) { return id == variants.id_of(v); })];
      next_[v] = slot.variant;
      slot = {static_cast<std::uint32_t>(hashes[i]), v};
    }
  }
}

Index VariantFinder::find(std::string_view id) const {
  return slots_[slot_of(hash_ignoring_case(id), [&](std::string_view own) { return own == id; })].variant;
}

Index VariantFinder::find_ignoring_case(std::string_view id) const {
  auto const matches = [&](std::string_view own) { return equal_ignoring_case(own, id); };
  return slots_[slot_of(hash_ignoring_case(id), matches)].variant;
}

}  // namespace bitkin::io
