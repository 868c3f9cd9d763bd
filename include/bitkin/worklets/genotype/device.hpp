#pragma once

// The device, kernel and memory limits of an algorithm on packed genotypes.

#include <bitkin/core/index.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bitkin {

class AnySpace;

enum class GrmDevice { automatic, cpu, gpu };

/// The back ends of the genotype products. Every kernel gives the same bytes.
enum class GrmKernel { automatic, portable, avx2, avx512, wmma, mma, wgmma, int8 };

inline bool uses_simd(GrmKernel kernel) { return kernel == GrmKernel::avx2 || kernel == GrmKernel::avx512; }
inline bool has_shapes(GrmKernel kernel) { return kernel == GrmKernel::wmma || kernel == GrmKernel::mma; }
inline bool uses_tensor_cores(GrmKernel kernel) {
  return has_shapes(kernel) || kernel == GrmKernel::wgmma || kernel == GrmKernel::int8;
}

struct GrmKernelInfo {
  GrmKernel kernel;
  char const* name;
  char const* description;
};

/// All kernels, slowest first, including those that this machine cannot run.
std::vector<GrmKernelInfo> const& grm_kernels();

char const* name_of(GrmKernel kernel);

/// Why this build or machine cannot run `kernel` (on GPU number `gpu`, if it needs one). Empty if it can.
std::string why_unavailable(GrmKernel kernel, int gpu = 0);

namespace genotype_detail {
struct GpuResources;

struct WorkspaceState {
  int gpu = -1;
  Index device_bytes = 0;
  std::shared_ptr<GpuResources> resources;
};
}  // namespace genotype_detail

/// Keeps a GPU's buffers, streams and pinned memory from one call to the next. Copies of a workspace share these
/// resources, and the last copy frees them. Only one call may use a workspace at a time.
class GrmWorkspace {
 public:
  /// Internal to bitkin.
  genotype_detail::WorkspaceState& state() const { return *state_; }

 private:
  std::shared_ptr<genotype_detail::WorkspaceState> state_ = std::make_shared<genotype_detail::WorkspaceState>();
};

/// None of these options changes a result.
struct DeviceOptions {
  GrmDevice device = GrmDevice::automatic;
  /// The index of the GPU. -1 selects the GPU of the execution space or of the data, or else the current GPU.
  int gpu = -1;
  /// The number of host threads; 0 uses all of them.
  int threads = 0;
  GrmKernel kernel = GrmKernel::automatic;
  /// The number of chunks of variants in flight on a GPU, from 1 to 32.
  int streams = 4;
  /// The limit on a GPU's working memory, in bytes. 0 allows 80% of the free memory.
  Index device_memory = 0;
  /// The limit on host memory, in bytes. With 0, a CPU uses up to 1 GiB, or up to twice the minimum that the job needs
  /// if that is more.
  Index host_memory = 0;
  /// Without a workspace, each call borrows its memory from the pools.
  std::optional<GrmWorkspace> workspace;
};

struct DeviceChoice {
  GrmKernel kernel = GrmKernel::automatic;
  /// The index of the NVIDIA GPU, or -1.
  int gpu = -1;
  /// Whether the working memory is device memory.
  bool on_device = false;
  /// Names the GPU, or gives the number of CPU threads.
  std::string device_name;
};

/// The device and kernel that would be used for genotypes in host memory. It creates no CUDA context. Throws an
/// InputError for contradictory options, and a DeviceError if this build or machine lacks what they ask for.
DeviceChoice choose_device(AnySpace const& space, DeviceOptions const& options = {});

/// How the variants are divided into chunks, the ranges of variants that are on the device at once.
struct Chunking {
  Index chunk_variants = 0;
  int chunks_in_flight = 1;
  /// Whether a GPU keeps all genotypes after the first pass, so that later passes upload nothing.
  bool keeps_genotypes = false;
};

}  // namespace bitkin
