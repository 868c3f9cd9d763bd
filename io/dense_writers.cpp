#include <bitkin/core/host_tiles.hpp>
#include <bitkin/io/matrix_writers.hpp>

#include <algorithm>

namespace bitkin::io::detail {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the binary formats are little-endian");

/// How many of a row's values in this tile the matrix has.
Index length_in(MatrixShape const& shape, GrmTile const& tile, Index row) {
  return larger(smaller(tile.columns.end, shape.length(row)) - tile.columns.begin, 0);
}

/// Writes value_at(position in the tile) as a Stored for each of the tile's entries.
template <class Stored, class ValueAt>
void write_tile(OutputFile const& file, MatrixShape const& shape, Index header_bytes, GrmTile const& tile,
                ValueAt const& value_at) {
  std::vector<Stored> stored(tile.columns.size());
  for (Index row = tile.rows.begin; row < tile.rows.end; ++row) {
    Index const length = length_in(shape, tile, row);
    Index const first = tile.position(row, tile.columns.begin);
    for (Index c = 0; c < length; ++c) stored[c] = static_cast<Stored>(value_at(first + c));
    file.write_at(header_bytes + (shape.start(row) + tile.columns.begin) * Index{sizeof(Stored)}, stored.data(),
                  length * Index{sizeof(Stored)});
  }
}

/// A band's lines grow tile by tile, from left to right, and are written when they are whole.
class TextLinesOfBand {
 public:
  TextLinesOfBand(OutputFile& file, MatrixShape shape, int digits, int threads)
      : file_(file), shape_(shape), digits_(digits), threads_(threads) {}

  void add(GrmTile const& tile) {
    lines_.resize(tile.rows.size());
    for_each_tile(tile.rows.size(), threads_, [&](Index r) {
      Index const row = tile.rows.begin + r;
      std::string line = std::move(lines_[r]);
      for (Index column = tile.columns.begin; column < tile.columns.begin + length_in(shape_, tile, row); ++column) {
        append_number(line, tile(row, column), digits_);
        line += column + 1 == shape_.length(row) ? '\n' : '\t';
      }
      lines_[r] = std::move(line);
    });
    if (tile.columns.end < (shape_.layout == GrmLayout::square ? shape_.side : tile.rows.end)) return;
    for (std::string const& line : lines_) file_.append(line);
    lines_.clear();
  }

 private:
  OutputFile& file_;
  MatrixShape shape_;
  int digits_;
  int threads_;
  std::vector<std::string> lines_;
};

/// The first line of a square is whole only after the last tile, so until then the values wait on disk.
GrmOutput text_square(OutputFile& file, Index side, std::shared_ptr<TextLinesOfBand> const& lines) {
  auto const waiting = std::make_shared<OutputFile>(file.path());
  waiting->make_nameless();
  GrmOutput const store = binary_matrix(*waiting, {side, GrmLayout::square}, Encoding::float64);
  return grm_tiles(GrmLayout::square, [waiting, store, side, lines](GrmTile const& tile) {
    store.callback(tile);
    if (tile.rows.end < side || tile.columns.end < side) return;
    constexpr Index values_at_once = Index{1} << 21;
    Index const height = smaller(ceil_div(values_at_once, side), side);
    std::vector<double> values(height * side);
    for (Index b = 0; b < ceil_div(side, height); ++b) {
      Range const band = piece_of({0, side}, height, b);
      Index const row_bytes = side * Index{sizeof(double)};
      waiting->read_at(band.begin * row_bytes, values.data(), band.size() * row_bytes);
      lines->add({band, {0, side}, values.data()});
    }
  });
}

}  // namespace

GrmOutput binary_matrix(OutputFile const& file, MatrixShape shape, Encoding encoding, Index header_bytes) {
  bool const is_float = encoding == Encoding::float32;
  file.reserve(header_bytes + shape.start(shape.side) * (is_float ? Index{sizeof(float)} : Index{sizeof(double)}));
  return grm_tiles(shape.layout, [&file, shape, is_float, header_bytes](GrmTile const& tile) {
    auto const value_at = [&](Index position) { return tile.values[position]; };
    is_float ? write_tile<float>(file, shape, header_bytes, tile, value_at)
             : write_tile<double>(file, shape, header_bytes, tile, value_at);
  });
}

GrmOutput text_matrix(OutputFile& file, MatrixShape shape, int digits, int threads) {
  auto const lines = std::make_shared<TextLinesOfBand>(file, shape, digits, threads);
  if (shape.layout == GrmLayout::square) return text_square(file, shape.side, lines);
  return grm_tiles(GrmLayout::triangle, [lines](GrmTile const& tile) { lines->add(tile); });
}

GrmOutput grm_bin(OutputFile const& values, OutputFile const& counts, Index side, std::optional<Index> count_of_all,
                  int threads) {
  MatrixShape const shape{side};
  GrmOutput const of_values = binary_matrix(values, shape, Encoding::float32);
  counts.reserve(triangle_size(side) * Index{sizeof(float)});
  GrmOutput output =
      grm_tiles(GrmLayout::triangle, [of_values, &counts, shape, count_of_all, threads](GrmTile const& tile) {
        // A thread a file: writes to one file would only queue for its lock.
        for_each_tile(2, threads, [&](Index file) {
          if (file == 0) return of_values.callback(tile);
          write_tile<float>(counts, shape, 0, tile,
                            [&](Index at) { return count_of_all ? *count_of_all : tile.counts[at]; });
        });
      });
  output.tiles_have_counts = !count_of_all;
  return output;
}

}  // namespace bitkin::io::detail
