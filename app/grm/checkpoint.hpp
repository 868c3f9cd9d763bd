#pragma once

// What a checkpoint of `bitkin grm` holds.

#include "app/grm/flags.hpp"
#include "app/grm/input.hpp"
#include "io/files/checkpoint.hpp"

namespace bitkin::app {

/// Everything that affects the output's bytes. This reads every genotype.
io::Settings settings_of(GrmFlags const& flags, GrmInput const& data, GrmOptions const& options);

/// The plan is not stored. An empty string unpacks to the summary of zero rows.
std::string packed_summary(GrmSummary const& summary);
GrmSummary unpacked_summary(std::string_view bytes);

}  // namespace bitkin::app
