#pragma once

#include "worklets/genotype/device_choice.hpp"
#include "worklets/grm/engine.hpp"
#include "worklets/grm/shapes.hpp"

namespace bitkin::grm_detail {

/// Checks the arguments, picks device and kernel, and fits chunks and panels into memory. Allocates nothing.
GrmPlan make_plan(SpaceFacts const& space, GenotypeSource const& source, GrmOutput const& output,
                  GrmOptions const& options);

/// Like make_plan, but with the chunks and the working memory of an earlier plan.
GrmPlan adapt_plan(GrmPlan const& earlier, SpaceFacts const& space, GenotypeSource const& source,
                   GrmOutput const& output, GrmOptions const& options);

WarpKernelChoice warp_kernel_choice(GrmPlan const& plan, GrmOptions const& options);

/// Completes the task's plan, which has only a device and a kernel, with chunks, panels and memory sizes.
GrmPlan fitted_into_memory(Task task);

/// Completes the task's plan, which already has chunks, with the tallest panels that fit into `budget` bytes.
GrmPlan with_panels(Task task, Index budget);

}  // namespace bitkin::grm_detail
