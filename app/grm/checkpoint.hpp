#pragma once

// What a checkpoint of `bitkin grm` holds.

#include "app/grm/flags.hpp"
#include "io/files/checkpoint.hpp"

namespace bitkin::app {

/// All that bears on the files' bytes. It reads every genotype.
io::Settings settings_of(GrmFlags const& flags, io::FilteredData const& data, GrmOptions const& options);

/// Without the plan. An empty text is the summary of no rows.
std::string packed_summary(GrmSummary const& summary);
GrmSummary unpacked_summary(std::string_view bytes);

}  // namespace bitkin::app
