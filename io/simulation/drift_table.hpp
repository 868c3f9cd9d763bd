#pragma once

#include <bitkin/worklets/drift/types.hpp>

#include <functional>
#include <string_view>

namespace bitkin::io {

inline constexpr int drift_table_format = 1;
inline constexpr std::string_view drift_table_header = "replicate\tgeneration\tAA\tAB\tBB\n";

/// Estimates the size of the table for these replicates, with one row per `every` generations.
double likely_drift_table_bytes(Range replicates, Index generations, Index every, Index organisms);

/// Formats the rows on up to `threads` cores (0: all), and passes the text to `write` in pieces, on the calling thread.
void write_drift_rows(DriftRows const& rows, std::function<void(std::string_view)> const& write, int threads = 0);

}  // namespace bitkin::io
