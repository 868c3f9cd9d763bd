#pragma once

// What `bitkin grm` says of its input, its plan and its result.

#include "grm_flags.hpp"
#include "reporter.hpp"

namespace bitkin::app {

void report_input(Reporter& reporter, GrmFlags const& flags, Index samples_in_file, io::FilteredData const& data);
void report_plan(Reporter& reporter, GrmFlags const& flags, GrmPlan const& plan, Index samples);
void report_result(Reporter& reporter, GrmFlags const& flags, io::FilteredData const& data, GrmOutput const& output,
                   GrmSummary const& summary);

}  // namespace bitkin::app
