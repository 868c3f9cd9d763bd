#include "io/results/matrix_writers.hpp"
#include "io/text/write_number.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/io/grm_files.hpp>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <utility>

namespace bitkin::io {
namespace {

/// GCTA's ID files have no header and use family 0 for samples without one. plink2's have a header, and omit the family
/// column in that case.
template <class Append>
void write_ids(std::vector<SampleId> const& samples, bool as_plink2, Append const& append) {
  bool const with_families = detail::has_families(samples);
  std::string text = !as_plink2 ? "" : with_families ? "#FID\tIID\n" : "#IID\n";
  for (SampleId const& id : samples) {
    if (with_families || !as_plink2) text.append(with_families ? id.family : "0").append("\t");
    text.append(id.individual).append("\n");
    if (text.size() >= 1 << 20) append(std::exchange(text, {}));
  }
  append(text);
}

/// The extension of the other matrix format that shares this one's ID file.
char const* sibling_extension(GrmFileFormat const& format) {
  if (format.format == GrmFormat::rel) return format.is_text_matrix() ? ".rel.bin" : ".rel";
  if (format.format == GrmFormat::king) return format.is_text_matrix() ? ".king.bin" : ".king";
  if (format.format == GrmFormat::npy) return ".triplets";
  if (format.format == GrmFormat::triplets) return ".npy";
  return format.format == GrmFormat::sparse ? ".grm.bin" : ".grm.sp";
}

detail::MatrixShape shape_of(GrmFileFormat const& format, Index side, Index first_row) {
  bool const is_kinship = format.format == GrmFormat::king || format.format == GrmFormat::kin0;
  return {side, format.is_square() ? GrmLayout::square : GrmLayout::triangle, !is_kinship, first_row};
}

/// The first row that has number / count of the values before it. As in plink2, that is rounded down to a half.
Index end_of_part(detail::MatrixShape const& whole, Index number, Index count) {
  if (number == count) return whole.side;
  Index const halves = share_of(2 * whole.start(whole.side), number, count);
  auto row = static_cast<Index>(std::sqrt(static_cast<double>(halves))) + 2;
  while (row > 0 && 2 * whole.start(row - 1) >= halves) --row;
  return row;
}

double mean_id_length(std::vector<SampleId> const& samples) {
  double sum = 0;
  for (SampleId const& id : samples) sum += static_cast<double>(id.name().size() + 1);
  return sum / static_cast<double>(std::max<std::size_t>(samples.size(), 1));
}

/// The output gets changed copies of the tiles and pairs that lie on the diagonal.
void add_ridge(double ridge, GrmOutput& output) {
  if (output.pairs) {
    output.pairs->take = [ridge, take = output.pairs->take](GrmPair const* pairs, Index count) {
      for (Index first = 0, size = 1 << 16; first < count; first += size) {
        std::vector<GrmPair> some(pairs + first, pairs + min(first + size, count));
        for (GrmPair& pair : some) pair.value += pair.row == pair.column ? ridge : 0;
        take(some.data(), static_cast<Index>(some.size()));
      }
    };
    return;
  }
  output.callback = [ridge, take = output.callback](GrmTile tile) {
    Range const diagonal{max(tile.rows.begin, tile.columns.begin), min(tile.rows.end, tile.columns.end)};
    if (diagonal.size() <= 0) return take(tile);
    std::vector<double> values(tile.values, tile.values + tile.rows.size() * tile.columns.size());
    for (Index s = diagonal.begin; s < diagonal.end; ++s) values[tile.position(s, s)] += ridge;
    tile.values = values.data();
    take(tile);
  };
}

}  // namespace

void check_format(GrmFileFormat const& format, GrmMethod method, Part part) {
  if ((format.format == GrmFormat::kin0 || format.format == GrmFormat::king) && method != GrmMethod::king) {
    throw InputError(
        "the formats kin0 and king hold kinship, and need --method king; --format sparse lists the pairs of any "
        "method");
  }
  if (format.cutoff && !format.lists_pairs()) {
    throw InputError("--cutoff needs --format sparse or kin0; the other formats hold every pair");
  }
  if (format.cutoff && std::isnan(*format.cutoff)) throw InputError("--cutoff is not a number");
  if (!(format.ridge >= 0 && std::isfinite(format.ridge))) throw InputError("--ridge must be 0 or more");
  if ((format.ridge > 0 || format.is_inverse) && method == GrmMethod::king)
    throw InputError("--ridge and --inverse are for relationship matrices, not for KING's kinship");
  if (format.is_inverse && (format.lists_pairs() || part.count > 0))
    throw InputError("--inverse needs the whole matrix, so it goes with neither --format sparse nor --parallel");
  if (part.count > 0 && format.is_square())
    throw InputError(
        "--parallel cannot split a square, as in plink2; choose a triangle, or share the square among MPI ranks");
}

GrmFileSet::GrmFileSet(std::string const& prefix, GrmFileFormat const& format, GrmMethod method,
                       std::vector<SampleId> const& samples, Index num_variants, Part part)
    : format_(format), method_(method), samples_(samples), num_variants_(num_variants), rows_{0, side()} {
  check_format(format, method, part);
  if (part.count > 0) {
    detail::MatrixShape const whole = shape_of(format, side(), 0);
    rows_ = {end_of_part(whole, part.number - 1, part.count), end_of_part(whole, part.number, part.count)};
  }
  std::string const stem = format.is_inverse ? prefix + ".inv" : prefix;
  format.lists_pairs() ? plan_pairs(stem, part) : plan_matrix(stem, part);
  if (format.format == GrmFormat::kin0 || format.format == GrmFormat::csv) return;
  char const* const extension = format.format == GrmFormat::rel                                           ? ".rel.id"
                                : format.format == GrmFormat::king                                        ? ".king.id"
                                : format.format == GrmFormat::npy || format.format == GrmFormat::triplets ? ".id"
                                                                                                          : ".grm.id";
  id_path_ = stem + extension;
  if (part.is_first() || format.format == GrmFormat::king)
    closing_.push_back({id_path_, PlannedFile::growing, mean_id_length(samples) * static_cast<double>(side())});
  sibling_ = stem + sibling_extension(format);
}

bool GrmFileSet::changes_ids() const {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(id_path_, absent)) return false;
  std::ifstream earlier(id_path_, std::ios::binary);
  bool is_same = true;
  write_ids(samples_, format_.is_plink2_matrix(), [&](std::string const& text) {
    std::string there(text.size(), '\0');
    is_same = is_same && earlier.read(there.data(), static_cast<std::streamsize>(there.size())) && there == text;
  });
  return !is_same || earlier.peek() != EOF;
}

void GrmFileSet::plan_matrix(std::string const& prefix, Part part) {
  auto const values = static_cast<double>(shape_of(format_, side(), rows_.begin).start(rows_.end));
  double const bytes = values * static_cast<double>(value_bytes());
  std::string const name = prefix + (format_.format == GrmFormat::rel   ? ".rel"
                                     : format_.format == GrmFormat::csv ? ".csv"
                                                                        : ".king");
  if (format_.format == GrmFormat::grm_bin) {
    for (char const* const extension : {".grm.bin", ".grm.N.bin"})
      of_rows_.push_back({prefix + extension + part.suffix(), PlannedFile::in_place, bytes});
  } else if (format_.format == GrmFormat::npy) {
    std::string const header = detail::npy_header(side());
    of_rows_.push_back({prefix + ".npy", PlannedFile::in_place, bytes + static_cast<double>(header.size()), header});
  } else if (format_.format == GrmFormat::triplets) {
    double const bytes_per_line = 2 * std::floor(std::log10(max(side(), 1))) + 19;
    of_rows_.push_back({prefix + ".triplets" + part.suffix(), PlannedFile::growing, values * bytes_per_line});
  } else if (!format_.is_text_matrix()) {
    of_rows_.push_back({name + ".bin" + part.suffix(), PlannedFile::in_place, bytes});
  } else {
    // With its tab, a six-digit value takes 8 bytes (123.456) or 11 (0.00123456), and more if it is negative.
    double const bytes_per_value = method_ == GrmMethod::raw        ? std::floor(std::log10(max(num_variants_, 1))) + 2
                                   : method_ == GrmMethod::centered ? 8.5
                                                                    : 11;
    double const more_digits = digits() == gcta_digits ? gcta_digits - plink2_digits : 0;
    // The first line of a square is complete only after the last row, so the values go to a scratch file first.
    if (format_.is_square()) of_rows_.push_back({name + ".values", PlannedFile::scratch, bytes});
    (format_.is_square() ? closing_ : of_rows_)
        .push_back({name + part.suffix(), PlannedFile::growing, values * (bytes_per_value + more_digits)});
  }
}

void GrmFileSet::plan_pairs(std::string const& prefix, Part part) {
  if (format_.format == GrmFormat::sparse) {
    of_rows_.push_back({prefix + ".grm.sp" + part.suffix()});
    return;
  }
  constexpr double number_bytes = 34;
  auto const pairs = static_cast<double>(format_.cutoff ? 0 : shape_of(format_, side(), rows_.begin).start(rows_.end));
  std::string const header = fmt::format("{}\tNSNP\tHETHET\tIBS0\tKINSHIP\n",
                                         detail::has_families(samples_) ? "#FID1\tIID1\tFID2\tIID2" : "#IID1\tIID2");
  of_rows_.push_back({prefix + ".kin0" + part.suffix(), PlannedFile::growing,
                      pairs * (2 * mean_id_length(samples_) + number_bytes), part.is_first() ? header : ""});
}

GrmOutput GrmFileSet::output(std::vector<OutputFile*> const& files, WriteQueue& queue, int threads) const {
  detail::Workers const workers{queue, threads};
  detail::MatrixShape const shape = shape_of(format_, side(), rows_.begin);
  auto const header = static_cast<Index>(of_rows_[0].header.size());
  OutputFile& file = *files[0];
  GrmOutput output;
  if (format_.format == GrmFormat::sparse) {
    output = detail::sparse_table(file, cutoff(), digits(), workers);
  } else if (format_.format == GrmFormat::kin0) {
    output = detail::kinship_table(file, samples_, cutoff(), workers);
  } else if (format_.format == GrmFormat::grm_bin) {
    output =
        detail::grm_bin(file, *files[1], shape, has_counts() ? std::nullopt : std::optional(num_variants_), workers);
  } else if (format_.format == GrmFormat::triplets) {
    output = detail::triplets(file, shape, digits(), workers);
  } else if (of_rows_[0].kind == PlannedFile::growing) {
    output = detail::text_triangle(file, shape, digits(), workers);
  } else {
    output = format_.is_float32() ? detail::binary_matrix<float>(file, shape, header, workers)
                                  : detail::binary_matrix<double>(file, shape, header, workers);
  }
  output.num_samples = side();
  if (format_.ridge > 0 && !format_.is_inverse) add_ridge(format_.ridge, output);
  return output;
}

GrmOutput GrmFileSet::outline() const {
  if (format_.lists_pairs()) return grm_pairs(cutoff(), [](GrmPair const* /*pairs*/, Index /*count*/) {});
  GrmOutput output = grm_tiles(shape_of(format_, side(), 0).layout, [](GrmTile const& /*tile*/) {});
  output.whole_rows = !format_.is_square();
  output.tiles_have_counts = has_counts();
  return output;
}

std::vector<Range> GrmFileSet::places_of(Range rows) const {
  detail::MatrixShape const shape = shape_of(format_, side(), rows_.begin);
  auto const byte_of = [&](Index row, Index column) {
    return static_cast<Index>(of_rows_[0].header.size()) + (shape.start(row) + column) * value_bytes();
  };
  if (!format_.is_square()) return {{byte_of(rows.begin, 0), byte_of(rows.end, 0)}};
  std::vector<Range> places;
  for (Index row = 0; row < rows.end && rows.size() > 0; ++row)
    places.push_back({byte_of(row, row < rows.begin ? rows.begin : 0), byte_of(row, rows.end)});
  return places;
}

Index GrmFileSet::min_queue(Index tile) const {
  if (of_rows_[0].kind == PlannedFile::growing) return Index{4} << 20;
  // One tile is written while the next is filled.
  Index const edge = min(tile, side());
  return 2 * max(edge * edge, side()) * value_bytes() * static_cast<Index>(of_rows_.size());
}

void GrmFileSet::close(OutputFile const& first_of_rows, std::vector<OutputFile*> const& files, int threads) const {
  if (format_.format == GrmFormat::csv)
    return detail::write_csv(first_of_rows, *files.front(), samples_, digits(), threads);
  if (of_rows_[0].kind == PlannedFile::scratch)
    detail::write_text_square(first_of_rows, *files.front(), side(), digits(), threads);
  if (files.empty()) return;
  write_ids(samples_, format_.is_plink2_matrix(), [&](std::string const& text) { files.back()->append(text); });
}

Index GrmFileSet::value_bytes() const { return format_.is_float32() ? sizeof(float) : sizeof(double); }

bool GrmFileSet::has_counts() const {
  return format_.format == GrmFormat::grm_bin && counts_pair_by_pair(method_) && !format_.is_inverse;
}

double GrmFileSet::cutoff() const {
  return format_.cutoff.value_or(format_.format == GrmFormat::sparse ? default_sparse_cutoff : -HUGE_VAL);
}

int GrmFileSet::digits() const {
  // Rounding an ill-conditioned matrix to few digits could make it indefinite.
  return method_ == GrmMethod::raw || format_.is_inverse || format_.format == GrmFormat::triplets ? max_digits
         : format_.format == GrmFormat::sparse || format_.format == GrmFormat::csv                ? gcta_digits
                                                                                                  : plink2_digits;
}

GrmOutput grm_to_files(OutputFiles& files, std::string const& prefix, GrmFileFormat const& format,
                       std::vector<SampleId> const& samples, Index num_variants, GrmOptions const& options) {
  struct Writer {
    GrmFileSet set;
    std::vector<OutputFile*> of_rows;
    std::vector<OutputFile*> closing;
    std::optional<OutputFile> scratch;
    std::optional<WriteQueue> queue;

    explicit Writer(GrmFileSet planned) : set(std::move(planned)) {}
  };
  auto const writer = std::make_shared<Writer>(GrmFileSet(prefix, format, options.method, samples, num_variants));
  for (PlannedFile const& planned : writer->set.of_rows()) {
    bool const is_scratch = planned.kind == PlannedFile::scratch;
    OutputFile& file = is_scratch ? writer->scratch.emplace(planned.path, PartialFileOptions{"", false, false})
                                  : files.add(planned.path);
    if (is_scratch) file.make_nameless();
    if (planned.kind != PlannedFile::growing) file.reserve(static_cast<Index>(planned.bytes));
    file.append(planned.header);
    writer->of_rows.push_back(&file);
  }
  for (PlannedFile const& planned : writer->set.closing()) writer->closing.push_back(&files.add(planned.path));
  // Without samples no panel is computed, so flush is never called.
  if (samples.empty()) writer->set.close(*writer->of_rows[0], writer->closing, options.threads);
  WriteQueue& queue = writer->queue.emplace(writer->set.min_queue(options.tile));
  GrmOutput output = writer->set.output(writer->of_rows, queue, options.threads);
  output.flush = [writer, threads = options.threads](GrmSummary const& summary) {
    writer->queue->finish();
    if (summary.rows.end == writer->set.rows().end) writer->set.close(*writer->of_rows[0], writer->closing, threads);
  };
  return output;
}

}  // namespace bitkin::io
