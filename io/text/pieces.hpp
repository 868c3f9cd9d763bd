#pragma once

#include <bitkin/core/detail/host_tiles.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace bitkin::io {

/// Splits `whole` into pieces of `length`, calls format(piece, text) with an empty text for each on up to `threads`
/// cores, and calls write(text) in order on the calling thread. At most two texts per thread exist at a time.
template <class Text = std::string, class Format, class Write>
void write_text_pieces(Range whole, Index length, int threads, Format const& format, Write const& write) {
  Index const pieces = ceil_div(whole.size(), length);
  Index const slots = min(Index{2} * host_threads(threads), pieces);
  std::vector<Text> texts(slots);
  for (Index first = 0; first < pieces; first += slots) {
    Index const count = min(slots, pieces - first);
    for_each_tile(count, threads, [&](Index slot) {
      // Work on a local string, since adjacent ones in the vector share a cache line.
      Text text = std::move(texts[slot]);
      text.clear();
      format(piece_of(whole, length, first + slot), text);
      texts[slot] = std::move(text);
    });
    for (Index slot = 0; slot < count; ++slot) write(std::string_view(texts[slot].data(), texts[slot].size()));
  }
}

}  // namespace bitkin::io
