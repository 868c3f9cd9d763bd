#pragma once

// Genetic drift at one locus. See docs/simulation.md.

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/worklets/drift/types.hpp>

namespace bitkin {

/// Runs the replicates on `space`, or on all cores if that is a host space, and returns when they are done.
/// `on_rows` gets the recorded generations in order, on the calling thread; the rows are valid during the call.
/// Throws an InputError before it starts if an option is wrong.
DriftSummary drift(AnySpace const& space, DriftOptions const& options, DriftCallback const& on_rows = {});

}  // namespace bitkin
