#include "core/system/limits.hpp"

#include <bitkin/core/detail/huge_pages.hpp>
#include <bitkin/core/devices.hpp>

#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <vector>

namespace bitkin {
namespace {

namespace fs = std::filesystem;

/// The folders of the process's cgroups and their ancestors. cgroup v1 has a tree for each list of controllers. In a
/// container the process's own cgroup may be the root, so some of the folders may not exist.
std::vector<fs::path> group_folders(std::string const& root) {
  std::vector<fs::path> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    folders.push_back(fs::path(root + "/sys/fs/cgroup") / controllers);
    for (fs::path const& step : fs::path(group).relative_path()) folders.push_back(folders.back() / step);
  }
  return folders;
}

/// Reads each file up to the first word that is not a number, such as "max".
std::vector<Index> numbers_in(std::initializer_list<fs::path> paths) {
  std::vector<Index> numbers;
  for (fs::path const& path : paths) {
    std::ifstream file(path);
    for (Index number = 0; file >> number;) numbers.push_back(number);
  }
  return numbers;
}

void lower(std::optional<Index>& limit, Index value) { limit = min(limit.value_or(value), value); }

}  // namespace

GroupLimits group_limits(std::string const& root) {
  GroupLimits limits;
  for (fs::path const& folder : group_folders(root)) {
    for (Index const bytes :
         numbers_in({folder / "memory.max", folder / "memory.high", folder / "memory.limit_in_bytes"}))
      lower(limits.memory_bytes, bytes);
    std::vector<Index> const time =
        numbers_in({folder / "cpu.max", folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us"});
    if (time.size() == 2 && time[0] > 0 && time[1] > 0) lower(limits.cores, ceil_div(time[0], time[1]));
  }
  return limits;
}

Index usable_memory() {
  static Index const bytes = [] {
    Index const physical = Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    return min(physical, group_limits().memory_bytes.value_or(physical));
  }();
  return bytes;
}

MemoryError::MemoryError(std::string const& what, bool is_on_device, double bytes_needed, Index bytes_allowed)
    : InputError("{} need at least {} MiB of {} memory, and {} MiB may be used", what,
                 std::llround(std::ceil(bytes_needed / mebibyte)), is_on_device ? "device" : "host",
                 bytes_allowed / mebibyte),
      on_device(is_on_device),
      needed(bytes_needed) {}

void require_memory(std::string const& what, double bytes, int gpu) {
  Index const allowed = gpu < 0 ? usable_memory() : free_gpu_memory(gpu);
  if (bytes > static_cast<double>(allowed)) throw MemoryError(what, gpu >= 0, bytes, allowed);
}

std::shared_ptr<void> allocate_memory(std::string const& what, double bytes, int gpu) {
  require_memory(what, bytes, gpu);
  auto const size = max(static_cast<Index>(bytes), 1);
  if (gpu >= 0) return allocate_on_gpu(size, gpu);
  static constexpr std::align_val_t alignment{64};
  void* const memory = operator new(size, alignment);
  prefer_huge_pages(memory, size);
  return {memory, [](void* own) { operator delete(own, alignment); }};
}

}  // namespace bitkin
