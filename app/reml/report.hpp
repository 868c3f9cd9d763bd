#pragma once

#include "app/cli/reporter.hpp"

#include <bitkin/io/reml_files.hpp>

namespace bitkin::app {

/// Tells the estimates, and warns of what makes them doubtful.
void report_fit(Reporter& reporter, RemlResult const& result, std::vector<io::SampleId> const& samples);

}  // namespace bitkin::app
