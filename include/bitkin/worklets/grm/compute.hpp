#pragma once

// The overloads of grm that take no View, and so need no Kokkos header.

#include <bitkin/worklets/grm/output.hpp>

namespace bitkin {

/// Computes the relationship matrix of `genotypes` into `output` and returns when it is complete.
///
/// It first waits for the work that is enqueued on `space`. With a host space the product still runs on a GPU if there
/// is one, unless `options.device` says otherwise. Throws InputError or DeviceError; the output is then unspecified.
GrmSummary grm(AnySpace const& space, GenotypeSource const& genotypes, GrmOutput const& output,
               GrmOptions const& options = {});

/// Returns the plan that grm would follow. Throws the errors that grm would throw before it starts to compute.
GrmPlan plan_grm(AnySpace const& space, GenotypeSource const& genotypes, GrmOutput const& output,
                 GrmOptions const& options = {});

/// Runs grm with the chunks and the working memory of an earlier plan, which may have been made for more rows. Throws
/// an InputError if the plan does not suit the arguments.
GrmSummary grm(AnySpace const& space, GenotypeSource const& genotypes, GrmOutput const& output,
               GrmOptions const& options, GrmPlan const& plan);

}  // namespace bitkin
