#pragma once

// Where an algorithm on packed genotypes runs, and in how much memory.

#include <bitkin/core/index.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bitkin {

class AnySpace;

enum class GrmDevice { automatic, cpu, gpu };

/// The back ends of the genotype products. Every kernel gives the same bytes.
enum class GrmKernel { automatic, portable, avx2, avx512, wmma, mma, wgmma };

inline bool uses_simd(GrmKernel kernel) { return kernel == GrmKernel::avx2 || kernel == GrmKernel::avx512; }
inline bool has_shapes(GrmKernel kernel) { return kernel == GrmKernel::wmma || kernel == GrmKernel::mma; }
inline bool uses_tensor_cores(GrmKernel kernel) { return has_shapes(kernel) || kernel == GrmKernel::wgmma; }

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

namespace genotype_detail {
struct GpuResources;

struct WorkspaceState {
  int gpu = -1;
  Index device_bytes = 0;
  std::shared_ptr<GpuResources> resources;
};
}  // namespace genotype_detail

/// Keeps a GPU's buffers, streams and pinned memory from one call to the next. Copies share them, and the last one
/// frees them. It serves one call at a time.
class GrmWorkspace {
 public:
  /// For bitkin's own use.
  genotype_detail::WorkspaceState& state() const { return *state_; }

 private:
  std::shared_ptr<genotype_detail::WorkspaceState> state_ = std::make_shared<genotype_detail::WorkspaceState>();
};

/// None of these options changes a result.
struct DeviceOptions {
  GrmDevice device = GrmDevice::automatic;
  /// The index of the GPU. With -1 it is that of the execution space or of the data, or else the current one.
  int gpu = -1;
  /// Host threads; 0 for all.
  int threads = 0;
  GrmKernel kernel = GrmKernel::automatic;
  /// Chunks of variants in flight on a GPU, 1 to 32.
  int streams = 4;
  /// The limit on working memory on a GPU, in bytes; 0 for 80% of what is free.
  Index device_memory = 0;
  /// The limit on host memory, in bytes. With 0, a CPU works in 1 GiB, or in twice the least that will do if that is
  /// more.
  Index host_memory = 0;
  /// Without one, each call borrows its memory from the pools.
  std::optional<GrmWorkspace> workspace;
};

struct DeviceChoice {
  GrmKernel kernel = GrmKernel::automatic;
  /// The index of the NVIDIA GPU, or -1.
  int gpu = -1;
  /// Whether the working memory is a device's.
  bool on_device = false;
  /// The GPU's name, or the number of threads.
  std::string device_name;
};

/// The device and kernel that would work on genotypes in host memory. It creates no CUDA context. Throws an InputError
/// if the options contradict each other, and a DeviceError if this build or machine lacks what they ask for.
DeviceChoice choose_device(AnySpace const& space, DeviceOptions const& options = {});

/// How the variants pass through the device.
struct Chunking {
  Index chunk_variants = 0;
  int chunks_in_flight = 1;
  /// Whether a GPU keeps the genotypes from the first pass for the later ones.
  bool keeps_genotypes = false;
};

}  // namespace bitkin
