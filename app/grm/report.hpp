#pragma once

// The messages of `bitkin grm` about its input, plan and result.

#include "app/grm/memory.hpp"

namespace bitkin::app {

void note_what_gcta_leaves_out(Reporter& reporter, io::FilteredData const& data);
void report_plan(Reporter& reporter, GrmFlags const& flags, GrmPlan const& plan, int ranks);
/// For --dry-run, on standard output.
void print_plan(GrmFlags const& flags, GenotypeSource const& genotypes, io::GrmFileSet const& files,
                GrmMemory const& memory, Ranks const& ranks);
void report_result(Reporter& reporter, GrmFlags const& flags, io::FilteredData const& data, GrmOutput const& output,
                   GrmSummary const& summary);

}  // namespace bitkin::app
