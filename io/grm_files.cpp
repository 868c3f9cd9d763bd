#include <bitkin/core/errors.hpp>
#include <bitkin/core/host_tiles.hpp>
#include <bitkin/io/grm_files.hpp>

#include <array>
#include <charconv>

namespace bitkin::io {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the binary formats are little-endian");

void write_ids(OutputFile& file, std::string text, std::vector<SampleId> const& samples) {
  for (SampleId const& id : samples) text.append(id.family).append("\t").append(id.individual).append("\n");
  file.append(text);
}

GrmOutput grm_bin(OutputFile const& values, OutputFile const& counts, Index num_samples, Index num_variants,
                  int threads) {
  values.reserve(triangle_size(num_samples) * Index{sizeof(float)});
  counts.reserve(triangle_size(num_samples) * Index{sizeof(float)});
  return grm_tiles(GrmLayout::triangle, [&values, &counts, num_variants, threads](GrmTile const& tile) {
    // A thread a file: writes to one file would only queue for its lock.
    for_each_tile(2, threads, [&](Index file) {
      std::vector<float> floats(tile.columns.size(), static_cast<float>(num_variants));
      for (Index row = tile.rows.begin; row < tile.rows.end; ++row) {
        Index const length = tile.length_in_triangle(row);
        for (Index c = 0; file == 0 && c < length; ++c)
          floats[c] = static_cast<float>(tile(row, tile.columns.begin + c));
        (file == 0 ? values : counts)
            .write_at((triangle_size(row) + tile.columns.begin) * Index{sizeof(float)}, floats.data(),
                      length * Index{sizeof(float)});
      }
    });
  });
}

/// A band's lines grow tile by tile, and are written when they reach the diagonal.
GrmOutput rel(OutputFile& file, int digits, int threads) {
  auto const lines = std::make_shared<std::vector<std::string>>();
  return grm_tiles(GrmLayout::triangle, [&file, lines, digits, threads](GrmTile const& tile) {
    lines->resize(tile.rows.size());
    for_each_tile(tile.rows.size(), threads, [&](Index r) {
      Index const row = tile.rows.begin + r;
      std::string line = std::move((*lines)[r]);
      std::array<char, 32> text{};
      for (Index column = tile.columns.begin; column < tile.columns.begin + tile.length_in_triangle(row); ++column) {
        line.append(text.begin(),
                    std::to_chars(text.begin(), text.end(), tile(row, column), std::chars_format::general, digits).ptr);
        line += column == row ? '\n' : '\t';
      }
      (*lines)[r] = std::move(line);
    });
    if (tile.columns.end < tile.rows.end) return;
    for (std::string const& line : *lines) file.append(line);
    lines->clear();
  });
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

GrmOutput npy(OutputFile& file, Index side) {
  std::string const header = npy_header(side);
  auto const offset = [start = static_cast<Index>(header.size()), side](Index row, Index column) {
    return start + (row * side + column) * Index{sizeof(double)};
  };
  file.reserve(offset(side, 0));
  file.append(header);
  return grm_tiles(GrmLayout::square, [&file, offset](GrmTile const& tile) {
    for (Index row = tile.rows.begin; row < tile.rows.end; ++row) {
      file.write_at(offset(row, tile.columns.begin), &tile(row, tile.columns.begin),
                    tile.columns.size() * Index{sizeof(double)});
    }
  });
}

GrmOutput add_files(OutputFiles& files, std::string const& prefix, GrmFormat format,
                    std::vector<SampleId> const& samples, Index num_variants, GrmOptions const& options) {
  auto const num_samples = static_cast<Index>(samples.size());
  if (format == GrmFormat::grm_bin) {
    OutputFile const& values = files.add(prefix + ".grm.bin");
    OutputFile const& counts = files.add(prefix + ".grm.N.bin");
    write_ids(files.add(prefix + ".grm.id"), "", samples);
    return grm_bin(values, counts, num_samples, num_variants, options.threads);
  }
  if (format == GrmFormat::rel) {
    OutputFile& values = files.add(prefix + ".rel");
    write_ids(files.add(prefix + ".rel.id"), "#FID\tIID\n", samples);
    // plink2's six digits, but all of an integer's.
    return rel(values, options.method == GrmMethod::raw ? 10 : 6, options.threads);
  }
  OutputFile& values = files.add(prefix + ".npy");
  write_ids(files.add(prefix + ".id"), "", samples);
  return npy(values, num_samples);
}

}  // namespace

GrmOutput grm_to_files(OutputFiles& files, std::string const& prefix, GrmFormat format,
                       std::vector<SampleId> const& samples, Index num_variants, GrmOptions const& options) {
  GrmOutput output = add_files(files, prefix, format, samples, num_variants, options);
  output.num_samples = static_cast<Index>(samples.size());
  return output;
}

}  // namespace bitkin::io
