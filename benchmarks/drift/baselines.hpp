#pragma once

#include <bitkin/worklets/drift/types.hpp>

#include <functional>
#include <vector>

namespace bitkin::bench {

enum class DriftBaseline {
  curand,  ///< One cuRAND state per thread; the host adds up the blocks' counts after each generation.
  philox,  ///< One Philox call per offspring and one launch per generation; the counts stay on the device.
};

/// Neutral drift with a cloning rate of 0.5, written in straightforward CUDA. `trajectory` has one row per generation.
/// The returned function fills it, starting from its first row, and waits for the GPU.
std::function<void()> baseline_drift(DriftBaseline baseline, std::vector<GenotypeCounts>& trajectory);

}  // namespace bitkin::bench
