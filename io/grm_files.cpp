#include <bitkin/core/errors.hpp>
#include <bitkin/io/matrix_writers.hpp>

#include <cmath>

namespace bitkin::io {
namespace {

/// GCTA's files have no header, and family 0 for a sample without one. plink2's have a header, and no such column.
void write_ids(OutputFile& file, std::vector<SampleId> const& samples, bool as_plink2) {
  bool const with_families = detail::has_families(samples);
  std::string text = !as_plink2 ? "" : with_families ? "#FID\tIID\n" : "#IID\n";
  for (SampleId const& id : samples) {
    if (with_families || !as_plink2) text.append(with_families ? id.family : "0").append("\t");
    text.append(id.individual).append("\n");
  }
  file.append(text);
}

/// Version 1.0 of NumPy's format: magic, a 16-bit length, and a dictionary padded to a multiple of 64 bytes.
std::string npy_header(Index side) {
  std::string const magic("\x93NUMPY\x01\x00", 8);
  std::string dictionary = concat("{'descr': '<f8', 'fortran_order': False, 'shape': (", side, ", ", side, "), }");
  constexpr std::size_t header_bytes = 128;
  dictionary.resize(header_bytes - magic.size() - 3, ' ');
  dictionary += '\n';
  return concat(magic, static_cast<char>(dictionary.size()), '\0', dictionary);
}

GrmOutput add_files(OutputFiles& files, std::string const& prefix, GrmFileFormat const& format,
                    std::vector<SampleId> const& samples, Index num_variants, GrmOptions const& options) {
  auto const side = static_cast<Index>(samples.size());
  // All digits of an integer.
  auto const digits = [&](int usual) { return options.method == GrmMethod::raw ? 10 : usual; };
  if (format.format == GrmFormat::grm_bin) {
    OutputFile const& values = files.add(prefix + ".grm.bin");
    OutputFile const& counts = files.add(prefix + ".grm.N.bin");
    write_ids(files.add(prefix + ".grm.id"), samples, false);
    return detail::grm_bin(values, counts, side,
                           counts_pair_by_pair(options.method) ? std::nullopt : std::optional(num_variants),
                           options.threads);
  }
  if (format.format == GrmFormat::sparse) {
    OutputFile& values = files.add(prefix + ".grm.sp");
    write_ids(files.add(prefix + ".grm.id"), samples, false);
    return detail::sparse_table(values, format.cutoff.value_or(default_sparse_cutoff), digits(8), options.threads);
  }
  if (format.format == GrmFormat::kin0) {
    return detail::kinship_table(files.add(prefix + ".kin0"), samples, format.cutoff.value_or(-HUGE_VAL),
                                 options.threads);
  }
  if (format.format == GrmFormat::npy) {
    OutputFile& values = files.add(prefix + ".npy");
    write_ids(files.add(prefix + ".id"), samples, false);
    std::string const header = npy_header(side);
    values.append(header);
    return detail::binary_matrix(values, {side, GrmLayout::square}, Encoding::float64,
                                 static_cast<Index>(header.size()));
  }
  bool const is_rel = format.format == GrmFormat::rel;
  bool const is_text = format.encoding == Encoding::text;
  std::string const name = prefix + (is_rel ? ".rel" : ".king");
  OutputFile& values = files.add(is_text ? name : name + ".bin");
  write_ids(files.add(name + ".id"), samples, true);
  detail::MatrixShape const shape{side, format.layout, is_rel};
  return is_text ? detail::text_matrix(values, shape, digits(detail::plink2_digits), options.threads)
                 : detail::binary_matrix(values, shape, format.encoding);
}

}  // namespace

void check_format(GrmFileFormat const& format, GrmMethod method) {
  if ((format.format == GrmFormat::kin0 || format.format == GrmFormat::king) && method != GrmMethod::king) {
    throw InputError(
        "the formats kin0 and king hold kinship, and need --method king; --format sparse lists the pairs of any "
        "method");
  }
  if (format.cutoff && format.format != GrmFormat::sparse && format.format != GrmFormat::kin0) {
    throw InputError("--cutoff needs --format sparse or kin0; the other formats hold every pair");
  }
  if (format.cutoff && std::isnan(*format.cutoff)) throw InputError("--cutoff is not a number");
}

GrmOutput grm_to_files(OutputFiles& files, std::string const& prefix, GrmFileFormat const& format,
                       std::vector<SampleId> const& samples, Index num_variants, GrmOptions const& options) {
  check_format(format, options.method);
  GrmOutput output = add_files(files, prefix, format, samples, num_variants, options);
  output.num_samples = static_cast<Index>(samples.size());
  return output;
}

}  // namespace bitkin::io
