#include "io/results/matrix_writers.hpp"
#include "io/text/pieces.hpp"
#include "io/text/write_number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

namespace bitkin::io::detail {
namespace {

constexpr Index values_per_piece = 16384;

/// Copying is memory-bound, and threads that spin between tiles would take cores from the writer threads.
int copying_threads(int threads) { return (host_threads(threads) + 2) / 3; }

/// The positions in the file, counted in values, of a tile of whole rows.
Range positions_of(MatrixShape const& shape, GrmTile const& tile) {
  return {shape.start(tile.rows.begin), shape.start(tile.rows.end)};
}

/// Calls visit(row, columns) for each row segment within `positions`.
template <class Visit>
void for_each_run(MatrixShape const& shape, GrmTile const& tile, Range positions, Visit const& visit) {
  Index row = tile.rows.begin;
  while (shape.start(row + 1) <= positions.begin) ++row;
  for (; shape.start(row) < positions.end; ++row) {
    Index const start = shape.start(row);
    visit(row, Range{max(positions.begin - start, 0), min(positions.end - start, shape.length(row))});
  }
}

/// Puts value_at(position in the tile) into `to`, in the file's order.
template <class Stored, class ValueAt>
void pack_rows(MatrixShape const& shape, GrmTile const& tile, Stored* to, int threads, ValueAt const& value_at) {
  Range const all = positions_of(shape, tile);
  for_each_piece(all, 4 * values_per_piece, copying_threads(threads), [&](Range positions) {
    Stored* next = to + (positions.begin - all.begin);
    for_each_run(shape, tile, positions, [&](Index row, Range columns) {
      Index const first = tile.position(row, columns.begin);
      for (Index c = 0; c < columns.size(); ++c) next[c] = static_cast<Stored>(value_at(first + c));
      next += columns.size();
    });
  });
}

template <class Stored>
void write_values(OutputFile const& file, Index header_bytes, Range positions, Stored const* values) {
  file.write_at(header_bytes + positions.begin * Index{sizeof(Stored)}, values,
                positions.size() * Index{sizeof(Stored)});
}

template <class Write>
void format_rows(MatrixShape const& shape, GrmTile const& tile, int digits, int threads, Write const& write) {
  auto const format = [&](Range positions, fmt::memory_buffer& text) {
    text.resize(positions.size() * number_room);
    char* to = text.data();
    for_each_run(shape, tile, positions, [&](Index row, Range columns) {
      double const* const values = &tile(row, columns.begin);
      for (Index c = 0; c < columns.size(); ++c) {
        to = write_number(to, values[c], digits);
        *to++ = columns.begin + c + 1 == shape.length(row) ? '\n' : '\t';
      }
    });
    text.resize(to - text.data());
  };
  write_text_pieces<fmt::memory_buffer>(positions_of(shape, tile), values_per_piece, threads, format, write);
}

GrmOutput whole_rows_to(std::function<void(GrmTile const&)> callback) {
  GrmOutput output = grm_tiles(GrmLayout::triangle, std::move(callback));
  output.whole_rows = true;
  return output;
}

template <class Stored>
GrmOutput binary_square(OutputFile const& file, MatrixShape shape, Index header_bytes, Workers workers) {
  return grm_tiles(GrmLayout::square, [&file, shape, header_bytes, workers](GrmTile const& tile) {
    Range const all{0, tile.rows.size() * tile.columns.size()};
    auto* const values = workers.queue.claim<Stored>(all.size());
    for_each_piece(all, 4 * values_per_piece, copying_threads(workers.threads), [&](Range some) {
      for (Index at = some.begin; at < some.end; ++at) values[at] = static_cast<Stored>(tile.values[at]);
    });
    workers.queue.submit([&file, shape, header_bytes, values, rows = tile.rows, columns = tile.columns] {
      for (Index row = rows.begin; row < rows.end; ++row) {
        write_values(file, header_bytes, {shape.start(row) + columns.begin, shape.start(row) + columns.end},
                     values + (row - rows.begin) * columns.size());
      }
    });
  });
}

}  // namespace

/// Version 1.0 of NumPy's format: magic, a 16-bit length, and a dictionary padded to a multiple of 64 bytes.
std::string npy_header(Index side) {
  std::string const magic("\x93NUMPY\x01\x00", 8);
  std::string dictionary = fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", side, side);
  constexpr std::size_t header_bytes = 128;
  dictionary.resize(header_bytes - magic.size() - 3, ' ');
  dictionary += '\n';
  return fmt::format("{}{}{}{}", magic, static_cast<char>(dictionary.size()), '\0', dictionary);
}

template <class Stored>
GrmOutput binary_matrix(OutputFile const& file, MatrixShape shape, Index header_bytes, Workers workers) {
  if (shape.layout == GrmLayout::square) return binary_square<Stored>(file, shape, header_bytes, workers);
  return whole_rows_to([&file, shape, header_bytes, workers](GrmTile const& tile) {
    Range const positions = positions_of(shape, tile);
    auto* const values = workers.queue.claim<Stored>(positions.size());
    pack_rows(shape, tile, values, workers.threads, [&](Index at) { return tile.values[at]; });
    workers.queue.submit(
        [&file, header_bytes, positions, values] { write_values(file, header_bytes, positions, values); });
  });
}

template GrmOutput binary_matrix<float>(OutputFile const&, MatrixShape, Index, Workers);
template GrmOutput binary_matrix<double>(OutputFile const&, MatrixShape, Index, Workers);

GrmOutput grm_bin(OutputFile const& values, OutputFile const& counts, MatrixShape shape,
                  std::optional<Index> constant_count, Workers workers) {
  GrmOutput output = whole_rows_to([&values, &counts, shape, constant_count, workers](GrmTile const& tile) {
    Range const positions = positions_of(shape, tile);
    auto* const packed_values = workers.queue.claim<float>(2 * positions.size());
    float* const packed_counts = packed_values + positions.size();
    pack_rows(shape, tile, packed_values, workers.threads, [&](Index at) { return tile.values[at]; });
    if (constant_count) {
      std::fill_n(packed_counts, positions.size(), static_cast<float>(*constant_count));
    } else {
      pack_rows(shape, tile, packed_counts, workers.threads, [&](Index at) { return tile.counts[at]; });
    }
    workers.queue.submit([&values, &counts, positions, packed_values, packed_counts] {
      // Use one thread per file: more would only contend for the file's lock.
      std::future<void> other =
          std::async(std::launch::async, [&] { write_values(counts, 0, positions, packed_counts); });
      write_values(values, 0, positions, packed_values);
      other.get();
    });
  });
  output.tiles_have_counts = !constant_count;
  return output;
}

GrmOutput text_triangle(OutputFile& file, MatrixShape shape, int digits, Workers workers) {
  return whole_rows_to([&file, shape, digits, workers](GrmTile const& tile) {
    format_rows(shape, tile, digits, workers.threads, [&](std::string_view text) { workers.queue.append(file, text); });
  });
}

GrmOutput triplets(OutputFile& file, MatrixShape shape, int digits, Workers workers) {
  return whole_rows_to([&file, shape, digits, workers](GrmTile const& tile) {
    auto const format = [&](Range positions, std::string& text) {
      char number[number_room];
      for_each_run(shape, tile, positions, [&](Index row, Range columns) {
        std::string const head = fmt::format("{} ", row + 1);
        for (Index c = columns.begin; c < columns.end; ++c) {
          text.append(head).append(fmt::format_int(c + 1).c_str()) += ' ';
          text.append(number, write_number(number, tile(row, c), digits)) += '\n';
        }
      });
    };
    write_text_pieces(positions_of(shape, tile), values_per_piece, workers.threads, format,
                      [&](std::string_view text) { workers.queue.append(file, text); });
  });
}

void write_text_square(OutputFile const& values, OutputFile& file, Index side, int digits, int threads) {
  Index const height = min(ceil_div(2 * values_per_piece * host_threads(threads), side), side);
  Index const row_bytes = side * Index{sizeof(double)};
  std::vector<double> rows(height * side);
  for (Index b = 0; b < ceil_div(side, height); ++b) {
    Range const band = piece_of({0, side}, height, b);
    values.read_at(band.begin * row_bytes, rows.data(), band.size() * row_bytes);
    format_rows({side, GrmLayout::square}, {band, {0, side}, rows.data()}, digits, threads,
                [&](std::string_view text) { file.append(text); });
  }
}

}  // namespace bitkin::io::detail
