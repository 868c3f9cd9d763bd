#pragma once

#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin::genotype_detail {

/// The bytes of working memory that a call may take on the chosen device. It cannot run in less than `needed`, and has
/// no use for more than `wanted`.
Index memory_budget(DeviceChoice const& choice, DeviceOptions const& options, Index needed, Index wanted);

/// Makes the chunks shorter or fewer, whichever costs less speed. False if they are as small as they can be.
bool shrink(Chunking& chunking);

}  // namespace bitkin::genotype_detail
