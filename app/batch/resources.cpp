#include "app/batch/resources.hpp"

#include "core/system/limits.hpp"
#include "io/files/checkpoint.hpp"

#include <bitkin/core/devices.hpp>

#include <sched.h>

#include <filesystem>
#include <fstream>

namespace bitkin::app {

int default_threads(Ranks const& ranks) {
  cpu_set_t allowed{};
  // With OMP_PROC_BIND or OMP_PLACES, OpenMP has already bound this thread, and knows better.
  for (char const* const name : {"OMP_NUM_THREADS", "OMP_PROC_BIND", "OMP_PLACES", "KOKKOS_NUM_THREADS"}) {
    if (std::getenv(name) != nullptr) return 0;
  }
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 0;
  Index const cores = CPU_COUNT(&allowed);
  std::optional<Index> const quota = group_limits().cores;
  Index const share = min(cores / ranks.sharing_cores(), quota ? *quota / ranks.local_count() : cores);
  return share == cores ? 0 : static_cast<int>(max(share, 1));
}

Index default_memory(Ranks const& ranks) { return usable_memory() / 5 * 4 / ranks.local_count(); }

Resident resident_memory() {
  Resident resident;
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "VmRSS:") status >> resident.now;
    if (word == "VmHWM:") status >> resident.peak;
  }
  return {resident.now << 10, resident.peak << 10};
}

bool has_nvidia_gpu() {
  std::error_code absent;
  // A container may have the driver's device and no view of the PCI bus.
  if (std::filesystem::exists("/dev/nvidiactl", absent)) return true;
  for (auto const& device : std::filesystem::directory_iterator("/sys/bus/pci/devices", absent)) {
    std::string vendor;
    std::ifstream(device.path() / "vendor") >> vendor;
    if (vendor == "0x10de") return true;
  }
  return false;
}

GpuUse gpu_use_of_ranks(Supervisor& supervisor, int gpu) {
  std::string const own = gpu < 0 ? "" : visible_gpus().gpus.at(gpu).uuid;
  io::Packer pack;
  for (std::string const& uuid : supervisor.gather(own)) pack(uuid);
  std::string const all = supervisor.broadcast(pack.bytes());
  GpuUse use;
  for (io::Unpacker unpack(all); !unpack.is_done();) {
    std::string uuid;
    unpack(uuid);
    use.sharing += uuid == own ? 1 : 0;
    use.without += uuid.empty() ? 1 : 0;
  }
  return use;
}

}  // namespace bitkin::app
