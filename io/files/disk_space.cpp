#include "io/files/disk_space.hpp"

#include <bitkin/core/errors.hpp>

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <filesystem>
#include <map>

namespace bitkin::io {

namespace fs = std::filesystem;

void require_disk_space(std::vector<PlannedFile> const& files, std::string const& remedy) {
  struct Disk {
    fs::path folder;
    std::string names;
    double needed = 0;
  };
  std::map<dev_t, Disk> disks;
  for (PlannedFile const& file : files) {
    fs::path const folder = folder_of(target_of(file.path));
    struct stat status {};
    if (access(folder.c_str(), W_OK) != 0 || stat(folder.c_str(), &status) != 0) throw unwritable(file.path, errno);
    if (file.bytes <= 0) continue;
    Disk& disk = disks[status.st_dev];
    disk = {folder, disk.names + (disk.names.empty() ? "" : ", ") + file.path, disk.needed + file.bytes};
  }
  for (auto const& [device, disk] : disks) {
    std::error_code unknown;
    fs::space_info const space = fs::space(disk.folder, unknown);
    auto const available = static_cast<double>(space.available);
    if (unknown || space.capacity == 0 || disk.needed <= available) continue;
    throw Error("cannot write {}: that takes about {}, and the disk has {} free; {}", disk.names,
                size_text(disk.needed), size_text(available), remedy);
  }
}

double bytes_of_partial_files(std::string const& path, std::string const& tag) {
  fs::path const start = target_of(path) + partial_infix + tag;
  double bytes = 0;
  std::error_code ignored;
  for (fs::directory_entry const& entry : fs::directory_iterator(folder_of(start), ignored)) {
    if (entry.path().filename().string().rfind(start.filename(), 0) == 0)
      bytes += static_cast<double>(entry.file_size(ignored));
  }
  return bytes;
}

bool is_on_nfs(std::string const& path) {
  struct statfs status {};
  return statfs(folder_of(target_of(path)).c_str(), &status) == 0 && status.f_type == NFS_SUPER_MAGIC;
}

std::string size_text(double bytes) {
  char const* const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < std::size(units); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

}  // namespace bitkin::io
