#include "io/genotypes/concatenation.hpp"

#include "io/genotypes/chromosomes/classify.hpp"
#include "io/text/lines.hpp"

#include <bitkin/core/genotype_subsets.hpp>

#include <numeric>

namespace bitkin::io {
namespace {

/// Overlapping files would count a variant twice. `ends` holds the end index of each file's variants.
void require_no_overlap(Dataset const& data, std::vector<std::string> const& names, std::vector<Index> const& ends) {
  VariantTable const& variants = data.variants;
  auto const file_of = [&](Index variant) {
    return std::upper_bound(ends.begin(), ends.end(), variant) - ends.begin();
  };
  std::vector<std::string> keys;
  for (std::string const& code : variants.chromosomes()) keys.push_back(data.chromosomes.numbering.key_of(code));
  // Only chromosomes that occur in several files can overlap, and usually there are none.
  std::unordered_map<std::string_view, Index> first_file;
  std::unordered_set<std::string_view> shared;
  for (Index v = 0, file = 0; v < variants.size(); ++v) {
    bool const begins_file = v == ends[file];
    while (v == ends[file]) ++file;
    if (v > 0 && !begins_file && variants.chromosome_of(v) == variants.chromosome_of(v - 1)) continue;
    std::string_view const key = keys[variants.chromosome_of(v)];
    if (first_file.emplace(key, file).first->second != file) shared.insert(key);
  }
  if (shared.empty()) return;

  for (bool const by_id : {true, false}) {
    auto const identity = [&](Index v) {
      Variant const variant = variants[v];
      std::string alleles[] = {lower_case(variant.counted_allele), lower_case(variant.other_allele)};
      std::sort(std::begin(alleles), std::end(alleles));
      return keys[variants.chromosome_of(v)] + ' ' + alleles[0] + ' ' + alleles[1] + ' ' +
             (by_id ? std::string(variant.id) : std::to_string(variant.position));
    };
    std::vector<std::pair<std::size_t, Index>> hashes;
    for (Index v = 0; v < variants.size(); ++v) {
      bool const is_identified =
          by_id ? !is_placeholder(variants.id_of(v)) && variants.id_of(v) != "NA" : variants.position_of(v) > 0;
      if (is_identified && variants.position_of(v) >= 0 && shared.count(keys[variants.chromosome_of(v)]) != 0)
        hashes.emplace_back(std::hash<std::string>()(identity(v)), v);
    }
    std::sort(hashes.begin(), hashes.end());
    std::optional<std::pair<Index, Index>> first;
    for (std::size_t i = 1; i < hashes.size(); ++i) {
      std::pair const both(hashes[i - 1].second, hashes[i].second);
      if (hashes[i - 1].first == hashes[i].first && file_of(both.first) != file_of(both.second) &&
          (!first || both < *first) && identity(both.first) == identity(both.second))
        first = both;
    }
    if (!first) continue;
    Variant const variant = variants[first->first];
    throw InputError(
        "variant {} at {}:{} is in both {} and {}, and would count twice; list only files that do not overlap",
        quoted_text(variant.id), variant.chromosome, variant.position, names[file_of(first->first)],
        names[file_of(first->second)]);
  }
}

/// Adapts one file's check to the samples and variants of the whole.
auto check_of_part(decltype(Dataset::check_kept) check, Indices order, Range own) {
  return [check = std::move(check), order = std::move(order), own](Indices const& samples, Indices const& variants) {
    Indices its_samples;
    for (Index const s : samples) its_samples.push_back(order[s]);
    Indices its_variants(std::lower_bound(variants.begin(), variants.end(), own.begin),
                         std::lower_bound(variants.begin(), variants.end(), own.end));
    for (std::int32_t& v : its_variants) v -= static_cast<std::int32_t>(own.begin);
    std::sort(its_samples.begin(), its_samples.end());
    return check(its_samples, its_variants);
  };
}

}  // namespace

void FileContents::leave_out(Indices const& records) {
  if (records.empty()) return;
  Indices all(genotypes.num_variants);
  std::iota(all.begin(), all.end(), 0);
  Indices kept;
  std::set_difference(all.begin(), all.end(), records.begin(), records.end(), std::back_inserter(kept));
  if (phases) phases = with_variants(*phases, kept);
  genotypes = with_variants(genotypes, std::move(kept));
  multiallelic += static_cast<Index>(records.size());
}

void Concatenation::append(FileContents file) {
  if (names_.empty()) {
    whole_.samples = file.samples;
    first_samples_path_ = file.samples_name;
  }
  Indices const order = order_of(file.samples, file.samples_name);
  Index const end = whole_.variants.size();
  names_.push_back(file.name);
  ends_.push_back(end);
  parts_.push_back(reordered(file.genotypes, order));
  if (file.phases) phases_.push_back(reordered(*file.phases, order));
  notes_.push_back(std::move(file.notes));
  if (file.check_kept)
    checks_.emplace_back(check_of_part(file.check_kept, order, {end - file.genotypes.num_variants, end}));
  whole_.multiallelic += file.multiallelic;
  whole_.warnings.insert(whole_.warnings.end(), file.warnings.begin(), file.warnings.end());
  for (std::string const& code : file.contigs) {
    if (known_contigs_.insert(code).second) contigs_.push_back(code);
  }
}

Indices Concatenation::order_of(std::vector<Sample> const& samples, std::string const& path) const {
  std::vector<Sample> const& expected = whole_.samples;
  Indices order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  auto const [own, other] = std::mismatch(
      samples.begin(), samples.end(), expected.begin(), expected.end(), [](Sample const& a, Sample const& b) {
        // A .psam leaves out the family IDs that a .fam gives as 0.
        return a.id.individual == b.id.individual && (a.id.family == b.id.family || a.id.family + b.id.family == "0");
      });
  if (own == samples.end() && other == expected.end()) return order;
  if (!allows_any_order_) {
    throw InputError("sample {} is {} in {} but {} in {}; all file sets need the same samples in the same order",
                     own - samples.begin() + 1, own == samples.end() ? "absent" : quoted_text(own->id.name()), path,
                     other == expected.end() ? "absent" : quoted_text(other->id.name()), first_samples_path_);
  }
  auto const absent = [](std::string const& name, std::string const& from, std::string const& present) {
    return InputError("{} lacks the sample {} of {}; all files need the same samples", from, quoted_text(name),
                      present);
  };
  auto const numbers_of = [](std::vector<Sample> const& all, std::string const& where) {
    std::unordered_map<std::string, std::int32_t> numbers;
    for (Sample const& sample : all) {
      if (numbers.emplace(sample.id.name(), numbers.size()).second) continue;
      throw InputError("{} names the sample {} twice, so the files cannot be matched by name; rename one", where,
                       quoted_text(sample.id.name()));
    }
    return numbers;
  };
  auto const in_first = numbers_of(expected, first_samples_path_);
  auto const here = numbers_of(samples, path);
  for (Sample const& sample : samples) {
    if (in_first.count(sample.id.name()) == 0) throw absent(sample.id.name(), first_samples_path_, path);
  }
  order.clear();
  for (Sample const& sample : expected) {
    if (here.count(sample.id.name()) == 0) throw absent(sample.id.name(), path, first_samples_path_);
    order.push_back(here.at(sample.id.name()));
  }
  return order;
}

/// A note that all files share is given once, and any other with the name of its file.
void Concatenation::join_notes() {
  for (std::size_t f = 0; f < notes_.size(); ++f) {
    for (std::string const& note : notes_[f]) {
      auto const has_it = [&](auto const& notes) { return std::count(notes.begin(), notes.end(), note) > 0; };
      bool const is_shared = std::all_of(notes_.begin(), notes_.end(), has_it);
      if (!is_shared || f == 0) whole_.notes.push_back(is_shared ? note : names_[f] + ": " + note);
    }
  }
}

Dataset Concatenation::finish(int threads) && {
  whole_.name = names_.front() + (names_.size() == 1 ? "" : ", with the other files,");
  if (whole_.variants.size() == 0)
    throw InputError("{} has no usable variant: {} records are multiallelic", whole_.name, whole_.multiallelic);
  join_notes();
  if (phases_.size() == parts_.size()) whole_.phases = joined(std::move(phases_));
  whole_.genotypes = joined(std::move(parts_));
  whole_.check_kept = [checks = std::move(checks_)](Indices const& samples, Indices const& variants) {
    std::string warnings;
    for (auto const& check : checks) {
      if (std::string const own = check(samples, variants); !own.empty())
        warnings += (warnings.empty() ? "" : ". ") + own;
    }
    return warnings;
  };
  classify_chromosomes(whole_, std::move(contigs_), threads);
  if (names_.size() > 1) require_no_overlap(whole_, names_, ends_);
  return std::move(whole_);
}

}  // namespace bitkin::io
