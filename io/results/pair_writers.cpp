#include "io/results/matrix_writers.hpp"
#include "io/text/pieces.hpp"
#include "io/text/write_number.hpp"

#include <fmt/format.h>

namespace bitkin::io::detail {
namespace {

char* write_integer(char* to, std::int32_t value) {
  to = std::to_chars(to, to + number_room, value).ptr;
  *to = '\t';
  return to + 1;
}

/// write_line(to, pair) returns the end of the line, and is called on several threads at once. It may use up to
/// `line_room` bytes.
template <class WriteLine>
GrmOutput table(OutputFile& file, double cutoff, Workers workers, Index line_room, WriteLine write_line) {
  return grm_pairs(cutoff, [&file, workers, line_room, write_line](GrmPair const* pairs, Index count) {
    constexpr Index piece_bytes = 512 << 10;
    auto const format = [&](Range some, fmt::memory_buffer& text) {
      text.resize(some.size() * line_room);
      char* to = text.data();
      for (Index p = some.begin; p < some.end; ++p) to = write_line(to, pairs[p]);
      text.resize(to - text.data());
    };
    write_text_pieces<fmt::memory_buffer>({0, count}, ceil_div(piece_bytes, line_room), workers.threads, format,
                                          [&](std::string_view text) { workers.queue.append(file, text); });
  });
}

}  // namespace

GrmOutput sparse_table(OutputFile& file, double cutoff, int digits, Workers workers) {
  return table(file, cutoff, workers, 2 * number_room, [digits](char* to, GrmPair const& pair) {
    to = write_number(write_integer(write_integer(to, pair.row), pair.column), pair.value, digits);
    *to = '\n';
    return to + 1;
  });
}

GrmOutput kinship_table(OutputFile& file, std::vector<SampleId> const& samples, double cutoff, Workers workers) {
  std::size_t longest = 0;
  for (SampleId const& id : samples) longest = std::max(longest, id.family.size() + id.individual.size() + 2);
  auto const write_line = [&samples, with_families = has_families(samples)](char* to, GrmPair const& pair) {
    if (pair.row == pair.column) return to;
    auto const write_field = [&](std::string const& text) {
      // IDs are too short to pay for a call of memcpy.
      for (char const c : text) *to++ = c;
      *to++ = '\t';
    };
    for (SampleId const* const id : {&samples[pair.row], &samples[pair.column]}) {
      if (with_families) write_field(id->family);
      write_field(id->individual);
    }
    to = write_integer(to, pair.count);
    for (double const count : {pair.both_heterozygous, pair.opposite_homozygous}) {
      to = write_number<plink2_digits>(to, pair.count == 0 ? std::nan("") : count / pair.count);
      *to++ = '\t';
    }
    to = write_number<plink2_digits>(to, pair.value);
    *to = '\n';
    return to + 1;
  };
  GrmOutput output = table(file, cutoff, workers, 2 * static_cast<Index>(longest) + 3 * number_room, write_line);
  output.pairs->keeps_nan = true;
  return output;
}

}  // namespace bitkin::io::detail
