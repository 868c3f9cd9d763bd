#include "io/genotypes/chromosomes/classify.hpp"
#include "io/genotypes/plink/tables.hpp"
#include "io/simulation/marker_map.hpp"
#include "io/text/records.hpp"

#include <cmath>
#include <filesystem>
#include <limits>
#include <unordered_set>

namespace bitkin::io {
namespace {

/// Returns the member of `columns` that a header cell names, or null. Recombination rates in cM/Mb are ignored.
int* column_for_heading(std::string_view cell, BimColumns& columns) {
  std::string const name = lower_case(cell.substr(starts_with(cell, "#") ? 1 : 0));
  auto const has = [&](char const* part) { return name.find(part) != std::string::npos; };
  bool const in_larger_units = has("mb") || has("kb");
  if (has("rate") || has("/mb") || has("_mb") || has(".mb")) return nullptr;
  if (has("cm") || has("centimorgan")) return &columns.centimorgans;
  if (has("pos") || has("bp")) return in_larger_units ? nullptr : &columns.position;
  if (starts_with(name, "chr")) return &columns.chromosome;
  return name == "id" || name == "snp" || name == "rsid" || name == "marker" ? &columns.id : nullptr;
}

BimColumns columns_in_header(TextRecords const& file) {
  BimColumns columns;
  for (int k = 0; k < static_cast<int>(file.fields().size()); ++k) {
    int* const column = column_for_heading(file.fields()[k], columns);
    if (column == nullptr) continue;
    if (*column != no_column) {
      throw file.error("the columns {} and {} seem to hold the same thing; keep one",
                       quoted_text(file.fields()[*column]), quoted_text(file.fields()[k]));
    }
    *column = k;
  }
  for (auto const& [column, what] : {std::pair{columns.chromosome, "chromosomes"},
                                     {columns.position, "positions in base pairs"},
                                     {columns.centimorgans, "centimorgans"}}) {
    if (column == no_column)
      throw file.error("no column holds {}; expected a header such as `chr position cM`, or a PLINK .map", what);
  }
  return columns;
}

class MapReader {
 public:
  /// If `data` is given, the file is its .bim, and `data` determines which markers are left out.
  MapReader(std::string const& path, Numbering numbering, Dataset const* data, bool with_centimorgans)
      : file_(path, 3, "chromosome, position and centimorgans at least"),
        map_{path, numbering},
        data_(data),
        with_centimorgans_(with_centimorgans) {}

  MarkerMap read() && {
    while (file_.next()) {
      if (file_.is_first() && read_header()) continue;
      add_marker();
    }
    if (map_.kept.empty())
      throw InputError(map_.path +
                       (map_.left_out == 0 ? " lists no markers" : " has no marker with a position on an autosome"));
    return std::move(map_);
  }

 private:
  /// Returns false if the first line is a marker rather than a header.
  bool read_header() {
    std::vector<std::string_view> const& fields = file_.fields();
    bool const has_words_only =
        std::none_of(fields.begin(), fields.end(), [](std::string_view cell) { return number_in(cell); });
    bool const is_bim =
        std::filesystem::path(map_.path).extension() == ".bim" || (!has_words_only && fields.size() <= 6);
    if (is_bim && fields.size() >= 5) {
      columns_ = bim_columns(fields);
      return is_bim_header(fields);
    }
    if (!has_words_only && fields.size() != 4) {
      throw file_.error(
          "found {} fields, but a PLINK .map has chromosome, ID, centimorgans and position; any other table needs a "
          "header such as `chr position cM`",
          fields.size());
    }
    columns_ = has_words_only ? columns_in_header(file_) : BimColumns{0, 1, 2, 3};
    return has_words_only;
  }

  std::string_view field(int column) const { return file_.fields()[column]; }

  Index position() const {
    std::optional<double> const number = number_in(field(columns_.position));
    if (!number || *number != std::floor(*number) || std::fabs(*number) >= std::numeric_limits<int>::max()) {
      throw file_.error(
          "the position {} is not a whole number below 2^31 - 1; columns in another order than PLINK's need a header "
          "such as `chr position cM`",
          quoted_text(field(columns_.position)));
    }
    return static_cast<Index>(*number);
  }

  double centimorgans() const {
    if (!with_centimorgans_ || columns_.centimorgans == no_column) return 0;
    std::optional<double> const number = number_in(field(columns_.centimorgans));
    if (!number) throw file_.error("the centimorgans, {}, are not a number", quoted_text(field(columns_.centimorgans)));
    return *number;
  }

  /// Returns null if the marker is on a chromosome that is left out.
  MappedChromosome* chromosome(Index marker) {
    std::string_view const code = field(columns_.chromosome);
    if (!map_.chromosomes.empty() && code == map_.chromosomes.back().code) return &map_.chromosomes.back();
    Numbering& numbering = map_.numbering;
    if (has_blank(code)) throw file_.error("{} is not a chromosome code", quoted_text(code));
    if (data_ != nullptr && marker >= data_->variants.size())
      throw file_.error("the file changed while it was being read");
    if (std::string const fault = data_ == nullptr ? numbering.fault_of(code) : ""; !fault.empty())
      throw file_.error("{}", fault);
    // Seeing IX shows that X is a Roman numeral. IX precedes X in both numerical and alphabetical order.
    numbering.observe(code);
    ChromosomeKind const kind = data_ != nullptr ? data_->kind_of(marker) : numbering.kind_of(code);
    if (kind == ChromosomeKind::undecided) throw undecided_chromosome(map_.path, code);
    std::string const key = numbering.key_of(code);
    if (is_sex_or_mt(kind) || key == "0") {
      if (keys_.insert(key).second) map_.codes_left_out.emplace_back(code);
      return nullptr;
    }
    // A table saved from floats has codes such as 1.0, which plink2 would not accept.
    std::string const written = code.find('.') == std::string_view::npos ? std::string(code) : key;
    if (keys_.insert(key).second) return &map_.chromosomes.emplace_back(MappedChromosome{written});
    if (key == numbering.key_of(map_.chromosomes.back().code)) return &map_.chromosomes.back();
    throw file_.error("chromosome {} comes again after another; sort the markers by chromosome and position",
                      quoted_text(code));
  }

  void add_marker() {
    Index const number = static_cast<Index>(map_.kept.size()) + map_.left_out;
    if (number == std::numeric_limits<std::int32_t>::max()) throw file_.error("the limit is {} markers", number);
    Index const bases = position();
    MappedChromosome* const to = bases < 0 ? nullptr : chromosome(number);
    if (to == nullptr) return void(++map_.left_out);
    double const cm = centimorgans();
    if (to->size() > 0 && bases < to->positions.back())
      throw file_.error("the position {} follows {}; sort the markers by chromosome and position", bases,
                        to->positions.back());
    if (to->size() > 0 && cm < to->centimorgans.back())
      throw file_.error(
          "the centimorgans fall from {:g} to {:g} within a chromosome; correct them, or give another map with --map "
          "or --morgans",
          to->centimorgans.back(), cm);
    map_.kept.push_back(static_cast<std::int32_t>(number));
    to->positions.push_back(bases);
    to->centimorgans.push_back(cm);
    if (columns_.id != no_column) to->ids.push_back(word(columns_.id));
    if (columns_.counted_allele != no_column)
      to->alleles.push_back({word(columns_.counted_allele), word(columns_.other_allele)});
  }

  /// Returns a field that must be a single word, since it will be written to a .bim.
  std::string word(int column) const {
    if (field(column).empty() || has_blank(field(column)))
      throw file_.error("field {}, {}, is empty or has a space in it", column + 1, quoted_text(field(column)));
    return std::string(field(column));
  }

  TextRecords file_;
  MarkerMap map_;
  Dataset const* data_;
  bool with_centimorgans_;
  BimColumns columns_;
  std::unordered_set<std::string> keys_;
};

}  // namespace

MarkerMap read_marker_map(std::string const& path, int autosomes) {
  return MapReader(path, {autosomes}, nullptr, true).read();
}

MarkerMap read_markers_of(Dataset const& data, std::string const& bim_path, bool with_centimorgans) {
  return MapReader(bim_path, data.chromosomes.numbering, &data, with_centimorgans).read();
}

MarkerMap markers_of(VariantTable const& variants, Chromosomes const& chromosomes, std::string const& path) {
  MarkerMap map{path, chromosomes.numbering};
  std::vector<std::string> keys;
  for (std::string const& code : variants.chromosomes()) keys.push_back(map.numbering.key_of(code));
  std::unordered_set<std::string> begun;
  std::string current;
  for (std::int32_t v = 0; v < variants.size(); ++v) {
    Variant const own = variants[v];
    ChromosomeKind const kind = chromosomes.kinds[variants.chromosome_of(v)];
    std::string const& key = keys[variants.chromosome_of(v)];
    if (kind == ChromosomeKind::undecided) throw undecided_chromosome(path, own.chromosome);
    if (is_sex_or_mt(kind) || key == "0" || own.position < 0) {
      ++map.left_out;
      continue;
    }
    if (begun.insert(key).second) {
      map.chromosomes.push_back({std::string(own.chromosome)});
      current = key;
    }
    MappedChromosome& to = map.chromosomes.back();
    if (key != current || (to.size() > 0 && own.position < to.positions.back()))
      throw InputError("{}: the variant at {}:{} is out of order; sort them by chromosome and position", path,
                       own.chromosome, own.position);
    for (std::string_view const word : {own.id, own.counted_allele, own.other_allele}) {
      if (word.empty() || has_blank(word) || own.position >= std::numeric_limits<int>::max())
        throw InputError(
            "{}: the variant at {}:{} needs a position below 2^31 - 1, and an ID and alleles without spaces", path,
            own.chromosome, own.position);
    }
    map.kept.push_back(v);
    to.positions.push_back(own.position);
    to.centimorgans.push_back(0);
    to.ids.emplace_back(own.id);
    to.alleles.push_back({std::string(own.counted_allele), std::string(own.other_allele)});
  }
  if (map.kept.empty()) throw InputError(path + " has no variant with a position on an autosome");
  return map;
}

void require_decided_chromosomes(MarkerMap const& map) {
  std::vector<std::string> codes = map.codes_left_out;
  for (MappedChromosome const& chromosome : map.chromosomes) codes.push_back(chromosome.code);
  if (map.numbering.autosomes != unknown_species || !why_not_human(codes, map.numbering).empty()) return;
  auto const undecided = std::find_if(codes.begin(), codes.end(), is_human_sex_or_mt_number);
  if (undecided != codes.end()) throw undecided_chromosome(map.path, *undecided);
}

}  // namespace bitkin::io
