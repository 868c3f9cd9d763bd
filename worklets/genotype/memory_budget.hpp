#pragma once

#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin::genotype_detail {

/// The bytes of working memory that a call may use on the chosen device. The call cannot run in less than `needed`, and
/// gains nothing from more than `wanted`.
Index memory_budget(DeviceChoice const& choice, DeviceOptions const& options, Index needed, Index wanted);

/// Makes the chunks shorter or fewer, whichever costs less speed. Returns false if they are already minimal.
bool shrink(Chunking& chunking);

}  // namespace bitkin::genotype_detail
