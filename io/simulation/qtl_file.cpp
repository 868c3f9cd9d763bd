#include "io/simulation/qtl_file.hpp"

#include "io/text/records.hpp"

#include <filesystem>
#include <map>
#include <utility>

namespace bitkin::io {
namespace {

constexpr std::string_view format_key = "##bitkin_qtl_format";
constexpr int qtl_format = 1;

std::optional<double> number_with_point_or_comma(std::string_view text) {
  std::string number(text);
  std::replace(number.begin(), number.end(), ',', '.');
  return number_in(number);
}

struct Columns {
  int id = 0;
  int effect = 1;
  int allele = no_column;
  int position = no_column;
};

struct Locus {
  Index line = 0;
  std::string allele;
  double effect = 0;
  std::optional<double> position;
  /// The markers that match its ID and allele, each with a flag that says whether that allele is the counted one.
  std::vector<std::pair<int, bool>> sites;
  std::vector<std::pair<int, bool>> sites_at_position;
};

/// Returns false if the first line is not a header.
bool read_header(TextRecords const& file, Columns& columns) {
  auto const& fields = file.fields();
  if (std::any_of(fields.begin(), fields.end(), number_with_point_or_comma)) {
    if (fields.size() > 3) throw file.error("with more than three columns, a header must name ID, A1 and EFFECT");
    columns = fields.size() == 2 ? Columns{0, 1} : Columns{0, 2, 1};
    return false;
  }
  columns = {column_named(fields, {"id", "#id", "snp", "qtl", "variant", "marker"}),
             column_named(fields, {"effect", "beta"}), column_named(fields, {"a1", "allele", "effect_allele"}),
             column_named(fields, {"pos", "bp", "position"})};
  if (columns.id == no_column || columns.effect == no_column)
    throw file.error("expected a header with ID and EFFECT, and perhaps A1");
  return true;
}

void read_metadata(TextRecords const& file, TraitModel& model) {
  for (std::string_view line : file.metadata()) {
    std::string const key = lower_case(trimmed(take_until(line, [](char c) { return c == '='; })));
    if (!is_any_of(key, {format_key, "##intercept", "##noise_variance", "##heritability"})) continue;
    std::optional<double> const value =
        number_with_point_or_comma(trimmed(line.substr(0, line.find_last_not_of(",; \t") + 1)));
    if (key == format_key && value != qtl_format)
      throw InputError("{} has format {}, and this bitkin reads {}", file.path(), quoted_text(line), qtl_format);
    if (!value || (key != "##intercept" && *value < 0) || (key == "##heritability" && *value > 1))
      throw InputError("{}: {} cannot be {}", file.path(), key, quoted_text(line));
    if (key == "##intercept") model.intercept = value;
    if (key == "##noise_variance") model.noise_variance = value;
    if (key == "##heritability") model.heritability = *value;
  }
}

}  // namespace

void write_qtl(OutputFile& file, TraitModel const& model, MarkerMap const& markers) {
  std::string text =
      fmt::format("{}={}\n##intercept={}\n##noise_variance={}\n##heritability={}\nID\tCHROM\tPOS\tA1\tEFFECT\n",
                  format_key, qtl_format, exact_text(*model.intercept + 0.0), exact_text(*model.noise_variance),
                  exact_text(model.heritability));
  int site = 0;
  std::size_t next = 0;
  markers.for_each([&](Variant const& marker, double /*centimorgans*/) {
    if (next == model.sites.size() || model.sites[next] != site++) return;
    text += fmt::format("{}\t{}\t{}\t{}\t{}\n", marker.id, marker.chromosome, marker.position, marker.counted_allele,
                        exact_text(model.effects[next++] + 0.0));
    if (text.size() >= 1 << 20) file.append(std::exchange(text, {}));
  });
  file.append(text);
}

bool is_bitkin_qtl(std::string const& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return false;
  std::string buffer;
  return TextBlocks(path).next(buffer).find(format_key) != std::string_view::npos;
}

TraitModel read_qtl(std::string const& path, MarkerMap const& markers) {
  TextRecords file(path, 2, "a variant's ID and its effect at least");
  std::multimap<std::string, Locus, std::less<>> loci;
  for (Columns columns; file.next();) {
    if (file.is_first() && read_header(file, columns)) continue;
    auto const field = [&](int column) { return column == no_column ? std::string_view() : file.fields()[column]; };
    std::optional<double> const effect = number_with_point_or_comma(field(columns.effect));
    if (!effect) throw file.error("the effect {} is not a number", quoted_text(field(columns.effect)));
    loci.emplace(field(columns.id), Locus{file.line_number(), std::string(field(columns.allele)), *effect,
                                          number_in(field(columns.position))});
  }
  if (loci.empty()) throw InputError(path + " lists no causal variants");
  TraitModel model;
  read_metadata(file, model);

  int site = 0;
  markers.for_each([&](Variant const& marker, double /*centimorgans*/) {
    for (auto [entry, end] = loci.equal_range(marker.id); entry != end; ++entry) {
      Locus& locus = entry->second;
      // An allele that was unknown when the file was written may have been given a letter since.
      bool const is_counted = locus.allele.empty() || is_placeholder(locus.allele) ||
                              equal_ignoring_case(locus.allele, marker.counted_allele);
      if (!is_counted && !equal_ignoring_case(locus.allele, marker.other_allele)) continue;
      locus.sites.emplace_back(site, is_counted);
      if (locus.position == marker.position) locus.sites_at_position.emplace_back(site, is_counted);
    }
    ++site;
  });

  std::map<int, double> effects;
  for (auto const& [id, locus] : loci) {
    auto const& sites = locus.sites.size() > 1 ? locus.sites_at_position : locus.sites;
    if (sites.size() != 1 || effects.count(sites[0].first) != 0) {
      throw error_at(path, locus.line, "{}{}; correct that, or draw another trait with --new-trait", quoted_text(id),
                     locus.sites.empty() ? " with this allele is not among the variants that are simulated"
                     : sites.size() == 1 ? " is listed twice"
                                         : " is the ID of several variants");
    }
    auto const [found, is_counted] = sites[0];
    effects[found] = is_counted ? locus.effect : -locus.effect;
    if (!is_counted && model.intercept) *model.intercept += 2 * locus.effect;
  }
  for (auto const& [found, effect] : effects) {
    model.sites.push_back(found);
    model.effects.push_back(effect);
  }
  return model;
}

}  // namespace bitkin::io
