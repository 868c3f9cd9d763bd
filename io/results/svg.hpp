#pragma once

// What the pictures of all subcommands share.

#include <bitkin/core/index.hpp>

#include <string>
#include <string_view>

namespace bitkin::io {

/// Escapes a user's text, shortens it to `max_characters`, and replaces the bytes that XML does not allow.
std::string svg_text(std::string_view text, Index max_characters);

/// Wraps elements in a white picture of this size.
std::string svg_document(int width, int height, std::string const& title, std::string const& elements);

/// A text element. `anchor` is start, middle or end.
std::string svg_label(double x, double y, std::string const& escaped, char const* anchor = "middle");

/// Maps a range of values to a range of pixels.
struct Axis {
  double least;
  double most;
  double from;
  double to;

  double pixel(double value) const { return from + (value - least) / (most - least) * (to - from); }
  /// The same with a margin around the values, which may all be equal.
  Axis widened() const;
};

/// The frame, ticks and titles of a plot. With `whole_x`, the ticks along x are integers.
std::string svg_frame(Axis const& x, Axis const& y, std::string const& x_title, std::string const& y_title,
                      bool whole_x = false);

}  // namespace bitkin::io
