#pragma once

#include <bitkin/worklets/drift/types.hpp>

#include <functional>
#include <vector>

namespace bitkin::bench {

enum class DriftBaseline {
  curand,  ///< A cuRAND state a thread; the host adds up the blocks' counts after each generation.
  philox,  ///< A Philox call an offspring and a launch a generation; the counts stay on the device.
};

/// Neutral drift with half the offspring clones, as one would write it in plain CUDA. `course` has a row a generation;
/// the result fills it from its first row, and waits.
std::function<void()> baseline_drift(DriftBaseline baseline, std::vector<GenotypeCounts>& course);

}  // namespace bitkin::bench
