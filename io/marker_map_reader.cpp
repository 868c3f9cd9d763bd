#include <bitkin/io/marker_map.hpp>
#include <bitkin/io/text_records.hpp>

#include <cmath>
#include <limits>
#include <unordered_set>

namespace bitkin::io {
namespace {

constexpr int absent = -1;

struct Columns {
  int chromosome = absent;
  int id = absent;
  int centimorgans = absent;
  int position = absent;
  /// The first of two.
  int alleles = absent;
};

/// The column that a header's cell names, or null. A rate in cM/Mb is none.
int* column_named(std::string_view cell, Columns& columns) {
  std::string name(cell.substr(cell.substr(0, 1) == "#" ? 1 : 0));
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  auto const has = [&](char const* part) { return name.find(part) != std::string::npos; };
  bool const in_larger_units = has("mb") || has("kb");
  if (has("rate") || has("/mb") || has("_mb") || has(".mb")) return nullptr;
  if (has("cm") || has("centimorgan")) return &columns.centimorgans;
  if (has("pos") || has("bp")) return in_larger_units ? nullptr : &columns.position;
  if (name.rfind("chr", 0) == 0) return &columns.chromosome;
  return name == "id" || name == "snp" || name == "rsid" || name == "marker" ? &columns.id : nullptr;
}

Columns columns_in_header(TextRecords const& file) {
  Columns columns;
  for (int k = 0; k < static_cast<int>(file.fields().size()); ++k) {
    int* const column = column_named(file.fields()[k], columns);
    if (column == nullptr) continue;
    if (*column != absent) {
      throw file.error("the columns ", quoted_text(file.fields()[*column]), " and ", quoted_text(file.fields()[k]),
                       " seem to hold the same thing; keep one");
    }
    *column = k;
  }
  for (auto const& [column, what] : {std::pair{columns.chromosome, "chromosomes"},
                                     {columns.position, "positions in base pairs"},
                                     {columns.centimorgans, "centimorgans"}}) {
    if (column == absent)
      throw file.error("no column holds ", what, "; expected a header such as `chr position cM`, or a PLINK .map");
  }
  return columns;
}

Columns columns_of_plink(TextRecords const& file) {
  switch (file.fields().size()) {
    case 4:
      return {0, 1, 2, 3};
    case 5:
      return {0, 1, absent, 2, 3};
    case 6:
      return {0, 1, 2, 3, 4};
    default:
      throw file.error("found ", file.fields().size(),
                       " fields, but a PLINK .map has chromosome, ID, centimorgans and ",
                       "position; any other table needs a header such as `chr position cM`");
  }
}

class MapReader {
 public:
  MapReader(std::string const& path, int autosomes, bool with_centimorgans)
      : file_(path, 3, "chromosome, position and centimorgans at least"),
        map_{path, autosomes},
        with_centimorgans_(with_centimorgans) {}

  MarkerMap read() && {
    while (file_.next()) {
      if (file_.is_first()) {
        std::vector<std::string_view> const& fields = file_.fields();
        bool const is_header =
            std::none_of(fields.begin(), fields.end(), [](std::string_view cell) { return number_in(cell); });
        columns_ = is_header ? columns_in_header(file_) : columns_of_plink(file_);
        if (is_header) continue;
      }
      add_marker();
    }
    if (map_.kept.empty())
      throw InputError(map_.path +
                       (map_.left_out == 0 ? " lists no markers" : " has no marker with a place on an autosome"));
    return std::move(map_);
  }

 private:
  std::string_view field(int column) const { return file_.fields()[column]; }

  Index position() const {
    std::optional<double> const number = number_in(field(columns_.position));
    if (!number || *number != std::floor(*number) || std::fabs(*number) >= std::numeric_limits<int>::max()) {
      throw file_.error("the position ", quoted_text(field(columns_.position)),
                        " is not a whole number below 2^31 - 1; ",
                        "columns in another order than PLINK's need a header such as `chr position cM`");
    }
    return static_cast<Index>(*number);
  }

  double centimorgans() const {
    if (!with_centimorgans_ || columns_.centimorgans == absent) return 0;
    std::optional<double> const number = number_in(field(columns_.centimorgans));
    if (!number)
      throw file_.error("the centimorgans, ", quoted_text(field(columns_.centimorgans)), ", are not a number");
    return *number;
  }

  /// Null for one that is left out.
  MappedChromosome* chromosome() {
    std::string_view const code = field(columns_.chromosome);
    if (!map_.chromosomes.empty() && code == map_.chromosomes.back().code) return &map_.chromosomes.back();
    Chromosome const kind = classify_chromosome(code, map_.autosomes);
    if (kind == Chromosome::malformed || code.empty() || has_blank(code))
      throw file_.error(quoted_text(code), " is not a chromosome");
    if (kind == Chromosome::beyond_set) {
      throw file_.error("chromosome ", quoted_text(code), " lies beyond a set of ", map_.autosomes,
                        " autosomes; give the species' number of autosomes with --chr-set");
    }
    std::string const key = chromosome_key(code, map_.autosomes);
    if (kind == Chromosome::x_y_or_mt || key == "0") return nullptr;
    // A table of floats has 1.0, which plink2 would not read back.
    std::string const written = code.find('.') == std::string_view::npos ? std::string(code) : key;
    if (keys_.insert(key).second) return &map_.chromosomes.emplace_back(MappedChromosome{written});
    if (key == chromosome_key(map_.chromosomes.back().code, map_.autosomes)) return &map_.chromosomes.back();
    throw file_.error("chromosome ", quoted_text(code),
                      " comes again after another; sort the markers by chromosome and position");
  }

  void add_marker() {
    Index const number = static_cast<Index>(map_.kept.size()) + map_.left_out;
    if (number == std::numeric_limits<std::int32_t>::max()) throw file_.error("the limit is ", number, " markers");
    Index const bases = position();
    MappedChromosome* const to = bases < 0 ? nullptr : chromosome();
    if (to == nullptr) return void(++map_.left_out);
    double const place = centimorgans();
    if (to->size() > 0 && bases < to->positions.back())
      throw file_.error("the position ", bases, " follows ", to->positions.back(),
                        "; sort the markers by chromosome and position");
    if (to->size() > 0 && place < to->centimorgans.back())
      throw file_.error("the centimorgans fall from ", to->centimorgans.back(), " to ", place,
                        " within a chromosome; mend them, or give another map with --map or --morgans");
    map_.kept.push_back(static_cast<std::int32_t>(number));
    to->positions.push_back(bases);
    to->centimorgans.push_back(place);
    if (columns_.id != absent) to->ids.push_back(word(columns_.id));
    if (columns_.alleles != absent) to->alleles.push_back({word(columns_.alleles), word(columns_.alleles + 1)});
  }

  /// It has to stay one field of a .bim.
  std::string word(int column) const {
    if (field(column).empty() || has_blank(field(column)))
      throw file_.error("field ", column + 1, ", ", quoted_text(field(column)), ", is empty or has a space in it");
    return std::string(field(column));
  }

  TextRecords file_;
  MarkerMap map_;
  bool with_centimorgans_;
  Columns columns_;
  std::unordered_set<std::string> keys_;
};

}  // namespace

MarkerMap read_marker_map(std::string const& path, int autosomes, bool with_centimorgans) {
  return MapReader(path, autosomes, with_centimorgans).read();
}

}  // namespace bitkin::io
