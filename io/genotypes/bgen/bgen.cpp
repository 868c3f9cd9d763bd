#include "io/genotypes/bgen/block.hpp"
#include "io/genotypes/bgen/sample_file.hpp"
#include "io/genotypes/concatenation.hpp"
#include "io/genotypes/reading.hpp"
#include "io/genotypes/samples.hpp"
#include "io/text/lines.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <atomic>

namespace bitkin::io {
namespace {

/// A BGEN file has no table of offsets, so opening it hops from each variant's header to the next.
class BgenFile {
 public:
  BgenFile(BinaryFile file, bool counts_first) : file_(std::move(file)), counts_first_(counts_first) {}

  Index num_samples() const { return layout_.num_samples; }
  Index num_records() const { return num_records_; }

  /// Returns the names of the samples, or none if the file has none.
  std::vector<std::string> read_header(BinaryStream& stream) {
    try {
      Index const first_record = stream.number(4) + 4;
      Index const length = stream.number(4);
      num_records_ = stream.number(4);
      layout_.num_samples = stream.number(4);
      if (std::string const magic = stream.text(4); length < 20 || (magic != "bgen" && magic != std::string(4, '\0')))
        throw InputError(file_.path() + " is not a BGEN file");
      stream.skip(length - 20);
      Index const flags = stream.number(4);
      read_flags(flags);
      std::vector<std::string> names = flags >> 31 != 0 ? read_names(stream) : std::vector<std::string>();
      if (first_record < stream.position()) throw Damage("the records begin inside it");
      stream.skip(first_record - stream.position());
      return names;
    } catch (Damage const& damage) {
      throw file_.error(-1, damage);
    }
  }

  /// Adds the biallelic variants to the table, and returns the other records.
  Indices read_variants(BinaryStream& stream, VariantTable& variants) {
    Indices multiallelic;
    for (std::int32_t r = 0; r < num_records_; ++r) {
      try {
        if (!read_variant(stream, variants)) multiallelic.push_back(r);
      } catch (Damage const& damage) {
        throw file_.error(r, damage);
      }
    }
    if (stream.left() > 0) throw file_.error(num_records_ - 1, Damage("{} more bytes follow it", stream.left()));
    offsets_.push_back(stream.position());
    return multiallelic;
  }

  void visit_dosages(Range records, VisitDosages const& visit) const {
    BgenDecoder decoder(layout_, counts_first_);
    file_.for_each_record(offsets_, records, [&](Index r, ByteReader bytes) { visit(r, decoder.decode(bytes)); });
  }

 private:
  void read_flags(Index flags) {
    layout_.number = static_cast<int>(flags >> 2 & 15);
    if (layout_.number < 1 || layout_.number > 2 || flags % 4 == 3)
      throw InputError("{} is not of BGEN version 1.1, 1.2 or 1.3; qctool converts other versions", file_.path());
    layout_.compression = static_cast<BgenLayout::Compression>(flags % 4);
    if (layout_.num_samples == 0) throw InputError(file_.path() + " lists no samples");
    if (layout_.num_samples > max_samples || num_records_ > max_variants)
      throw InputError("{}: the limits are {} samples and {} variants", file_.path(), max_samples, max_variants);
  }

  std::vector<std::string> read_names(BinaryStream& stream) const {
    stream.skip(4);
    if (stream.number(4) != layout_.num_samples) throw Damage("its two numbers of samples disagree");
    stream.require(2 * layout_.num_samples);
    std::vector<std::string> names(layout_.num_samples);
    for (std::string& name : names) name = stream.text(stream.number(2));
    return names;
  }

  /// Reads an ID, chromosome or allele, which must be one word. An empty one becomes a dot.
  static std::string read_word(BinaryStream& stream, Index length_bytes) {
    std::string word = stream.text(stream.number(length_bytes));
    if (!is_plain_text(word)) throw Damage("its ID, chromosome or allele {} is not text", quoted_text(word));
    std::replace_if(word.begin(), word.end(), is_blank, '_');
    return word.empty() ? "." : word;
  }

  bool read_variant(BinaryStream& stream, VariantTable& variants) {
    if (layout_.number == 1 && stream.number(4) != layout_.num_samples) throw Damage("its number of samples disagrees");
    std::string const id = read_word(stream, 2);
    std::string const rsid = read_word(stream, 2);
    std::string chromosome = read_word(stream, 2);
    if (chromosome == "." || chromosome == "NA") chromosome = "0";
    Index const position = stream.number(4);
    Index const num_alleles = layout_.number == 1 ? 2 : stream.number(2);
    std::string alleles[2];
    for (Index a = 0; a < num_alleles; ++a) alleles[a % 2] = read_word(stream, 4);
    offsets_.push_back(stream.position());
    stream.skip(layout_.has_lengths() ? stream.number(4) : 6 * layout_.num_samples);
    if (num_alleles != 2) return false;
    std::string const why = variants.add({chromosome, rsid == "." ? id : rsid, alleles[counts_first_ ? 0 : 1],
                                          alleles[counts_first_ ? 1 : 0], position});
    if (!why.empty()) throw InputError("{}, record {}: {}", file_.path(), offsets_.size(), why);
    return true;
  }

  BinaryFile file_;
  bool counts_first_;
  BgenLayout layout_;
  Index num_records_ = 0;
  /// Where each record's probabilities begin, and where the last end.
  std::vector<Index> offsets_;
};

/// Imputed data shows a fraction at once. A file of certain calls is read to its end, and then takes the packed
/// kernels.
bool has_fractions(GenotypeSource const& source, int threads) {
  std::atomic<bool> found{false};
  for_each_piece({0, source.num_variants}, variants_per_dosage_tile(source), threads, [&](Range some) {
    if (found) return;
    std::vector<float> dosages(some.size() * source.num_samples);
    source.read_dosages(some, dosages.data());
    if (std::any_of(dosages.begin(), dosages.end(), [](float x) { return x > 0 && x < 2 && x != 1; })) found = true;
  });
  return found;
}

/// `unnamed` are the samples to assume if the file names none.
FileContents read_bgen(std::size_t number, Reading const& reading, std::vector<Sample> const& unnamed,
                       VariantTable& variants) {
  FileContents contents{reading.input.paths[number]};
  BinaryFile file(contents.name, stays_open(number));
  BinaryStream stream(file);
  auto const bgen = std::make_shared<BgenFile>(std::move(file), reading.input.bgen_reference != BgenReference::first);
  std::vector<std::string> const names = bgen->read_header(stream);
  if (names.empty() && reading.input.companion.empty())
    throw InputError(contents.name + " does not name its samples; give its .sample file with --sample");
  contents.samples = names.empty() ? unnamed : samples_named(names, contents.name, contents.notes);
  if (static_cast<Index>(contents.samples.size()) != bgen->num_samples())
    throw InputError("{} lists {} samples, but {} has {}", reading.input.companion, unnamed.size(), contents.name,
                     bgen->num_samples());

  Indices const multiallelic = bgen->read_variants(stream, variants);
  auto const rows = [bgen](Range records, VisitDosages const& visit) { bgen->visit_dosages(records, visit); };
  contents.genotypes = source_of_dosages(bgen->num_samples(), bgen->num_records(), rows, reading.hard_call_threshold());
  contents.leave_out(multiallelic);
  return contents;
}

}  // namespace

Dataset read_bgens(Reading const& reading) {
  Input const& input = reading.input;
  std::vector<std::string> warnings;
  std::vector<Sample> const listed =
      input.companion.empty() ? std::vector<Sample>() : read_sample_file(input.companion, warnings);
  Concatenation all(input.autosomes, true);
  for (std::size_t number = 0; number < input.paths.size(); ++number) {
    FileContents contents = read_bgen(number, reading, number == 0 ? listed : all.samples(), all.variants());
    if (number == 0 && !listed.empty()) require_same_samples(listed, input.companion, contents.samples, contents.name);
    all.append(std::move(contents));
  }
  if (listed.empty()) warn_of_duplicates(all.samples(), input.paths.front(), warnings);
  if (!listed.empty()) all.samples() = listed;

  Dataset data = std::move(all).finish(reading.threads);
  data.warnings.insert(data.warnings.end(), warnings.begin(), warnings.end());
  if (input.bgen_reference == BgenReference::unknown)
    data.notes.emplace_back("Counting each variant's first allele, since neither ref-first nor ref-last was given.");
  if (!input.hard_calls && !has_fractions(data.genotypes, reading.threads)) data.genotypes.read_dosages = nullptr;
  return data;
}

}  // namespace bitkin::io
