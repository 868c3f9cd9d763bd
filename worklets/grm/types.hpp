#pragma once

#include <bitkin/core/grm_output.hpp>

namespace bitkin {

struct GrmKernelInfo {
  GrmKernel kernel;
  char const* name;
  char const* description;
};

/// All kernels, usable here or not, slowest first.
std::vector<GrmKernelInfo> const& grm_kernels();
char const* name_of(GrmKernel kernel);

/// Why this build or machine cannot run `kernel` (on GPU number `gpu`, if it needs one); empty if it can.
std::string why_unavailable(GrmKernel kernel, int gpu = 0);

/// The shapes of the wmma and mma kernels, as BLOCKxBLOCK/WARPxWARP in samples.
std::vector<std::string> grm_shapes();

}  // namespace bitkin
